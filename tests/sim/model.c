/* Judges every output and every commit against what the sensors sent. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "runtime/cursor.h"
#include "sim.h"

#define CLOSE_AFTER_MS (5 * MINUTE_MS)

enum {
    DEVICE,
    STATUS,
    TRIGGERED_AT,
    TYPE,
    HOUR,
    COUNT,
    AVERAGE,
    MIN,
    MAX,
    FINAL,
    FIELDS
};
static const char *const field_names[FIELDS] = {"deviceId", "status",  "triggeredAt", "type", "hourBucket",
                                                "count",    "average", "min",         "max",  "final"};

/* What names an output. It has no padding, so that it can be a key. */
typedef struct identity {
    enum {
        FIRING,
        RESOLVED,
        REJECT,
        RUNNING_AVERAGE,
        FINAL_AVERAGE
    } kind;
    int device;
    int64_t what; /* A reading's number, or an hour. */
    int64_t count;
} identity;

typedef struct sightings {
    uint64_t first_bytes;
    int all;
    int unmarked;
} sightings;

typedef struct figures {
    int64_t count;
    double average, min, max;
    bool final;
    uint64_t sequence;
} figures;

void model_start(world *world)
{
    world->model.json = sleet_json_reader_new(field_names, FIELDS);
}

void model_free(world *world)
{
    sleet_json_reader_free(world->model.json);
    sleet_table_free(&world->model.outputs);
    sleet_table_free(&world->model.hours);
    free(world->model.readings);
}

/* Zeroed at first. */
static void *slot(sleet_table *table, identity id, size_t size)
{
    sleet_str key = {(const char *)&id, sizeof id};
    uint32_t hash = (uint32_t)sleet_hash(key, 0);
    sleet_entry *entry = sleet_table_find(table, key, hash);
    return sleet_entry_value(entry ? entry : sleet_table_add(table, key, hash, size));
}

static sleet_str header_of(const sleet_output *output, const char *name)
{
    for (size_t i = 0; i < output->header_count; i++)
        if (sleet_str_equal(output->headers[i].name, sleet_str_of(name)))
            return output->headers[i].value;
    return (sleet_str){0};
}

static bool is_marked(const sleet_output *output)
{
    return header_of(output, "sleet-rebuilt").len > 0;
}

/* After a loss, only what one input record causes can be told from news; the clock's outputs cannot. */
static bool may_repeat_unmarked(const world *world, identity id)
{
    const model *model = &world->model;
    bool by_the_clock = id.kind == FINAL_AVERAGE || (id.kind == RUNNING_AVERAGE &&
                                                     (id.count % 10 || model->devices[id.device].scattered));
    return !world->plan.exactly_once || model->stale_token_used || (model->data_lost && by_the_clock);
}

static void count_sighting(world *world, identity id, const sleet_output *output)
{
    model *model = &world->model;
    sightings *seen = slot(&model->outputs, id, sizeof *seen);
    uint64_t bytes = sleet_hash(output->value, sleet_hash(output->key, 0));
    bool marked = is_marked(output);
    world->coverage->rebuilt_outputs += marked;
    world->coverage->repeats += seen->all > 0;

    const char *problem = NULL;
    if (marked && !model->data_lost)
        problem = "is marked as rebuilt, though nothing was lost";
    else if (!marked && seen->unmarked && !may_repeat_unmarked(world, id))
        problem = "was published twice";
    else if (seen->all && bytes != seen->first_bytes &&
             !(model->data_lost && model->devices[id.device].scattered))
        problem = "was repeated with other bytes";
    if (problem)
        violation(world, "an output %s: %.*s", problem, (int)output->value.len, output->value.data);
    if (seen->all++ == 0)
        seen->first_bytes = bytes;
    seen->unmarked += !marked;
}

static void see_reject(world *world, const sleet_output *output)
{
    const model *model = &world->model;
    sleet_str source = header_of(output, "sleet-source");
    for (int i = 0; i < model->reading_count; i++) {
        const reading *each = &model->readings[i];
        if (each->verdict != REJECTED && each->verdict != TOO_LATE)
            continue;
        char own[256];
        snprintf(own, sizeof own, "%s:%d:%" PRId64, world->topology.graph.input_topic, each->partition,
                 each->offset);
        if (sleet_str_equal(source, sleet_str_of(own))) {
            count_sighting(world, (identity){REJECT, each->device, i, 0}, output);
            return;
        }
    }
    sleet_str detail = header_of(output, "sleet-detail");
    violation(world, "%.*s was wrongly rejected: %.*s", (int)source.len, source.data, (int)detail.len,
              detail.data);
}

