#include <inttypes.h>

#include <sleet/json.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/survey.h"

enum {
    FORMAT
};

typedef struct row {
    int32_t shard;
    const char *topic;
    int32_t partition;
    bool names_topic; /* There are several. */
    char *owner;
    int64_t position;
    int64_t lag;
    uint64_t checkpoint;
    double age_seconds;
} row;

static void write_json(sleet_buf *text, const row *shard)
{
    sleet_buf_printf(text, "{\"shard\":%d,", shard->shard);
    if (shard->names_topic)
        sleet_buf_printf(text, "\"topic\":\"%s\",\"partition\":%d,", shard->topic, shard->partition);
    sleet_buf_append_text(text, "\"owner\":");
    if (shard->owner)
        sleet_json_write_string(text, sleet_str_of(shard->owner));
    else
        sleet_buf_append_text(text, "null");
    sleet_buf_printf(text,
                     ",\"offset\":%" PRId64 ",\"lag\":%" PRId64 ",\"checkpoint\":%" PRIu64
                     ",\"checkpointAgeSeconds\":",
                     shard->position, shard->lag, shard->checkpoint);
    if (shard->checkpoint)
        sleet_buf_printf(text, "%.3f}\n", shard->age_seconds);
    else
        sleet_buf_append_text(text, "null}\n");
}

static void write_table(sleet_buf *text, const row *shard)
{
    if (shard->shard == 0)
        sleet_buf_printf(text, "%5s  %12s  %10s  %14s  %s\n", "SHARD", "OFFSET", "LAG", "CHECKPOINT AGE",
                         "OWNER");
    sleet_buf_printf(text, "%5d  %12" PRId64 "  %10" PRId64 "  ", shard->shard, shard->position, shard->lag);
    if (shard->checkpoint)
        sleet_buf_printf(text, "%13.1fs", shard->age_seconds);
    else
        sleet_buf_printf(text, "%14s", "never");
    if (shard->owner)
        sleet_make_printable(shard->owner);
    sleet_buf_printf(text, "  %s", shard->owner ? shard->owner : "none");
    if (shard->names_topic)
        sleet_buf_printf(text, "  (%s:%d)", shard->topic, shard->partition);
    sleet_buf_append_text(text, "\n");
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    bool json = false;
    if (!cli_wants_json(arguments, FORMAT, &json, err))
        return false;

    cli_survey survey = {0};
    sleet_buf text = {0};
    bool ok = cli_survey_take(&survey, topology, err);
    for (int32_t shard = 0; ok && shard < survey.count; shard++) {
        int64_t position = cli_survey_position(&survey, shard);
        int64_t end = survey.ends[shard].offset;
        int32_t number = survey.ends[shard].partition;
        const row line = {.shard = number,
                          .topic = sleet_feed_topic(&topology->graph, SLEET_FEED_INPUT, number),
                          .partition = sleet_shard_partition(&topology->graph, number),
                          .names_topic = topology->graph.input_count > 1,
                          .owner = survey.owners[shard],
                          .position = position,
                          .lag = end > position ? end - position : 0,
                          .checkpoint = survey.stored[shard].head,
                          .age_seconds =
                              ((double)sleet_wall_ms() - (double)survey.stored[shard].at_ms) / 1000};
        (json ? write_json : write_table)(&text, &line);
    }
    ok = ok && cli_write_stdout(&text, err);
    sleet_buf_free(&text);
    cli_survey_free(&survey);
    return ok;
}

const cli_command cli_status = {
    .name = "status",
    .operands = {"TOPOLOGY"},
    .summary = "Show each shard's owner, lag and checkpoint age",
    .details = "Asks Kafka and Redis, so it works from anywhere and while no replica runs. A healthy shard\n"
               "checkpoints at least every 10 seconds, even when idle.",
    .flags = {[FORMAT] = CLI_FORMAT_FLAG},
    .run = run,
};
