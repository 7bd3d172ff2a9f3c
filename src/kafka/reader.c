#include "kafka/reader.h"

#include <stdlib.h>

#include "base/log.h"
#include "kafka/client.h"

/* A batch ends here, so that one round of large records cannot overshoot the runtime's bounds by much. */
#define BATCH_BYTES (1 << 20)

/* A length of -1 is null. */
typedef struct staged {
    int64_t offset;
    int32_t partition;
    int32_t key_len;
    int32_t value_len;
    uint32_t metadata_len;
    uint8_t kind;
    uint8_t feed;
} staged;

struct sleet_reader {
    rd_kafka_t *client;
    rd_kafka_queue_t *queue;
    const sleet_graph *graph;
    rd_kafka_topic_t *topics[SLEET_SPOUTS_MAX + 1]; /* The inputs, then the forward topic. */
    sleet_offset *started;
    size_t started_count;
    size_t queue_records_max;
    size_t queue_bytes_max;

    /* The last queueful, and how much of it has been handed out. */
    sleet_buf records; /* Of `staged`. */
    sleet_buf bytes;   /* Their keys, values and metadata, in turn. */
    size_t records_used;
    size_t bytes_used;
};

static rd_kafka_t *open_client(const sleet_topology *topology, sleet_error *err)
{
    /* A short queue bounds memory, and keeps records in the processor's cache until they are read. */
    const sleet_pair defaults[] = {
        {"queued.min.messages", "2000"},
        {"queued.max.messages.kbytes", "8192"},
        {"fetch.max.bytes", "1048576"},
        /* If the queue empties while a fetcher picks partitions, it may ask for empty ones alone, and wait
           this long. */
        {"fetch.wait.max.ms", "100"},
        {"fetch.error.backoff.ms", "100"},
        {"fetch.queue.backoff.ms", sleet_kafka_has_queue_backoff() ? "1" : NULL},
        {0},
    };
    const sleet_pair fixed[] = {
        {"isolation.level", "read_committed"}, {"auto.offset.reset", "error"},
        {"enable.partition.eof", "true"},      {"enable.auto.commit", "false"},
        {"enable.auto.offset.store", "false"}, {0},
    };
    return sleet_kafka_open(
        RD_KAFKA_CONSUMER,
        sleet_kafka_conf(&topology->kafka, RD_KAFKA_CONSUMER, "reader", defaults, fixed, err), err);
}

static rd_kafka_topic_t *topic_of(const sleet_reader *reader, const sleet_offset *position)
{
    const sleet_graph *graph = reader->graph;
    return reader->topics[position->feed == SLEET_FEED_INPUT ? sleet_shard_input(graph, position->partition)
                                                             : graph->input_count];
}

sleet_reader *sleet_reader_new(const sleet_topology *topology, const sleet_offset *positions, size_t count,
                               int wake_fd, sleet_error *err)
{
    rd_kafka_t *client = open_client(topology, err);
    if (!client)
        return NULL;
    sleet_reader *reader = sleet_alloc(1, sizeof *reader);
    reader->client = client;
    reader->queue_records_max = (size_t)sleet_kafka_setting(rd_kafka_conf(client), "queued.min.messages");
    reader->queue_bytes_max =
        (size_t)sleet_kafka_setting(rd_kafka_conf(client), "queued.max.messages.kbytes") * 1000;
    reader->queue = rd_kafka_queue_new(client);
    rd_kafka_queue_io_event_enable(reader->queue, wake_fd, "r", 1);
    const sleet_graph *graph = reader->graph = &topology->graph;
    for (size_t input = 0; input < graph->input_count; input++)
        reader->topics[input] = rd_kafka_topic_new(client, graph->inputs[input].name, NULL);
    reader->topics[graph->input_count] = rd_kafka_topic_new(client, graph->forward_topic, NULL);
    reader->started = sleet_alloc(count, sizeof *positions);

    for (const sleet_offset *each = positions; each < positions + count; each++) {
        rd_kafka_topic_t *topic = topic_of(reader, each);
        if (!topic ||
            rd_kafka_consume_start_queue(topic, sleet_feed_partition(graph, each->feed, each->partition),
                                         each->offset, reader->queue) != 0) {
            sleet_kafka_ok(rd_kafka_last_error(), "start reading", err);
            sleet_reader_free(reader);
            return NULL;
        }
        reader->started[reader->started_count++] = *each;
    }
    return reader;
}

void sleet_reader_free(sleet_reader *reader)
{
    if (!reader)
        return;
    rd_kafka_queue_io_event_enable(reader->queue, -1, NULL, 0);
    for (const sleet_offset *each = reader->started; each < reader->started + reader->started_count; each++)
        rd_kafka_consume_stop(topic_of(reader, each),
                              sleet_feed_partition(reader->graph, each->feed, each->partition));
    rd_kafka_queue_destroy(reader->queue);
    for (size_t i = 0; i < SLEET_COUNT(reader->topics); i++)
        if (reader->topics[i])
            rd_kafka_topic_destroy(reader->topics[i]);
    sleet_kafka_close(reader->client);
    sleet_buf_free(&reader->records);
    sleet_buf_free(&reader->bytes);
    free(reader->started);
    free(reader);
}

