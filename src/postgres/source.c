#include "postgres/source.h"

#include <stdlib.h>

#include "base/clock.h"
#include "codec/json_number.h"
#include "components/registry.h"
#include "delivery/courier.h"
#include "kafka/client.h"
#include "temperature/bolts.h"
#include "temperature/reading_bolt.h"

enum {
    DEVICE,
    LOCATION,
    HOUR,
    COUNT,
    FINAL,
    AVERAGE,
    MIN,
    MAX,
    AVERAGE_FIELD_COUNT
};

static const char *const average_fields[AVERAGE_FIELD_COUNT] = {
    [DEVICE] = "deviceId", [LOCATION] = "location", [HOUR] = "hourBucket", [COUNT] = "count",
    [FINAL] = "final",     [AVERAGE] = "average",   [MIN] = "min",         [MAX] = "max",
};

struct sleet_history_source {
    const sleet_graph *graph;
    const sleet_table_kind *table;
    const char *topic;
    sleet_codec *codec;

    /* For readings: the bolt's configuration, with rules of its own, as the engine reloads the bolt's. */
    struct reading_config config;
    struct validator *validator;
    sleet_buf metadata;

    /* For the others. */
    sleet_decoder *decoder;
    sleet_json_reader *alert_reader;
};

static bool open_codec(sleet_history_source *source, const sleet_config *format, const char *usual_schema,
                       sleet_error *err)
{
    source->codec = sleet_codec_new(format, usual_schema, err);
    if (source->codec)
        sleet_codec_start(source->codec);
    return source->codec != NULL;
}

static bool open_readings(sleet_history_source *source, const sleet_node *node, sleet_error *err)
{
    const struct reading_config *config = node->config;
    const sleet_graph *graph = source->graph;
    const sleet_node *spout = &graph->nodes[node->edges[0].from];
    if (node->input_count > 1 || spout->spout != &sleet_kafka_spout ||
        strcmp(spout->outputs[config->input].name, "value") != 0)
        return sleet_config_fail(
            config->entry, err,
            "history in PostgreSQL needs %s to read the values of one kafka spout directly", node->id);
    for (size_t i = 0; i < graph->input_count; i++)
        if (graph->inputs[i].spout == node->edges[0].from)
            source->topic = graph->inputs[i].name;
    if (!open_codec(source, config->format, "reading", err))
        return false;
    source->config = (struct reading_config){
        .book.path = config->book.path, .codec = source->codec, .shape = config->shape};
    source->validator = sleet_validator_open(&source->config);
    return sleet_rulebook_open(&source->config.book, err);
}

static const sleet_config *entry_of(const sleet_topology *topology, const sleet_node *bolt)
{
    const sleet_config *entry = sleet_config_get(topology->file, "bolts")->items;
    while (strcmp(sleet_config_get(entry, "id")->text, bolt->id) != 0)
        entry++;
    return entry;
}

static bool open_output(sleet_history_source *source, const sleet_config *sink, sleet_error *err)
{
    bool averages = source->table == &sleet_averages_table;
    source->topic = sleet_config_get(sink, "topic")->text;
    if (!open_codec(source, sleet_config_get(sink, "format"), averages ? "average" : "alert", err))
        return false;
    source->decoder = sleet_decoder_new(source->codec, average_fields, averages ? AVERAGE_FIELD_COUNT : 0);
    source->alert_reader = averages ? NULL : sleet_alert_reader_new();
    return true;
}

static const sleet_table_kind *table_of(const sleet_topology *topology, const sleet_node *node)
{
    if (node->bolt == &sleet_temperature_reading_bolt)
        return &sleet_readings_table;
    if (node->bolt != &sleet_kafka_sink_bolt || sleet_config_get(entry_of(topology, node), "value"))
        return NULL;
    const sleet_bolt_type *before = topology->graph.nodes[node->edges[0].from].bolt;
    if (before == &sleet_temperature_average_bolt)
        return &sleet_averages_table;
    return before == &sleet_temperature_alert_bolt ? &sleet_alerts_table : NULL;
}

bool sleet_history_source_of(const sleet_topology *topology, const sleet_node *node,
                             sleet_history_source **source, sleet_error *err)
{
    const sleet_table_kind *table = table_of(topology, node);
    *source = NULL;
    if (!table)
        return true;
    sleet_history_source *draft = sleet_alloc(1, sizeof *draft);
    draft->graph = &topology->graph;
    draft->table = table;
    if (table == &sleet_readings_table ? open_readings(draft, node, err)
                                       : open_output(draft, entry_of(topology, node), err))
        *source = draft;
    else
        sleet_history_source_free(draft);
    return *source != NULL;
}

