/* Finds, creates and describes a topology's topics. */
#include "kafka/admin.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"

#define CREATE_TIMEOUT_MS 30000
#define SETTING_TRIES 5
#define MESSAGE_BYTES_MIN 4096
#define FORWARD_RETENTION_MS_MIN 86400000

rd_kafka_t *sleet_admin_open(const sleet_topology *topology, sleet_error *err)
{
    const sleet_pair fixed[] = {{"group.id", topology->name},
                                {"isolation.level", "read_uncommitted"},
                                {"enable.auto.commit", "false"},

                                {0}};
    return sleet_kafka_open(RD_KAFKA_CONSUMER,
                            sleet_kafka_conf(&topology->kafka, RD_KAFKA_CONSUMER, "admin", NULL, fixed, err),
                            err);
}

typedef struct shape {
    int32_t partitions;
    int replicas; /* -1 asks for the broker's default. */
} shape;

/* Leaves `found` zeroed if there is no such topic. */
static bool describe_topic(rd_kafka_t *admin, const char *topic, int timeout_ms, shape *found,
                           sleet_error *err)
{
    rd_kafka_topic_t *handle = rd_kafka_topic_new(admin, topic, NULL);
    const struct rd_kafka_metadata *metadata = NULL;
    if (!handle)
        return sleet_fail(err, SLEET_ERR_CONFIG, "topic %s: %s", topic,
                          rd_kafka_err2str(rd_kafka_last_error()));
    rd_kafka_resp_err_t code = rd_kafka_metadata(admin, 0, handle, &metadata, timeout_ms);
    rd_kafka_topic_destroy(handle);
    if (code)
        return sleet_kafka_unreachable(admin, code, err);

    code = metadata->topic_cnt ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    *found = (shape){0};
    if (!code && metadata->topics[0].partition_cnt > 0)
        *found = (shape){metadata->topics[0].partition_cnt, metadata->topics[0].partitions[0].replica_cnt};
    rd_kafka_metadata_destroy(metadata);
    return !code || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           sleet_fail(err, SLEET_ERR_RETRY, "Kafka: topic %s: %s", topic, rd_kafka_err2str(code));
}

bool sleet_admin_count_partitions(rd_kafka_t *admin, const char *topic, int timeout_ms, int32_t *count,
                                  sleet_error *err)
{
    shape found = {0};
    bool ok = describe_topic(admin, topic, timeout_ms, &found, err);
    *count = found.partitions;
    return ok;
}

static bool count_required(rd_kafka_t *admin, const char *topic, int32_t *count, sleet_error *err)
{
    return sleet_admin_count_partitions(admin, topic, SLEET_KAFKA_TIMEOUT_MS, count, err) &&
           (*count > 0 ||
            sleet_fail(err, SLEET_ERR_RETRY, "topic %s does not exist; `sleet init` creates it", topic));
}

sleet_offset *sleet_admin_list_shards(rd_kafka_t *admin, const sleet_graph *graph, int32_t *count,
                                      sleet_error *err)
{
    int32_t partitions[SLEET_SPOUTS_MAX];
    int32_t most = 0;
    for (size_t input = 0; input < graph->input_count; input++) {
        if (!count_required(admin, graph->inputs[input].name, &partitions[input], err))
            return NULL;
        most = partitions[input] > most ? partitions[input] : most;
    }
    int32_t limit = sleet_shard_number(graph, 0, most);
    sleet_offset *shards = sleet_offsets_of_feed(SLEET_FEED_INPUT, limit);
    *count = 0;
    for (int32_t shard = 0; shard < limit; shard++)
        if (sleet_shard_partition(graph, shard) < partitions[sleet_shard_input(graph, shard)])
            shards[(*count)++].partition = shard;
    return shards;
}

/* Waits for the one result of an admin request, and destroys the queue. */
static rd_kafka_event_t *await_result(rd_kafka_queue_t *queue)
{
    /* The request's own time-out ends this. */
    rd_kafka_event_t *event = NULL;
    while (!event)
        event = rd_kafka_queue_poll(queue, -1);
    rd_kafka_queue_destroy(queue);
    return event;
}

