#include "temperature/unpack.h"

#include <stdlib.h>

#include "temperature/senml.h"

/* For a text that all of a message's readings may share, so that each is cheap to read. */
#define SHARED_BYTES_MAX READING_LOCATION_BYTES_MAX

struct unpacker {
    struct fields fields;
    sleet_decoder *decoder;  /* NULL without a codec. */
    sleet_json_reader *json; /* For lists, and in place of the decoder. */
    bool plain;              /* One reading, wholly in the message. */
    bool is_list;

    const sleet_record *record;
    size_t count;
    size_t taken;
    sleet_json_value around[RECORD_FIELD_COUNT]; /* The message's own fields, outside its list. */
    struct senml_pack senml;
};

struct unpacker *sleet_unpacker_new(const struct shape *shape, sleet_codec *codec)
{
    const char *sources[RECORD_FIELD_COUNT + EXTRA_VALUES_MAX];
    size_t count = 0;
    for (; count < RECORD_FIELD_COUNT; count++)
        sources[count] = sleet_shape_source(shape, count);
    if (shape->layout == LAYOUT_ROW)
        sources[count++] = ROW_PROBLEM;
    for (size_t i = 0; shape->layout == LAYOUT_SENML && i < SENML_LABEL_COUNT; i++)
        sources[count++] = sleet_senml_labels[i];

    struct unpacker *unpacker = sleet_alloc(1, sizeof *unpacker);
    unpacker->fields.shape = shape;
    unpacker->plain = shape->layout == LAYOUT_ONE && !shape->reads_record;
    unpacker->is_list = shape->layout == LAYOUT_EACH || shape->layout == LAYOUT_SENML;
    unpacker->decoder = codec ? sleet_decoder_new(codec, sources, count) : NULL;
    unpacker->json = sleet_json_reader_new(sources, count);
    return unpacker;
}

void sleet_unpacker_free(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    if (unpacker->decoder)
        sleet_decoder_free(unpacker->decoder);
    sleet_json_reader_free(unpacker->json);
    sleet_fields_release(&unpacker->fields);
    sleet_buf_free(&unpacker->senml.name);
    free(unpacker);
}

static bool reject_long(size_t field, size_t len, sleet_error *err)
{
    return sleet_reject(err, "too_large", "%s has %zu bytes", record_field_name(field), len);
}

/* Sets the fields that come from the Kafka record. */
static bool read_record(struct unpacker *unpacker, sleet_error *err)
{
    const struct shape *shape = unpacker->fields.shape;
    const sleet_record *record = unpacker->record;
    bool ok = true;
    for (size_t field = 0; field < RECORD_FIELD_COUNT && shape->layout != LAYOUT_ROW; field++) {
        enum source_kind kind = shape->kinds[field];
        if (kind == SOURCE_VALUE)
            continue;
        sleet_json_value *value = &unpacker->fields.values[field];
        sleet_str source = sleet_str_of(shape->sources[field]);
        sleet_str text = {0};
        int64_t at_ms = 0;
        value->kind = SLEET_JSON_ABSENT;
        if (!record)
            continue;
        if (kind == SOURCE_KEY)
            text = record->key;
        else if (kind == SOURCE_HEADER)
            sleet_record_header(record, after(source, strlen(HEADER_SOURCE)), &text);
        else if (sleet_record_time(record, &at_ms))
            *value = sleet_timestamp_value(at_ms);
        if (text.len > SHARED_BYTES_MAX)
            ok = reject_long(field, text.len, err);
        /* A zero byte means a binary number or Avro, which would make a garbled name. */
        else if (text.len && (!sleet_is_utf8(text) || memchr(text.data, '\0', text.len)))
            ok = sleet_reject(err, "malformed", "%s is not UTF-8 text", source.data);
        else if (text.data)
            *value = text_value(text);
    }
    return ok;
}

