/*
 * Tuples for bolts that only count them are summed where they arise, and sent on once per checkpoint.
 *
 * A sum cannot be split, so a receiver could not tell which part of a repeated one is new. None is repeated:
 * sums are made only under transactions and of input that was never published, and a rebuild sends its tuples
 * singly. Sums take their marks after every tuple of the last record read.
 */
#include "base/hash.h"
#include "engine/internal.h"
#include "engine/tuple.h"

#define FIRST_SUM_INDEX (1ULL << 32)

/* Empties the texts that are not in the key. They could be too large to forward, which would lose a whole
 * sum. */
sleet_tuple combine_strip(const route *route, const sleet_tuple *tuple, sleet_value *space)
{
    for (size_t i = 0; i < tuple->count; i++) {
        space[i] = tuple->values[i];
        if (space[i].type >= SLEET_STRING)
            space[i].len = 0;
    }
    for (size_t i = 0; i < route->grouping->key_count; i++)
        space[route->grouping->key_fields[i]] = tuple->values[route->grouping->key_fields[i]];
    return tuple_of(route->source, space);
}

/* An entry's value is the count, then the first tuple's values. */
void combine_tuple(worker *self, const flow *flow, size_t route_index, sleet_str key,
                   const sleet_tuple *tuple)
{
    sleet_table *sums = &flow->shard->lanes[self->index].sums[route_index];
    uint32_t hash = (uint32_t)sleet_hash(key, self->engine->options.hash_seed);
    sleet_entry *entry = sleet_table_find(sums, key, hash);
    if (!entry) {
        self->scratch.len = 0;
        wire_put_word(&self->scratch, 0);
        sleet_values_pack(&self->scratch, tuple->values, tuple->count);
        entry = sleet_table_put(sums, key, hash, sleet_buf_str(&self->scratch));
        self->pending.output_bytes += sizeof *entry + key.len + entry->size;
        self->pending.forwarded = true;
    }
    ++*(uint64_t *)sleet_entry_value(entry);
}

static bool send_sum(worker *self, flow *flow, size_t route_index, sleet_entry *entry, sleet_error *err)
{
    const route *route = &self->engine->routes[route_index];
    sleet_value values[SLEET_FIELDS_MAX];
    wire_reader reader = wire_read(sleet_entry_str(entry));
    flow->repeats = wire_get_word(&reader) - 1;
    sleet_values_unpack(&reader, route->source->blank.fields, route->source->blank.count, values);
    flow->key = sleet_entry_key(entry);
    flow->grouping = (uint8_t)route->grouping->grouping;
    flow->task = sleet_key_task(route->grouping->grouping, flow->key);
    flow->mark.index++;
    return dispatch_to_home(self, flow, route_index,
                            sleet_java_partition(flow->key, self->engine->options.home_count), values, err);
}

bool combine_flush(sleet_shard *shard, sleet_error *err)
{
    sleet_engine *engine = shard->engine;
    flow flow = {
        .shard = shard, .origin = shard->number, .mark = {(uint64_t)shard->last_offset, FIRST_SUM_INDEX}};
    bool ok = true;
    engine->in_phases = false;
    for (size_t i = 0; engine->combines && i < engine->graph->workers; i++) {
        for (size_t route = 0; route < engine->route_count; route++) {
            sleet_table *sums = &shard->lanes[i].sums[route];
            for (uint32_t at = 0; ok && at < sums->count; at++)
                ok = send_sum(&engine->workers[i], &flow, route, sums->entries[at], err);
            sleet_table_free(sums);
        }
    }
    return ok;
}
