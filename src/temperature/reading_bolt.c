/* Decodes and validates JSON readings. Whatever it emits is in Celsius and milliseconds. */
#include <inttypes.h>
#include <stdlib.h>

#include "temperature/bolts.h"
#include "temperature/fault.h"
#include "temperature/rulebook.h"
#include "temperature/unit.h"
#include "temperature/validity.h"

#define FUTURE_MS_MAX (10 * MINUTE_MS)
#define EXCERPT_BYTES_MAX 64

/* A record has the tuple's fields and one more. */
enum {
    RECORD_UNIT = READING_FIELD_COUNT,
    RECORD_FIELD_COUNT,
};

struct reading_config {
    sleet_field_ref input;
    struct rulebook book;
    const char *zone_name;
    sleet_pairs source_options;
    sleet_pairs default_options;

    struct zone zone;
    const char *sources[RECORD_FIELD_COUNT];
    sleet_json_value defaults[RECORD_FIELD_COUNT];
};

struct decoder {
    const struct reading_config *config;
    sleet_json_reader *json;
    struct validity validity;
    sleet_json_value values[RECORD_FIELD_COUNT];
    sleet_buf digits[RECORD_FIELD_COUNT]; /* For texts that came as numbers. */
};

static const sleet_option options[] = {
    {.name = "field",
     .type = SLEET_OPTION_FIELD,
     .default_text = "value",
     .offset = offsetof(struct reading_config, input),
     .help = "Input field that holds the JSON."},
    RULEBOOK_OPTION(struct reading_config, book),
    {.name = "timezone",
     .type = SLEET_OPTION_STRING,
     .default_text = "UTC",
     .offset = offsetof(struct reading_config, zone_name),
     .help = "Zone of times without an offset: UTC, an offset such as +02:00, or an IANA name."},
    {.name = "fields",
     .type = SLEET_OPTION_PAIRS,
     .offset = offsetof(struct reading_config, source_options),
     .help = "Where to find a reading's fields: another name, or a JSON pointer."},
    {.name = "defaults",
     .type = SLEET_OPTION_PAIRS,
     .offset = offsetof(struct reading_config, default_options),
     .help = "Values for fields that are absent, null or blank."},
    {0},
};

static const char *field_name(size_t field)
{
    return field == RECORD_UNIT ? "unit" : sleet_reading_fields[field].name;
}

static sleet_json_value text_value(const char *text)
{
    return (sleet_json_value){.kind = SLEET_JSON_STRING, .text = sleet_str_of(text)};
}

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline sleet_str trim(sleet_str text)
{
    while (text.len && is_space(text.data[0]))
        text = (sleet_str){text.data + 1, text.len - 1};
    while (text.len && is_space(text.data[text.len - 1]))
        text.len--;
    return text;
}

static inline bool is_missing(const sleet_json_value *value)
{
    if (value->kind == SLEET_JSON_STRING)
        return trim(value->text).len == 0;
    return value->kind == SLEET_JSON_ABSENT || value->kind == SLEET_JSON_NULL;
}

static bool reject_missing(const struct decoder *decoder, size_t field, sleet_error *err)
{
    const sleet_json_value *value = &decoder->values[field];
    const char *source = decoder->config->sources[field];
    const char *problem = value->kind == SLEET_JSON_STRING ? "blank" : sleet_json_kind_name(value->kind);
    if (strcmp(source, field_name(field)) == 0)
        return sleet_reject(err, "missing_field", "%s is %s", source, problem);
    return sleet_reject(err, "missing_field", "%s, read from %s, is %s", field_name(field), source, problem);
}

static bool reject_value(const struct decoder *decoder, size_t field, const char *reason, const char *wanted,
                         sleet_error *err)
{
    const sleet_json_value *value = &decoder->values[field];
    if (value->kind != SLEET_JSON_STRING)
        return sleet_reject(err, reason, "%s must be %s, not %s", field_name(field), wanted,
                            sleet_json_kind_name(value->kind));

    sleet_str excerpt = {value->text.data,
                         value->text.len < EXCERPT_BYTES_MAX ? value->text.len : EXCERPT_BYTES_MAX};
    while (!sleet_is_utf8(excerpt))
        excerpt.len--;
    return sleet_reject(err, reason, "%s must be %s, not \"%.*s%s\"", field_name(field), wanted,
                        (int)excerpt.len, excerpt.data, excerpt.len < value->text.len ? "..." : "");
}

static bool number_as_text(struct decoder *decoder, size_t field, sleet_str *text, sleet_error *err)
{
    const sleet_json_value *value = &decoder->values[field];
    sleet_buf *digits = &decoder->digits[field];
    digits->len = 0;
    if (value->kind == SLEET_JSON_I64)
        sleet_json_write_i64(digits, value->i64);
    else if (value->kind == SLEET_JSON_U64)
        sleet_json_write_u64(digits, value->u64);
    else if (value->kind == SLEET_JSON_F64)
        sleet_json_write_f64(digits, value->f64);
    else
        return reject_value(decoder, field, "malformed", "a string or a number", err);
    *text = sleet_buf_str(digits);
    return true;
}