static bool start_list(struct unpacker *unpacker, sleet_str message, sleet_error *err)
{
    sleet_json_value *values = unpacker->fields.values;
    memset(values, 0, sizeof unpacker->fields.values);
    if ((unpacker->decoder && !sleet_decoder_json(unpacker->decoder, message, &message, err)) ||
        !sleet_json_read_list(unpacker->json, message, unpacker->fields.shape->each, values, &unpacker->count,
                              err))
        return false;
    memcpy(unpacker->around, values, sizeof unpacker->around);
    /* A gateway's own temperature must not stand in for a sensor's. */
    unpacker->around[READING_TEMPERATURE].kind = SLEET_JSON_ABSENT;
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        const sleet_json_value *value = &unpacker->around[field];
        if (value->kind == SLEET_JSON_STRING && value->text.len > SHARED_BYTES_MAX)
            return reject_long(field, value->text.len, err);
    }
    sleet_senml_start(&unpacker->senml, unpacker->record);
    return true;
}

void sleet_unpack_look_ahead(struct unpacker *unpacker, const sleet_collector *out)
{
    if (unpacker->decoder && !unpacker->is_list)
        sleet_decoder_look_ahead(unpacker->decoder, out);
}

bool sleet_unpack_start(struct unpacker *unpacker, sleet_str message, const sleet_record *record,
                        sleet_error *err)
{
    sleet_json_value *values = unpacker->fields.values;
    unpacker->record = record;
    unpacker->count = 1;
    unpacker->taken = 0;
    if (unpacker->is_list)
        return start_list(unpacker, message, err);
    return unpacker->decoder ? sleet_decoder_read(unpacker->decoder, message, values, err)
                             : sleet_json_read(unpacker->json, message, values, err);
}

/* Puts the next reading's values in place, for any shape but the plain one. */
static bool gather(struct unpacker *unpacker, bool *wanted, sleet_error *err)
{
    sleet_json_value *values = unpacker->fields.values;
    enum layout layout = unpacker->fields.shape->layout;
    bool ok = !unpacker->is_list || sleet_json_read_element(unpacker->json, values, err);
    for (size_t field = 0; layout == LAYOUT_EACH && field < RECORD_FIELD_COUNT; field++)
        if (values[field].kind == SLEET_JSON_ABSENT)
            values[field] = unpacker->around[field];
    if (!read_record(unpacker, err) || !ok)
        return false;

    if (layout == LAYOUT_SENML)
        return sleet_senml_resolve(&unpacker->senml, &unpacker->fields, wanted, err);
    const sleet_json_value *problem = &values[RECORD_FIELD_COUNT];
    return layout != LAYOUT_ROW || problem->kind != SLEET_JSON_STRING ||
           sleet_reject(err, "malformed", "%.*s", (int)problem->text.len, problem->text.data);
}

enum unpacked sleet_unpack_next(struct unpacker *unpacker, int64_t now_ms, struct reading *reading,
                                sleet_error *err)
{
    while (unpacker->taken < unpacker->count) {
        unpacker->taken++;
        bool wanted = true;
        if (!unpacker->plain && !gather(unpacker, &wanted, err))
            return UNPACKED_REJECT;
        if (wanted)
            return sleet_fields_read(&unpacker->fields, now_ms, reading, err) ? UNPACKED_READING
                                                                              : UNPACKED_REJECT;
    }
    return UNPACKED_END;
}

bool sleet_unpack_salvage(struct unpacker *unpacker, int64_t now_ms, struct reading *known)
{
    if (unpacker->taken == 0) {
        /* The message was unreadable or had no list, but something may still name the device. */
        sleet_error ignored;
        if (!unpacker->is_list)
            memset(unpacker->fields.values, 0, sizeof unpacker->fields.values);
        read_record(unpacker, &ignored);
        if (is_missing(&unpacker->fields.values[READING_DEVICE]))
            return false;
    }
    return sleet_fields_salvage(&unpacker->fields, now_ms, known);
}

void sleet_unpack_locate(const struct unpacker *unpacker, sleet_error *err)
{
    if (unpacker->is_list)
        sleet_error_prefix(err, "element %zu of %zu", unpacker->taken, unpacker->count);
}
