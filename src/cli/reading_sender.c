#include "cli/reading_sender.h"

#include <stdlib.h>

#include "cli/input.h"
#include "kafka/admin.h"
#include "temperature/pack.h"

#define POLL_EVERY 256

struct cli_sender {
    const char *topic_name;
    rd_kafka_t *producer;
    rd_kafka_topic_t *topic;
    uint64_t sent;
    uint64_t delivered;
    rd_kafka_resp_err_t failure;

    struct shape shape;
    struct packed packed;
    sleet_encoder *avro; /* NULL for JSON. */
    sleet_field avro_fields[RECORD_FIELD_COUNT + 1];
    sleet_buf encoded;
};

static sleet_pairs stated_pairs(const sleet_config *entry, const char *key)
{
    const sleet_config *map = sleet_config_get(entry, key);
    return map ? map->pairs : (sleet_pairs){0};
}

static bool load_shape(cli_sender *sender, const struct reading_config *bolt, sleet_error *err)
{
    struct shape_options options = {.timezone = "UTC"};
    if (bolt) {
        options = bolt->options;
        options.fields = stated_pairs(bolt->entry, "fields");
        options.defaults = stated_pairs(bolt->entry, "defaults");
    }
    return sleet_shape_load(&sender->shape, &options, err);
}

static bool start_avro(cli_sender *sender, const sleet_config *format, sleet_error *err)
{
    const struct shape *shape = &sender->shape;
    sleet_field *next = sender->avro_fields;
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        const char *source = shape->sources[field];
        if (shape->kinds[field] != SOURCE_VALUE)
            continue;
        if (shape->each || strchr(source + 1, '/'))
            return sleet_config_fail(format, err,
                                     "Sleet reads nested Avro records, but only writes flat ones");
        *next++ = (sleet_field){source + (source[0] == '/'),
                                field == RECORD_UNIT ? SLEET_STRING : sleet_reading_fields[field].type};
    }
    sender->avro = sleet_encoder_new(format, "reading", sender->avro_fields, err);
    return sender->avro && sleet_encoder_start(sender->avro, sender->topic_name, err);
}

static void on_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *role)
{
    (void)client;
    (void)role;
    cli_sender *sender = message->_private;
    sender->delivered += !message->err;
    if (!sender->failure)
        sender->failure = message->err;
}

static bool connect_producer(cli_sender *sender, const sleet_topology *topology, const char *role,
                             sleet_error *err)
{
    const sleet_pair defaults[] = {{"message.timeout.ms", "20000"}, {0}};
    /* A retry must not reorder a device's readings. */
    const sleet_pair fixed[] = {{"enable.idempotence", "true"}, {0}};
    rd_kafka_conf_t *conf = sleet_kafka_conf(&topology->kafka, RD_KAFKA_PRODUCER, role, defaults, fixed, err);
    if (conf)
        rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    sender->producer = sleet_kafka_open(RD_KAFKA_PRODUCER, conf, err);
    if (!sender->producer)
        return false;

    int32_t partitions = 0;
    sender->topic = rd_kafka_topic_new(sender->producer, sender->topic_name, NULL);
    return sleet_admin_count_partitions(sender->producer, sender->topic_name, SLEET_KAFKA_TIMEOUT_MS,
                                        &partitions, err) &&
           (partitions > 0 ||
            sleet_fail(err, SLEET_ERR_FATAL, "topic %s does not exist; `sleet init` creates it",
                       sender->topic_name));
}

