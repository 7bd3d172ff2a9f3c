#include "client.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PATIENCE_MS 60000
#define PROPERTY_PREFIX "kafka."
#define QUEUE_BACKOFF_SINCE 0x02020000

void die(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    _Exit(1);
}

const char *arg_text(char *const *args, const char *name)
{
    size_t len = strlen(name);
    for (; *args; args++)
        if (!strncmp(*args, name, len) && (*args)[len] == '=')
            return *args + len + 1;
    die("missing argument %s=...", name);
}

int64_t arg_number(char *const *args, const char *name)
{
    const char *text = arg_text(args, name);
    char *end;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || value < 0)
        die("%s must be a whole number, not '%s'", name, text);
    return value;
}

static void set_property(rd_kafka_conf_t *conf, const char *name, const char *value)
{
    char why[512];
    if (rd_kafka_conf_set(conf, name, value, why, sizeof why) != RD_KAFKA_CONF_OK)
        die("%s", why);
}

rd_kafka_t *client_new(rd_kafka_type_t type, rd_kafka_conf_t *conf, const char *const *properties,
                       char *const *args)
{
    for (; *properties; properties += 2)
        set_property(conf, properties[0], properties[1]);
    for (; *args; args++) {
        const char *equals = strchr(*args, '=');
        if (!equals || strncmp(*args, PROPERTY_PREFIX, strlen(PROPERTY_PREFIX)))
            continue;
        const char *start = *args + strlen(PROPERTY_PREFIX);
        char *name = strndup(start, (size_t)(equals - start));
        set_property(conf, name, equals + 1);
        free(name);
    }
    char why[512];
    rd_kafka_t *client = rd_kafka_new(type, conf, why, sizeof why);
    if (!client)
        die("%s", why);
    return client;
}

struct reader {
    rd_kafka_t *client;
    void (*visit)(rd_kafka_message_t *, void *);
    void *context;
    bool batch_begins;
    bool *ended;
    int unfinished;
};

static void deliver(rd_kafka_message_t *message, void *opaque)
{
    struct reader *reader = opaque;
    if (reader->batch_begins) {
        /* The queue was just emptied. Before 2.2, a fetcher that found it full sleeps on for up to a
         * second, and this call is the cheapest that wakes it. */
        rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(reader->client, "", ""));
        reader->batch_begins = false;
    }
    if (!message->err) {
        reader->visit(message, reader->context);
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        reader->unfinished -= !reader->ended[message->partition];
        reader->ended[message->partition] = true;
    } else {
        die("consuming: %s", rd_kafka_message_errstr(message));
    }
}

static int partition_count(rd_kafka_t *client, rd_kafka_topic_t *topic)
{
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t err = rd_kafka_metadata(client, 0, topic, &metadata, PATIENCE_MS);
    if (err || (err = metadata->topics[0].err))
        die("%s: %s", rd_kafka_topic_name(topic), rd_kafka_err2str(err));
    int count = metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return count;
}

/* The callback interface takes the whole queue under one lock, which makes it librdkafka's cheapest. */
void read_topic(char *const *args, const char *topic_name, void (*visit)(rd_kafka_message_t *, void *),
                void *context)
{
    static const char *const properties[] = {
        "enable.partition.eof",
        "true",
        "fetch.wait.max.ms",
        "10",
        "isolation.level",
        "read_committed",
        "queued.min.messages",
        "10000",
        "fetch.max.bytes",
        "1048576",
        "enable.auto.commit",
        "false",
        "enable.auto.offset.store",
        "false",
        NULL,
    };
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    if (rd_kafka_version() >= QUEUE_BACKOFF_SINCE)
        set_property(conf, "fetch.queue.backoff.ms", "1");
    rd_kafka_t *client = client_new(RD_KAFKA_CONSUMER, conf, properties, args);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, topic_name, NULL);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    int partitions = partition_count(client, topic);
    struct reader reader = {.client = client, .visit = visit, .context = context, .unfinished = partitions};
    reader.ended = calloc((size_t)partitions, sizeof *reader.ended);
    if (!reader.ended)
        die("out of memory");

    for (int partition = 0; partition < partitions; partition++)
        if (rd_kafka_consume_start_queue(topic, partition, 0, queue))
            die("%s: %s", topic_name, rd_kafka_err2str(rd_kafka_last_error()));
    while (reader.unfinished) {
        reader.batch_begins = true;
        time_t asked = time(NULL);
        rd_kafka_consume_callback_queue(queue, PATIENCE_MS, deliver, &reader);
        if (reader.batch_begins && time(NULL) - asked >= PATIENCE_MS / 1000)
            die("%s: nothing arrived for %d ms", topic_name, PATIENCE_MS);
    }

    for (int partition = 0; partition < partitions; partition++)
        rd_kafka_consume_stop(topic, partition);
    free(reader.ended);
    rd_kafka_queue_destroy(queue);
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(client);
}
