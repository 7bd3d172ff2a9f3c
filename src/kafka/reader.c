#include "kafka/reader.h"

#include <stdlib.h>

#include "base/log.h"
#include "kafka/client.h"

#define FETCH_MAX 1024

/* From this version a full queue only delays fetching by a time that can be set. */
#define VERSION_WITH_QUEUE_BACKOFF 0x02020000

struct sleet_reader {
    rd_kafka_t *client;
    rd_kafka_queue_t *queue;
    rd_kafka_topic_t *topics[SLEET_FEEDS];
    sleet_offset *started;
    size_t started_count;
    rd_kafka_message_t *lent[FETCH_MAX];
    size_t lent_count;

    size_t queue_records_max;
    size_t queue_bytes_max;
    size_t records_since_nudge;
    size_t bytes_since_nudge;
};

static bool has_queue_backoff(void)
{
    return rd_kafka_version() >= VERSION_WITH_QUEUE_BACKOFF;
}

static rd_kafka_t *open_client(const sleet_topology *topology, sleet_error *err)
{
    /* A short queue bounds memory, and keeps records in the processor's cache until they are read. */
    const sleet_pair defaults[] = {
        {"queued.min.messages", "10000"},
        {"queued.max.messages.kbytes", "8192"},
        {"fetch.max.bytes", "1048576"},
        {"fetch.wait.max.ms", "250"},
        {"fetch.error.backoff.ms", "100"},
        {"fetch.queue.backoff.ms", has_queue_backoff() ? "1" : NULL},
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

sleet_reader *sleet_reader_new(const sleet_topology *topology, const sleet_offset *positions, size_t count,
                               int wake_fd, sleet_error *err)
{
    rd_kafka_t *client = open_client(topology, err);
    if (!client)
        return NULL;
    sleet_reader *reader = sleet_alloc(1, sizeof *reader);
    reader->client = client;
    reader->queue_records_max = (size_t)sleet_kafka_setting(rd_kafka_conf(client), "queued.min.messages");
    reader->queue_bytes_max = (size_t)sleet_kafka_setting(rd_kafka_conf(client), "queued.max.messages.kbytes")
                              << 10;
    reader->queue = rd_kafka_queue_new(client);
    rd_kafka_queue_io_event_enable(reader->queue, wake_fd, "r", 1);
    reader->topics[SLEET_FEED_INPUT] = rd_kafka_topic_new(client, topology->graph.input_topic, NULL);
    reader->topics[SLEET_FEED_FORWARD] = rd_kafka_topic_new(client, topology->graph.forward_topic, NULL);
    reader->started = sleet_alloc(count, sizeof *positions);

    for (const sleet_offset *each = positions; each < positions + count; each++) {
        rd_kafka_topic_t *topic = reader->topics[each->feed];
        if (!topic ||
            rd_kafka_consume_start_queue(topic, each->partition, each->offset, reader->queue) != 0) {
            sleet_kafka_ok(rd_kafka_last_error(), "start reading", err);
            sleet_reader_free(reader);
            return NULL;
        }
        reader->started[reader->started_count++] = *each;
    }
    return reader;
}

static void return_lent(sleet_reader *reader)
{
    for (size_t i = 0; i < reader->lent_count; i++)
        rd_kafka_message_destroy(reader->lent[i]);
    reader->lent_count = 0;
}

void sleet_reader_free(sleet_reader *reader)
{
    if (!reader)
        return;
    return_lent(reader);
    rd_kafka_queue_io_event_enable(reader->queue, -1, NULL, 0);
    for (size_t i = 0; i < reader->started_count; i++)
        rd_kafka_consume_stop(reader->topics[reader->started[i].feed], reader->started[i].partition);
    rd_kafka_queue_destroy(reader->queue);
    for (int feed = 0; feed < SLEET_FEEDS; feed++)
        if (reader->topics[feed])
            rd_kafka_topic_destroy(reader->topics[feed]);
    sleet_kafka_close(reader->client);
    free(reader->started);
    free(reader);
}

/* Before 2.2 a fetcher that finds the queue full sleeps for up to a second. Setting the SASL credentials to
 * what they are is the one call that wakes every fetcher, without blocking and without a request. */
static void nudge_fetchers(sleet_reader *reader)
{
    bool made_room = reader->records_since_nudge * 4 >= reader->queue_records_max ||
                     reader->bytes_since_nudge * 4 >= reader->queue_bytes_max;
    if (!made_room || has_queue_backoff() ||
        rd_kafka_queue_length(reader->queue) >= reader->queue_records_max)
        return;
    reader->records_since_nudge = reader->bytes_since_nudge = 0;

    static const char *const names[] = {"sasl.username", "sasl.password"};
    char *values[2];
    for (size_t i = 0; i < SLEET_COUNT(names); i++) {
        size_t size = 0;
        rd_kafka_conf_get(rd_kafka_conf(reader->client), names[i], NULL, &size);
        values[i] = sleet_alloc(size + 1, 1);
        rd_kafka_conf_get(rd_kafka_conf(reader->client), names[i], values[i], &size);
    }
    rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(reader->client, values[0], values[1]));
    free(values[0]);
    free(values[1]);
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

size_t sleet_reader_fetch(sleet_reader *reader, sleet_fetched *fetched, size_t most)
{
    return_lent(reader);
    ssize_t got =
        rd_kafka_consume_batch_queue(reader->queue, 0, reader->lent, most < FETCH_MAX ? most : FETCH_MAX);
    reader->lent_count = got > 0 ? (size_t)got : 0;

    size_t count = 0;
    for (size_t i = 0; i < reader->lent_count; i++) {
        const rd_kafka_message_t *message = reader->lent[i];
        sleet_fetched *out = &fetched[count];
        count += classify(message, &out->kind);
        out->feed =
            message->rkt == reader->topics[SLEET_FEED_FORWARD] ? SLEET_FEED_FORWARD : SLEET_FEED_INPUT;
        out->record = (sleet_record){{message->key, message->key_len},
                                     {message->payload, message->len},
                                     message->offset,
                                     message->partition};
        reader->bytes_since_nudge += message->len;
    }
    reader->records_since_nudge += count;
    nudge_fetchers(reader);
    return count;
}
