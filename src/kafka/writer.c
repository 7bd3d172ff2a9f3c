#include "kafka/writer.h"

#include <limits.h>
#include <stdlib.h>

#include "engine/outbox.h"
#include "kafka/waves.h"

#define BATCH_MAX 512
#define INIT_TIMEOUT_MS 10000
#define RECORD_FRAMING_BYTES 256
#define TIMEOUT_SLACK_MS 2000

typedef struct known_topic {
    rd_kafka_topic_t *handle;
    int32_t partitions; /* At start-up. Only pacing depends on it. */
    size_t number;
} known_topic;

/* An output that waits for its wave. */
typedef struct waiting {
    rd_kafka_topic_t *topic;
    sleet_str record;
} waiting;

struct sleet_writer {
    rd_kafka_t *client;
    bool transactional;
    size_t record_limit;
    int timeout_ms;   /* librdkafka 2.0.2 does not always end a call whose own time-out has passed. */
    sleet_buf topics; /* Of known_topic. */
    bool undelivered;
    sleet_error delivery_error;

    size_t batch_bytes;

    /* Records for one topic, placed by key, which librdkafka takes more cheaply together. */
    rd_kafka_topic_t *batch_topic;
    rd_kafka_message_t batch[BATCH_MAX];
    int batch_count;
};

static void note_failure(sleet_writer *writer, const char *topic, rd_kafka_resp_err_t code)
{
    if (!writer->undelivered)
        sleet_fail(&writer->delivery_error, SLEET_ERR_RETRY, "Kafka: cannot publish to %s: %s", topic,
                   rd_kafka_err2str(code));
    writer->undelivered = true;
}

static void on_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *role)
{
    (void)client;
    (void)role;
    if (message->err)
        note_failure(message->_private, rd_kafka_topic_name(message->rkt), message->err);
}

/* Frees `error`. */
static bool transaction_ok(rd_kafka_error_t *error, const char *doing, sleet_error *err)
{
    if (!error)
        return true;
    bool unsupported = rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE;
    sleet_fail(err, unsupported ? SLEET_ERR_CONFIG : SLEET_ERR_RETRY, "Kafka: cannot %s: %s%s", doing,
               rd_kafka_error_string(error),
               unsupported ? "; this broker needs `guarantee: at_least_once`" : "");
    rd_kafka_error_destroy(error);
    return false;
}

/* The result lasts until the next call. */
static known_topic *find_topic(sleet_writer *writer, const char *name)
{
    size_t count = writer->topics.len / sizeof(known_topic);
    known_topic *known = (known_topic *)writer->topics.data;
    for (size_t i = 0; i < count; i++)
        if (strcmp(rd_kafka_topic_name(known[i].handle), name) == 0)
            return &known[i];
    known_topic added = {rd_kafka_topic_new(writer->client, name, NULL), 1, count};
    if (!added.handle) {
        note_failure(writer, name, rd_kafka_last_error());
        return NULL;
    }
    sleet_buf_append(&writer->topics, &added, sizeof added);
    return (known_topic *)writer->topics.data + count;
}

/* Without this, the first record for a topic can wait a second for its metadata. */
static bool learn_topics(sleet_writer *writer, const sleet_graph *graph, sleet_error *err)
{
    find_topic(writer, graph->forward_topic);
    for (size_t i = 0; i < graph->output_topic_count; i++)
        find_topic(writer, graph->output_topics[i]);
    const struct rd_kafka_metadata *metadata = NULL;
    if (!sleet_kafka_ok(rd_kafka_metadata(writer->client, 0, NULL, &metadata, SLEET_KAFKA_TIMEOUT_MS),
                        "reach a broker", err))
        return false;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        known_topic *topic = find_topic(writer, metadata->topics[i].topic);
        if (topic && metadata->topics[i].partition_cnt > 0)
            topic->partitions = metadata->topics[i].partition_cnt;
    }
    rd_kafka_metadata_destroy(metadata);
    return true;
}

