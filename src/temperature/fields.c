#include "temperature/fields.h"

#include "temperature/fault.h"
#include "temperature/unit.h"

static bool reject_missing(const struct fields *fields, size_t field, sleet_error *err)
{
    const sleet_json_value *value = &fields->values[field];
    const char *source = sleet_shape_source(fields->shape, field);
    const char *problem = value->kind == SLEET_JSON_STRING ? "blank" : sleet_json_kind_name(value->kind);
    if (strcmp(source, record_field_name(field)) == 0)
        return sleet_reject(err, "missing_field", "%s is %s", source, problem);
    return sleet_reject(err, "missing_field", "%s, read from %s, is %s", record_field_name(field), source,
                        problem);
}

static bool reject_value(const struct fields *fields, size_t field, const char *reason, const char *wanted,
                         sleet_error *err)
{
    const sleet_json_value *value = &fields->values[field];
    if (value->kind != SLEET_JSON_STRING)
        return sleet_reject(err, reason, "%s must be %s, not %s", record_field_name(field), wanted,
                            sleet_json_kind_name(value->kind));
    int len = excerpt_len(value->text);
    return sleet_reject(err, reason, "%s must be %s, not \"%.*s%s\"", record_field_name(field), wanted, len,
                        value->text.data, (size_t)len < value->text.len ? "..." : "");
}

static bool number_as_text(struct fields *fields, size_t field, sleet_str *text, sleet_error *err)
{
    const sleet_json_value *value = &fields->values[field];
    sleet_buf *digits = &fields->digits[field];
    if (value->kind < SLEET_JSON_I64 || value->kind > SLEET_JSON_F64)
        return reject_value(fields, field, "malformed", "a string or a number", err);
    digits->len = 0;
    sleet_json_write_value(digits, *value);
    *text = sleet_buf_str(digits);
    return true;
}

static inline bool read_text(struct fields *fields, size_t field, size_t bytes_max, sleet_str *text,
                             sleet_error *err)
{
    if (fields->values[field].kind != SLEET_JSON_STRING)
        return number_as_text(fields, field, text, err);
    *text = fields->values[field].text;
    return text->len <= bytes_max || sleet_reject(err, "too_large", "%s has %zu bytes; the limit is %zu",
                                                  record_field_name(field), text->len, bytes_max);
}

static inline bool read_celsius(const struct fields *fields, double *celsius, sleet_error *err)
{
    double number = 0;
    if (!value_number(&fields->values[READING_TEMPERATURE], &number))
        return reject_value(fields, READING_TEMPERATURE, "malformed", "a finite number", err);

    const sleet_json_value *value = &fields->values[RECORD_UNIT];
    enum unit unit = value->kind == SLEET_JSON_STRING ? sleet_unit_parse(trim(value->text)) : UNIT_UNKNOWN;
    if (unit == UNIT_UNKNOWN)
        return reject_value(fields, RECORD_UNIT, "unknown_unit", "Celsius, Fahrenheit or Kelvin", err);
    *celsius = sleet_unit_to_celsius(unit, number);
    return true;
}

static bool read_date(struct fields *fields, int64_t now_ms, int64_t *at_ms)
{
    sleet_str text = {0};
    sleet_error ignored;
    return read_text(fields, READING_TIMESTAMP, SIZE_MAX, &text, &ignored) &&
           sleet_date_parse(text, fields->shape->dates, &fields->shape->zone, now_ms, at_ms);
}

static inline bool read_timestamp(struct fields *fields, int64_t now_ms, int64_t *at_ms, sleet_error *err)
{
    sleet_json_value *value = &fields->values[READING_TIMESTAMP];
    if (value->kind == SLEET_JSON_STRING)
        value->text = trim(value->text);
    const struct shape *shape = fields->shape;
    bool as_iso = shape->dates == DATES_UNSET || shape->layout == LAYOUT_ROW;
    if (!(as_iso ? sleet_timestamp_parse(value, &shape->zone, now_ms, at_ms)
                 : read_date(fields, now_ms, at_ms)) &&
        !(shape->takes_clear_dates && value->kind == SLEET_JSON_STRING &&
          sleet_date_parse_clear(value->text, &shape->zone, now_ms, at_ms)))
        return reject_value(fields, READING_TIMESTAMP, "malformed",
                            as_iso ? "an ISO 8601 time or a number since the epoch" : "a date and time", err);
    if (*at_ms < TIMESTAMP_MIN_MS)
        return sleet_reject(err, "out_of_range", "timestamp is before the year 1");
    if (*at_ms > TIMESTAMP_MAX_MS)
        return sleet_reject(err, "future_timestamp", "timestamp is after the year 9999");
    return true;
}

/* Fills in the defaults. Returns the first field that is still missing, or RECORD_FIELD_COUNT. */
static inline size_t apply_defaults(struct fields *fields)
{
    size_t missing = RECORD_FIELD_COUNT;
    for (size_t field = RECORD_FIELD_COUNT; field-- > 0;) {
        if (!is_missing(&fields->values[field]))
            continue;
        if (fields->shape->defaults[field].kind == SLEET_JSON_ABSENT)
            missing = field;
        else
            fields->values[field] = fields->shape->defaults[field];
    }
    return missing;
}

bool sleet_fields_read(struct fields *fields, int64_t now_ms, struct reading *reading, sleet_error *err)
{
    size_t missing = apply_defaults(fields);
    if (missing < RECORD_FIELD_COUNT)
        return reject_missing(fields, missing, err);
    return read_text(fields, READING_DEVICE, READING_DEVICE_BYTES_MAX, &reading->device, err) &&
           read_celsius(fields, &reading->celsius, err) &&
           read_timestamp(fields, now_ms, &reading->at_ms, err) &&
           read_text(fields, READING_LOCATION, READING_LOCATION_BYTES_MAX, &reading->location, err) &&
           read_text(fields, READING_SENSOR_TYPE, READING_SENSOR_TYPE_BYTES_MAX, &reading->sensor_type, err);
}

bool sleet_fields_salvage(struct fields *fields, int64_t now_ms, struct reading *known)
{
    sleet_error ignored;
    *known = (struct reading){0};
    apply_defaults(fields);
    if (is_missing(&fields->values[READING_DEVICE]) ||
        !read_text(fields, READING_DEVICE, READING_DEVICE_BYTES_MAX, &known->device, &ignored))
        return false;
    if (!read_celsius(fields, &known->celsius, &ignored))
        known->celsius = NAN;
    if (!read_timestamp(fields, now_ms, &known->at_ms, &ignored))
        known->at_ms = FAULT_NO_TIME;
    if (!read_text(fields, READING_LOCATION, READING_LOCATION_BYTES_MAX, &known->location, &ignored))
        known->location.len = 0;
    if (!read_text(fields, READING_SENSOR_TYPE, READING_SENSOR_TYPE_BYTES_MAX, &known->sensor_type, &ignored))
        known->sensor_type.len = 0;
    return true;
}

void sleet_fields_release(struct fields *fields)
{
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        sleet_buf_free(&fields->digits[field]);
}