/* Leaves `value` alone where the broker, or this client's rights, do not allow the question. */
static bool read_topic_setting(rd_kafka_t *admin, const char *topic, const char *name, int64_t *value,
                               sleet_error *err)
{
    rd_kafka_ConfigResource_t *resource = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(admin, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
    rd_kafka_AdminOptions_set_request_timeout(options, SLEET_KAFKA_TIMEOUT_MS, NULL, 0);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(admin);
    rd_kafka_DescribeConfigs(admin, &resource, 1, options, queue);
    rd_kafka_event_t *event = await_result(queue);

    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    size_t count = 0;
    const rd_kafka_ConfigResource_t **results =
        code
            ? NULL
            : rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(event), &count);
    rd_kafka_resp_err_t refusal = count ? rd_kafka_ConfigResource_error(results[0]) : code;
    if (refusal == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        code = refusal; /* This broker has not heard of a new topic yet. */
    else if (refusal && !code)
        sleet_log(SLEET_LOG_WARN, "cannot read %s of topic %s, so assuming the default: %s", name, topic,
                  rd_kafka_err2str(refusal));
    const rd_kafka_ConfigEntry_t **entries =
        count ? rd_kafka_ConfigResource_configs(results[0], &count) : NULL;
    for (size_t i = 0; entries && i < count; i++)
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), name) == 0 &&
            rd_kafka_ConfigEntry_value(entries[i]))
            *value = strtoll(rd_kafka_ConfigEntry_value(entries[i]), NULL, 10);

    rd_kafka_event_destroy(event);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_ConfigResource_destroy(resource);
    return code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE ||
           sleet_kafka_ok(code, "read a topic's settings", err);
}

bool sleet_admin_message_limit(rd_kafka_t *admin, const sleet_graph *graph, size_t *bytes, sleet_error *err)
{
    for (size_t i = 0; i <= graph->output_topic_count; i++) {
        const char *topic = i < graph->output_topic_count ? graph->output_topics[i] : graph->forward_topic;
        int64_t limit = 0;
        if (!read_topic_setting(admin, topic, "max.message.bytes", &limit, err))
            return false;
        if (limit > 0 && limit < MESSAGE_BYTES_MIN)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "topic %s has max.message.bytes=%" PRId64 "; Sleet needs at least %d", topic,
                              limit, MESSAGE_BYTES_MIN);
        if (limit > 0 && (size_t)limit < *bytes)
            *bytes = (size_t)limit;
    }
    return true;
}

static bool read_retention(rd_kafka_t *admin, const char *topic, int64_t *retention_ms, sleet_error *err)
{
    /* The topic may be so new that the broker which is asked has not heard of it. */
    for (int tries = SETTING_TRIES; !read_topic_setting(admin, topic, "retention.ms", retention_ms, err);
         poll(NULL, 0, 200))
        if (--tries == 0)
            return false;
    return true;
}

/* A rebuild needs the forward topic to reach as far back as any input. */
static bool configure_forward_topic(rd_kafka_t *admin, const sleet_graph *graph, rd_kafka_NewTopic_t *topic,
                                    sleet_error *err)
{
    int64_t retention_ms = 0;
    for (size_t input = 0; input < graph->input_count && retention_ms >= 0; input++) {
        int64_t own_ms = 0;
        if (!read_retention(admin, graph->inputs[input].name, &own_ms, err))
            return false;
        if (own_ms < 0 || own_ms > retention_ms)
            retention_ms = own_ms;
    }
    rd_kafka_NewTopic_set_config(topic, "cleanup.policy", "delete");
    if (retention_ms == 0)
        return true;
    char text[24];
    snprintf(text, sizeof text, "%" PRId64,
             retention_ms > 0 && retention_ms < FORWARD_RETENTION_MS_MIN ? FORWARD_RETENTION_MS_MIN
                                                                         : retention_ms);
    rd_kafka_NewTopic_set_config(topic, "retention.ms", text);
    return true;
}

static bool request_topic(rd_kafka_t *admin, rd_kafka_NewTopic_t *topic, const char *name, sleet_error *err)
{
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(admin, RD_KAFKA_ADMIN_OP_CREATETOPICS);
    rd_kafka_AdminOptions_set_request_timeout(options, CREATE_TIMEOUT_MS, NULL, 0);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(admin);
    rd_kafka_CreateTopics(admin, &topic, 1, options, queue);
    rd_kafka_event_t *event = await_result(queue);

    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    const char *cause = rd_kafka_event_error_string(event);
    if (!code) {
        size_t count = 0;
        const rd_kafka_topic_result_t **results =
            rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event), &count);
        code = rd_kafka_topic_result_error(results[0]);
        cause = rd_kafka_topic_result_error_string(results[0]);
    }
    bool ok = !code || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ||
              sleet_fail(err, SLEET_ERR_RETRY, "Kafka: cannot create topic %s: %s", name,
                         cause ? cause : rd_kafka_err2str(code));
    rd_kafka_event_destroy(event);
    rd_kafka_AdminOptions_destroy(options);
    return ok;
}