static inline bool read_text(struct decoder *decoder, size_t field, size_t bytes_max, sleet_str *text,
                             sleet_error *err)
{
    if (decoder->values[field].kind != SLEET_JSON_STRING)
        return number_as_text(decoder, field, text, err);
    *text = decoder->values[field].text;
    return text->len <= bytes_max || sleet_reject(err, "too_large", "%s has %zu bytes; the limit is %zu",
                                                  field_name(field), text->len, bytes_max);
}

static inline bool read_celsius(const struct decoder *decoder, double *celsius, sleet_error *err)
{
    const sleet_json_value *value = &decoder->values[READING_TEMPERATURE];
    sleet_json_value unquoted;
    if (value->kind == SLEET_JSON_STRING && sleet_json_parse_number(trim(value->text), &unquoted))
        value = &unquoted;

    double number = 0;
    if (value->kind == SLEET_JSON_F64)
        number = value->f64;
    else if (value->kind == SLEET_JSON_I64)
        number = (double)value->i64;
    else if (value->kind == SLEET_JSON_U64)
        number = (double)value->u64;
    else
        return reject_value(decoder, READING_TEMPERATURE, "malformed", "a finite number", err);

    value = &decoder->values[RECORD_UNIT];
    enum unit unit = value->kind == SLEET_JSON_STRING ? sleet_unit_parse(trim(value->text)) : UNIT_UNKNOWN;
    if (unit == UNIT_UNKNOWN)
        return reject_value(decoder, RECORD_UNIT, "unknown_unit", "Celsius, Fahrenheit or Kelvin", err);
    *celsius = sleet_unit_to_celsius(unit, number);
    return true;
}

static inline bool read_timestamp(struct decoder *decoder, int64_t now_ms, int64_t *at_ms, sleet_error *err)
{
    sleet_json_value *value = &decoder->values[READING_TIMESTAMP];
    if (value->kind == SLEET_JSON_STRING)
        value->text = trim(value->text);
    if (!sleet_timestamp_parse(value, &decoder->config->zone, now_ms, at_ms))
        return reject_value(decoder, READING_TIMESTAMP, "malformed",
                            "an ISO 8601 time or a number since the epoch", err);
    if (*at_ms < TIMESTAMP_MIN_MS)
        return sleet_reject(err, "out_of_range", "timestamp is before the year 1");
    if (*at_ms > TIMESTAMP_MAX_MS)
        return sleet_reject(err, "future_timestamp", "timestamp is after the year 9999");
    return true;
}

/* From `values`, of which none is missing. */
static bool read_fields(struct decoder *decoder, int64_t now_ms, struct reading *reading, sleet_error *err)
{
    return read_text(decoder, READING_DEVICE, READING_DEVICE_BYTES_MAX, &reading->device, err) &&
           read_celsius(decoder, &reading->celsius, err) &&
           read_timestamp(decoder, now_ms, &reading->at_ms, err) &&
           read_text(decoder, READING_LOCATION, READING_LOCATION_BYTES_MAX, &reading->location, err) &&
           read_text(decoder, READING_SENSOR_TYPE, READING_SENSOR_TYPE_BYTES_MAX, &reading->sensor_type, err);
}

/* Fills in the defaults. Returns the first field that is still missing, or RECORD_FIELD_COUNT. */
static inline size_t apply_defaults(struct decoder *decoder)
{
    size_t missing = RECORD_FIELD_COUNT;
    for (size_t field = RECORD_FIELD_COUNT; field-- > 0;) {
        if (!is_missing(&decoder->values[field]))
            continue;
        if (decoder->config->defaults[field].kind == SLEET_JSON_ABSENT)
            missing = field;
        else
            decoder->values[field] = decoder->config->defaults[field];
    }
    return missing;
}

static bool validate(struct decoder *decoder, int64_t now_ms, struct reading *reading, sleet_error *err)
{
    size_t missing = apply_defaults(decoder);
    if (missing < RECORD_FIELD_COUNT)
        return reject_missing(decoder, missing, err);
    if (!read_fields(decoder, now_ms, reading, err) ||
        !sleet_validity_check(&decoder->validity, &decoder->config->book.rules, reading, err))
        return false;
    return reading->at_ms - FUTURE_MS_MAX <= now_ms ||
           sleet_reject(err, "future_timestamp",
                        "timestamp %" PRId64 " is more than 10 minutes ahead of the clock", reading->at_ms);
}

