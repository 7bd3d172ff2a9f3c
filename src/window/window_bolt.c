/* The windowed aggregate: each window's count, and the sum, minimum, maximum or mean of numeric fields. */
#include <sleet/window.h>

#include "components/fields.h"
#include "components/key.h"
#include "components/registry.h"

#define MEASURED_MAX 32
#define EXACT_INT_MAX (INT64_C(1) << 53)
#define FLOAT_MAX 1e280 /* No number of these can overflow a sum. */

enum function {
    SUM,
    MIN,
    MAX,
    MEAN,
};

static const char *const function_names[] = {"sum", "min", "max", "mean", NULL};

struct aggregate {
    enum function function;
    size_t measured;
    sleet_type type;
};

struct window_config {
    const sleet_config *time_name;
    const sleet_config *aggregate_map;
    int64_t size_ms, slide_ms, gap_ms, count, every;
    sleet_windows windows;

    const sleet_wire *input;
    sleet_field_ref time;
    sleet_field_ref measured[MEASURED_MAX]; /* A summary is the totals of each. */
    size_t measured_count;
    struct aggregate aggregates[SLEET_FIELDS_MAX];
    size_t aggregate_count;
    sleet_fields outputs;
};

static const sleet_option options[] = {
    {.name = "time",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct window_config, time_name),
     .help = "Int field with the event time, in milliseconds since the epoch. Not for count windows."},
    {.name = "size",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(struct window_config, size_ms),
     .help = "Length of a time window. Give one of size, gap and count."},
    {.name = "slide",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(struct window_config, slide_ms),
     .help = "How often a time window starts. Without it they tumble."},
    {.name = "offset",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(struct window_config, windows.shape.offset),
     .help = "Moves time windows later, as for days that start at 05:00 UTC."},
    {.name = "gap",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(struct window_config, gap_ms),
     .help = "The silence that ends a session window."},
    {.name = "count",
     .type = SLEET_OPTION_I64,
     .offset = offsetof(struct window_config, count),
     .help = "Tuples in a count window."},
    {.name = "every",
     .type = SLEET_OPTION_I64,
     .offset = offsetof(struct window_config, every),
     .help = "After how many tuples a count window goes out. Without it they tumble."},
    {.name = "lag",
     .type = SLEET_OPTION_DURATION,
     .default_text = "5s",
     .offset = offsetof(struct window_config, windows.shape.lag_ms),
     .help = "How long after its end a window waits for tuples that are out of order."},
    {.name = "max_age",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(struct window_config, windows.max_age_ms),
     .help = "Tuples older than this by the clock are late, so that idle keys leave nothing in Redis."},
    {.name = "aggregates",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct window_config, aggregate_map),
     .help = "Output fields beside count, each as NAME: {sum: FIELD}, or with min, max or mean."},
    {0},
};

static bool measure(const sleet_tuple *in, sleet_field_ref field, sleet_totals *totals, sleet_error *err)
{
    const sleet_value *value = &in->values[field];
    bool whole = value->type == SLEET_I64;
    if (whole ? value->i64 < -EXACT_INT_MAX || value->i64 > EXACT_INT_MAX : !(fabs(value->f64) <= FLOAT_MAX))
        return sleet_reject(err, "out_of_range", "%s must be within %s of zero", in->fields[field].name,
                            whole ? "2^53" : "1e280");
    *totals = (sleet_totals){0};
    sleet_totals_add(totals, whole ? (double)value->i64 : value->f64);
    return true;
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    const struct window_config *config = self;
    sleet_totals summary[MEASURED_MAX];
    for (size_t i = 0; i < config->measured_count; i++)
        if (!measure(in, config->measured[i], &summary[i], err))
            return sleet_windows_reject(out);
    int64_t at_ms = config->time_name ? sleet_tuple_i64(in, config->time) : 0;
    return sleet_windows_execute(&config->windows, self, in, at_ms, summary, out, err);
}

static void merge(void *self, void *into, const void *from)
{
    const struct window_config *config = self;
    for (size_t i = 0; i < config->measured_count; i++)
        sleet_totals_merge((sleet_totals *)into + i, (const sleet_totals *)from + i);
}

