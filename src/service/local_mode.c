#include "service/local_mode.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "redis/maps.h"
#include "runtime/sources.h"
#include "runtime/startup.h"
#include "service/stop.h"

#define BATCH_RECORDS 1024
#define SHOWN_BYTES_MAX 1000

typedef struct local_run {
    const sleet_topology *topology;
    sleet_sources *sources;
    sleet_local *local;
    uint64_t rejects;
    sleet_fetched fetched[BATCH_RECORDS];
    sleet_record records[BATCH_RECORDS];
} local_run;

/* Every output is a reject, whose headers are reason, detail and source. */
static void log_reject(void *context, const sleet_output *reject)
{
    local_run *self = context;
    const sleet_header *headers = reject->headers;
    self->rejects++;
    sleet_log(
        SLEET_LOG_WARN, "rejected %.*s as %.*s: %.*s: %.*s", (int)headers[2].value.len, headers[2].value.data,
        (int)headers[0].value.len, headers[0].value.data, (int)headers[1].value.len, headers[1].value.data,
        (int)(reject->value.len < SHOWN_BYTES_MAX ? reject->value.len : SHOWN_BYTES_MAX), reject->value.data);
}

static bool feed_batch(local_run *self, size_t fetched, sleet_error *err)
{
    const sleet_graph *graph = &self->topology->graph;
    size_t count = fetched - (self->fetched[fetched - 1].kind == SLEET_FETCHED_END);
    for (size_t i = 0; i < count; i++)
        self->records[i] =
            (sleet_record){.value = self->fetched[i].record.value, .offset = self->fetched[i].record.offset};
    const sleet_input_topic *input = &graph->inputs[self->fetched[0].record.partition];
    return sleet_local_choose_spout(self->local, graph->nodes[input->spout].id, err) &&
           sleet_local_feed(self->local, self->records, count, sleet_wall_ms(), err);
}

static bool feed_all(local_run *self, sleet_error *err)
{
    size_t inputs = self->topology->graph.input_count;
    sleet_offset *starts = sleet_offsets_of_feed(SLEET_FEED_INPUT, (int32_t)inputs);
    sleet_sources_start(self->sources, starts, inputs);
    free(starts);

    int64_t checkpoint_ms = sleet_steady_ms() + self->topology->checkpoint_interval_ms;
    for (size_t count = 1; count && !sleet_stopping;) {
        if (!sleet_sources_fetch(self->sources, self->fetched, BATCH_RECORDS, &count, err) ||
            (count && !feed_batch(self, count, err)))
            return false;
        if (sleet_steady_ms() < checkpoint_ms)
            continue;
        /* Timers wait for the end, as they do behind a backlog in Kafka. */
        if (!sleet_local_checkpoint(self->local, sleet_wall_ms(), err))
            return false;
        checkpoint_ms = sleet_steady_ms() + self->topology->checkpoint_interval_ms;
    }
    return sleet_stopping ? sleet_local_checkpoint(self->local, sleet_wall_ms(), err)
                          : sleet_local_finish(self->local, sleet_wall_ms(), err);
}

bool sleet_run_locally(const sleet_topology *topology, sleet_error *err)
{
    local_run *self = sleet_alloc(1, sizeof *self);
    self->topology = topology;
    sleet_redis_maps *maps = sleet_redis_maps_new(topology->redis_url, err);
    const sleet_shared_maps shared = {sleet_redis_maps_get, sleet_redis_maps_put, maps};
    bool ok = maps && sleet_start_components(&topology->graph, err) &&
              (self->sources = sleet_sources_open(&topology->graph, err));
    if (ok) {
        self->local = sleet_local_open(topology, &(sleet_local_options){.source = topology->name,
                                                                        .live = true,
                                                                        .on_output = log_reject,
                                                                        .context = self,
                                                                        .shared = &shared});
        ok = feed_all(self, err);
    }
    if (self->rejects)
        sleet_log(SLEET_LOG_WARN, "%" PRIu64 " tuples were rejected", self->rejects);
    sleet_local_free(self->local);
    sleet_sources_free(self->sources);
    sleet_redis_maps_free(maps);
    free(self);
    return ok;
}
