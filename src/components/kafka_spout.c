/* Emits each input record as it is. The topology loader reads this spout's `topic`. */
#include "components/registry.h"

static const sleet_field outputs[] = {
    {.name = "key", .type = SLEET_BYTES},
    {.name = "value", .type = SLEET_BYTES},
    {.name = "partition", .type = SLEET_I64},
    {.name = "offset", .type = SLEET_I64},
    {0},
};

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
        },
    .read = read_record,
};