static sleet_value result_of(const struct aggregate *aggregate, const sleet_totals *summary)
{
    const sleet_totals *totals = &summary[aggregate->measured];
    if (aggregate->function == SUM)
        return sleet_f64(sleet_totals_sum(totals));
    if (aggregate->function == MEAN)
        return sleet_f64(sleet_totals_mean(totals));
    double extreme = aggregate->function == MIN ? totals->min : totals->max;
    return aggregate->type == SLEET_I64 ? sleet_i64((int64_t)extreme) : sleet_f64(extreme);
}

static bool emit(void *self, const sleet_window *window, sleet_collector *out, sleet_error *err)
{
    const struct window_config *config = self;
    sleet_value row[SLEET_FIELDS_MAX];
    size_t count = config->input->key_count;
    sleet_key_split(sleet_key(out), config->outputs.items, count, row);
    if (config->time_name) {
        row[count++] = sleet_i64(window->start_ms);
        row[count++] = sleet_i64(window->end_ms);
    }
    row[count++] = sleet_i64(window->count);
    row[count++] = sleet_bool(window->final);
    for (size_t i = 0; i < config->aggregate_count; i++)
        row[count++] = result_of(&config->aggregates[i], window->summary);
    return sleet_emit(out, row, count, err);
}

static bool on_timer(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    return sleet_windows_on_timer(&((struct window_config *)self)->windows, self, clock_ms, out, err);
}

static bool flush(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    return sleet_windows_flush(&((struct window_config *)self)->windows, self, clock_ms, out, err);
}

static bool read_shape(struct window_config *config, const sleet_setup *setup, sleet_error *err)
{
    static const struct {
        const char *name;
        const char *needs;
        const char *or_needs;
    } companions[] = {{"slide", "size", "size"}, {"offset", "size", "size"}, {"every", "count", "count"},
                      {"time", "size", "gap"},   {"lag", "size", "gap"},     {"max_age", "size", "gap"}};

    const sleet_config *entry = setup->entry;
    if ((config->size_ms != 0) + (config->gap_ms != 0) + (config->count != 0) != 1)
        return sleet_config_fail(entry, err, "a window needs just one of size, gap and count, above 0");
    for (size_t i = 0; i < SLEET_COUNT(companions); i++) {
        const sleet_config *given = sleet_config_get(entry, companions[i].name);
        if (given && !sleet_config_get(entry, companions[i].needs) &&
            !sleet_config_get(entry, companions[i].or_needs))
            return sleet_config_fail(given, err, "%s only applies to a window with a %s", given->name,
                                     companions[i].needs);
    }
    sleet_window_shape *shape = &config->windows.shape;
    shape->kind = config->count    ? SLEET_WINDOW_COUNT
                  : config->gap_ms ? SLEET_WINDOW_SESSION
                                   : SLEET_WINDOW_TIME;
    shape->size = config->size_ms + config->gap_ms + config->count;
    shape->slide = config->count ? config->every : config->slide_ms;
    if (config->count)
        return true;
    if (!config->time_name)
        return sleet_config_fail(entry, err, "time is required: name the field with the event time");
    if (!sleet_setup_field(setup, config->time_name, &config->time, err))
        return false;
    const sleet_field *time = &config->input->fields[config->time];
    return time->type == SLEET_I64 ||
           sleet_config_fail(config->time_name, err,
                             "time needs an int of milliseconds, but \"%s\" is %s: parse it with type time",
                             time->name, sleet_type_name(time->type));
}

static bool add_fixed_outputs(struct window_config *config, const sleet_config *entry, sleet_error *err)
{
    static const sleet_field fixed[] = {
        {"start", SLEET_I64}, {"end", SLEET_I64}, {"count", SLEET_I64}, {"final", SLEET_BOOL}};
    const sleet_wire *input = config->input;
    for (size_t i = 0; i < input->key_count; i++)
        if (!sleet_fields_add(&config->outputs, input->fields[input->key_fields[i]], entry, err))
            return false;
    for (size_t i = config->time_name ? 0 : 2; i < SLEET_COUNT(fixed); i++)
        if (!sleet_fields_add(&config->outputs, fixed[i], entry, err))
            return false;
    return true;
}

