/* Carries tuples from one component to the next. A shuffled bolt is called directly, on the worker that
 * already has the tuple; a grouping by key leads to the key's worker, or to a bundle for the key's shard. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "engine/internal.h"
#include "engine/tuple.h"

#define TIME_ONE_FLOW_IN 128
#define NO_TASK UINT32_MAX

/* Precedes a packed tuple on its way to another worker. */
typedef struct envelope {
    flow flow;
    size_t route;
    int32_t home;
    uint32_t size; /* With the tuple, and padding to the next envelope. */
} envelope;

/* Where an envelope lies in the mail. */
typedef struct posting {
    const sleet_record *record;
    size_t at;
} posting;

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

/* Workers take these locks in the graph's order, so they cannot deadlock. */
static pthread_mutex_t *lock_of(const sleet_collector *collector)
{
    const node_plan *plan = &collector->worker->engine->plans[collector->node_index];
    return &plan->instances[collector->worker->index % plan->instance_count].lock;
}

static bool execute_guarded(sleet_collector *bolt, const sleet_tuple *tuple, sleet_error *err)
{
    if (bolt->node->bolt->on_wait)
        return late_execute(bolt, tuple, err);
    pthread_mutex_lock(lock_of(bolt));
    bool acked = bolt->node->bolt->execute(bolt->self, tuple, bolt, err);
    pthread_mutex_unlock(lock_of(bolt));
    return acked;
}

static inline bool execute(sleet_collector *bolt, flow *flow, const sleet_tuple *tuple, sleet_error *err)
{
    stopwatch watch = enter(bolt, flow);
    bool acked = bolt->guarded ? execute_guarded(bolt, tuple, err)
                               : bolt->node->bolt->execute(bolt->self, tuple, bolt, err);
    return leave(bolt, watch, acked, tuple, err);
}

static bool execute_keyed(worker *self, flow *flow, const route *route, const sleet_value *values,
                          sleet_error *err)
{
    const sleet_tuple tuple = tuple_of(route->source, values);
    for (size_t i = 0; i < route->bolts.count; i++) {
        sleet_collector *bolt = &self->collectors[route->bolts.items[i]];
        /* One reject stands for the bolts that follow too. */
        if (bolt->node->bolt->state_size && !state_bind(bolt, flow, err))
            return publish_reject(self, flow, &tuple, err);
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
        /* Nothing told of this key ahead, but its bolts' cache misses can still overlap. */
        if (flow->record && !flow->record->key.data && !engine->in_phases) {
            prefetch_state(flow->shard, receiver, (uint32_t)flow->hash, false);
            prefetch_state(flow->shard, receiver, (uint32_t)flow->hash, true);
        }
    } else if (engine->graph->workers > 1) {
        receiver = worker_of_bundles(flow->shard);
    }
    if (!engine->in_phases)
        return arrive(&engine->workers[receiver], flow, route_index, home, values, err);

    if (engine->graph->acks_later)
        sleet_buf_append(&self->mail_order, &(posting){flow->record, self->mail[0].len}, sizeof(posting));
    sleet_buf *mail = &self->mail[receiver];
    size_t start = mail->len;
    sleet_buf_reserve(mail, sizeof(envelope));
    mail->len += sizeof(envelope);
    sleet_values_pack(mail, values, engine->routes[route_index].source->blank.count);
    sleet_buf_reserve(mail, _Alignof(envelope));
    mail->len += -mail->len % _Alignof(envelope);
    *(envelope *)(mail->data + start) = (envelope){*flow, route_index, home, (uint32_t)(mail->len - start)};
    return true;
}

/* `index` replaces that of the tuple's mark, unless it is 0. */
static inline bool open_envelope(worker *self, const envelope *sealed, uint64_t index, sleet_error *err)
{
    sleet_value values[SLEET_FIELDS_MAX];
    char key_space[SLEET_KEY_BYTES_MAX];
    envelope header = *sealed;
    wire_reader tuple = wire_read((sleet_str){(const char *)(sealed + 1), header.size - sizeof header});
    const route *route = &self->engine->routes[header.route];
    sleet_values_unpack(&tuple, route->source->blank.fields, route->source->blank.count, values);
    header.flow.key = sleet_key_of(route->grouping, values, header.flow.task, key_space);
    if (index)
        header.flow.mark.index = index;
    return arrive(self, &header.flow, header.route, header.home, values, err);
}

