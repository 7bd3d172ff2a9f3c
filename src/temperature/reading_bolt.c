/* Decodes and validates readings. Whatever it emits is in Celsius and milliseconds. */
#include "temperature/reading_bolt.h"

#include <inttypes.h>
#include <stdlib.h>

#include "temperature/bolts.h"
#include "temperature/fault.h"

#define FUTURE_MS_MAX (10 * MINUTE_MS)
#define SHAPE_AT offsetof(struct reading_config, options)

static const sleet_option options[] = {
    {.name = "field",
     .type = SLEET_OPTION_FIELD,
     .default_text = "value",
     .offset = offsetof(struct reading_config, input),
     .help = "Input field that holds the message."},
    SLEET_FORMAT_OPTION(struct reading_config, format),
    RULEBOOK_OPTION(struct reading_config, book),
    {.name = "timezone",
     .type = SLEET_OPTION_STRING,
     .default_text = "UTC",
     .offset = SHAPE_AT + offsetof(struct shape_options, timezone),
     .help = "Zone of times without an offset: UTC, an offset such as +02:00, or an IANA name."},
    SHAPE_OPTION(SHAPE_AT, mapping, SLEET_OPTION_STRING, "Path of a file with the five options below."),
    MAPPING_OPTIONS(SHAPE_AT),
    {0},
};

bool sleet_validator_check(struct validator *validator, int64_t now_ms, const struct reading *reading,
                           sleet_error *err)
{
    if (!sleet_validity_check(&validator->validity, &validator->config->book.rules, reading, err))
        return false;
    return reading->at_ms - FUTURE_MS_MAX <= now_ms ||
           sleet_reject(err, "future_timestamp",
                        "timestamp %" PRId64 " is more than 10 minutes ahead of the clock", reading->at_ms);
}

static void count(struct validator *validator, const struct reading *reading)
{
    const struct limits *limits =
        sleet_validity_limits(&validator->validity, &validator->config->book.rules, reading);
    struct reading_tally *tally = &validator->tally;
    tally->backward += tally->accepted && reading->at_ms < validator->previous_ms;
    tally->alerting += reading->celsius > limits->high || reading->celsius < limits->low;
    tally->accepted++;
    validator->previous_ms = reading->at_ms;
}

bool sleet_validator_start(struct validator *validator, const sleet_record *record, size_t bytes_max,
                           sleet_error *err)
{
    if (record->value.len > bytes_max)
        return sleet_reject(err, "too_large", "the record is larger than max_record_bytes (%zu)", bytes_max);
    return sleet_unpack_start(validator->unpacker, record->value, record, err);
}

enum unpacked sleet_validator_next(struct validator *validator, int64_t now_ms, struct reading *reading,
                                   sleet_error *err)
{
    enum unpacked found = sleet_unpack_next(validator->unpacker, now_ms, reading, err);
    if (found == UNPACKED_READING && !sleet_validator_check(validator, now_ms, reading, err))
        found = UNPACKED_REJECT;
    if (found == UNPACKED_READING && validator->config->tally)
        count(validator, reading);
    return found;
}

/* Passes on what can be read of a rejected reading, if that includes its device. Returns false. */
static bool report_fault(struct validator *validator, sleet_collector *out, sleet_error *err)
{
    struct reading known;
    return err->kind == SLEET_ERR_INPUT &&
           sleet_unpack_salvage(validator->unpacker, sleet_now_ms(out), &known) &&
           sleet_fault_report(&known, out, err);
}

/* Goes on after a bad reading, whose cause is in `err`. One reject stands for all of a message's, since each
 * would repeat its bytes. Returns false. */
static bool finish_after_reject(struct validator *validator, sleet_collector *out, sleet_error *err)
{
    sleet_error first = *err;
    sleet_unpack_locate(validator->unpacker, &first);
    uint64_t bad = 0;
    struct reading reading = {0};
    for (enum unpacked found = UNPACKED_REJECT; found != UNPACKED_END;
         found = sleet_validator_next(validator, sleet_now_ms(out), &reading, err)) {
        bad += found == UNPACKED_REJECT;
        bool ok =
            found == UNPACKED_READING ? reading_emit(&reading, out, err) : report_fault(validator, out, err);
        if (!ok && err->kind != SLEET_ERR_INPUT)
            return false;
    }
    validator->tally.shared_rejects += bad - 1;
    *err = first;
    return bad > 1 && sleet_error_prefix(err, "%" PRIu64 " bad readings, the first", bad);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct validator *validator = self;
    const struct reading_config *config = validator->config;
    sleet_unpack_look_ahead(validator->unpacker, out);
    if (!sleet_unpack_start(validator->unpacker, sleet_tuple_str(in, config->input), sleet_record_of(out),
                            err))
        return report_fault(validator, out, err);

    int64_t now_ms = sleet_now_ms(out);
    do {
        struct reading reading = {0};
        enum unpacked found = sleet_validator_next(validator, now_ms, &reading, err);
        if (found != UNPACKED_READING)
            return found == UNPACKED_END || finish_after_reject(validator, out, err);
        if (!reading_emit(&reading, out, err))
            return false;
    } while (config->shape.each);
    return true;
}

static bool configure(void *memory, const sleet_field *input, sleet_error *err)
{
    struct reading_config *config = memory;
    const sleet_field *message = &input[config->input];
    if (message->type != SLEET_BYTES && message->type != SLEET_STRING)
        return sleet_fail(err, SLEET_ERR_CONFIG, "field: \"%s\" must be bytes or a string, not %s",
                          message->name, sleet_type_name(message->type));
    return sleet_shape_load(&config->shape, &config->options, err) && sleet_rulebook_open(&config->book, err);
}

static bool admit(void *config, const sleet_record *record, sleet_error *err)
{
    return sleet_codec_admit(((struct reading_config *)config)->codec, record->value, err);
}

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct reading_config *config = memory;
    config->entry = setup->entry;
    setup->reads_metadata = config->shape.reads_record || config->shape.layout == LAYOUT_SENML;
    if (reads_avro(config))
        setup->admit = admit;
    config->codec = sleet_codec_new(config->format, "reading", err);
    return config->codec != NULL;
}

static bool start(void *config, sleet_error *err)
{
    (void)err;
    sleet_codec_start(((struct reading_config *)config)->codec);
    return true;
}

static bool reload(void *config)
{
    return sleet_rulebook_reload(&((struct reading_config *)config)->book, "valid ranges");
}

static void release(void *memory)
{
    struct reading_config *config = memory;
    sleet_rulebook_release(&config->book);
    sleet_shape_release(&config->shape);
    sleet_codec_free(config->codec);
}

void *sleet_validator_open(const void *config)
{
    struct validator *validator = sleet_alloc(1, sizeof *validator);
    validator->config = config;
    validator->unpacker = sleet_unpacker_new(&validator->config->shape, validator->config->codec);
    return validator;
}

void sleet_validator_close(void *self)
{
    struct validator *validator = self;
    struct reading_tally *total = validator->config->tally;
    if (total) {
        total->accepted += validator->tally.accepted;
        total->alerting += validator->tally.alerting;
        total->backward += validator->tally.backward;
        total->shared_rejects += validator->tally.shared_rejects;
    }
    sleet_unpacker_free(validator->unpacker);
    sleet_validity_release(&validator->validity);
    free(validator);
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
            .open = sleet_validator_open,
            .close = sleet_validator_close,
            .declare = declare,
            .start = start,
            .reload = reload,
        },
    .execute = execute,
};
