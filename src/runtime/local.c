/* One shard, never stored, whose outbox goes straight to the caller. */
#include <sleet/local.h>

#include <stdlib.h>

#include "base/hash.h"
#include "engine/engine.h"
#include "engine/outbox.h"
#include "engine/table.h"
#include "topology/choices.h"
#include "topology/topology.h"

#define ROUND_RECORDS 2048
#define SWEEP_BYTES (1 << 20)
#define OUTPUT_BYTES_MAX 1000000 /* As with a broker's defaults. */
#define FORGOTTEN_KEYS_MAX 4096

struct sleet_local {
    const sleet_graph *graph;
    sleet_local_options options;
    sleet_shared_maps shared;
    sleet_table maps; /* By map, then key. */
    sleet_engine *engine;
    sleet_shard *shard;
    sleet_error start_error;
    bool begun;
    uint32_t input;
    size_t forgotten_keys;
    sleet_buf outbox;
    sleet_input inputs[ROUND_RECORDS];
};

static sleet_entry *find_in_memory(const sleet_local *local, sleet_str map, sleet_str key, sleet_buf *name)
{
    wire_put_str(name, map);
    sleet_buf_append(name, key.data, key.len);
    return sleet_table_find(&local->maps, sleet_buf_str(name), (uint32_t)sleet_hash(sleet_buf_str(name), 0));
}

static bool get_from_memory(void *context, sleet_str map, sleet_str key, sleet_buf *value, bool *found,
                            sleet_error *err)
{
    (void)err;
    sleet_buf name = {0};
    sleet_entry *entry = find_in_memory(context, map, key, &name);
    *found = entry != NULL;
    if (entry)
        sleet_buf_append(value, sleet_entry_value(entry), entry->size);
    sleet_buf_free(&name);
    return true;
}

static bool put_in_memory(void *context, const sleet_shared_change *changes, size_t count, sleet_error *err)
{
    (void)err;
    sleet_local *local = context;
    sleet_buf name = {0};
    for (const sleet_shared_change *each = changes; each < changes + count; each++, name.len = 0) {
        sleet_entry *entry = find_in_memory(local, each->map, each->key, &name);
        if (each->value.data)
            sleet_table_put(&local->maps, sleet_buf_str(&name), (uint32_t)sleet_hash(sleet_buf_str(&name), 0),
                            each->value);
        else if (entry)
            sleet_table_remove(&local->maps, entry);
    }
    sleet_buf_free(&name);
    return true;
}

sleet_local *sleet_local_open(const sleet_topology *topology, const sleet_local_options *options)
{
    sleet_local *local = sleet_alloc(1, sizeof *local);
    local->graph = &topology->graph;
    local->options = *options;
    local->shared =
        options->shared ? *options->shared : (sleet_shared_maps){get_from_memory, put_in_memory, local};
    local->input = (uint32_t)sleet_input_named(local->graph, sleet_str_of(local->graph->input_topic));
    sleet_engine_options engine = {.home_count = 1,
                                   .max_output_bytes = OUTPUT_BYTES_MAX,
                                   .source_name = options->source ? options->source : "input",
                                   .replay = !options->live,
                                   .hash_seed = sleet_random(),
                                   .read_shared = local->shared.get,
                                   .shared_context = local->shared.context};
    local->engine = sleet_engine_new(local->graph, &engine, &local->start_error);
    if (local->engine)
        local->shard = sleet_shard_new(local->engine, 0);
    return local;
}

sleet_local *sleet_local_new(const sleet_topology *topology, const char *source, sleet_output_fn *on_output,
                             void *context)
{
    return sleet_local_open(
        topology, &(sleet_local_options){.source = source, .on_output = on_output, .context = context});
}

void sleet_local_free(sleet_local *local)
{
    if (!local)
        return;
    sleet_shard_free(local->shard);
    sleet_engine_free(local->engine);
    sleet_table_free(&local->maps);
    sleet_buf_free(&local->outbox);
    free(local);
}

