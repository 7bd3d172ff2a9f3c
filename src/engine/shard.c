/* A shard's memory, and the keyed state and timers that bolts see in it. */
#include <stdlib.h>

#include "base/hash.h"
#include "engine/internal.h"
#include "engine/outbox.h"

sleet_shard *sleet_shard_new(sleet_engine *engine, int32_t number)
{
    sleet_shard *shard = sleet_alloc(1, sizeof *shard);
    shard->engine = engine;
    shard->number = number;
    shard->log.generation = 1;
    shard->lanes = sleet_alloc(engine->graph->workers, sizeof *shard->lanes);
    for (size_t i = 0; i < engine->graph->workers; i++)
        shard->lanes[i].tables = sleet_alloc(engine->graph->node_count, sizeof(sleet_table));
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
        sleet_buf_free(&each->outputs);
        sleet_table_free(&each->archive);
        sleet_table_free(&each->saving_archive);
    }
    for (size_t i = 0; i < shard->peer_count; i++)
        sleet_buf_free(&shard->peers[i].bundle);
    free(shard->peers);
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
        if (outbox->len == 0) {
            *outbox = each->outputs;
            each->outputs = (sleet_buf){0};
        } else if (each->outputs.len) {
            sleet_buf_append(outbox, each->outputs.data + each->outputs_start,
                             each->outputs.len - each->outputs_start);
        }
        sleet_buf_free(&each->outputs);
    }
}

sleet_str sleet_key(const sleet_collector *out)
{
    return out->flow->key;
}

void sleet_shard_lacks_start(sleet_shard *shard)
{
    shard->lacks_start = true;
}

bool sleet_rebuilding_in_part(const sleet_collector *out)
{
    return out->flow->rebuilt && out->flow->shard->lacks_start;
}

void *sleet_state(sleet_collector *out, size_t *size)
{
    if (size)
        *size = out->entry->size;
    return sleet_entry_value(out->entry);
}

void *sleet_state_resize(sleet_collector *out, size_t size)
{
    /* Such state could be stored but never loaded. */
    if (size < out->node->bolt->state_size || size > SLEET_STATE_BYTES_MAX)
        abort();
    out->entry = sleet_table_resize(out->table, out->entry, size);
    return sleet_entry_value(out->entry);
}

void sleet_timer_set(sleet_collector *out, int64_t at_ms)
{
    if (out->node->bolt->on_timer)
        sleet_table_set_timer(out->table, out->entry, at_ms);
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

static bool sweep_key(sleet_shard *shard, sleet_collector *bolt, uint32_t index, const sleet_sweep *sweep,
                      sleet_buf *before, sleet_error *err)
{
    const sleet_bolt_type *type = bolt->node->bolt;
    sleet_table *table = bolt->table;
    bolt->entry = table->entries[index];

    /* The copy keeps the key valid through a resize, and shows whether anything changed. */
    size_t key_len = bolt->entry->key_len;
    int64_t timer = table->timers[index];
    before->len = 0;
    sleet_buf_append(before, bolt->entry->bytes, key_len);
    sleet_buf_append(before, sleet_entry_value(bolt->entry), bolt->entry->size);
    flow flow = {.shard = shard, .origin = -1, .rebuilt = sweep->rebuilt, .key = {before->data, key_len}};
    flow.hash = sleet_hash(flow.key, shard->engine->options.hash_seed);
    bolt->flow = &flow;

    bool ok = true;
    if (timer <= sweep->clock_ms && type->on_timer) {
        table->timers[index] = SLEET_NEVER;
        ok = type->on_timer(bolt->self, sweep->clock_ms, bolt, err) ||
             publish_reject(bolt->worker, &flow, NULL, err);
    }
    /* A rebuild leaves closing to the timers: its clock may be older than the input it has read. */
    int64_t flush_clock_ms = sweep->at_end && !sweep->rebuilt ? sweep->clock_ms : INT64_MIN;
    if (ok && sweep->flush && type->flush)
        ok = type->flush(bolt->self, flush_clock_ms, bolt, err) ||
             publish_reject(bolt->worker, &flow, NULL, err);
    bolt->flow = NULL;

    sleet_str old_state = {before->data + key_len, before->len - key_len};
    bool changed = timer != table->timers[index] || !sleet_str_equal(old_state, sleet_entry_str(bolt->entry));
    if (changed && sleet_table_touch(table, bolt->entry))
        bolt->worker->pending.state_bytes += before->len;
    return ok;
}

bool sleet_shard_sweep(sleet_shard *shard, const sleet_sweep *sweep, int64_t now_ms, size_t output_budget,
                       bool *done, sleet_error *err)
{
    sleet_engine *engine = shard->engine;
    size_t nodes = engine->graph->node_count;
    key_cursor *at = &shard->sweep_at;
    sleet_buf before = {0};
    bool ok = true;
    engine->now_ms = now_ms;
    *done = false;

    for (; at->table < table_count(shard); at->table++, at->index = 0) {
        sleet_collector *bolt = &engine->workers[at->table / nodes].collectors[at->table % nodes];
        sleet_table *table = bolt->table = table_at(shard, at->table);
        bool flush = table->count && sweep->flush && bolt->node->bolt->flush;
        if (!table->count || (!flush && table->earliest_timer > sweep->clock_ms))
            continue;

        for (; at->index < table->count; at->index++) {
            if (!flush && table->timers[at->index] > sweep->clock_ms)
                continue;
            if (sleet_engine_pending(engine).output_bytes >= output_budget)
                goto out;
            ok = sweep_key(shard, bolt, at->index, sweep, &before, err);
            if (!ok)
                goto out;
        }
        table->earliest_timer = SLEET_NEVER;
        for (uint32_t i = 0; i < table->count; i++)
            if (table->timers[i] < table->earliest_timer)
                table->earliest_timer = table->timers[i];
    }
    *at = (key_cursor){0};
    *done = true;
out:
    sleet_buf_free(&before);
    return ok;
}
