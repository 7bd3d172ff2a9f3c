/* Counts the tuples of each key. */
#include "components/fields.h"
#include "components/key.h"
#include "components/registry.h"

struct counter {
    const char *name;
    const char *emit;
    bool every_tuple;
    sleet_fields outputs; /* The grouping's fields, the part if there are several, the count. */
    size_t key_count;
    bool has_parts;
};

struct total {
    int64_t counted;
    int64_t emitted;
};

static const sleet_option options[] = {
    {.name = "as",
     .type = SLEET_OPTION_STRING,
     .default_text = "count",
     .offset = offsetof(struct counter, name),
     .help = "Name of the field that holds the total."},
    {.name = "emit",
     .type = SLEET_OPTION_STRING,
     .default_text = "checkpoint",
     .offset = offsetof(struct counter, emit),
     .help = "When a changed total goes out: at each checkpoint, or for each tuple."},
    {0},
};

static bool declare(void *config, sleet_setup *setup, sleet_error *err)
{
    static const char *const moments[] = {"checkpoint", "tuple", NULL};
    struct counter *counter = config;
    const sleet_config *emit = sleet_config_get(setup->entry, "emit");
    size_t moment = 0;
    if (emit && !sleet_choose(emit, moments, &moment, err))
        return false;
    counter->every_tuple = moment == 1;
    setup->counts_only = !counter->every_tuple;

    const sleet_wire *input = &setup->inputs[0];
    counter->key_count = input->key_count;
    counter->has_parts = sleet_has_parts(input->grouping);
    for (size_t i = 0; i < input->key_count; i++) {
        if (!sleet_fields_add(&counter->outputs, input->fields[input->key_fields[i]], setup->entry, err))
            return false;
    }
    if (counter->has_parts &&
        !sleet_fields_add(&counter->outputs, (sleet_field){SLEET_PART_FIELD, SLEET_I64}, setup->entry, err))
        return false;
    setup->outputs = counter->outputs.items;
    return sleet_fields_add(&counter->outputs, (sleet_field){counter->name, SLEET_I64}, setup->entry, err);
}

static bool emit_if_changed(void *self, sleet_collector *out, sleet_error *err)
{
    const struct counter *counter = self;
    struct total *total = sleet_state(out, NULL);
    if (total->emitted == total->counted)
        return true;
    total->emitted = total->counted;

    sleet_value row[SLEET_GROUPING_FIELDS_MAX + 2];
    size_t count = counter->key_count;
    sleet_key_split(sleet_key(out), counter->outputs.items, count, row);
    if (counter->has_parts)
        row[count++] = sleet_i64(sleet_task(out));
    row[count++] = sleet_i64(total->counted);
    return sleet_emit(out, row, count, err);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    (void)in;
    const struct counter *counter = self;
    struct total *total = sleet_state(out, NULL);
    total->counted += (int64_t)sleet_tuple_count(out);
    return !counter->every_tuple || emit_if_changed(self, out, err);
}

static bool flush(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    (void)clock_ms;
    return emit_if_changed(self, out, err);
}

const sleet_bolt_type sleet_count_bolt = {
    .component =
        {
            .name = "count",
            .help = "Counts the tuples of each key, and emits the grouping's fields with the total.",
            .config_size = sizeof(struct counter),
            .options = options,
            .declare = declare,
        },
    .execute = execute,
    .state_size = sizeof(struct total),
    .state_version = 1,
    .any_grouping = true,
    .on_checkpoint = emit_if_changed,
    .flush = flush,
};
