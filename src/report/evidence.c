#include "report/evidence.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/wire.h"

/* Buffers grow by doubling, so up to twice this may be allocated. */
#define BOUNDED_BYTES_MAX (100 << 20)
#define DOSSIER_BYTES 1024

static bool is_asked_for(const struct evidence *evidence, sleet_str device)
{
    if (evidence->device && !sleet_str_equal(device, sleet_str_of(evidence->device)))
        return false;
    size_t count = ITEM_COUNT(struct pattern, evidence->patterns);
    for (size_t i = 0; i < count; i++)
        if (sleet_pattern_matches(&ITEMS(struct pattern, evidence->patterns)[i], device))
            return true;
    return count == 0;
}

struct dossier *sleet_evidence_dossier(struct evidence *evidence, sleet_str device)
{
    uint32_t hash = (uint32_t)sleet_hash(device, (uint64_t)evidence->now_ms);
    sleet_entry *entry = sleet_table_find(&evidence->dossiers, device, hash);
    if (!entry) {
        if (device.len > READING_DEVICE_BYTES_MAX || !is_asked_for(evidence, device))
            return NULL;
        entry = sleet_table_add(&evidence->dossiers, device, hash, sizeof(struct dossier));
        *(struct dossier *)sleet_entry_value(entry) =
            (struct dossier){.id = sleet_entry_key(entry), .index = entry->index, .wanted = true};
        evidence->bytes += DOSSIER_BYTES;
    }
    struct dossier *dossier = (void *)sleet_entry_value(entry);
    return dossier->wanted ? dossier : NULL;
}

static const struct placement *find_placement(struct evidence *evidence, const struct dossier *dossier,
                                              const struct reading *names)
{
    const struct placement *known = dossier->placement;
    if (known && sleet_str_equal(known->location, names->location) &&
        sleet_str_equal(known->sensor_type, names->sensor_type))
        return known;

    sleet_buf *key = &evidence->key;
    key->len = 0;
    sleet_buf_append(key, &dossier->index, sizeof dossier->index);
    wire_put_str(key, names->location);
    size_t type_at = key->len;
    sleet_buf_append(key, names->sensor_type.data, names->sensor_type.len);
    uint32_t hash = (uint32_t)sleet_hash(sleet_buf_str(key), (uint64_t)evidence->now_ms);
    sleet_entry *entry = sleet_table_find(&evidence->placements, sleet_buf_str(key), hash);
    if (entry)
        return (void *)sleet_entry_value(entry);

    entry = sleet_table_add(&evidence->placements, sleet_buf_str(key), hash, sizeof *known);
    evidence->bytes += key->len + 2 * sizeof *known;
    const struct rules *rules = &evidence->book.rules;
    struct placement *added = (void *)sleet_entry_value(entry);
    *added = (struct placement){
        .location = {entry->bytes + type_at - names->location.len, names->location.len},
        .sensor_type = {entry->bytes + type_at, names->sensor_type.len},
        .limits = &rules->limits[sleet_matcher_find(&rules->matcher, names)],
        .index = entry->index,
    };
    return added;
}

void sleet_evidence_place(struct evidence *evidence, struct dossier *dossier, const struct reading *names)
{
    dossier->placement = find_placement(evidence, dossier, names);
}

void sleet_evidence_add_reading(struct evidence *evidence, const struct reading *reading)
{
    if (evidence->stored && (reading->at_ms < evidence->from_ms - EVIDENCE_MARGIN_MS ||
                             reading->at_ms >= evidence->to_ms + EVIDENCE_MARGIN_MS))
        return;
    struct dossier *dossier = sleet_evidence_dossier(evidence, reading->device);
    if (!dossier)
        return;
    const struct placement *placement = find_placement(evidence, dossier, reading);
    if (!dossier->placed_by_state)
        dossier->placement = placement;
    /* Adding 0 makes -0 a repeat of 0. */
    struct point point = {reading->at_ms, reading->celsius + 0.0, placement->index};
    sleet_buf_append(&dossier->points, &point, sizeof point);
    evidence->bytes += sizeof point;
}

