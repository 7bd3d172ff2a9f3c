/* Emits each input record as it is. The topology loader reads this spout's `topic`. */
#include "components/registry.h"

struct kafka_config {
    bool create;
};

static const sleet_option options[] = {
    {.name = "create",
     .type = SLEET_OPTION_BOOL,
     .default_text = "false",
     .offset = offsetof(struct kafka_config, create),
     .help = "Create the topic if it is missing, rather than wait for it."},
    {0},
};

static const sleet_field outputs[] = {
    {.name = "key", .type = SLEET_BYTES},
    {.name = "value", .type = SLEET_BYTES},
    {.name = "partition", .type = SLEET_I64},
    {.name = "offset", .type = SLEET_I64},
    {0},
};

static bool declare(void *config, sleet_setup *setup, sleet_error *err)
{
    (void)err;
    setup->creates_topic = ((const struct kafka_config *)config)->create;
    return true;
}

static bool read_record(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err)
{
    (void)self;
    sleet_value row[] = {sleet_bytes(record->key), sleet_bytes(record->value), sleet_i64(record->partition),
                         sleet_i64(record->offset)};
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

const sleet_spout_type sleet_kafka_spout = {
    .component =
        {
            .name = "kafka",
            .help = "Emits the records of a Kafka topic.",
            .outputs = outputs,
            .config_size = sizeof(struct kafka_config),
            .options = options,
            .declare = declare,
        },
    .read = read_record,
};
