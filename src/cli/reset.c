#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/paging.h"
#include "cli/survey.h"
#include "runtime/cursor.h"
#include "temperature/timestamp.h"

enum {
    TO,
    REBUILD,
    YES
};

/* Gives a time for sleet_offsets_at. */
static bool parse_target(const char *text, int64_t *time_ms, sleet_error *err)
{
    const struct zone utc = {0};
    const sleet_json_value value = {.kind = SLEET_JSON_STRING, .text = sleet_str_of(text)};
    if (strcmp(text, "earliest") == 0)
        *time_ms = RD_KAFKA_OFFSET_BEGINNING;
    else if (strcmp(text, "latest") == 0)
        *time_ms = RD_KAFKA_OFFSET_END;
    else if (!sleet_timestamp_parse(&value, &utc, sleet_wall_ms(), time_ms) || *time_ms < 0 ||
             *time_ms > TIMESTAMP_MAX_MS)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "--to takes earliest, latest or a time such as 2026-03-01T08:00:00Z, not \"%s\"",
                          text);
    return true;
}

static void describe_state(const sleet_topology *topology, const cli_survey *survey)
{
    int shards = 0;
    uint64_t archived = 0;
    for (int32_t i = 0; i < survey->count; i++) {
        shards += survey->stored[i].head != 0;
        archived += survey->stored[i].archived;
    }
    fprintf(stderr,
            "This discards all state of %s in Redis: %d shards with their open incidents and windows, and "
            "%" PRIu64 " closed windows.\n",
            topology->name, shards, archived);
}

static void describe_move(const sleet_topology *topology, const cli_survey *survey,
                          const sleet_offset *targets)
{
    int64_t again = 0;
    int64_t skipped = 0;
    for (int32_t i = 0; i < survey->count; i++) {
        int64_t move = targets[i].offset - cli_survey_position(survey, i);
        *(move < 0 ? &again : &skipped) += llabs(move);
    }
    fprintf(stderr,
            "In %s, %" PRId64 " unread records will be skipped, and %" PRId64 " will be read again.\n"
            "Their outputs are published again, and people are told again of alerts older than 7 days.\n"
            "A window that spans the new position counts only what follows it.\n",
            topology->graph.input_count > 1 ? "the inputs" : topology->graph.input_topic, skipped, again);
}

static bool has_incidents(const sleet_topology *topology)
{
    return sleet_config_get(topology->file, "notify") != NULL;
}

static bool end_incidents(const cli_arguments *arguments, sleet_incidents *incidents, sleet_buf *text,
                          sleet_error *err)
{
    (void)arguments;
    (void)text;
    return sleet_incidents_reset(incidents, err);
}

static bool confirm(const cli_arguments *arguments, sleet_error *err)
{
    if (arguments->values[YES])
        return true;
    char answer[16] = "";
    fprintf(stderr, "Go on? [y/N] ");
    if (fgets(answer, sizeof answer, stdin))
        answer[strcspn(answer, "\r\n")] = '\0';
    return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0 ||
           sleet_fail(err, SLEET_ERR_FATAL, "nothing was changed; answer yes, or pass --yes");
}

static bool require_empty_group(const sleet_topology *topology, const cli_survey *survey, sleet_error *err)
{
    size_t members = 0;
    return sleet_admin_owners(survey->admin, topology, NULL, NULL, 0, &members, err) &&
           (members == 0 || sleet_fail(err, SLEET_ERR_FATAL,
                                       "%zu replicas of %s are running; stop them first. One that was killed "
                                       "counts until its session times out",
                                       members, topology->name));
}

