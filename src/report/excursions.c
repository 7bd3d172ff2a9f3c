#include "report/excursions.h"

#include <stdlib.h>

#include <sleet/builder.h>
#include <sleet/local.h>

#define BATCH_READINGS 1024

/* Positions in sleet_alert_fields. */
enum {
    FIELD_TYPE = 2,
    FIELD_STATUS = 3,
    FIELD_THRESHOLD = 6,
    FIELD_TIME = 8,
    FIELD_SEVERITY = 9,
};

/* The configuration of the bolt that takes the alerts. */
struct finder {
    struct dossier *dossier;
    size_t open[2]; /* By `low`: the position of the open excursion, plus 1. */
};

bool sleet_is_excursion(sleet_str type, bool *low)
{
    *low = sleet_str_equal(type, sleet_str_of("LOW_TEMPERATURE"));
    return *low || sleet_str_equal(type, sleet_str_of("HIGH_TEMPERATURE"));
}

void sleet_excursions_add_recorded(struct evidence *evidence, const sleet_incident *incident)
{
    const sleet_alert *alert = &incident->latest;
    struct excursion excursion = {.start_ms = incident->opened_at_ms,
                                  .end_ms = incident->is_open ? SLEET_NEVER : incident->ended_at_ms,
                                  .limit = alert->threshold,
                                  .peak = alert->late ? alert->temperature : NAN,
                                  .acked_ms = incident->acked_ms,
                                  .severity = incident->worst,
                                  .late = alert->late,
                                  .recorded = true};
    if (!sleet_is_excursion(alert->type, &excursion.low) || excursion.start_ms >= evidence->to_ms ||
        excursion.end_ms < evidence->from_ms)
        return;
    struct dossier *dossier = sleet_evidence_dossier(evidence, alert->device);
    if (!dossier)
        return;
    if (!dossier->placement)
        sleet_evidence_place(evidence, dossier,
                             &(struct reading){.device = alert->device, .location = alert->location});
    if (incident->acked_ms)
        excursion.acked_by =
            (sleet_str){sleet_arena_copy(&evidence->arena, incident->acked_by), incident->acked_by.len};
    sleet_buf_append(&dossier->excursions, &excursion, sizeof excursion);
    evidence->bytes += sizeof excursion + excursion.acked_by.len;
}

/* A record's value is a struct reading. */
static bool emit_reading(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err)
{
    (void)self;
    return reading_emit((const void *)record->value.data, out, err);
}

static bool take_alert(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    (void)out;
    (void)err;
    struct finder *finder = self;
    sleet_buf *excursions = &finder->dossier->excursions;
    sleet_alert alert = {.status = sleet_tuple_str(in, FIELD_STATUS),
                         .severity = sleet_tuple_str(in, FIELD_SEVERITY)};
    struct excursion opened = {.start_ms = sleet_tuple_i64(in, FIELD_TIME),
                               .end_ms = SLEET_NEVER,
                               .limit = sleet_tuple_f64(in, FIELD_THRESHOLD),
                               .peak = NAN};
    if (!sleet_is_excursion(sleet_tuple_str(in, FIELD_TYPE), &opened.low))
        return true;
    size_t *open = &finder->open[opened.low];
    if (!*open) {
        sleet_buf_append(excursions, &opened, sizeof opened);
        *open = ITEM_COUNT(struct excursion, *excursions);
    }
    struct excursion *excursion = &ITEMS(struct excursion, *excursions)[*open - 1];
    if (sleet_alert_severity(&alert) > excursion->severity)
        excursion->severity = sleet_alert_severity(&alert);
    if (sleet_alert_is_resolved(&alert)) {
        excursion->end_ms = opened.start_ms;
        *open = 0;
    }
    return true;
}

static sleet_topology *build_alerting(const char *rules, sleet_error *err)
{
    static const sleet_spout_type spout = {
        .component = {.name = "report_readings", .outputs = sleet_reading_fields}, .read = emit_reading};
    static const sleet_bolt_type bolt = {
        .component = {.name = "report_excursions", .config_size = sizeof(struct finder)},
        .execute = take_alert};
    static const sleet_spout_type *const spouts[] = {&spout, NULL};
    static const sleet_bolt_type *const bolts[] = {&bolt, NULL};

    sleet_builder *builder = sleet_builder_new("report");
    sleet_builder_set(builder, "workers", "1");
    sleet_builder_set(sleet_builder_spout(builder, "readings", spout.component.name), "topic", "readings");
    sleet_builder *alert = sleet_builder_bolt(builder, "alert", "temperature_alert");
    sleet_builder_set(alert, "rules", rules);
    sleet_builder_append(sleet_builder_input(alert, "readings", "fields"), "fields", "deviceId");
    sleet_builder_input(sleet_builder_bolt(builder, "excursions", bolt.component.name), "alert", "shuffle");
    sleet_topology *topology = sleet_builder_build(builder, &(sleet_registry){spouts, bolts}, err);
    sleet_builder_free(builder);
    return topology;
}

