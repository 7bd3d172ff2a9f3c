/* One shard, never stored, whose outbox goes straight to the caller. */
#include <sleet/local.h>

#include <stdlib.h>

#include "base/hash.h"
#include "engine/engine.h"
#include "engine/outbox.h"
#include "topology/topology.h"

#define ROUND_RECORDS 2048
#define SWEEP_BYTES (1 << 20)
#define OUTPUT_BYTES_MAX 1000000 /* As with a broker's defaults. */

struct sleet_local {
    sleet_output_fn *on_output;
    void *context;
    sleet_engine *engine;
    sleet_shard *shard;
    sleet_error start_error;
    sleet_buf outbox;
    sleet_input inputs[ROUND_RECORDS];
};

sleet_local *sleet_local_new(const sleet_topology *topology, const char *source, sleet_output_fn *on_output,
                             void *context)
{
    sleet_local *local = sleet_alloc(1, sizeof *local);
    local->on_output = on_output;
    local->context = context;
    sleet_engine_options options = {.home_count = 1,
                                    .max_output_bytes = OUTPUT_BYTES_MAX,
                                    .file_name = source,
                                    .hash_seed = sleet_random()};
    local->engine = sleet_engine_new(&topology->graph, &options, &local->start_error);
    if (local->engine)
        local->shard = sleet_shard_new(local->engine, 0);
    return local;
}

void sleet_local_free(sleet_local *local)
{
    if (!local)
        return;
    sleet_shard_free(local->shard);
    sleet_engine_free(local->engine);
    sleet_buf_free(&local->outbox);
    free(local);
}

static bool started(const sleet_local *local, sleet_error *err)
{
    if (!local->engine)
        *err = local->start_error;
    return local->engine != NULL;
}

static void deliver(sleet_local *local)
{

    sleet_shard_take_outbox(local->shard, &local->outbox);
    sleet_engine_restart_pending(local->engine);

    sleet_outbox_reader reader;
    sleet_outbox_open(&reader, sleet_buf_str(&local->outbox));
    for (sleet_output output; sleet_outbox_next(&reader, &output);)
        local->on_output(local->context, &output);
}

bool sleet_local_feed(sleet_local *local, const sleet_record *records, size_t count, int64_t now_ms,
                      sleet_error *err)
{
    if (!started(local, err))
        return false;
    for (size_t done = 0; done < count;) {
        size_t round = 0;
        for (; round < ROUND_RECORDS && done < count; round++, done++)
            local->inputs[round] = (sleet_input){.record = records[done], .shard = local->shard};
        if (!sleet_engine_process(local->engine, local->inputs, round, now_ms, err))
            return false;
        deliver(local);
    }
    return true;
}

static bool sweep(sleet_local *local, int64_t now_ms, bool flush, sleet_error *err)
{
    if (!started(local, err))
        return false;
    sleet_sweep work = {.clock_ms = now_ms, .flush = flush, .at_end = flush};
    for (bool done = false; !done; deliver(local))
        if (!sleet_shard_sweep(local->shard, &work, now_ms, SWEEP_BYTES, &done, err))
            return false;
    return true;
}

bool sleet_local_advance(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    return sweep(local, now_ms, false, err);
}

bool sleet_local_finish(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    return sweep(local, now_ms, true, err);
}