static bool ensure_topic(rd_kafka_t *admin, const sleet_graph *graph, const char *name, shape wanted,
                         shape *actual, sleet_error *err)
{
    if (!describe_topic(admin, name, SLEET_KAFKA_TIMEOUT_MS, actual, err))
        return false;
    if (actual->partitions > 0 && actual->replicas < wanted.replicas)
        sleet_log(SLEET_LOG_WARN, "topic %s has replication factor %d, below the input's %d", name,
                  actual->replicas, wanted.replicas);
    if (actual->partitions > 0)
        return true;

    char cause[256];
    rd_kafka_NewTopic_t *topic = rd_kafka_NewTopic_new(
        name, wanted.partitions, wanted.replicas > 0 ? wanted.replicas : -1, cause, sizeof cause);
    if (!topic)
        return sleet_fail(err, SLEET_ERR_CONFIG, "topic %s: %s", name, cause);
    bool ok = (name != graph->forward_topic || configure_forward_topic(admin, graph, topic, err)) &&
              request_topic(admin, topic, name, err);
    rd_kafka_NewTopic_destroy(topic);

    /* Brokers hear of a new topic a moment after the controller has made it. */
    int64_t deadline_ms = sleet_steady_ms() + CREATE_TIMEOUT_MS;
    while (ok &&
           !(describe_topic(admin, name, SLEET_KAFKA_TIMEOUT_MS, actual, err) && actual->partitions > 0)) {
        ok = sleet_steady_ms() < deadline_ms ||
             sleet_fail(err, SLEET_ERR_RETRY, "topic %s did not appear", name);
        poll(NULL, 0, 10);
    }
    if (ok)
        sleet_log(SLEET_LOG_INFO, "created topic %s with %d partitions, replication factor %d", name,
                  actual->partitions, actual->replicas);
    return ok;
}

/* Sets `least` to the input with the fewest partitions. Spouts with their own source go last, to follow the
 * others. */
static bool ensure_inputs(rd_kafka_t *admin, const sleet_graph *graph, int32_t partitions, shape *least,
                          sleet_error *err)
{
    *least = (shape){0};
    for (size_t step = 0; step < 2 * graph->input_count; step++) {
        size_t input = step < graph->input_count ? step : step - graph->input_count;
        const char *name = graph->inputs[input].name;
        bool own = sleet_input_is_own(graph, input);
        if (own != (step >= graph->input_count))
            continue;
        shape wanted = {partitions > 0 ? partitions : SLEET_DEFAULT_PARTITIONS, -1};
        shape actual = {0};
        bool awaited = !own && partitions <= 0 && !graph->nodes[graph->inputs[input].spout].creates_topic;
        if ((awaited && !count_required(admin, name, &wanted.partitions, err)) ||
            !ensure_topic(admin, graph, name, own && least->partitions ? *least : wanted, &actual, err))
            return false;
        if (!least->partitions || actual.partitions < least->partitions)
            *least = actual;
    }
    return true;
}

bool sleet_admin_create_topics(rd_kafka_t *admin, const sleet_graph *graph, int32_t input_partitions,
                               sleet_error *err)
{
    shape input = {0};
    shape actual = {0};
    if (!ensure_inputs(admin, graph, input_partitions, &input, err))
        return false;
    for (size_t i = 0; i < graph->output_topic_count; i++)
        if (!ensure_topic(admin, graph, graph->output_topics[i], input, &actual, err))
            return false;

    /* Every shard below this exists. */
    input.partitions = sleet_shard_number(graph, 0, input.partitions);
    return ensure_topic(admin, graph, graph->forward_topic, input, &actual, err) &&
           (actual.partitions <= input.partitions ||
            sleet_fail(
                err, SLEET_ERR_CONFIG,
                "%s has %d partitions but %s only %d, so some keys would have no owner. Delete %s, then "
                "run `sleet reset --to`",
                graph->forward_topic, actual.partitions,
                graph->input_count > 1 ? "the inputs can own" : graph->input_topic, input.partitions,
                graph->forward_topic));
}