static bool add_aggregate(struct window_config *config, const sleet_setup *setup, const sleet_config *item,
                          sleet_error *err)
{
    if (item->kind != SLEET_CONFIG_MAP || item->count != 1)
        return sleet_config_fail(item, err, "%s must be one function of one field, such as {sum: amount}",
                                 item->name);
    const sleet_config *call = &item->items[0];
    sleet_config name = {.file = call->file, .line = call->line, .name = "function", .text = call->name};
    size_t function = 0;
    sleet_field_ref field = 0;
    if (!sleet_choose(&name, function_names, &function, err) || !sleet_setup_field(setup, call, &field, err))
        return false;
    sleet_type type = config->input->fields[field].type;
    if (type != SLEET_I64 && type != SLEET_F64)
        return sleet_config_fail(call, err, "%s needs an int or a float, but \"%s\" is %s", call->name,
                                 call->text, sleet_type_name(type));

    struct aggregate aggregate = {.function = (enum function)function,
                                  .type = function == MIN || function == MAX ? type : SLEET_F64};
    while (aggregate.measured < config->measured_count && config->measured[aggregate.measured] != field)
        aggregate.measured++;
    if (aggregate.measured == MEASURED_MAX)
        return sleet_config_fail(call, err, "a window aggregates at most %d fields", MEASURED_MAX);
    if (!sleet_fields_add(&config->outputs, (sleet_field){item->name, aggregate.type}, item, err))
        return false;
    if (aggregate.measured == config->measured_count)
        config->measured[config->measured_count++] = field;
    config->aggregates[config->aggregate_count++] = aggregate;
    return true;
}

/* Under the other groupings a result would cover some of a key's tuples, or go out more than once. */
static bool check_grouping(const sleet_setup *setup, sleet_error *err)
{
    sleet_grouping grouping = setup->inputs[0].grouping;
    return grouping == SLEET_GROUPING_FIELDS || grouping == SLEET_GROUPING_GLOBAL ||
           sleet_config_fail(setup->entry, err, "a window needs the fields or the global grouping, not %s",
                             sleet_grouping_names[grouping]);
}

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct window_config *config = memory;
    const sleet_config *map = config->aggregate_map;
    config->input = &setup->inputs[0];
    if (!check_grouping(setup, err) || !read_shape(config, setup, err) ||
        !add_fixed_outputs(config, setup->entry, err) ||
        (map && !sleet_config_expect(map, SLEET_CONFIG_MAP, err)))
        return false;
    for (size_t i = 0; map && i < map->count; i++)
        if (!add_aggregate(config, setup, &map->items[i], err))
            return false;
    setup->outputs = config->outputs.items;
    config->windows.summary_size = config->measured_count * sizeof(sleet_totals);
    config->windows.merge = merge;
    config->windows.emit = emit;

    sleet_buf meaning = {0};
    sleet_buf_printf(&meaning, "by %s of", config->time_name ? config->time_name->text : "arrival");
    for (size_t i = 0; i < config->measured_count; i++)
        sleet_buf_printf(&meaning, " %s", config->input->fields[config->measured[i]].name);
    setup->state_meaning = sleet_buf_text(&meaning);
    bool ok = sleet_windows_declare(&config->windows, setup, err);
    sleet_buf_free(&meaning);
    return ok;
}

const sleet_bolt_type sleet_window_bolt = {
    .component =
        {
            .name = "window",
            .help = "Counts and aggregates each key's tuples in time, session or count windows. Emits the "
                    "grouping fields, start, end, count, final and the aggregates; late tuples go to the "
                    "stream late.",
            .config_size = sizeof(struct window_config),
            .options = options,
            .declare = declare,
        },
    .execute = execute,
    .state_size = SLEET_WINDOW_STATE_SIZE,
    .state_version = SLEET_WINDOW_STATE_VERSION,
    .on_timer = on_timer,
    .flush = flush,
    .any_grouping = true,
};
