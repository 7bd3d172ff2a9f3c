#include "cli/survey.h"

#include <stdlib.h>

#include "runtime/cursor.h"

bool cli_survey_take(cli_survey *survey, const sleet_topology *topology, sleet_error *err)
{
    const sleet_graph *graph = &topology->graph;
    survey->store = sleet_redis_store_new(topology->redis_url, topology->name, err);
    survey->admin = survey->store ? sleet_admin_open(topology, err) : NULL;
    if (!survey->admin || !sleet_admin_count_input(survey->admin, graph, &survey->count, err))
        return false;

    size_t count = (size_t)survey->count;
    size_t members = 0;
    survey->owners = sleet_alloc(count, sizeof *survey->owners);
    survey->stored = sleet_alloc(count, sizeof *survey->stored);
    survey->starts = sleet_offsets_of_feed(SLEET_FEED_INPUT, survey->count);
    survey->ends = sleet_offsets_of_feed(SLEET_FEED_INPUT, survey->count);
    survey->committed = sleet_offsets_of_feed(SLEET_FEED_INPUT, survey->count);
    bool ok = sleet_offsets_committed(survey->admin, graph, survey->committed, count, err) &&
              sleet_offsets_at(survey->admin, graph, RD_KAFKA_OFFSET_BEGINNING, survey->starts, count, err) &&
              sleet_offsets_at(survey->admin, graph, RD_KAFKA_OFFSET_END, survey->ends, count, err) &&
              sleet_admin_owners(survey->admin, topology, survey->owners, survey->count, &members, err);
    for (int32_t shard = 0; ok && shard < survey->count; shard++)
        ok = sleet_redis_store_describe(survey->store, shard, &survey->stored[shard], err);
    return ok;
}

void cli_survey_free(cli_survey *survey)
{
    for (int32_t shard = 0; survey->owners && shard < survey->count; shard++)
        free(survey->owners[shard]);
    free(survey->owners);
    free(survey->stored);
    free(survey->starts);
    free(survey->ends);
    free(survey->committed);
    sleet_kafka_close(survey->admin);
    sleet_redis_store_free(survey->store);
}

int64_t cli_survey_position(const cli_survey *survey, int32_t shard)
{
    sleet_note note;
    int64_t position =
        sleet_note_read(&survey->committed[shard], &note) ? note.done : survey->committed[shard].offset;
    return position > survey->starts[shard].offset ? position : survey->starts[shard].offset;
}