static rd_kafka_t *open_client(const sleet_topology *topology, const char *transactional_id,
                               size_t *message_limit, sleet_error *err)
{
    /* A killed replica's open transaction holds up readers until it times out, so that time is short. */
    const sleet_pair defaults[] = {
        {"transaction.timeout.ms", transactional_id ? "10000" : NULL},
        {"message.timeout.ms", transactional_id ? NULL : "10000"},
        {"enable.idempotence", "true"},
        {"retry.backoff.ms", "2"},
        {"batch.size", "270000"}, /* Two bundles. A fetch that ends inside a batch wastes that part. */
        {"linger.ms", "100"},     /* Every publish ends in a flush, so this only makes batches larger. */
        {0},
    };
    /* The runtime bounds the outbox, and a whole one has to fit in the queue. */
    const sleet_pair fixed[] = {
        {"transactional.id", transactional_id},       {"delivery.report.only.error", "false"}, /* Or a flush
                                                                                                  sleeps 10 ms
                                                                                                  for want of
                                                                                                  a report. */
        {"queue.buffering.max.messages", "10000000"}, {"queue.buffering.max.kbytes", "2097151"}, {0},
    };
    rd_kafka_conf_t *conf =
        sleet_kafka_conf(&topology->kafka, RD_KAFKA_PRODUCER, "writer", defaults, fixed, err);
    if (!conf)
        return NULL;
    size_t own_limit = (size_t)sleet_kafka_setting(conf, "message.max.bytes");
    *message_limit = own_limit < *message_limit ? own_limit : *message_limit;
    if ((size_t)sleet_kafka_setting(conf, "batch.size") > *message_limit)
        sleet_kafka_set(conf, "batch.size", (int64_t)*message_limit);
    /* Without idempotence a retry could overtake, and a bundle that lands ahead of its turn is ignored. */
    char idempotent[8] = "";
    size_t size = sizeof idempotent;
    rd_kafka_conf_get(conf, "enable.idempotence", idempotent, &size);
    if (strcmp(idempotent, "true") != 0)
        sleet_kafka_set(conf, "max.in.flight", 1);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    return sleet_kafka_open(RD_KAFKA_PRODUCER, conf, err);
}

sleet_writer *sleet_writer_new(const sleet_topology *topology, const char *transactional_id,
                               size_t message_limit, sleet_error *err)
{
    rd_kafka_t *client = open_client(topology, transactional_id, &message_limit, err);
    if (!client)
        return NULL;
    sleet_writer *writer = sleet_alloc(1, sizeof *writer);
    writer->client = client;
    writer->transactional = transactional_id != NULL;
    int64_t timeout_ms = sleet_kafka_setting(
        rd_kafka_conf(client), transactional_id ? "transaction.timeout.ms" : "message.timeout.ms");
    writer->timeout_ms =
        timeout_ms > 0 && timeout_ms < INT_MAX - TIMEOUT_SLACK_MS ? (int)timeout_ms + TIMEOUT_SLACK_MS : -1;
    writer->record_limit = message_limit > RECORD_FRAMING_BYTES ? message_limit - RECORD_FRAMING_BYTES : 0;
    writer->batch_bytes = (size_t)sleet_kafka_setting(rd_kafka_conf(client), "batch.size");
    if (learn_topics(writer, &topology->graph, err) &&
        (!transactional_id || transaction_ok(rd_kafka_init_transactions(client, INIT_TIMEOUT_MS),
                                             "start using transactions", err)))
        return writer;
    sleet_writer_free(writer);
    return NULL;
}

void sleet_writer_free(sleet_writer *writer)
{
    if (!writer)
        return;
    rd_kafka_purge(writer->client, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_poll(writer->client, 0);
    for (size_t i = 0; i < writer->topics.len / sizeof(known_topic); i++)
        rd_kafka_topic_destroy(((known_topic *)writer->topics.data)[i].handle);
    sleet_kafka_close(writer->client);
    sleet_buf_free(&writer->topics);
    free(writer);
}

size_t sleet_writer_record_limit(const sleet_writer *writer)
{
    return writer->record_limit;
}

static void send_batch(sleet_writer *writer)
{
    int count = writer->batch_count;
    writer->batch_count = 0;
    if (count == 0 ||
        rd_kafka_produce_batch(writer->batch_topic, RD_KAFKA_PARTITION_UA, 0, writer->batch, count) == count)
        return;
    for (int i = 0; i < count; i++)
        if (writer->batch[i].err)
            note_failure(writer, rd_kafka_topic_name(writer->batch_topic), writer->batch[i].err);
}

static void send_single(sleet_writer *writer, const sleet_output *output)
{
    rd_kafka_headers_t *headers = output->header_count ? rd_kafka_headers_new(output->header_count) : NULL;
    for (const sleet_header *each = output->headers; each < output->headers + output->header_count; each++)
        rd_kafka_header_add(headers, each->name.data, (ssize_t)each->name.len, each->value.data,
                            (ssize_t)each->value.len);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        writer->client, RD_KAFKA_V_RKT(writer->batch_topic), RD_KAFKA_V_PARTITION(output->partition),
        RD_KAFKA_V_KEY(output->key.data, output->key.len),
        RD_KAFKA_V_VALUE((void *)output->value.data, output->value.len), RD_KAFKA_V_HEADERS(headers),
        RD_KAFKA_V_OPAQUE(writer), RD_KAFKA_V_END);
    if (!code)
        return;
    if (headers)
        rd_kafka_headers_destroy(headers);
    note_failure(writer, rd_kafka_topic_name(writer->batch_topic), code);
}