cli_sender *cli_sender_open(const sleet_topology *topology, const sleet_node *spout, const char *role,
                            sleet_error *err)
{
    const sleet_graph *graph = &topology->graph;
    cli_sender *sender = sleet_alloc(1, sizeof *sender);
    for (size_t input = 0; input < graph->input_count; input++)
        if (&graph->nodes[graph->inputs[input].spout] == spout && !sleet_input_is_own(graph, input))
            sender->topic_name = graph->inputs[input].name;

    const struct reading_config *bolt = cli_readings_of(graph, spout);
    if ((sender->topic_name || sleet_fail(err, SLEET_ERR_CONFIG, "spout %s reads no topic", spout->id)) &&
        load_shape(sender, bolt, err) && connect_producer(sender, topology, role, err) &&
        (!bolt || !reads_avro(bolt) || start_avro(sender, bolt->format, err)))
        return sender;
    cli_sender_close(sender);
    return NULL;
}

void cli_sender_close(cli_sender *sender)
{
    if (!sender)
        return;
    if (sender->topic)
        rd_kafka_topic_destroy(sender->topic);
    sleet_kafka_close(sender->producer);
    sleet_encoder_free(sender->avro);
    sleet_shape_release(&sender->shape);
    sleet_packed_release(&sender->packed);
    sleet_buf_free(&sender->encoded);
    free(sender);
}

static bool encode_avro(cli_sender *sender, const struct reading *reading, sleet_error *err)
{
    sleet_value row[RECORD_FIELD_COUNT];
    sleet_tuple tuple = {.fields = sender->avro_fields, .values = row};
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        const sleet_json_value *value = &sender->packed.values[field];
        if (sender->shape.kinds[field] != SOURCE_VALUE)
            continue;
        if (field == READING_TIMESTAMP)
            row[tuple.count++] = sleet_i64(reading->at_ms);
        else
            row[tuple.count++] =
                field == READING_TEMPERATURE ? sleet_f64(value->f64) : sleet_string(value->text);
    }
    sender->encoded.len = 0;
    return sleet_encoder_write(sender->avro, &tuple, &sender->encoded, err);
}

static rd_kafka_resp_err_t produce(cli_sender *sender, sleet_buf *value)
{
    const struct packed *packed = &sender->packed;
    rd_kafka_headers_t *headers = packed->header_count ? rd_kafka_headers_new(packed->header_count) : NULL;
    for (const sleet_header *header = packed->headers; header < packed->headers + packed->header_count;
         header++)
        rd_kafka_header_add(headers, header->name.data, (ssize_t)header->name.len, header->value.data,
                            (ssize_t)header->value.len);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        sender->producer, RD_KAFKA_V_RKT(sender->topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(packed->key.data, packed->key.len), RD_KAFKA_V_VALUE(value->data, value->len),
        RD_KAFKA_V_TIMESTAMP(packed->time_ms), RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(sender),
        RD_KAFKA_V_END);
    if (code && headers)
        rd_kafka_headers_destroy(headers);
    return code;
}

static bool is_sound(const cli_sender *sender, sleet_error *err)
{
    return sleet_kafka_ok(sender->failure, "produce readings", err);
}

bool cli_sender_send(cli_sender *sender, const struct reading *reading, sleet_error *err)
{
    if (!is_sound(sender, err) || !sleet_pack_reading(&sender->packed, &sender->shape, reading, err) ||
        (sender->avro && !encode_avro(sender, reading, err)))
        return false;
    rd_kafka_resp_err_t code;
    while ((code = produce(sender, sender->avro ? &sender->encoded : &sender->packed.json)) ==
               RD_KAFKA_RESP_ERR__QUEUE_FULL &&
           !sender->failure)
        rd_kafka_poll(sender->producer, 10);
    if (!sender->failure)
        sender->failure = code;
    if (++sender->sent % POLL_EVERY == 0)
        rd_kafka_poll(sender->producer, 0);
    return is_sound(sender, err);
}

bool cli_sender_finish(cli_sender *sender, sleet_error *err)
{
    rd_kafka_flush(sender->producer, -1);
    return is_sound(sender, err);
}

const char *cli_sender_topic(const cli_sender *sender)
{
    return sender->topic_name;
}

uint64_t cli_sender_delivered(const cli_sender *sender)
{
    return sender->delivered;
}