bool sleet_local_choose_spout(sleet_local *local, const char *id, sleet_error *err)
{
    const sleet_graph *graph = local->graph;
    sleet_choices choices = {.given = id};
    for (uint32_t input = 0; input < graph->input_count; input++) {
        if (sleet_choices_offer(&choices, graph->nodes[graph->inputs[input].spout].id)) {
            local->input = input;
            return true;
        }
    }
    return sleet_choices_fail(&choices, NULL, "spout", err);
}

static bool deliver(sleet_local *local, sleet_error *err)
{
    sleet_shard_take_outbox(local->shard, &local->outbox);
    local->forgotten_keys += sleet_engine_pending(local->engine).forgotten_keys;
    sleet_engine_restart_pending(local->engine);

    sleet_outbox_reader reader;
    sleet_outbox_open(&reader, sleet_buf_str(&local->outbox));
    for (sleet_output output; sleet_outbox_next(&reader, &output);)
        local->options.on_output(local->options.context, &output);

    size_t count = 0;
    local->outbox.len = 0;
    sleet_shard_take_shared(local->shard, &local->outbox);
    sleet_shared_change *changes = sleet_shared_changes(sleet_buf_str(&local->outbox), &count);
    bool ok = count == 0 || local->shared.put(local->shared.context, changes, count, err);
    free(changes);
    return ok;
}

/* What stands for a checkpoint here. */
static bool close_shard(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    if (!sleet_shard_close(local->shard, now_ms, false, err) || !deliver(local, err))
        return false;
    sleet_shard_drop_changes(local->shard);
    local->forgotten_keys = 0;
    return true;
}

static bool do_chores(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    int64_t next_ms = 0;
    sleet_engine_keep_time(local->engine, now_ms, &next_ms);
    for (bool done = false; !done;)
        if (!sleet_shard_do_chores(local->shard, now_ms, SWEEP_BYTES, &done, err) || !deliver(local, err))
            return false;
    return true;
}

static bool begin(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    if (!local->engine) {
        *err = local->start_error;
        return false;
    }
    bool begun = local->begun;
    local->begun = true;
    return begun || do_chores(local, now_ms, err);
}

bool sleet_local_feed(sleet_local *local, const sleet_record *records, size_t count, int64_t now_ms,
                      sleet_error *err)
{
    if (!begin(local, now_ms, err))
        return false;
    sleet_error hold = {0};
    for (size_t done = 0; done < count && !hold.kind;) {
        size_t round = 0;
        for (; round < ROUND_RECORDS && done < count; round++, done++) {
            if (local->graph->admits &&
                !sleet_engine_admit(local->engine, local->input, &records[done], &hold)) {
                hold.kind = SLEET_ERR_RETRY;
                break;
            }
            hold.kind = 0;
            local->inputs[round] =
                (sleet_input){.record = records[done], .shard = local->shard, .input = local->input};
        }
        if (!sleet_engine_process(local->engine, local->inputs, round, now_ms, err) || !deliver(local, err) ||
            (local->forgotten_keys >= FORGOTTEN_KEYS_MAX && !close_shard(local, now_ms, err)))
            return false;
    }
    if (hold.kind)
        *err = hold;
    return !hold.kind;
}

bool sleet_local_checkpoint(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    return begin(local, now_ms, err) && do_chores(local, now_ms, err) && close_shard(local, now_ms, err);
}

static bool sweep(sleet_local *local, int64_t now_ms, bool flush, sleet_error *err)
{
    if (!begin(local, now_ms, err) || !do_chores(local, now_ms, err))
        return false;
    sleet_sweep work = {.clock_ms = now_ms, .flush = flush, .at_end = flush};
    for (bool done = false; !done;)
        if (!sleet_shard_sweep(local->shard, &work, now_ms, SWEEP_BYTES, &done, err) || !deliver(local, err))
            return false;
    return close_shard(local, now_ms, err);
}

bool sleet_local_advance(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    return sweep(local, now_ms, false, err);
}

bool sleet_local_finish(sleet_local *local, int64_t now_ms, sleet_error *err)
{
    return sweep(local, now_ms, true, err);
}