static void see_alert(world *world, const sleet_output *output, int device, const sleet_json_value *values)
{
    const model *model = &world->model;
    /* Alerts about the sensors themselves are not modelled. */
    if (!sleet_str_equal(values[TYPE].text, sleet_str_of("HIGH_TEMPERATURE")))
        return;
    int64_t number = values[TRIGGERED_AT].i64 % MINUTE_MS;
    bool firing = sleet_str_equal(values[STATUS].text, sleet_str_of("FIRING"));
    const reading *cause = number < model->reading_count ? &model->readings[number] : NULL;
    if (!cause || cause->device != device || firing != (cause->celsius > HIGH_CELSIUS) ||
        !(firing || cause->resolves || model->devices[device].scattered))
        violation(world, "no reading calls for %.*s", (int)output->value.len, output->value.data);
    count_sighting(world, (identity){firing ? FIRING : RESOLVED, device, number, 0}, output);
}

static bool counts_in(const reading *reading, int device, int64_t hour)
{
    return reading->verdict == ACCEPTED && reading->device == device && reading->timestamp / HOUR_MS == hour;
}

static figures true_figures(const model *model, int device, int64_t hour, int64_t produced_before_ms)
{
    figures total = {.min = 1000, .max = -1000};
    for (const reading *each = model->readings; each < model->readings + model->reading_count; each++) {
        if (!counts_in(each, device, hour) || each->produced_wall_ms >= produced_before_ms)
            continue;
        total.count++;
        total.average += each->celsius;
        total.min = each->celsius < total.min ? each->celsius : total.min;
        total.max = each->celsius > total.max ? each->celsius : total.max;
    }
    total.average /= total.count ? (double)total.count : 1;
    return total;
}

/* With no reading in a later hour, only the clock can have closed this one, and not before it had any. */
static void check_closing(world *world, int device, int64_t hour, int64_t count)
{
    const model *model = &world->model;
    const reading *first = model->readings;
    while (!counts_in(first, device, hour))
        first++;
    int64_t due_ms = (hour + 1) * HOUR_MS + CLOSE_AFTER_MS;
    int64_t waits_for_ms = due_ms > first->produced_wall_ms ? due_ms : first->produced_wall_ms + 1;
    if (world_wall_ms(world) < due_ms || count < true_figures(model, device, hour, waits_for_ms).count)
        violation(world, "the clock closed hour %" PRId64 " of device %d with earlier input unapplied", hour,
                  device);
    world->coverage->hours_closed_by_clock++;
}

static void see_average(world *world, const sleet_output *output, int device, const sleet_json_value *values,
                        uint64_t sequence)
{
    model *model = &world->model;
    int64_t hour = values[HOUR].i64;
    figures news = {values[COUNT].i64, values[AVERAGE].f64,    values[MIN].f64,
                    values[MAX].f64,   values[FINAL].i64 != 0, sequence};
    if (news.count < 1 || news.count > true_figures(model, device, hour, SLEET_NEVER).count) {
        violation(world, "a reading was counted twice in %.*s", (int)output->value.len, output->value.data);
        return;
    }
    if (news.final && model->devices[device].newest_ms / HOUR_MS == hour)
        check_closing(world, device, hour, news.count);
    if (news.final && !is_marked(output) && hour > model->devices[device].newest_closed_hour)
        model->devices[device].newest_closed_hour = hour;
    count_sighting(world, (identity){news.final ? FINAL_AVERAGE : RUNNING_AVERAGE, device, hour, news.count},
                   output);

    /* Without transactions a stale repeat may come last, and a reader goes by the count. */
    figures *last = slot(&model->hours, (identity){.device = device, .what = hour}, sizeof *last);
    bool fuller = news.count != last->count ? news.count > last->count : news.final;
    if (world->plan.exactly_once ? sequence > last->sequence : fuller)
        *last = news;
}

static void see_bundle(world *world, const sleet_output *output)
{
    wire_reader header = wire_read(output->value);
    uint64_t origin = wire_get_word(&header) >> 32;
    wire_get_bytes(&header, sizeof(sleet_mark));
    uint64_t end = wire_get_word(&header) + 1;
    uint64_t *known = &world->model.forwarded_end[origin][output->partition];
    *known = end > *known ? end : *known;
    world->coverage->bundles++;
}

