/* Emits a sequence of whole numbers. */
#include <inttypes.h>

#include "components/registry.h"
#include "components/value.h"

struct numbers {
    int64_t from;
    int64_t to;
    int64_t step;
    int64_t count;
};

static const sleet_option options[] = {
    {.name = "from",
     .type = SLEET_OPTION_I64,
     .default_text = "1",
     .offset = offsetof(struct numbers, from),
     .help = "The first number."},
    {.name = "to",
     .type = SLEET_OPTION_I64,
     .required = true,
     .offset = offsetof(struct numbers, to),
     .help = "The sequence may reach this number, but not pass it."},
    {.name = "step",
     .type = SLEET_OPTION_I64,
     .default_text = "1",
     .offset = offsetof(struct numbers, step),
     .help = "What is added each time. It may be negative."},
    {0},
};

static const sleet_field outputs[] = {
    {.name = "number", .type = SLEET_I64},
    {0},
};

/* The arithmetic is unsigned, as the distance between two numbers may not fit a signed one. */
static bool configure(void *config, const sleet_field *input, sleet_error *err)
{
    (void)input;
    struct numbers *numbers = config;
    bool rising = numbers->step > 0;
    if (numbers->step == 0 || (rising ? numbers->to < numbers->from : numbers->to > numbers->from))
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "a step of %" PRId64 " does not lead from %" PRId64 " to %" PRId64, numbers->step,
                          numbers->from, numbers->to);
    uint64_t distance = (uint64_t)numbers->to - (uint64_t)numbers->from;
    uint64_t step = (uint64_t)numbers->step;
    uint64_t steps = rising ? distance / step : -distance / -step;
    if (steps >= INT64_MAX)
        return sleet_fail(err, SLEET_ERR_CONFIG, "a sequence has at most %" PRId64 " numbers", INT64_MAX);
    numbers->count = (int64_t)steps + 1;
    return true;
}

static bool count(void *self, int64_t *records, sleet_error *err)
{
    (void)err;
    const struct numbers *numbers = self;
    *records = numbers->count;
    return true;
}

static bool fetch(void *self, int64_t index, sleet_buf *value, sleet_error *err)
{
    (void)err;
    const struct numbers *numbers = self;
    sleet_json_write_i64(value,
                         (int64_t)((uint64_t)numbers->from + (uint64_t)index * (uint64_t)numbers->step));
    return true;
}

static bool read_number(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err)
{
    (void)self;
    sleet_value number;
    if (!sleet_value_from_text(record->value, SLEET_I64, &number))
        return sleet_reject(err, "malformed", "expected %s", sleet_type_expectation(SLEET_I64));
    return sleet_emit(out, &number, 1, err);
}

const sleet_spout_type sleet_numbers_spout = {
    .component =
        {
            .name = "numbers",
            .help = "Emits a sequence of whole numbers.",
            .outputs = outputs,
            .config_size = sizeof(struct numbers),
            .options = options,
            .configure = configure,
        },
    .read = read_number,
    .count = count,
    .fetch = fetch,
};
