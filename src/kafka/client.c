#include "kafka/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

#include "base/log.h"
#include "base/wait.h"
#include "kafka/properties.h"

#define SCRAM_MENDED_VERSION 0x02060100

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

/* For a property that a user wrote. An empty one is as good as none. */
static bool set_checked(void *conf, sleet_pair pair, sleet_error *err)
{
    for (size_t i = 0; i < SLEET_COUNT(reserved); i++)
        if (strcmp(pair.name, reserved[i]) == 0)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "Sleet's guarantees depend on %s, so it sets that itself", pair.name);
    if (!pair.value[0])
        return true;
    /* With fewer, an output could be acknowledged and then lost. */
    bool is_acks = strcmp(pair.name, "acks") == 0 || strcmp(pair.name, "request.required.acks") == 0;
    if (is_acks && strcmp(pair.value, "all") != 0 && strcmp(pair.value, "-1") != 0)
        return sleet_fail(err, SLEET_ERR_CONFIG, "Sleet's guarantees need %s to be all", pair.name);
    return set_pair(conf, pair, err);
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
        (settings->in_process || sleet_kafka_each_property(set_checked, conf, err)) &&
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

/* Setting the SASL credentials to what they are is the one call that wakes every fetcher, without blocking
 * and without a request. */
void sleet_kafka_nudge_fetchers(rd_kafka_t *consumer)
{
    static const char *const names[] = {"sasl.username", "sasl.password"};
    char *values[2];
    for (size_t i = 0; i < SLEET_COUNT(names); i++) {
        size_t size = 0;
        rd_kafka_conf_get(rd_kafka_conf(consumer), names[i], NULL, &size);
        values[i] = sleet_alloc(size + 1, 1);
        rd_kafka_conf_get(rd_kafka_conf(consumer), names[i], values[i], &size);
    }
    rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(consumer, values[0], values[1]));
    free(values[0]);
    free(values[1]);
}

bool sleet_kafka_ok(rd_kafka_resp_err_t code, const char *doing, sleet_error *err)
{
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           sleet_fail(err, SLEET_ERR_RETRY, "Kafka: cannot %s: %s", doing, rd_kafka_err2str(code));
}

/* What went wrong with the connections of a client that has never had an answer. Only errors can be in such
 * a client's queue. */
static void add_causes(rd_kafka_t *client, sleet_error *err)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_get_main(client);
    rd_kafka_event_t *event = NULL;
    while ((event = rd_kafka_queue_poll(queue, 0))) {
        rd_kafka_resp_err_t code = rd_kafka_event_error(event);
        const char *cause = rd_kafka_event_error_string(event);
        if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION || (code && strstr(cause, "certificate")))
            sleet_fail(err, SLEET_ERR_CONFIG, "%s", cause);
        else if (code && code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && err->kind != SLEET_ERR_CONFIG)
            sleet_fail(err, SLEET_ERR_RETRY, "%s", cause);
        rd_kafka_event_destroy(event);
    }
    rd_kafka_queue_destroy(queue);
}

bool sleet_kafka_unreachable(rd_kafka_t *client, rd_kafka_resp_err_t code, sleet_error *err)
{
    sleet_fail(err, SLEET_ERR_RETRY, "%s", rd_kafka_err2str(code));
    char *cluster = rd_kafka_clusterid(client, 0);
    if (cluster)
        rd_kafka_mem_free(client, cluster);
    else
        add_causes(client, err);
    if (strstr(err->message, "mechanism SCRAM") && rd_kafka_version() < SCRAM_MENDED_VERSION)
        sleet_error_prefix(
            err, "a wrong login, or else Kafka 4, which refuses SCRAM from librdkafka before 2.6.1");
    char brokers[256] = "";
    size_t size = sizeof brokers;
    rd_kafka_conf_get(rd_kafka_conf(client), "bootstrap.servers", brokers, &size);
    return sleet_error_prefix(err, "Kafka at %.255s", brokers);
}

bool sleet_kafka_check_file(sleet_error *err)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    bool ok = sleet_kafka_each_property(set_checked, conf, err);
    rd_kafka_conf_destroy(conf);
    return ok;
}

bool sleet_kafka_check(const sleet_config *section, sleet_error *err)
{
    static const char *const lists[] = {"properties", "consumer", "producer"};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    bool ok = true;
    for (size_t i = 0; i < SLEET_COUNT(lists); i++) {
        const sleet_config *list = sleet_config_get(section, lists[i]);
        for (size_t at = 0; ok && list && at < list->count; at++) {
            const sleet_config *property = &list->items[at];
            ok = set_checked(conf, (sleet_pair){property->name, property->text}, err) ||
                 sleet_config_locate(property, err);
        }
    }
    rd_kafka_conf_destroy(conf);
    return ok;
}

static void *close_consumer(void *consumer)
{
    rd_kafka_consumer_close(consumer);
    rd_kafka_destroy(consumer);
    return NULL;
}

void sleet_close_consumer_by(rd_kafka_t *consumer, int64_t deadline_ms)
{
    pthread_t closer;
    if (pthread_create(&closer, NULL, close_consumer, consumer) == 0)
        sleet_join_by(closer, deadline_ms);
    else
        close_consumer(consumer);
}
