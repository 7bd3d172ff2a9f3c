/* Carries tuples from one component to the next. A shuffled bolt is called directly, on the worker that
 * already has the tuple; a fields grouping leads to the key's worker, or to a bundle for the key's shard. */
#include "base/clock.h"
#include "base/hash.h"
#include "engine/internal.h"
#include "engine/tuple.h"

#define TIME_ONE_FLOW_IN 128

/* Precedes a packed tuple on its way to another worker. */
typedef struct envelope {
    flow flow;
    size_t route;
    int32_t home;
} envelope;

typedef struct stopwatch {
    int64_t start_ns;
    int64_t outer_nested_ns;
} stopwatch;

static inline stopwatch enter(sleet_collector *collector, flow *flow)
{
    collector->flow = flow;
    sleet_count(&collector->executed, 1);
    if (!flow->timed)
        return (stopwatch){0};
    stopwatch watch = {sleet_clock_ns(CLOCK_MONOTONIC), flow->nested_ns};
    flow->nested_ns = 0;
    return watch;
}

/* Acks or fails the tuple. A component's time leaves out that of the bolts it called. */
static inline bool leave(sleet_collector *collector, stopwatch watch, bool acked, const sleet_tuple *tuple,
                         const sleet_error *err)
{
    flow *flow = collector->flow;
    if (flow->timed) {
        int64_t spent_ns = sleet_clock_ns(CLOCK_MONOTONIC) - watch.start_ns;
        sleet_count(&collector->timed, 1);
        sleet_count(&collector->timed_ns, (uint64_t)(spent_ns - flow->nested_ns));
        flow->nested_ns = watch.outer_nested_ns + spent_ns;
    }
    if (acked)
        return true;
    sleet_count(&collector->failed, 1);
    return publish_reject(collector->worker, flow, tuple, err);
}

static inline bool execute(sleet_collector *bolt, flow *flow, const sleet_tuple *tuple, sleet_error *err)
{
    stopwatch watch = enter(bolt, flow);
    return leave(bolt, watch, bolt->node->bolt->execute(bolt->self, tuple, bolt, err), tuple, err);
}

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

static bool execute_keyed(worker *self, flow *flow, const route *route, const sleet_value *values,
                          sleet_error *err)
{
    const sleet_tuple tuple = {.fields = route->fields, .values = values, .count = route->field_count};
    sleet_table *tables = flow->shard->lanes[self->index].tables;

    for (size_t i = 0; i < route->bolts.count; i++) {
        sleet_collector *bolt = &self->collectors[route->bolts.items[i]];
        if (bolt->node->bolt->state_size) {
            bolt->table = &tables[bolt->node_index];
            bolt->entry = sleet_table_find(bolt->table, flow->key, (uint32_t)flow->hash);
            /* One reject stands for the bolts that follow too. */
            if (!bolt->entry && !add_key(bolt, flow, err))
                return publish_reject(self, flow, &tuple, err);
            if (sleet_table_touch(bolt->table, bolt->entry))
                self->pending.state_bytes += flow->key.len + bolt->entry->size;
        }
        if (!execute(bolt, flow, &tuple, err))
            return false;
    }
    return true;
}

static inline bool arrive(worker *self, flow *flow, size_t route_index, int32_t home,
                          const sleet_value *values, sleet_error *err)
{
    if (home == flow->shard->number)
        return execute_keyed(self, flow, &self->engine->routes[route_index], values, err);
    return forward_tuple(self, flow, route_index, home, values, err);
}

bool dispatch_to_home(worker *self, flow *flow, size_t route_index, int32_t home, const sleet_value *values,
                      sleet_error *err)
{
    sleet_engine *engine = self->engine;
    size_t receiver = 0;
    if (home == flow->shard->number) {
        flow->hash = sleet_hash(flow->key, engine->options.hash_seed);
        receiver = worker_of_hash(engine, flow->hash);
        const node_list *bolts = &engine->routes[route_index].bolts;
        for (size_t i = 0; i < bolts->count; i++)
            sleet_table_prefetch(&flow->shard->lanes[receiver].tables[bolts->items[i]], (uint32_t)flow->hash);
    } else if (engine->graph->workers > 1) {
        receiver = worker_of_bundles(flow->shard);
    }
    if (!engine->in_phases)
        return arrive(&engine->workers[receiver], flow, route_index, home, values, err);

    envelope header = {*flow, route_index, home};
    sleet_buf_append(&self->mail[receiver], &header, sizeof header);
    sleet_values_pack(&self->mail[receiver], values, engine->routes[route_index].field_count);
    return true;
}

