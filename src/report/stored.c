#include "report/stored.h"

#include "api/stored_hours.h"
#include "base/hash.h"
#include "report/database.h"
#include "report/excursions.h"
#include "report/topic.h"
#include "temperature/bolts.h"

#define REDIS_PATIENCE_MS 5000

struct survey {
    struct evidence *evidence;
    const sleet_node *alert;
    const sleet_node *average;
    sleet_buf summaries; /* A struct hours_summary for each dossier, by its index. */
    sleet_buf found;     /* Pointers to the dossiers in the shard being read. */
    bool damaged;
};

static struct hours_summary *summary_of(struct survey *survey, const struct dossier *dossier)
{
    while (ITEM_COUNT(struct hours_summary, survey->summaries) <= dossier->index)
        sleet_buf_append(&survey->summaries, &(struct hours_summary){0}, sizeof(struct hours_summary));
    return &ITEMS(struct hours_summary, survey->summaries)[dossier->index];
}

static bool is_state_of(const sleet_node *node, const sleet_stored_key *key)
{
    return node && key->state.len && sleet_str_equal(key->bolt, sleet_str_of(node->id));
}

static void note_key(void *context, const sleet_stored_key *key)
{
    struct survey *survey = context;
    bool has_hours = is_state_of(survey->average, key);
    struct dossier *dossier = has_hours || is_state_of(survey->alert, key)
                                  ? sleet_evidence_dossier(survey->evidence, key->key)
                                  : NULL;
    if (!dossier)
        return;
    struct reading names = {.device = key->key};
    if (dossier->placement) {
        names.location = dossier->placement->location;
        names.sensor_type = dossier->placement->sensor_type;
    }
    survey->damaged |= has_hours ? !sleet_summarise_hours(key->state, summary_of(survey, dossier), &names)
                                 : !sleet_summarise_device(key->state, &(struct device_summary){0}, &names);
    sleet_evidence_place(survey->evidence, dossier, &names);
    if (!dossier->placed_by_state)
        sleet_buf_append(&survey->found, (const void *)&dossier, sizeof(struct dossier *));
    dossier->placed_by_state = true;
}

static bool read_hours(struct survey *survey, sleet_follower *follower, int32_t shard,
                       struct dossier *dossier, sleet_error *err)
{
    struct evidence *evidence = survey->evidence;
    dossier->wanted = evidence_wants_location(evidence, dossier);
    const struct hours_summary *summary = summary_of(survey, dossier);
    if (!dossier->wanted || !summary->slots[SLOT_NEWEST].totals.count)
        return true;
    const sleet_hours_query query = {.shard = shard,
                                     .bolt = survey->average->id,
                                     .device = dossier->id,
                                     .summary = summary,
                                     .first = floor_divide(evidence->from_ms, HOUR_MS),
                                     .last = floor_divide(evidence->to_ms - 1, HOUR_MS)};
    bool ok = sleet_read_hours(follower, &query, &dossier->hours, err);
    evidence->bytes += dossier->hours.len;
    return ok && sleet_evidence_within_bounds(evidence, survey->summaries.len, err);
}

static bool read_states(struct evidence *evidence, sleet_error *err)
{
    const sleet_topology *topology = evidence->topology;
    struct survey survey = {.evidence = evidence,
                            .alert = evidence_bolt(evidence, &sleet_temperature_alert_bolt),
                            .average = evidence_bolt(evidence, &sleet_temperature_average_bolt)};
    sleet_follower *follower = sleet_follower_new(topology->redis_url, topology->name, err);
    int32_t shards = 0;
    bool ok = follower && sleet_follower_count_shards(follower, &shards, err);
    for (int32_t shard = 0; ok && shard < shards; shard++) {
        if (evidence->device && shard != sleet_java_partition(sleet_str_of(evidence->device), shards))
            continue;
        survey.found.len = 0;
        ok = sleet_follower_poll(follower, shard, note_key, &survey, &(sleet_followed){0}, err) &&
             sleet_evidence_within_bounds(evidence, 0, err) &&
             (!survey.damaged ||
              sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("a device's state is cut short")));
        for (size_t i = 0; ok && i < ITEM_COUNT(struct dossier *, survey.found); i++)
            ok = read_hours(&survey, follower, shard, ITEMS(struct dossier *, survey.found)[i], err);
    }
    sleet_follower_free(follower);
    sleet_buf_free(&survey.summaries);
    sleet_buf_free(&survey.found);
    return ok;
}

static bool read_incident_list(struct evidence *evidence, sleet_incidents *incidents, bool open,
                               sleet_error *err)
{
    sleet_str device = evidence->device ? sleet_str_of(evidence->device) : (sleet_str){0};
    for (size_t skip = 0;; skip += SLEET_INCIDENTS_PAGE_MAX) {
        sleet_incident_page page;
        if (!sleet_incidents_list(incidents, open, device, skip, SLEET_INCIDENTS_PAGE_MAX, &page, err) ||
            !sleet_evidence_within_bounds(evidence, 0, err))
            return false;
        for (size_t i = 0; i < page.count; i++)
            sleet_excursions_add_recorded(evidence, &page.items[i]);
        if (skip + SLEET_INCIDENTS_PAGE_MAX >= page.total ||
            (!open && page.count && page.items[page.count - 1].ended_at_ms < evidence->from_ms))
            return true;
    }
}

/* Open ones come first, so that one which ends meanwhile is seen twice rather than never. */
static bool read_incidents(struct evidence *evidence, sleet_error *err)
{
    sleet_incidents *incidents = sleet_incidents_new(evidence->topology, REDIS_PATIENCE_MS, err);
    bool ok = incidents && read_incident_list(evidence, incidents, true, err) &&
              read_incident_list(evidence, incidents, false, err);
    sleet_incidents_free(incidents);
    return ok;
}

/* The hours are read first: readings that come later can then only be more than they count. */
bool sleet_evidence_read_stored(struct evidence *evidence, sleet_error *err)
{
    bool in_database = sleet_history_is_on(evidence->topology);
    evidence->stored = true;
    evidence->without_repeats = in_database;
    evidence->source =
        in_database ? "Stored history, in PostgreSQL and Redis" : "Stored history, in Kafka and Redis";
    return read_states(evidence, err) && read_incidents(evidence, err) &&
           (in_database ? sleet_evidence_read_database(evidence, err)
                        : sleet_evidence_read_topics(evidence, err));
}
