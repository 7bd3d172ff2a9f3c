/* The keyed state and timers that bolts see. */
#include <stdlib.h>

#include "engine/internal.h"

static bool add_key(sleet_collector *bolt, const flow *flow, sleet_error *err)
{
    sleet_engine *engine = bolt->worker->engine;
    _Atomic size_t *key_count = &engine->plans[bolt->node_index].key_count;
    if (atomic_load_explicit(key_count, memory_order_relaxed) >= engine->graph->max_keys)
        return sleet_reject(err, "too_many_keys", "bolt %s already holds max_keys (%zu) keys on this replica",
                            bolt->node->id, engine->graph->max_keys);
    atomic_fetch_add_explicit(key_count, 1, memory_order_relaxed);
    bolt->entry = sleet_table_add(bolt->table, flow->key, (uint32_t)flow->hash, bolt->node->bolt->state_size);
    return true;
}

static void revive(sleet_collector *bolt)
{
    bolt->entry = sleet_table_resize(bolt->table, bolt->entry, bolt->node->bolt->state_size);
    memset(sleet_entry_value(bolt->entry), 0, bolt->entry->size);
    bolt->entry->forgotten = false;
}

/* Makes the flow's key the bolt's current one. A failure is a reject. */
bool state_bind(sleet_collector *bolt, const flow *flow, sleet_error *err)
{
    bolt->table = &flow->shard->lanes[bolt->worker->index].tables[bolt->node_index];
    bolt->entry = sleet_table_find(bolt->table, flow->key, (uint32_t)flow->hash);
    if (!bolt->entry && !add_key(bolt, flow, err))
        return false;
    if (bolt->entry->forgotten)
        revive(bolt);
    if (sleet_table_touch(bolt->table, bolt->entry))
        bolt->worker->pending.state_bytes += flow->key.len + bolt->entry->size;
    return true;
}

/* Removes the entries in `forgotten`, from a table whose changes have just been taken. */
void state_purge(sleet_shard *shard, size_t position, const sleet_buf *forgotten)
{
    sleet_engine *engine = shard->engine;
    sleet_table *table = table_at(shard, position);
    for (size_t i = 0; i < forgotten->len / sizeof(sleet_entry *); i++) {
        sleet_entry *entry = ((sleet_entry **)forgotten->data)[i];
        if (is_being_walked(shard)) {
            sleet_table_touch(table, entry);
            continue;
        }
        shard->log.generation_keys -= entry->generation == shard->log.generation;
        engine->plans[position % engine->graph->node_count].key_count--;
        sleet_table_remove(table, entry);
    }
}

void sleet_shard_drop_changes(sleet_shard *shard)
{
    sleet_buf forgotten = {0};
    for (size_t position = 0; position < table_count(shard); position++) {
        sleet_table *table = table_at(shard, position);
        for (forgotten.len = 0; table->changed_count; table->changed_count--) {
            sleet_entry *entry = table->entries[table->changed[table->changed_count - 1]];
            entry->changed = false;
            if (entry->forgotten)
                sleet_buf_append(&forgotten, &entry, sizeof(sleet_entry *));
        }
        state_purge(shard, position, &forgotten);
    }
    sleet_buf_free(&forgotten);
}

sleet_str sleet_key(const sleet_collector *out)
{
    const flow *flow = out->flow;
    return (sleet_str){flow->key.data, flow->key.len - (flow->grouping == SLEET_GROUPING_PARTIAL_KEY)};
}

bool sleet_rebuilding_in_part(const sleet_collector *out)
{
    return out->flow->rebuilt && out->flow->shard->lacks_start;
}

int64_t sleet_rebuilt_since_ms(const sleet_collector *out)
{
    return out->flow->rebuilt ? out->flow->shard->rebuilt_since_ms : INT64_MIN;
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

void sleet_state_forget(sleet_collector *out)
{
    out->worker->pending.forgotten_keys += !out->entry->forgotten;
    out->entry->forgotten = true;
    sleet_table_set_timer(out->table, out->entry, SLEET_NEVER);
}

void sleet_timer_set(sleet_collector *out, int64_t at_ms)
{
    if (out->node->bolt->on_timer && !out->entry->forgotten)
        sleet_table_set_timer(out->table, out->entry, at_ms);
}
