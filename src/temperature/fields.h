/* Turns the values found for a reading's fields into the reading, in Celsius and milliseconds. */
#ifndef SLEET_TEMPERATURE_FIELDS_H
#define SLEET_TEMPERATURE_FIELDS_H

#include "base/text.h"
#include "temperature/shape.h"

/* The most values that a layout reads beside the fields. */
#define EXTRA_VALUES_MAX 8

/* Starts zeroed but for `shape`. */
struct fields {
    const struct shape *shape;
    sleet_json_value values[RECORD_FIELD_COUNT + EXTRA_VALUES_MAX];
    sleet_buf digits[RECORD_FIELD_COUNT]; /* For texts that came as numbers. */
};

void sleet_fields_release(struct fields *fields);

/* The reading borrows from `fields` and from its values. */
bool sleet_fields_read(struct fields *fields, int64_t now_ms, struct reading *reading, sleet_error *err);

/* What can be read of a rejected one, as sleet_fault_report takes it. False if it names no device. */
bool sleet_fields_salvage(struct fields *fields, int64_t now_ms, struct reading *known);

/* A number of any kind, quoted or not. */
static inline bool value_number(const sleet_json_value *value, double *number)
{
    sleet_json_value unquoted;
    if (value->kind == SLEET_JSON_STRING && sleet_json_parse_number(trim(value->text), &unquoted))
        value = &unquoted;
    if (value->kind == SLEET_JSON_F64)
        *number = value->f64;
    else if (value->kind == SLEET_JSON_I64)
        *number = (double)value->i64;
    else if (value->kind == SLEET_JSON_U64)
        *number = (double)value->u64;
    else
        return false;
    return true;
}

static inline bool is_missing(const sleet_json_value *value)
{
    if (value->kind == SLEET_JSON_STRING)
        return sleet_str_is_blank(value->text);
    return value->kind == SLEET_JSON_ABSENT || value->kind == SLEET_JSON_NULL;
}

#endif