bool dispatch_mail(worker *self, sleet_str mail, sleet_error *err)
{
    sleet_value values[SLEET_FIELDS_MAX];
    char key_space[SLEET_KEY_BYTES_MAX];
    for (wire_reader reader = wire_read(mail); reader.left >= sizeof(envelope);) {
        envelope header;
        memcpy(&header, wire_get_bytes(&reader, sizeof header).data, sizeof header);
        const route *route = &self->engine->routes[header.route];
        sleet_values_unpack(&reader, route->fields, route->field_count, values);
        header.flow.key = sleet_key_of(route->grouping, values, key_space);
        if (!arrive(self, &header.flow, header.route, header.home, values, err))
            return false;
    }
    return true;
}

static bool group_by_fields(sleet_collector *out, size_t route_index, const sleet_tuple *tuple,
                            sleet_error *err)
{
    worker *self = out->worker;
    flow *flow = out->flow;
    const route *route = &self->engine->routes[route_index];
    char key_space[SLEET_KEY_BYTES_MAX];
    sleet_str key = sleet_key_of(route->grouping, tuple->values, key_space);

    if (out->node->keyed) {
        if (key.len > SLEET_KEY_BYTES_MAX || !sleet_str_equal(key, flow->key))
            return sleet_fail(err, SLEET_ERR_FATAL,
                              "bolt %s changed its grouping key: chain it to the next bolt through a topic",
                              out->node->id);
        return execute_keyed(self, flow, route, tuple->values, err);
    }
    if (key.len > SLEET_KEY_BYTES_MAX) {
        sleet_reject(err, "too_large", "the grouping key is longer than %d bytes", SLEET_KEY_BYTES_MAX);
        return publish_reject(self, flow, tuple, err);
    }
    flow->key = key;
    flow->mark.index++;
    int32_t home = sleet_java_partition(key, self->engine->options.home_count);
    bool ok = dispatch_to_home(self, flow, route_index, home, tuple->values, err);
    flow->key = (sleet_str){0};
    return ok;
}

static bool emit(sleet_collector *out, size_t stream, const sleet_value *values, size_t count,
                 sleet_error *err)
{
    const node_plan *plan = &out->worker->engine->plans[out->node_index];
    const outlet *outlet = stream < plan->outlet_count ? &plan->outlets[stream] : NULL;
    bool declared = outlet && outlet->fields && count == outlet->field_count;
    for (size_t i = 0; declared && i < count; i++)
        declared = values[i].type == outlet->fields[i].type;
    if (!declared)
        return sleet_fail(err, SLEET_ERR_FATAL, "%s emitted values that differ from its declared fields",
                          out->node->id);

    sleet_count(&out->emitted, 1);
    const sleet_tuple tuple = {.fields = outlet->fields, .values = values, .count = count};
    for (size_t i = 0; i < outlet->shuffled.count; i++)
        if (!execute(&out->worker->collectors[outlet->shuffled.items[i]], out->flow, &tuple, err))
            return false;
    for (size_t i = 0; i < outlet->routes.count; i++)
        if (!group_by_fields(out, outlet->routes.items[i], &tuple, err))
            return false;
    return true;
}

bool sleet_emit(sleet_collector *out, const sleet_value *values, size_t count, sleet_error *err)
{
    return emit(out, 0, values, count, err);
}

bool sleet_emit_to(sleet_collector *out, size_t stream, const sleet_value *values, size_t count,
                   sleet_error *err)
{
    return emit(out, stream < SIZE_MAX ? stream + 1 : stream, values, count, err);
}

int64_t sleet_now_ms(const sleet_collector *out)
{
    return out->worker->engine->now_ms;
}

int32_t sleet_origin(const sleet_collector *out)
{
    return out->flow->origin;
}

bool sleet_single_origin(const sleet_collector *out)
{
    return !out->worker->engine->many_origins;
}

flow flow_start(worker *self, const sleet_input *input)
{
    return (flow){.shard = input->shard,
                  .record = &input->record,
                  .origin = input->record.partition,
                  .mark = {(uint64_t)input->record.offset, 0},
                  .rebuilt = input->rebuilt,
                  .timed = self->flows++ % TIME_ONE_FLOW_IN == 0};
}

bool dispatch_record(worker *self, const sleet_input *input, sleet_error *err)
{
    const sleet_record *record = &input->record;
    flow flow = flow_start(self, input);
    size_t limit = self->engine->graph->max_record_bytes;
    if (record->value.len > limit) {
        sleet_reject(err, "too_large", "the record is larger than max_record_bytes (%zu)", limit);
        return publish_reject(self, &flow, NULL, err);
    }
    if (sleet_str_is_blank(record->value)) {
        sleet_count(&self->skipped, 1);
        return true;
    }
    sleet_collector *spout = &self->collectors[0];
    stopwatch watch = enter(spout, &flow);
    return leave(spout, watch, spout->node->spout->read(spout->self, record, spout, err), NULL, err);
}
