#include "kafka/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

#include "base/log.h"

/* The guarantees rest on these. */
static const char *const reserved[] = {
    "group.id",
    "group.protocol",
    "group.instance.id",
    "transactional.id",
    "isolation.level",
    "auto.offset.reset",
    "enable.auto.commit",
    "auto.commit.enable",
    "partition.assignment.strategy",
    "enable.partition.eof",
    "delivery.report.only.error",
};

static void on_log(const rd_kafka_t *client, int level, const char *facility, const char *message)
{
    /* ERROR repeats FAIL; CONFWARN objects to properties that are shared by consumers and producers. */
    if (strcmp(facility, "ERROR") == 0 || strcmp(facility, "CONFWARN") == 0)
        return;
    if (level <= LOG_WARNING || level == LOG_DEBUG)
        sleet_log(level == LOG_DEBUG ? SLEET_LOG_INFO : SLEET_LOG_WARN, "kafka %s: %s",
                  (const char *)rd_kafka_opaque(client), message);
}

static bool set_pair(rd_kafka_conf_t *conf, sleet_pair pair, sleet_error *err)
{
    char cause[256];
    return rd_kafka_conf_set(conf, pair.name, pair.value, cause, sizeof cause) == RD_KAFKA_CONF_OK ||
           sleet_fail(err, SLEET_ERR_CONFIG, "Kafka property %s: %s", pair.name, cause);
}

static bool set_list(rd_kafka_conf_t *conf, const sleet_pair *pairs, sleet_error *err)
{
    for (; pairs && pairs->name; pairs++)
        if (pairs->value && !set_pair(conf, *pairs, err))
            return false;
    return true;
}

static bool set_pairs(rd_kafka_conf_t *conf, sleet_pairs pairs, sleet_error *err)
{
    for (size_t i = 0; i < pairs.count; i++)
        if (!set_pair(conf, pairs.items[i], err))
            return false;
    return true;
}

rd_kafka_conf_t *sleet_kafka_conf(const sleet_kafka_settings *settings, rd_kafka_type_t type,
                                  const char *role, const sleet_pair *defaults, const sleet_pair *fixed,
                                  sleet_error *err)
{
    const sleet_pair common[] = {
        {"bootstrap.servers", settings->brokers},
        {"client.id", "sleet"},
        {"socket.nagle.disable", "true"},
        {"socket.keepalive.enable", "true"},
        {"reconnect.backoff.max.ms", "2000"},
        /* A topic that a broker makes by itself would have the wrong number of partitions. */
        {"allow.auto.create.topics", settings->in_process ? NULL : "false"},
        {type == RD_KAFKA_PRODUCER ? "partitioner" : NULL, "murmur2_random"},
        {0},
    };
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, (void *)role);
    rd_kafka_conf_set_log_cb(conf, on_log);
    if (set_list(conf, common, err) && set_list(conf, defaults, err) &&
        set_pairs(conf, settings->properties, err) &&
        set_pairs(conf, type == RD_KAFKA_PRODUCER ? settings->producer : settings->consumer, err) &&
        set_list(conf, fixed, err)) {
        /* librdkafka refuses a fetch size below the message size, which users raise without knowing of ours.
         */
        int64_t message_bytes = sleet_kafka_setting(conf, "message.max.bytes");
        if (type == RD_KAFKA_CONSUMER && sleet_kafka_setting(conf, "fetch.max.bytes") < message_bytes)
            sleet_kafka_set(conf, "fetch.max.bytes", message_bytes);
        return conf;
    }
    rd_kafka_conf_destroy(conf);
    return NULL;
}

rd_kafka_t *sleet_kafka_open(rd_kafka_type_t type, rd_kafka_conf_t *conf, sleet_error *err)
{
    if (!conf)
        return NULL;
    char cause[512];
    rd_kafka_t *client = rd_kafka_new(type, conf, cause, sizeof cause);
    if (!client) {
        rd_kafka_conf_destroy(conf);
        sleet_fail(err, SLEET_ERR_CONFIG, "cannot make a Kafka client: %s", cause);
    }
    return client;
}

void sleet_kafka_close(rd_kafka_t *client)
{
    if (client)
        rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

void sleet_kafka_set(rd_kafka_conf_t *conf, const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    rd_kafka_conf_set(conf, name, text, NULL, 0);
}

int64_t sleet_kafka_setting(const rd_kafka_conf_t *conf, const char *name)
{
    char text[32] = "";
    size_t size = sizeof text;
    rd_kafka_conf_get(conf, name, text, &size);
    return strtoll(text, NULL, 10);
}

bool sleet_kafka_ok(rd_kafka_resp_err_t code, const char *doing, sleet_error *err)
{
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           sleet_fail(err, SLEET_ERR_RETRY, "Kafka: cannot %s: %s", doing, rd_kafka_err2str(code));
}

static bool check_property(rd_kafka_conf_t *conf, const sleet_config *property, sleet_error *err)
{
    for (size_t i = 0; i < SLEET_COUNT(reserved); i++)
        if (strcmp(property->name, reserved[i]) == 0)
            return sleet_config_fail(property, err, "Sleet's guarantees depend on %s, so it sets that itself",
                                     property->name);
    /* With fewer, an output could be acknowledged and then lost. */
    bool is_acks =
        strcmp(property->name, "acks") == 0 || strcmp(property->name, "request.required.acks") == 0;
    if (is_acks && property->text[0] && strcmp(property->text, "all") != 0 &&
        strcmp(property->text, "-1") != 0)
        return sleet_config_fail(property, err, "Sleet's guarantees need %s to be all", property->name);
    sleet_error cause;
    return !property->text[0] || set_pair(conf, (sleet_pair){property->name, property->text}, &cause) ||
           sleet_config_fail(property, err, "%s", cause.message);
}

bool sleet_kafka_check(const sleet_config *section, sleet_error *err)
{
    static const char *const lists[] = {"properties", "consumer", "producer"};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    bool ok = true;
    for (size_t i = 0; i < SLEET_COUNT(lists); i++) {
        const sleet_config *list = sleet_config_get(section, lists[i]);
        for (size_t at = 0; ok && list && at < list->count; at++)
            ok = check_property(conf, &list->items[at], err);
    }
    rd_kafka_conf_destroy(conf);
    return ok;
}
