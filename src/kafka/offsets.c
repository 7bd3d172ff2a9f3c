/* Reads and commits lists of offsets. */
#include <stdio.h>

#include "kafka/admin.h"

static rd_kafka_topic_partition_list_t *list_partitions(const sleet_graph *graph, const sleet_offset *offsets,
                                                        size_t count, int64_t value)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list,
                                          sleet_feed_topic(graph, offsets[i].feed, offsets[i].partition),
                                          sleet_feed_partition(graph, offsets[i].feed, offsets[i].partition))
            ->offset = value;
    return list;
}

rd_kafka_topic_partition_list_t *sleet_offsets_to_list(const sleet_graph *graph, const sleet_offset *offsets,
                                                       size_t count)
{
    rd_kafka_topic_partition_list_t *list = list_partitions(graph, offsets, count, 0);
    for (size_t i = 0; i < count; i++) {
        list->elems[i].offset = offsets[i].offset;
        list->elems[i].metadata = sleet_format("%s", offsets[i].note);
        list->elems[i].metadata_size = strlen(offsets[i].note);
    }
    return list;
}

/* Frees the list. */
static bool read_answers(const sleet_graph *graph, rd_kafka_topic_partition_list_t *list,
                         rd_kafka_resp_err_t code, const char *doing, sleet_offset *offsets, size_t count,
                         sleet_error *err)
{
    bool ok = sleet_kafka_ok(code, doing, err);
    for (sleet_offset *each = offsets; ok && each < offsets + count; each++) {
        const char *topic = sleet_feed_topic(graph, each->feed, each->partition);
        int32_t partition = sleet_feed_partition(graph, each->feed, each->partition);
        const rd_kafka_topic_partition_t *answer = rd_kafka_topic_partition_list_find(list, topic, partition);
        ok = sleet_kafka_ok(answer->err, doing, err) || sleet_error_prefix(err, "%s [%d]", topic, partition);
        each->offset = answer->offset < 0 ? SLEET_NO_OFFSET : answer->offset;
        snprintf(each->note, sizeof each->note, "%.*s", (int)answer->metadata_size,
                 answer->metadata ? (const char *)answer->metadata : "");
    }
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}

bool sleet_offsets_at(rd_kafka_t *client, const sleet_graph *graph, int64_t time_ms, sleet_offset *offsets,
                      size_t count, sleet_error *err)
{
    if (count == 0)
        return true;
    rd_kafka_topic_partition_list_t *list = list_partitions(graph, offsets, count, time_ms);
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(client, list, SLEET_KAFKA_TIMEOUT_MS);
    if (!read_answers(graph, list, code, "list offsets", offsets, count, err))
        return false;
    /* A partition with no leader is left out of the request, with no error. */
    for (size_t i = 0; time_ms < 0 && i < count; i++)
        if (offsets[i].offset < 0)
            return sleet_fail(err, SLEET_ERR_RETRY, "Kafka: %s [%d] is not available",
                              sleet_feed_topic(graph, offsets[i].feed, offsets[i].partition),
                              sleet_feed_partition(graph, offsets[i].feed, offsets[i].partition));
    return true;
}

bool sleet_offsets_committed(rd_kafka_t *client, const sleet_graph *graph, sleet_offset *offsets,
                             size_t count, sleet_error *err)
{
    if (count == 0)
        return true;
    rd_kafka_topic_partition_list_t *list = list_partitions(graph, offsets, count, RD_KAFKA_OFFSET_INVALID);
    rd_kafka_resp_err_t code = rd_kafka_committed(client, list, SLEET_KAFKA_TIMEOUT_MS);
    return read_answers(graph, list, code, "read the group's offsets", offsets, count, err);
}

bool sleet_offsets_commit(rd_kafka_t *client, const sleet_graph *graph, const sleet_offset *offsets,
                          size_t count, sleet_error *err)
{
    if (count == 0)
        return true;
    rd_kafka_topic_partition_list_t *list = sleet_offsets_to_list(graph, offsets, count);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    rd_kafka_resp_err_t code = rd_kafka_commit_queue(client, list, queue, NULL, NULL);
    rd_kafka_event_t *event = code ? NULL : rd_kafka_queue_poll(queue, 2 * SLEET_KAFKA_TIMEOUT_MS);
    if (!code)
        code = event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT;

    /* The whole request counts as failed only if every partition did. */
    const rd_kafka_topic_partition_list_t *results =
        event ? rd_kafka_event_topic_partition_list(event) : NULL;
    for (int i = 0; results && !code && i < results->cnt; i++)
        code = results->elems[i].err;
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    rd_kafka_topic_partition_list_destroy(list);
    return sleet_kafka_ok(code, "commit offsets", err);
}