void sleet_history_source_free(sleet_history_source *source)
{
    if (!source)
        return;
    if (source->validator) {
        sleet_validator_close(source->validator);
        sleet_rulebook_release(&source->config.book);
    }
    sleet_buf_free(&source->metadata);
    sleet_decoder_free(source->decoder);
    sleet_json_reader_free(source->alert_reader);
    sleet_codec_free(source->codec);
    free(source);
}

const char *sleet_history_source_topic(const sleet_history_source *source)
{
    return source->topic;
}

const sleet_table_kind *sleet_history_source_table(const sleet_history_source *source)
{
    return source->table;
}

void sleet_history_source_reload(sleet_history_source *source)
{
    if (source->validator)
        sleet_rulebook_reload(&source->config.book, "history's valid ranges");
}

static bool read_readings(sleet_history_source *source, const rd_kafka_message_t *message, sleet_batch *batch,
                          sleet_error *err)
{
    struct validator *validator = source->validator;
    sleet_record record = {.key = {message->key, message->key_len},
                           .value = {message->payload, message->len}};
    if (sleet_is_skipped(source->graph, &record))
        return true;
    if (record.value.len > source->graph->max_record_bytes)
        return sleet_reject(err, "too_large", "the record has %zu bytes", record.value.len);
    if (source->graph->reads_metadata) {
        source->metadata.len = 0;
        record.metadata_len = sleet_kafka_metadata(&source->metadata, message);
        record.metadata = source->metadata.data;
    }
    if (!sleet_unpack_start(validator->unpacker, record.value, &record, err))
        return false;

    /* The clock decides between the two meanings of a local time in the hour that repeats. The record's own
     * time gives the same answer whenever it is read. */
    int64_t now_ms = sleet_wall_ms();
    int64_t sent_ms = rd_kafka_message_timestamp(message, NULL);
    sent_ms = sent_ms > 0 ? sleet_earlier(sent_ms, now_ms) : now_ms;
    bool whole = true;
    struct reading reading = {0};
    for (enum unpacked found; (found = sleet_unpack_next(validator->unpacker, sent_ms, &reading, err));) {
        if (found == UNPACKED_READING && sleet_validator_check(validator, now_ms, &reading, err))
            sleet_batch_add_reading(batch, &reading);
        else
            whole = false;
    }
    return whole;
}

static bool read_average(sleet_history_source *source, sleet_str bytes, sleet_batch *batch, sleet_error *err)
{
    sleet_json_value values[AVERAGE_FIELD_COUNT];
    if (!sleet_decoder_read(source->decoder, bytes, values, err))
        return false;
    bool whole = values[DEVICE].kind == SLEET_JSON_STRING && values[LOCATION].kind == SLEET_JSON_STRING &&
                 values[HOUR].kind == SLEET_JSON_I64 && values[HOUR].i64 >= TIMESTAMP_MIN_MS / HOUR_MS &&
                 values[HOUR].i64 <= TIMESTAMP_MAX_MS / HOUR_MS && values[COUNT].kind == SLEET_JSON_I64 &&
                 values[FINAL].kind == SLEET_JSON_BOOL;
    for (size_t field = AVERAGE; field <= MAX; field++)
        whole = whole && !isnan(number_of(values[field]));
    if (!whole)
        return sleet_reject(err, "malformed", "not an average");
    sleet_batch_add_average(batch, &(sleet_hourly_average){.device = values[DEVICE].text,
                                                           .location = values[LOCATION].text,
                                                           .hour_ms = values[HOUR].i64 * HOUR_MS,
                                                           .count = values[COUNT].i64,
                                                           .average = number_of(values[AVERAGE]),
                                                           .min = number_of(values[MIN]),
                                                           .max = number_of(values[MAX]),
                                                           .final = values[FINAL].i64});
    return true;
}

/* A rebuild gives new ids to the alerts that the clock stamps, so its repeats could not be told by key. */
static bool read_alert(sleet_history_source *source, const rd_kafka_message_t *record, sleet_batch *batch,
                       sleet_error *err)
{
    sleet_str json;
    sleet_alert alert;
    if (sleet_record_is_rebuilt(record))
        return true;
    if (!sleet_decoder_json(source->decoder, (sleet_str){record->payload, record->len}, &json, err) ||
        !sleet_alert_read(source->alert_reader, json, &alert, err))
        return false;
    sleet_batch_add_alert(batch, &alert, sleet_alert_at_ms(&alert, sleet_wall_ms()));
    return true;
}

bool sleet_history_source_read(sleet_history_source *source, const rd_kafka_message_t *record,
                               sleet_batch *batch, sleet_error *err)
{
    if (!record->payload)
        return true;
    if (source->table == &sleet_readings_table)
        return read_readings(source, record, batch, err);
    if (source->table == &sleet_alerts_table)
        return read_alert(source, record, batch, err);
    return read_average(source, (sleet_str){record->payload, record->len}, batch, err);
}