static bool note_reject(const struct intake *intake, const sleet_record *record, const sleet_error *why)
{
    if (why->kind == SLEET_ERR_INPUT && intake->on_reject)
        intake->on_reject(intake->context, record, why);
    return why->kind == SLEET_ERR_INPUT;
}

/* When a record was sent, not when it is read, tells which pass of a repeated hour its local time means. */
static enum unpacked next_reading(const struct intake *intake, struct reading *reading, sleet_error *err)
{
    struct validator *validator = intake->validator;
    if (intake->sent_ms <= 0)
        return sleet_validator_next(validator, intake->now_ms, reading, err);
    enum unpacked found = sleet_unpack_next(validator->unpacker, intake->sent_ms, reading, err);
    return found != UNPACKED_READING || sleet_validator_check(validator, intake->now_ms, reading, err)
               ? found
               : UNPACKED_REJECT;
}

bool sleet_evidence_add_record(struct evidence *evidence, const struct intake *intake,
                               const sleet_record *record, sleet_error *err)
{
    const sleet_graph *graph = &evidence->topology->graph;
    if (sleet_is_skipped(graph, record))
        return true;
    if (!sleet_validator_start(intake->validator, record, graph->max_record_bytes, err))
        return note_reject(intake, record, err);

    struct reading reading;
    for (enum unpacked found; (found = next_reading(intake, &reading, err)) != UNPACKED_END;) {
        if (found == UNPACKED_READING) {
            sleet_evidence_add_reading(evidence, &reading);
            continue;
        }
        sleet_unpack_locate(intake->validator->unpacker, err);
        if (!note_reject(intake, record, err))
            return false;
    }
    return true;
}

bool sleet_evidence_within_bounds(const struct evidence *evidence, size_t more_bytes, sleet_error *err)
{
    if (evidence->deadline_ms == SLEET_NEVER)
        return true;
    bool large = evidence->bytes + more_bytes > BOUNDED_BYTES_MAX;
    return (!large && sleet_steady_ms() < evidence->deadline_ms) ||
           sleet_fail(err, SLEET_ERR_CONFIG,
                      "this report %s for a request: choose fewer days or devices, or run `sleet report`",
                      large ? "is too large" : "takes too long");
}

/* Texts break the last ties, so that the order of arrival never shows. */
static int compare_points(const void *left, const void *right, void *evidence)
{
    const struct point *a = left;
    const struct point *b = right;
    if (a->at_ms != b->at_ms)
        return a->at_ms < b->at_ms ? -1 : 1;
    if (a->celsius != b->celsius)
        return a->celsius < b->celsius ? -1 : 1;
    const struct placement *first = point_placement(evidence, a);
    const struct placement *second = point_placement(evidence, b);
    int order = compare_texts(second->location, first->location);
    return order ? order : compare_texts(first->sensor_type, second->sensor_type);
}

static void sort_points(struct evidence *evidence, struct dossier *dossier)
{
    struct point *points = ITEMS(struct point, dossier->points);
    size_t count = ITEM_COUNT(struct point, dossier->points);
    size_t sorted = 1;
    while (sorted < count && compare_points(&points[sorted - 1], &points[sorted], evidence) <= 0)
        sorted++;
    if (sorted < count)
        qsort_r(points, count, sizeof *points, compare_points, evidence);
}

static void drop_repeats(struct dossier *dossier)
{
    struct point *points = ITEMS(struct point, dossier->points);
    size_t kept = 0;
    for (size_t i = 0; i < ITEM_COUNT(struct point, dossier->points); i++)
        if (!kept || points[i].at_ms != points[kept - 1].at_ms ||
            points[i].celsius != points[kept - 1].celsius)
            points[kept++] = points[i];
    dossier->points.len = kept * sizeof *points;
}

