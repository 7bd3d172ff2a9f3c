/* Passes on the tuples that meet a condition. */
#include "components/condition.h"
#include "components/registry.h"

enum {
    UNMATCHED
};

struct filter {
    const sleet_config *where;
    sleet_condition *condition;
    sleet_stream streams[2];
};

static const sleet_option options[] = {
    {.name = "where",
     .type = SLEET_OPTION_NODE,
     .required = true,
     .offset = offsetof(struct filter, where),
     .help = "The condition, such as {field: amount, above: 10}."},
    {0},
};

static bool declare(void *config, sleet_setup *setup, sleet_error *err)
{
    struct filter *filter = config;
    setup->outputs = setup->inputs[0].fields;
    filter->streams[UNMATCHED] = (sleet_stream){.name = "unmatched", .fields = setup->outputs};
    setup->streams = filter->streams;
    filter->condition = sleet_condition_new(filter->where, setup->outputs, err);
    return filter->condition != NULL;
}

static void release(void *config)
{
    struct filter *filter = config;
    sleet_condition_free(filter->condition);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    const struct filter *filter = self;
    if (sleet_condition_test(filter->condition, in->values) == SLEET_TRUE)
        return sleet_emit(out, in->values, in->count, err);
    return sleet_emit_to(out, UNMATCHED, in->values, in->count, err);
}

const sleet_bolt_type sleet_filter_bolt = {
    .component =
        {
            .name = "filter",
            .help = "Passes on the tuples that meet a condition. The others go to the stream unmatched.",
            .config_size = sizeof(struct filter),
            .options = options,
            .declare = declare,
            .release = release,
        },
    .execute = execute,
};