/* Returns false for a fault that librdkafka goes on retrying by itself. */
static bool classify(const rd_kafka_message_t *message, sleet_fetched_kind *kind)
{
    switch (message->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        *kind = SLEET_FETCHED_RECORD;
        return true;
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        *kind = SLEET_FETCHED_END;
        return true;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        *kind = SLEET_FETCHED_OUT_OF_RANGE;
        return true;
    default:
        sleet_log(SLEET_LOG_WARN, "kafka reader: %s", rd_kafka_message_errstr(message));
        return false;
    }
}

uint32_t sleet_kafka_metadata(sleet_buf *bytes, const rd_kafka_message_t *message)
{
    size_t before = bytes->len;
    sleet_metadata_start(bytes, rd_kafka_message_timestamp(message, NULL));
    rd_kafka_headers_t *headers = NULL;
    const char *name = NULL;
    const void *value = NULL;
    size_t size = 0;
    if (!rd_kafka_message_headers(message, &headers))
        for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &value, &size); i++)
            sleet_metadata_add(bytes, (sleet_header){sleet_str_of(name), {value, size}});
    return (uint32_t)(bytes->len - before);
}

static void stage_message(rd_kafka_message_t *message, void *context)
{
    sleet_reader *reader = context;
    sleet_fetched_kind kind;
    if (!classify(message, &kind))
        return;
    const sleet_graph *graph = reader->graph;
    size_t input = 0;
    while (input < graph->input_count && reader->topics[input] != message->rkt)
        input++;
    bool forwarded = input == graph->input_count;
    staged header = {.offset = message->offset,
                     .partition = forwarded ? message->partition
                                            : sleet_shard_number(graph, input, message->partition),
                     .key_len = message->key ? (int32_t)message->key_len : -1,
                     .value_len = message->payload ? (int32_t)message->len : -1,
                     .kind = (uint8_t)kind,
                     .feed = forwarded ? SLEET_FEED_FORWARD : SLEET_FEED_INPUT};
    if (message->key)
        sleet_buf_append(&reader->bytes, message->key, message->key_len);
    if (message->payload)
        sleet_buf_append(&reader->bytes, message->payload, message->len);
    if (graph->reads_metadata && !forwarded && kind == SLEET_FETCHED_RECORD)
        header.metadata_len = sleet_kafka_metadata(&reader->bytes, message);
    sleet_buf_append(&reader->records, &header, sizeof header);
    /* One compressed fetch can hold far more than the queue's bound. The rest stays in the queue. */
    if (reader->bytes.len >= reader->queue_bytes_max)
        rd_kafka_yield(reader->client);
}

/* The callback interface empties the queue under one lock. Copying its records costs less than the two locks
 * per record of the other interfaces. */
static void refill(sleet_reader *reader)
{
    reader->records.len = reader->bytes.len = reader->records_used = reader->bytes_used = 0;
    int served = rd_kafka_consume_callback_queue(reader->queue, 0, stage_message, reader);
    bool was_full = served >= (int)reader->queue_records_max || reader->bytes.len >= reader->queue_bytes_max;
    if (was_full && !sleet_kafka_has_queue_backoff())
        sleet_kafka_nudge_fetchers(reader->client);
}

static sleet_str take_bytes(sleet_reader *reader, int32_t len)
{
    if (len < 0)
        return (sleet_str){0};
    reader->bytes_used += (size_t)len;
    return (sleet_str){reader->bytes.data + reader->bytes_used - len, (size_t)len};
}

size_t sleet_reader_fetch(sleet_reader *reader, sleet_fetched *fetched, size_t most)
{
    if (reader->records_used == reader->records.len / sizeof(staged))
        refill(reader);
    size_t left = reader->records.len / sizeof(staged) - reader->records_used;
    size_t bytes_end = reader->bytes_used + BATCH_BYTES;
    size_t count = 0;
    for (; count < left && count < most && reader->bytes_used < bytes_end; count++) {
        const staged *next = (const staged *)reader->records.data + reader->records_used++;
        sleet_str key = take_bytes(reader, next->key_len);
        sleet_str value = take_bytes(reader, next->value_len);
        const char *metadata =
            next->metadata_len ? take_bytes(reader, (int32_t)next->metadata_len).data : NULL;
        fetched[count] =
            (sleet_fetched){next->kind,
                            next->feed,
                            {key, value, next->offset, next->partition, next->metadata_len, metadata}};
    }
    return count;
}