static const envelope *envelope_at(sleet_str mail, size_t at)
{
    return (const envelope *)(mail.data + at);
}

/* Returns where the next envelope starts. */
static inline size_t prefetch_for(const worker *self, sleet_str mail, size_t at, bool entries)
{
    if (at == mail.len)
        return at;
    const envelope *sealed = envelope_at(mail, at);
    if (sealed->home == sealed->flow.shard->number)
        prefetch_state(sealed->flow.shard, self->index, (uint32_t)sealed->flow.hash, entries);
    return at + sealed->size;
}

bool dispatch_mail(worker *self, sleet_str mail, sleet_error *err)
{
    size_t slots_at = 0;
    size_t entries_at = 0;
    for (size_t i = 0; i < SLOTS_AHEAD; i++)
        slots_at = prefetch_for(self, mail, slots_at, false);
    for (size_t i = 0; i < ENTRIES_AHEAD; i++)
        entries_at = prefetch_for(self, mail, entries_at, true);
    for (size_t at = 0; at < mail.len; at += envelope_at(mail, at)->size) {
        slots_at = prefetch_for(self, mail, slots_at, false);
        entries_at = prefetch_for(self, mail, entries_at, true);
        if (!open_envelope(self, envelope_at(mail, at), 0, err))
            return false;
    }
    return true;
}

static int compare_postings(const void *first, const void *second)
{
    const posting *a = first;
    const posting *b = second;
    if (a->record != b->record)
        return (uintptr_t)a->record < (uintptr_t)b->record ? -1 : 1;
    return a->at < b->at ? -1 : a->at > b->at;
}

/* Late acks post a record's tuples after those of later records. This puts them back, and numbers them. */
bool dispatch_mail_in_order(worker *self, sleet_error *err)
{
    posting *postings = (posting *)self->mail_order.data;
    size_t count = self->mail_order.len / sizeof *postings;
    if (count)
        qsort(postings, count, sizeof *postings, compare_postings);
    uint64_t index = 0;
    for (size_t i = 0; i < count; i++) {
        index = i && postings[i].record == postings[i - 1].record ? index + 1 : 1;
        if (!open_envelope(self, envelope_at(sleet_buf_str(&self->mail[0]), postings[i].at),
                           postings[i].record ? index : 0, err))
            return false;
    }
    return true;
}

static inline bool send_to_task(sleet_collector *out, size_t route_index, uint32_t task,
                                const sleet_tuple *tuple, sleet_error *err)
{
    worker *self = out->worker;
    flow *flow = out->flow;
    const route *route = &self->engine->routes[route_index];
    char key_space[SLEET_KEY_BYTES_MAX];
    sleet_str key = sleet_key_of(route->grouping, tuple->values, task, key_space);

    if (flow->loose) {
        sleet_reject(err, "unanchored", "bolt %s emitted this for no tuple, so it cannot be grouped by key",
                     out->node->id);
        return publish_reject(self, flow, tuple, err);
    }
    if (out->node->keyed) {
        if (key.len <= SLEET_KEY_BYTES_MAX && sleet_str_equal(key, flow->key))
            return execute_keyed(self, flow, route, tuple->values, err);
        return sleet_fail(err, SLEET_ERR_FATAL,
                          "bolt %s changed its grouping key: chain it to the next bolt through a topic",
                          out->node->id);
    }
    if (key.len > SLEET_KEY_BYTES_MAX) {
        sleet_reject(err, "too_large", "the grouping key is longer than %d bytes", SLEET_KEY_BYTES_MAX);
        return publish_reject(self, flow, tuple, err);
    }
    if (route->counted && self->engine->combines && !flow->rebuilt) {
        combine_tuple(self, flow, route_index, key, tuple);
        flow->mark.index++;
        return true;
    }
    flow->key = (sleet_str){key.data ? key.data : "", key.len};
    flow->grouping = (uint8_t)route->grouping->grouping;
    flow->task = task;
    flow->mark.index++;
    int32_t home = sleet_java_partition(key, self->engine->options.home_count);
    bool ok = dispatch_to_home(self, flow, route_index, home, tuple->values, err);
    flow->key = (sleet_str){0};
    flow->grouping = 0;
    flow->task = 0;
    return ok;
}