const struct point *sleet_dossier_point_from(const struct dossier *dossier, int64_t at_ms)
{
    const struct point *first = ITEMS(struct point, dossier->points);
    for (size_t count = ITEM_COUNT(struct point, dossier->points); count;) {
        size_t half = count / 2;
        bool later = first[half].at_ms < at_ms;
        first += later ? half + 1 : 0;
        count = later ? count - half - 1 : half;
    }
    return first;
}

/* An hour's figures count a repeat again if another reading came between. So where the source has dropped
 * repeats, a lower count shows a loss only where its readings begin or end, next to hours that have none. */
static void keep_lacking_hours(const struct evidence *evidence, struct dossier *dossier)
{
    struct slot *hours = ITEMS(struct slot, dossier->hours);
    size_t kept = 0;
    for (size_t i = 0; i < ITEM_COUNT(struct slot, dossier->hours); i++) {
        const struct point *first = sleet_dossier_point_from(dossier, hours[i].bucket * HOUR_MS);
        const struct point *end = sleet_dossier_point_from(dossier, (hours[i].bucket + 1) * HOUR_MS);
        bool begins = kept && first == ITEMS(struct point, dossier->points);
        bool ends = i + 1 < ITEM_COUNT(struct slot, dossier->hours) &&
                    end == sleet_dossier_point_from(dossier, SLEET_NEVER);
        bool counts_compare = !evidence->without_repeats || begins || ends;
        if (end - first < (counts_compare ? hours[i].totals.count : 1))
            hours[kept++] = hours[i];
    }
    dossier->hours.len = kept * sizeof *hours;
}

static int compare_dossiers(const void *left, const void *right)
{
    return compare_texts((*(struct dossier *const *)left)->id, (*(struct dossier *const *)right)->id);
}

bool sleet_evidence_settle(struct evidence *evidence, sleet_error *err)
{
    for (uint32_t i = 0; i < evidence->dossiers.count; i++) {
        struct dossier *dossier = (void *)sleet_entry_value(evidence->dossiers.entries[i]);
        if (!dossier->wanted)
            continue;
        sort_points(evidence, dossier);
        keep_lacking_hours(evidence, dossier);
        drop_repeats(dossier);
        if (dossier->points.len && !dossier->placed_by_state)
            dossier->placement =
                point_placement(evidence, sleet_dossier_point_from(dossier, SLEET_NEVER) - 1);
        if (evidence_wants_location(evidence, dossier))
            sleet_buf_append(&evidence->chosen, (const void *)&dossier, sizeof(struct dossier *));
        if (!sleet_evidence_within_bounds(evidence, 0, err))
            return false;
    }
    size_t count = ITEM_COUNT(struct dossier *, evidence->chosen);
    if (count)
        qsort(evidence->chosen.data, count, sizeof(struct dossier *), compare_dossiers);
    for (uint32_t i = 0; i < count; i++)
        ITEMS(struct dossier *, evidence->chosen)[i]->rank = i;
    return true;
}

void sleet_evidence_release(struct evidence *evidence)
{
    for (uint32_t i = 0; i < evidence->dossiers.count; i++) {
        struct dossier *dossier = (void *)sleet_entry_value(evidence->dossiers.entries[i]);
        sleet_buf_free(&dossier->points);
        sleet_buf_free(&dossier->hours);
        sleet_buf_free(&dossier->excursions);
    }
    for (size_t i = 0; i < ITEM_COUNT(struct pattern, evidence->patterns); i++)
        sleet_pattern_release(&ITEMS(struct pattern, evidence->patterns)[i]);
    sleet_table_free(&evidence->dossiers);
    sleet_table_free(&evidence->placements);
    sleet_buf_free(&evidence->patterns);
    sleet_buf_free(&evidence->key);
    sleet_buf_free(&evidence->chosen);
    sleet_arena_free(&evidence->arena);
    sleet_rulebook_release(&evidence->book);
    sleet_zone_release(&evidence->own_zone);
}
