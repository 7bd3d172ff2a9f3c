/* A shard's memory. */
#include <stdlib.h>

#include "engine/internal.h"
#include "engine/outbox.h"

sleet_shard *sleet_shard_new(sleet_engine *engine, int32_t number)
{
    sleet_shard *shard = sleet_alloc(1, sizeof *shard);
    shard->engine = engine;
    shard->number = number;
    shard->log.generation = 1;
    shard->rebuilt_since_ms = INT64_MIN;
    shard->lanes = sleet_alloc(engine->graph->workers, sizeof *shard->lanes);
    for (size_t i = 0; i < engine->graph->workers; i++) {
        shard->lanes[i].tables = sleet_alloc(engine->graph->node_count, sizeof(sleet_table));
        shard->lanes[i].sums = sleet_alloc(engine->route_count, sizeof(sleet_table));
    }
    shard->chores = sleet_alloc(engine->graph->node_count, sizeof *shard->chores);
    for (size_t i = 0; i < engine->graph->node_count; i++)
        shard->chores[i].ticks = engine->plans[i].ticks;
    return shard;
}

void sleet_shard_free(sleet_shard *shard)
{
    if (!shard)
        return;
    sleet_engine *engine = shard->engine;
    for (lane *each = shard->lanes; each < shard->lanes + engine->graph->workers; each++) {
        for (size_t node = 0; node < engine->graph->node_count; node++) {
            engine->plans[node].key_count -= each->tables[node].count;
            sleet_table_free(&each->tables[node]);
        }
        free(each->tables);
        for (size_t route = 0; route < engine->route_count; route++)
            sleet_table_free(&each->sums[route]);
        free(each->sums);
        sleet_buf_free(&each->outputs);
        sleet_table_free(&each->archive);
        sleet_table_free(&each->saving_archive);
        sleet_table_free(&each->shared);
    }
    for (size_t i = 0; i < shard->peer_count; i++)
        sleet_buf_free(&shard->peers[i].bundle);
    free(shard->peers);
    free(shard->chores);
    free(shard->lanes);
    free(shard);
}

/* The first lane's buffer is handed over as it is. None is kept: each would grow to a whole checkpoint's
 * size, as a backlog is read shard by shard. */
void sleet_shard_take_outbox(sleet_shard *shard, sleet_buf *outbox)
{
    forward_close_bundles(shard);
    sleet_buf_free(outbox);
    for (lane *each = shard->lanes; each < shard->lanes + shard->engine->graph->workers; each++) {
        each->outputs_before = each->outputs.len;
        if (outbox->len == 0) {
            *outbox = each->outputs;
            each->outputs = (sleet_buf){0};
        } else if (each->outputs.len) {
            sleet_buf_append(outbox, each->outputs.data + each->outputs_start,
                             each->outputs.len - each->outputs_start);
        }
        sleet_buf_free(&each->outputs);
        each->urgent = false;
    }
}

bool sleet_shard_is_urgent(const sleet_shard *shard)
{
    for (size_t i = 0; i < shard->engine->graph->workers; i++)
        if (shard->lanes[i].urgent)
            return true;
    return false;
}

void sleet_shard_repeats_tick(sleet_shard *shard, int64_t clock_ms)
{
    if (shard->rebuilt_since_ms == INT64_MIN)
        shard->rebuilt_since_ms = clock_ms;
}

void sleet_shard_lacks_start(sleet_shard *shard)
{
    shard->lacks_start = true;
}

int64_t sleet_shard_next_timer(const sleet_shard *shard)
{
    int64_t next = SLEET_NEVER;
    for (size_t i = 0; i < table_count(shard); i++) {
        const sleet_table *table = table_at(shard, i);
        if (table->count && table->earliest_timer < next)
            next = table->earliest_timer;
    }
    return next;
}