static void ignore_output(void *context, const sleet_output *output)
{
    (void)context;
    (void)output;
}

static bool is_within_limits(const struct evidence *evidence, const struct point *point)
{
    const struct limits *limits = point_placement(evidence, point)->limits;
    return point->celsius <= limits->high && point->celsius >= limits->low;
}

static bool run_alerts(const struct evidence *evidence, const struct dossier *dossier, sleet_local *local,
                       sleet_error *err)
{
    const struct point *point = ITEMS(struct point, dossier->points);
    const struct point *end = sleet_dossier_point_from(dossier, SLEET_NEVER);
    while (point < end && is_within_limits(evidence, point))
        point++;

    struct reading readings[BATCH_READINGS];
    sleet_record records[BATCH_READINGS];
    while (point < end) {
        size_t count = 0;
        for (; count < BATCH_READINGS && point < end; count++, point++) {
            const struct placement *placement = point_placement(evidence, point);
            readings[count] = (struct reading){dossier->id, point->celsius, point->at_ms, placement->location,
                                               placement->sensor_type};
            records[count] = (sleet_record){.value = {(const char *)&readings[count], sizeof *readings}};
        }
        if (!sleet_local_feed(local, records, count, evidence->now_ms, err) ||
            !sleet_evidence_within_bounds(evidence, dossier->excursions.len, err))
            return false;
    }
    return true;
}

/* Records come before what was only found, and those before the alerts of single late readings. */
static int rank(const struct excursion *excursion)
{
    return excursion->late ? 2 : !excursion->recorded;
}

static int compare_excursions(const void *left, const void *right)
{
    const struct excursion *a = left;
    const struct excursion *b = right;
    if (a->start_ms != b->start_ms)
        return a->start_ms < b->start_ms ? -1 : 1;
    if (a->low != b->low)
        return a->low - b->low;
    return rank(a) != rank(b) ? rank(a) - rank(b) : (a->end_ms > b->end_ms) - (a->end_ms < b->end_ms);
}

/* Whether `later` tells of the same event, and so is folded into `kept`. */
static bool absorb(struct excursion *kept, const struct excursion *later)
{
    if (later->start_ms == kept->start_ms && rank(later) == 0)
        kept->limit = (kept->low ? fmax : fmin)(kept->limit, later->limit);
    if (later->start_ms == kept->start_ms && later->recorded && !kept->acked_ms) {
        kept->acked_ms = later->acked_ms;
        kept->acked_by = later->acked_by;
    }
    return later->start_ms == kept->start_ms || (later->start_ms < kept->end_ms && rank(later) > rank(kept));
}

static void find_peak(const struct dossier *dossier, struct excursion *excursion)
{
    for (size_t i = 0; i < ITEM_COUNT(struct slot, dossier->hours); i++) {
        int64_t hour_ms = ITEMS(struct slot, dossier->hours)[i].bucket * HOUR_MS;
        if (hour_ms < excursion->end_ms && hour_ms + HOUR_MS > excursion->start_ms)
            return;
    }
    const struct point *point = sleet_dossier_point_from(dossier, excursion->start_ms);
    const struct point *end = sleet_dossier_point_from(dossier, excursion->end_ms);
    if (point == end || point->at_ms != excursion->start_ms)
        return;
    for (; point < end; point++)
        excursion->peak = (excursion->low ? fmin : fmax)(excursion->peak, point->celsius);
}

static void tidy(const struct evidence *evidence, struct dossier *dossier)
{
    struct excursion *all = ITEMS(struct excursion, dossier->excursions);
    size_t count = ITEM_COUNT(struct excursion, dossier->excursions);
    if (count == 0)
        return;
    qsort(all, count, sizeof *all, compare_excursions);
    struct excursion *latest[2] = {NULL, NULL};
    size_t kept = 0;
    for (struct excursion *each = all; each < all + count; each++) {
        bool ended_before = each->end_ms <= evidence->from_ms && each->start_ms < evidence->from_ms;
        if (ended_before || each->start_ms >= evidence->to_ms ||
            (latest[each->low] && absorb(latest[each->low], each)))
            continue;
        find_peak(dossier, each);
        all[kept] = *each;
        latest[each->low] = &all[kept++];
    }
    dossier->excursions.len = kept * sizeof *all;
}

bool sleet_excursions_settle(struct evidence *evidence, sleet_error *err)
{
    sleet_topology *alerting = build_alerting(evidence->book.path, err);
    if (!alerting)
        return false;
    struct finder *finder = alerting->graph.nodes[alerting->graph.node_count - 1].config;
    sleet_local *local = sleet_local_new(alerting, NULL, ignore_output, NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < ITEM_COUNT(struct dossier *, evidence->chosen); i++) {
        *finder = (struct finder){.dossier = ITEMS(struct dossier *, evidence->chosen)[i]};
        ok = run_alerts(evidence, finder->dossier, local, err);
        tidy(evidence, finder->dossier);
        evidence->bytes += finder->dossier->excursions.len;
    }
    sleet_local_free(local);
    sleet_topology_free(alerting);
    return ok;
}