void model_see_output(world *world, const sleet_output *output, uint64_t sequence)
{
    const sleet_graph *graph = &world->topology.graph;
    if (strcmp(output->topic, graph->forward_topic) == 0) {
        sleet_tick tick;
        if (!sleet_tick_get(output->value, &tick))
            see_bundle(world, output);
        return;
    }
    trace(world, "    output%s %.*s", is_marked(output) ? " (rebuilt)" : "",
          output->value.len < 200 ? (int)output->value.len : 200, output->value.data);
    if (strcmp(output->topic, graph->output_topics[graph->rejects_topic]) == 0) {
        see_reject(world, output);
        return;
    }

    sleet_json_value values[FIELDS];
    sleet_error err;
    int device = 0;
    while (device < world->plan.devices &&
           !sleet_str_equal(output->key, sleet_str_of(world->model.devices[device].id)))
        device++;
    if (!sleet_json_read(world->model.json, output->value, values, &err) || device == world->plan.devices ||
        !sleet_str_equal(output->key, values[DEVICE].text))
        violation(world, "an output is not keyed JSON: %.*s", (int)output->value.len, output->value.data);
    else if (values[HOUR].kind == SLEET_JSON_ABSENT)
        see_alert(world, output, device, values);
    else
        see_average(world, output, device, values, sequence);
}

/* A copy marked as rebuilt pages nobody, so it does not count. */
static bool has_its_output(model *model, int number)
{
    const reading *each = &model->readings[number];
    identity id = {REJECT, each->device, number, 0};
    if (each->verdict == ACCEPTED && each->celsius > HIGH_CELSIUS)
        id.kind = FIRING;
    else if (each->resolves && !model->devices[each->device].scattered)
        id.kind = RESOLVED;
    else if (each->verdict == ACCEPTED || each->verdict == IGNORED)
        return true;
    return ((sightings *)slot(&model->outputs, id, sizeof(sightings)))->unmarked > 0;
}

void model_see_commit(world *world, const sleet_offset *offset)
{
    model *model = &world->model;
    int64_t before = world->kafka.partitions[offset->feed][offset->partition].committed.offset;
    if (offset->offset < before)
        violation(world, "offset %d of feed %d moved back from %" PRId64 " to %" PRId64, offset->partition,
                  offset->feed, before, offset->offset);
    if (offset->feed != SLEET_FEED_INPUT)
        return;

    for (int *at = &model->checked[offset->partition]; *at < model->reading_count; ++*at) {
        const reading *each = &model->readings[*at];
        if (each->partition != offset->partition)
            continue;
        if (each->offset >= offset->offset)
            break;
        int32_t home = model->devices[each->device].home;
        bool travels = home != each->partition && (each->verdict == ACCEPTED || each->verdict == TOO_LATE);
        if (travels ? model->forwarded_end[each->partition][home] <= (uint64_t)each->offset
                    : !has_its_output(model, *at))
            violation(world, "offset %" PRId64 " of partition %d was committed before its work was published",
                      each->offset, each->partition);
    }
}

static bool hour_is_exact(world *world, int device, int64_t hour, sleet_error *missing)
{
    model *model = &world->model;
    const figures *last = slot(&model->hours, (identity){.device = device, .what = hour}, sizeof *last);
    figures truth = true_figures(model, device, hour, SLEET_NEVER);
    bool closed = !world->plan.until_end || hour < model->devices[device].newest_ms / HOUR_MS;
    return (last->count == truth.count && last->average == truth.average && last->min == truth.min &&
            last->max == truth.max && (last->final || !closed)) ||
           sleet_fail(missing, SLEET_ERR_RETRY,
                      "hour %" PRId64 " of device %d has count %" PRId64
                      ", average %g and final %d, not %" PRId64 " and %g",
                      hour, device, last->count, last->average, last->final, truth.count, truth.average);
}

bool model_is_complete(world *world, sleet_error *missing)
{
    model *model = &world->model;
    for (int32_t number = 0; number < world->kafka.partition_count[SLEET_FEED_INPUT]; number++) {
        const partition *log = &world->kafka.partitions[SLEET_FEED_INPUT][number];
        if (log->committed.offset != log->end)
            return sleet_fail(missing, SLEET_ERR_RETRY,
                              "partition %d is committed to %" PRId64 " of %" PRId64, number,
                              log->committed.offset, log->end);
    }
    int64_t hour_checked[DEVICES_MAX] = {0};
    for (int i = 0; i < model->reading_count; i++) {
        const reading *each = &model->readings[i];
        int64_t hour = each->timestamp / HOUR_MS;
        if (!has_its_output(model, i))
            return sleet_fail(missing, SLEET_ERR_RETRY, "the alert or reject of reading %d is missing", i);
        if (each->verdict != ACCEPTED || hour == hour_checked[each->device])
            continue;
        hour_checked[each->device] = hour;
        if (!hour_is_exact(world, each->device, hour, missing))
            return false;
    }
    /* Had that timer raised an alert, the mark would have silenced it. */
    for (const device *each = model->devices; each < model->devices + world->plan.devices; each++)
        if (!world->plan.until_end && each->newest_closed_hour != each->newest_ms / HOUR_MS)
            return sleet_fail(missing, SLEET_ERR_RETRY, "the timer of %s only ever fired as rebuilt",
                              each->id);
    return true;
}