static void send_output(sleet_writer *writer, rd_kafka_topic_t *topic, const sleet_output *output)
{
    bool single = output->header_count || output->partition >= 0;
    if (topic != writer->batch_topic || single || writer->batch_count == BATCH_MAX)
        send_batch(writer);
    writer->batch_topic = topic;
    if (single)
        send_single(writer, output);
    else
        writer->batch[writer->batch_count++] = (rd_kafka_message_t){.key = (void *)output->key.data,
                                                                    .key_len = output->key.len,
                                                                    .payload = (void *)output->value.data,
                                                                    .len = output->value.len,
                                                                    ._private = writer};
}

/* Sends what is to go at once, and lists the rest. */
static bool send_outbox(sleet_writer *writer, sleet_str outbox, sleet_waves *waves, sleet_error *err)
{
    sleet_outbox_reader reader;
    sleet_outbox_open(&reader, outbox);
    const char *name = NULL;
    const known_topic *topic = NULL;
    sleet_output output;
    for (const char *at = reader.bytes.at; !writer->undelivered && sleet_outbox_next(&reader, &output);
         at = reader.bytes.at) {
        if (output.topic != name) {
            name = output.topic;
            topic = find_topic(writer, name);
        }
        if (!topic)
            break;
        sleet_buf *wave = sleet_waves_place(waves, topic->number, topic->partitions, &output);
        if (wave)
            sleet_buf_append(wave, &(waiting){topic->handle, {at, (size_t)(reader.bytes.at - at)}},
                             sizeof(waiting));
        else
            send_output(writer, topic->handle, &output);
    }
    return !reader.bytes.failed || sleet_fail(err, SLEET_ERR_FATAL, "a stored outbox is unreadable");
}

static void send_wave(sleet_writer *writer, const sleet_buf *wave, bool is_first)
{
    const waiting *outputs = (const waiting *)wave->data;
    sleet_outbox_reader reader = {.topic_count = SLEET_OUTBOX_TOPICS_MAX}; /* The topics are known already. */
    rd_kafka_resp_err_t code = is_first ? 0 : rd_kafka_flush(writer->client, writer->timeout_ms);
    if (code)
        note_failure(writer, rd_kafka_topic_name(outputs->topic), code);
    for (size_t i = 0; i < wave->len / sizeof *outputs && !writer->undelivered; i++) {
        sleet_output output;
        reader.bytes = wire_read(outputs[i].record);
        if (sleet_outbox_next(&reader, &output))
            send_output(writer, outputs[i].topic, &output);
    }
    send_batch(writer);
}

static bool send_outboxes(sleet_writer *writer, const sleet_str *outboxes, size_t count, sleet_error *err)
{
    sleet_waves waves = {.batch_bytes = writer->batch_bytes};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = send_outbox(writer, outboxes[i], &waves, err);
    send_batch(writer);
    for (size_t i = 0; ok && !writer->undelivered && i < waves.count; i++)
        send_wave(writer, &waves.lists[i], i == 0);
    sleet_waves_free(&waves);
    return ok && !writer->undelivered;
}

bool sleet_writer_publish(sleet_writer *writer, const sleet_str *outboxes, size_t count,
                          const rd_kafka_topic_partition_list_t *offsets,
                          const rd_kafka_consumer_group_metadata_t *membership, sleet_error *err)
{
    rd_kafka_t *client = writer->client;
    bool ok = false;
    /* Offsets first: while the last transaction is still completing, their request is retried after
     * retry.backoff.ms, but a record's only after a fixed 20 ms. */
    if (writer->transactional)
        ok = transaction_ok(rd_kafka_begin_transaction(client), "begin a transaction", err) &&
             (offsets->cnt == 0 || transaction_ok(rd_kafka_send_offsets_to_transaction(
                                                      client, offsets, membership, writer->timeout_ms),
                                                  "add offsets to a transaction", err)) &&
             send_outboxes(writer, outboxes, count, err) &&
             transaction_ok(rd_kafka_commit_transaction(client, writer->timeout_ms), "commit a transaction",
                            err);
    else
        ok = send_outboxes(writer, outboxes, count, err) &&
             sleet_kafka_ok(rd_kafka_flush(client, writer->timeout_ms), "publish", err);

    rd_kafka_poll(client, 0);
    if (writer->undelivered)
        *err = writer->delivery_error;
    ok &= !writer->undelivered;
    /* Spares readers and the next owner a wait for the time-out. */
    if (!ok && writer->transactional)
        rd_kafka_error_destroy(rd_kafka_abort_transaction(client, SLEET_KAFKA_TIMEOUT_MS / 2));
    return ok;
}