static bool send_to_tasks(sleet_collector *out, size_t route_index, uint32_t named_task,
                          const sleet_tuple *tuple, sleet_error *err)
{
    const route *route = &out->worker->engine->routes[route_index];
    sleet_value values[SLEET_FIELDS_MAX];
    const sleet_tuple sent = route->counted ? combine_strip(route, tuple, values) : *tuple;
    uint32_t first = 0;
    uint32_t count = 1;
    if (route->grouping->grouping == SLEET_GROUPING_ALL) {
        count = route->tasks;
    } else if (route->grouping->grouping == SLEET_GROUPING_PARTIAL_KEY) {
        /* By the tuple's place in the input, not by load, so that a replay chooses alike. */
        first = sleet_hash((sleet_str){(const char *)&out->flow->mark, sizeof(sleet_mark)}, 0) & 1;
    } else if (route->grouping->grouping == SLEET_GROUPING_DIRECT) {
        if (named_task == NO_TASK)
            return sleet_fail(err, SLEET_ERR_FATAL, "%s named no task for a stream with a direct grouping",
                              out->node->id);
        first = named_task % route->tasks;
    }
    for (uint32_t task = first; task < first + count; task++)
        if (!send_to_task(out, route_index, task, &sent, err))
            return false;
    return true;
}

bool dispatch_emitted(sleet_collector *out, size_t stream, uint32_t task, const sleet_value *values,
                      sleet_error *err)
{
    const sleet_engine *engine = out->worker->engine;
    const outlet *outlet = &engine->plans[out->node_index].outlets[stream];
    const sleet_tuple tuple = tuple_of(outlet, values);
    for (size_t i = 0; i < outlet->shuffled.count; i++)
        if (!execute(&out->worker->collectors[outlet->shuffled.items[i]], out->flow, &tuple, err))
            return false;
    for (size_t i = 0; i < outlet->routes.count; i++) {
        size_t route = outlet->routes.items[i];
        if (!(engine->routes[route].plain ? send_to_task(out, route, 0, &tuple, err)
                                          : send_to_tasks(out, route, task, &tuple, err)))
            return false;
    }
    return true;
}

/* `stream` counts as in the public calls, where SLEET_DEFAULT_STREAM is one below 0. */
static inline bool emit(sleet_collector *out, size_t stream, uint32_t task, const sleet_value *values,
                        size_t count, sleet_error *err)
{
    const node_plan *plan = &out->worker->engine->plans[out->node_index];
    stream++;
    const sleet_tuple *blank = stream < plan->outlet_count ? &plan->outlets[stream].blank : NULL;
    bool declared = blank && blank->fields && count == blank->count;
    unsigned differences = 0;
    for (size_t i = 0; declared && i < count; i++)
        differences |= values[i].type ^ blank->fields[i].type;
    if (!declared || differences)
        return sleet_fail(err, SLEET_ERR_FATAL, "%s emitted values that differ from its declared fields",
                          out->node->id);

    sleet_count(&out->emitted, 1);
    if (!out->ticket)
        return dispatch_emitted(out, stream, task, values, err);
    late_keep_emitted(out, stream, task, values, count);
    return true;
}

bool sleet_emit(sleet_collector *out, const sleet_value *values, size_t count, sleet_error *err)
{
    return emit(out, SLEET_DEFAULT_STREAM, NO_TASK, values, count, err);
}

bool sleet_emit_to(sleet_collector *out, size_t stream, const sleet_value *values, size_t count,
                   sleet_error *err)
{
    return emit(out, stream, NO_TASK, values, count, err);
}

bool sleet_emit_direct(sleet_collector *out, size_t stream, uint32_t task, const sleet_value *values,
                       size_t count, sleet_error *err)
{
    return emit(out, stream, task, values, count, err);
}

flow flow_start(worker *self, const sleet_input *input)
{
    return (flow){.shard = input->shard,
                  .record = &input->record,
                  .origin = sleet_shard_number(self->engine->graph, input->input, input->record.partition),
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
    if (sleet_is_skipped(self->engine->graph, record)) {
        sleet_count(&self->skipped, 1);
        return true;
    }
    sleet_collector *spout = &self->collectors[self->engine->graph->inputs[input->input].spout];
    stopwatch watch = enter(spout, &flow);
    if (spout->guarded)
        pthread_mutex_lock(lock_of(spout));
    bool acked = spout->node->spout->read(spout->self, record, spout, err);
    if (spout->guarded)
        pthread_mutex_unlock(lock_of(spout));
    return leave(spout, watch, acked, NULL, err);
}