/* Checkpoint 0, with the base that a later rebuild starts from. Bundles already forwarded are passed over. */
static bool commit_targets(const sleet_topology *topology, const cli_survey *survey,
                           const sleet_offset *targets, sleet_error *err)
{
    const sleet_graph *graph = &topology->graph;
    int32_t homes = 0;
    if (!sleet_admin_create_topics(survey->admin, graph, 0, err) ||
        !sleet_admin_count_partitions(survey->admin, graph->forward_topic, SLEET_KAFKA_TIMEOUT_MS, &homes,
                                      err))
        return false;

    size_t count = (size_t)homes + (size_t)survey->count;
    sleet_offset *all = sleet_realloc(sleet_offsets_of_feed(SLEET_FEED_FORWARD, homes), count, sizeof *all);
    memcpy(all + homes, targets, (size_t)survey->count * sizeof *all);
    bool ok = sleet_offsets_at(survey->admin, graph, RD_KAFKA_OFFSET_END, all, (size_t)homes, err);
    for (size_t i = 0; i < count; i++)
        sleet_note_write(&all[i], &(sleet_note){.done = all[i].offset, .base = all[i].offset});
    ok = ok && sleet_offsets_commit(survey->admin, graph, all, count, err);
    free(all);
    return ok;
}

/* Offsets first: the broker refuses them if a replica has started meanwhile, and if the state then outlives a
 * failure here, its positions win and the reset simply has not happened. */
static bool move(const cli_arguments *arguments, const sleet_topology *topology, const cli_survey *survey,
                 int64_t time_ms, sleet_error *err)
{
    sleet_offset *targets = cli_survey_shards(survey);
    bool ok = sleet_offsets_at(survey->admin, &topology->graph, time_ms, targets, (size_t)survey->count, err);
    for (int32_t i = 0; i < survey->count; i++)
        if (targets[i].offset == SLEET_NO_OFFSET ||
            (time_ms == RD_KAFKA_OFFSET_END && sleet_sources_own(survey->sources, &targets[i])))
            targets[i].offset = survey->ends[i].offset;
    if (ok) {
        describe_state(topology, survey);
        describe_move(topology, survey, targets);
    }
    if (ok && has_incidents(topology))
        fprintf(
            stderr,
            "Open incidents end with no message, and open again if the readings say so; close any others\n"
            "in PagerDuty by hand. Past incidents and silences stay.\n");
    ok = ok && confirm(arguments, err) && commit_targets(topology, survey, targets, err);
    free(targets);
    return ok;
}

static bool allow_rebuild(const cli_arguments *arguments, const sleet_topology *topology,
                          const cli_survey *survey, sleet_error *err)
{
    describe_state(topology, survey);
    fprintf(stderr, "The next run rebuilds it from what Kafka still holds; older history is lost.\n"
                    "Outputs repeat, marked sleet-rebuilt, and nobody is told of them again.\n");
    return confirm(arguments, err) && require_empty_group(topology, survey, err);
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    const char *to = arguments->values[TO];
    int64_t time_ms = 0;
    if ((to != NULL) == (arguments->values[REBUILD] != NULL))
        return sleet_fail(err, SLEET_ERR_CONFIG, "give either --to or --rebuild; see `sleet reset --help`");
    if (to && !parse_target(to, &time_ms, err))
        return false;

    cli_survey survey = {0};
    bool ok =
        cli_survey_take(&survey, topology, err) && require_empty_group(topology, &survey, err) &&
        (to ? move(arguments, topology, &survey, time_ms, err)
            : allow_rebuild(arguments, topology, &survey, err)) &&
        sleet_redis_store_erase(survey.store, err) &&
        (!to || !has_incidents(topology) || cli_with_incidents(arguments, topology, end_incidents, err));
    cli_survey_free(&survey);
    if (ok)
        sleet_log(SLEET_LOG_INFO, "%s is reset", topology->name);
    return ok;
}

const cli_command cli_reset = {
    .name = "reset",
    .operands = {"TOPOLOGY"},
    .summary = "Discard a topology's state and choose where it reads on",
    .details =
        "Stop every replica first. It says what it will discard, and asks. Topics are left as they are.\n"
        "A time is compared with the Kafka records' timestamps, and is in UTC unless it has an offset.",
    .flags = {[TO] = {"to", "POSITION", .help = "earliest, latest, or a time such as 2026-03-01T08:00:00Z"},
              [REBUILD] = {"rebuild", .help = "Keep the position, and rebuild damaged state from Kafka"},
              [YES] = {"yes", .help = "Do not ask"}},
    .run = run,
};