/* Passes on what can be read of a rejected reading, if that includes its device. Returns false. */
static bool report_fault(struct decoder *decoder, sleet_collector *out, sleet_error *err)
{
    struct reading known = {0};
    sleet_error ignored;
    if (is_missing(&decoder->values[READING_DEVICE]) ||
        !read_text(decoder, READING_DEVICE, READING_DEVICE_BYTES_MAX, &known.device, &ignored))
        return false;
    if (!read_celsius(decoder, &known.celsius, &ignored))
        known.celsius = NAN;
    if (!read_timestamp(decoder, sleet_now_ms(out), &known.at_ms, &ignored))
        known.at_ms = FAULT_NO_TIME;
    if (!read_text(decoder, READING_LOCATION, READING_LOCATION_BYTES_MAX, &known.location, &ignored))
        known.location.len = 0;
    if (!read_text(decoder, READING_SENSOR_TYPE, READING_SENSOR_TYPE_BYTES_MAX, &known.sensor_type, &ignored))
        known.sensor_type.len = 0;
    return sleet_fault_report(&known, out, err);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct decoder *decoder = self;
    if (!sleet_json_read(decoder->json, sleet_tuple_str(in, decoder->config->input), decoder->values, err))
        return false;
    struct reading reading = {0};
    if (!validate(decoder, sleet_now_ms(out), &reading, err))
        return report_fault(decoder, out, err);

    sleet_value row[] = {
        [READING_DEVICE] = sleet_string(reading.device),
        [READING_TEMPERATURE] = sleet_f64(reading.celsius),
        [READING_TIMESTAMP] = sleet_i64(reading.at_ms),
        [READING_LOCATION] = sleet_string(reading.location),
        [READING_SENSOR_TYPE] = sleet_string(reading.sensor_type),
    };
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

/* Puts each pair's value at its field's position in `texts`. Empty values are unset. */
static bool place_pairs(const char *option, sleet_pairs pairs, const char **texts, sleet_error *err)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const sleet_pair *pair = &pairs.items[i];
        size_t field = 0;
        while (field < RECORD_FIELD_COUNT && strcmp(field_name(field), pair->name) != 0)
            field++;
        if (field == RECORD_FIELD_COUNT)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "%s: a reading has no field \"%s\"; it has deviceId, temperature, timestamp, "
                              "unit, location and sensorType",
                              option, pair->name);
        if (!sleet_is_utf8(sleet_str_of(pair->value)))
            return sleet_fail(err, SLEET_ERR_CONFIG, "%s: %s is not valid UTF-8", option, pair->name);
        if (trim(sleet_str_of(pair->value)).len)
            texts[field] = pair->value;
    }
    return true;
}

static bool configure_defaults(struct reading_config *config, sleet_error *err)
{
    const char *texts[RECORD_FIELD_COUNT] = {
        [READING_LOCATION] = "", [READING_SENSOR_TYPE] = "DHT22", [RECORD_UNIT] = "Celsius"};
    if (!place_pairs("defaults", config->default_options, texts, err))
        return false;

    /* A bad default would reject every reading, so try them on one now. "0" suits any required field. */
    struct decoder trial = {.config = config};
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        trial.values[field] = text_value(texts[field] ? texts[field] : "0");
        if (texts[field])
            config->defaults[field] = trial.values[field];
    }
    struct reading reading;
    if (read_fields(&trial, 0, &reading, err))
        return true;
    err->kind = SLEET_ERR_CONFIG;
    return sleet_error_prefix(err, "defaults");
}

static bool configure(void *memory, const sleet_field *input, sleet_error *err)
{
    struct reading_config *config = memory;
    const sleet_field *json = &input[config->input];
    if (json->type != SLEET_BYTES && json->type != SLEET_STRING)
        return sleet_fail(err, SLEET_ERR_CONFIG, "field: \"%s\" must be bytes or a string, not %s",
                          json->name, sleet_type_name(json->type));
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        config->sources[field] = field_name(field);
    return place_pairs("fields", config->source_options, config->sources, err) &&
           sleet_zone_load(&config->zone, config->zone_name, err) && configure_defaults(config, err) &&
           sleet_rulebook_open(&config->book, err);
}

static bool reload(void *config)
{
    return sleet_rulebook_reload(&((struct reading_config *)config)->book, "valid ranges");
}

static void release(void *memory)
{
    struct reading_config *config = memory;
    sleet_rulebook_release(&config->book);
    sleet_zone_release(&config->zone);
}

static void *open_decoder(const void *config)
{
    struct decoder *decoder = sleet_alloc(1, sizeof *decoder);
    decoder->config = config;
    decoder->json = sleet_json_reader_new(decoder->config->sources, RECORD_FIELD_COUNT);
    return decoder;
}

static void close_decoder(void *self)
{
    struct decoder *decoder = self;
    sleet_json_reader_free(decoder->json);
    sleet_validity_release(&decoder->validity);
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        sleet_buf_free(&decoder->digits[field]);
    free(decoder);
}

const sleet_bolt_type sleet_temperature_reading_bolt = {
    .component =
        {
            .name = "temperature_reading",
            .help = "Decodes and validates temperature readings.",
            .outputs = sleet_reading_fields,
            .streams = sleet_fault_streams,
            .config_size = sizeof(struct reading_config),
            .options = options,
            .configure = configure,
            .release = release,
            .open = open_decoder,
            .close = close_decoder,
            .reload = reload,
        },
    .execute = execute,
};
