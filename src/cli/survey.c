#include "cli/survey.h"

#include <stdlib.h>

#include "cli/command.h"
#include "runtime/cursor.h"

sleet_offset *cli_survey_shards(const cli_survey *survey)
{
    size_t bytes = (size_t)survey->count * sizeof *survey->starts;
    return memcpy(sleet_alloc(1, bytes), survey->starts, bytes);
}

bool cli_survey_take(cli_survey *survey, const sleet_topology *topology, sleet_error *err)
{
    const sleet_graph *graph = &topology->graph;
    survey->sources = cli_require_servers(topology, err) ? sleet_sources_open(graph, err) : NULL;
    survey->store = survey->sources ? sleet_redis_store_new(topology->redis_url, topology->name, err) : NULL;
    survey->admin = survey->store ? sleet_admin_open(topology, err) : NULL;
    survey->starts =
        survey->admin ? sleet_admin_list_shards(survey->admin, graph, &survey->count, err) : NULL;
    if (!survey->starts)
        return false;

    size_t count = (size_t)survey->count;
    size_t members = 0;
    survey->owners = sleet_alloc(count, sizeof *survey->owners);
    survey->stored = sleet_alloc(count, sizeof *survey->stored);
    survey->ends = cli_survey_shards(survey);
    survey->committed = cli_survey_shards(survey);
    bool ok = sleet_offsets_committed(survey->admin, graph, survey->committed, count, err) &&
              sleet_offsets_at(survey->admin, graph, RD_KAFKA_OFFSET_BEGINNING, survey->starts, count, err) &&
              sleet_offsets_at(survey->admin, graph, RD_KAFKA_OFFSET_END, survey->ends, count, err) &&
              sleet_admin_owners(survey->admin, topology, survey->starts, survey->owners, survey->count,
                                 &members, err);
    sleet_sources_set_ends(survey->sources, survey->ends, count);
    for (int32_t shard = 0; ok && shard < survey->count; shard++)
        ok = sleet_redis_store_describe(survey->store, survey->starts[shard].partition,
                                        &survey->stored[shard], err);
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
    sleet_sources_free(survey->sources);
    sleet_redis_store_free(survey->store);
}

int64_t cli_survey_position(const cli_survey *survey, int32_t shard)
{
    sleet_note note;
    int64_t position =
        sleet_note_read(&survey->committed[shard], &note) ? note.done : survey->committed[shard].offset;
    return position > survey->starts[shard].offset ? position : survey->starts[shard].offset;
}
