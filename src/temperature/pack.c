#include "temperature/pack.h"

#include "temperature/senml.h"
#include "temperature/unit.h"

/* A value, and the steps that still lead to it. */
struct leaf {
    sleet_str path;
    bool is_pointer;
    sleet_json_value value;
    const sleet_buf *json; /* In place of `value`. */
};

static struct leaf leaf_at(const char *source)
{
    return (struct leaf){.path = sleet_str_of(source), .is_pointer = source[0] == '/'};
}

static sleet_str first_step(const struct leaf *leaf)
{
    const char *end =
        leaf->is_pointer && leaf->path.len ? memchr(leaf->path.data + 1, '/', leaf->path.len - 1) : NULL;
    return (sleet_str){leaf->path.data, end ? (size_t)(end - leaf->path.data) : leaf->path.len};
}

static void write_key(sleet_buf *json, const struct leaf *leaf)
{
    sleet_str step = first_step(leaf);
    if (!leaf->is_pointer) {
        sleet_json_write_string(json, step);
        return;
    }
    sleet_buf key = {0};
    for (step = after(step, 1); step.len;) {
        const char *byte = step.data;
        if (take_prefix(&step, "~1"))
            byte = "/";
        else if (!take_prefix(&step, "~0"))
            step = after(step, 1);
        sleet_buf_append(&key, byte, 1);
    }
    sleet_json_write_string(json, sleet_buf_str(&key));
    sleet_buf_free(&key);
}

/* An index becomes an object's key, which the same pointer finds. Of two fields in one place, the first is
 * written. The recursion is bounded by the pointers' length. */
static void write_tree(sleet_buf *json, const struct leaf *leaves, size_t count)
{
    if (leaves[0].path.len == 0) {
        if (leaves[0].json)
            sleet_buf_append(json, leaves[0].json->data, leaves[0].json->len);
        else
            sleet_json_write_value(json, leaves[0].value);
        return;
    }
    bool written[RECORD_FIELD_COUNT] = {0};
    for (size_t first = 0; first < count; first++) {
        if (written[first] || leaves[first].path.len == 0)
            continue;
        sleet_str step = first_step(&leaves[first]);
        struct leaf branch[RECORD_FIELD_COUNT];
        size_t branch_count = 0;
        for (size_t i = first; i < count; i++) {
            if (i > first && !sleet_str_equal(first_step(&leaves[i]), step))
                continue;
            written[i] = true;
            branch[branch_count] = leaves[i];
            branch[branch_count++].path = after(leaves[i].path, step.len);
        }
        sleet_buf_append_text(json, first ? "," : "{");
        write_key(json, &leaves[first]);
        sleet_buf_append_text(json, ":");
        write_tree(json, branch, branch_count);
    }
    sleet_buf_append_text(json, "}");
}

static void write_message(sleet_buf *json, const struct shape *shape, const struct leaf *leaves, size_t count)
{
    sleet_buf list = {0};
    bool nested = shape->each && strcmp(shape->each, "/") != 0;
    sleet_buf *into = nested ? &list : json;
    sleet_buf_append_text(into, shape->each ? "[" : "");
    if (count)
        write_tree(into, leaves, count);
    else
        sleet_buf_append_text(into, "{}");
    sleet_buf_append_text(into, shape->each ? "]" : "");
    if (nested) {
        struct leaf outer = leaf_at(shape->each);
        outer.json = &list;
        write_tree(json, &outer, 1);
    }
    sleet_buf_free(&list);
}

static void list_values(const struct shape *shape, const struct reading *reading, sleet_json_value *values)
{
    bool senml = shape->layout == LAYOUT_SENML;
    /* A member such as temperature_F keeps its meaning. */
    enum unit unit = senml ? UNIT_CELSIUS : sleet_unit_parse(trim(shape->defaults[RECORD_UNIT].text));
    values[READING_DEVICE] = text_value(reading->device);
    values[READING_TEMPERATURE] =
        (sleet_json_value){.kind = SLEET_JSON_F64, .f64 = sleet_unit_from_celsius(unit, reading->celsius)};
    values[READING_TIMESTAMP] =
        senml ? (sleet_json_value){.kind = SLEET_JSON_F64, .f64 = (double)reading->at_ms / 1000}
              : sleet_timestamp_value(reading->at_ms);
    values[READING_LOCATION] = text_value(reading->location);
    values[READING_SENSOR_TYPE] = text_value(reading->sensor_type);
    values[RECORD_UNIT] = text_value(sleet_str_of(senml ? "Cel" : sleet_unit_name(unit)));
}

static sleet_str as_text(sleet_buf *digits, sleet_json_value value)
{
    if (value.kind == SLEET_JSON_STRING)
        return value.text;
    digits->len = 0;
    sleet_json_write_value(digits, value);
    return sleet_buf_str(digits);
}

bool sleet_pack_reading(struct packed *packed, const struct shape *shape, const struct reading *reading,
                        sleet_error *err)
{
    /* Kafka takes a timestamp of 0, and SenML any before July 1978, to mean about now. */
    bool time_is_implied = shape->kinds[READING_TIMESTAMP] == SOURCE_TIME || shape->layout == LAYOUT_SENML;
    if (time_is_implied && reading->at_ms < INT64_C(1000) * SENML_RELATIVE_BELOW_S)
        return sleet_reject(err, "out_of_range", "timestamp is too early for this topic's mapping");

    sleet_json_value *values = packed->values;
    list_values(shape, reading, values);
    packed->json.len = packed->header_count = 0;
    packed->key = reading->device;
    packed->time_ms = 0;
    struct leaf leaves[RECORD_FIELD_COUNT];
    size_t count = 0;
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        const char *source = sleet_shape_source(shape, field);
        switch (shape->kinds[field]) {
        case SOURCE_VALUE:
            leaves[count] = leaf_at(source);
            leaves[count++].value = values[field];
            break;
        case SOURCE_KEY:
            if (shape->kinds[READING_DEVICE] != SOURCE_KEY)
                packed->key = as_text(&packed->digits[field], values[field]);
            break;
        case SOURCE_HEADER:
            packed->headers[packed->header_count++] = (sleet_header){
                sleet_str_of(source + strlen(HEADER_SOURCE)), as_text(&packed->digits[field], values[field])};
            break;
        case SOURCE_TIME:
            packed->time_ms = reading->at_ms;
            break;
        }
    }
    write_message(&packed->json, shape, leaves, count);
    return true;
}

void sleet_packed_release(struct packed *packed)
{
    sleet_buf_free(&packed->json);
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        sleet_buf_free(&packed->digits[field]);
}
