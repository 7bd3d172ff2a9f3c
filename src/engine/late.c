/*
 * Bolts that ack later. A topology with one runs on a single worker.
 *
 * Every tuple that such a bolt takes gets a place in its list, with what is emitted for it. Once all are
 * settled, the list is played out in order. So a round still ends with nothing under way, and what follows
 * the bolt does not depend on when each ack came.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engine/internal.h"
#include "engine/tuple.h"

#define WAIT_MS 50
#define SHARED_WAIT_MS 1 /* Several instances are asked in turn. */
#define TICKETS_PER_LIST_BITS 44

typedef enum outcome {
    RUNNING, /* In `execute`, and not held so far. */
    HELD,
    ACKED,
    FAILED,
} outcome;

typedef struct held {
    flow flow;
    sleet_tuple blank;
    instance *instance;
    outcome outcome;
    size_t bytes_at; /* Its key, then its values for a reject. */
    sleet_buf emitted;
    sleet_error *why;
} held;

static node_plan *plan_of(const sleet_collector *bolt)
{
    return &bolt->worker->engine->plans[bolt->node_index];
}

static size_t count_held(const hold_list *holds)
{
    return holds->tuples.len / sizeof(held *);
}

static held *held_at(const hold_list *holds, size_t index)
{
    return ((held **)holds->tuples.data)[index];
}

/* NULL unless it still awaits its ack. */
static held *find(const sleet_collector *bolt, sleet_ticket ticket)
{
    const hold_list *holds = &plan_of(bolt)->holds;
    held *tuple = ticket - holds->first < count_held(holds) ? held_at(holds, ticket - holds->first) : NULL;
    return tuple && tuple->outcome <= HELD ? tuple : NULL;
}

static void settle(sleet_collector *bolt, held *tuple, const sleet_error *why)
{
    hold_list *holds = &plan_of(bolt)->holds;
    tuple->outcome = why ? FAILED : ACKED;
    if (why) {
        tuple->why = sleet_alloc(1, sizeof *why);
        *tuple->why = *why;
    }
    tuple->instance->unsettled--;
    holds->unsettled--;
    holds->progressed = true;
}

instance *late_choose_instance(sleet_collector *bolt, const flow *flow)
{
    node_plan *plan = plan_of(bolt);
    size_t turn = plan->holds.turn++;
    if (flow->key.data)
        turn = flow->grouping == SLEET_GROUPING_FIELDS || flow->grouping == SLEET_GROUPING_PARTIAL_KEY
                   ? (size_t)(flow->hash >> 32)
                   : flow->task;
    instance *chosen = &plan->instances[turn % plan->instance_count];
    bolt->self = chosen->self;
    return chosen;
}

/* Takes a copy of the current flow, whose key lives no longer than this call. */
static held *add_held(sleet_collector *bolt, const sleet_tuple *tuple)
{
    static _Atomic uint64_t lists;
    hold_list *holds = &plan_of(bolt)->holds;
    if (!holds->first)
        holds->first = ++lists << TICKETS_PER_LIST_BITS;
    held *added = sleet_alloc(1, sizeof *added);
    *added = (held){.flow = *bolt->flow, .blank = *tuple, .bytes_at = holds->bytes.len};
    added->flow.timed = false;
    bolt->flow->record_spent = true;
    added->instance = late_choose_instance(bolt, bolt->flow);
    added->instance->unsettled++;
    holds->unsettled++;
    sleet_buf_append(&holds->bytes, bolt->flow->key.data, bolt->flow->key.len);
    sleet_values_pack(&holds->bytes, tuple->values, tuple->count);
    sleet_buf_append(&holds->tuples, &added, sizeof(held *));
    return added;
}

static flow *restore_flow(const hold_list *holds, held *tuple)
{
    if (tuple->flow.key.data)
        tuple->flow.key.data = holds->bytes.data + tuple->bytes_at;
    return &tuple->flow;
}

/* A reject is kept for its turn, so this fails only for a fault that ends the round. */
bool late_execute(sleet_collector *bolt, const sleet_tuple *tuple, sleet_error *err)
{
    hold_list *holds = &plan_of(bolt)->holds;
    flow *outer = bolt->flow;
    held *added = add_held(bolt, tuple);
    bolt->ticket = holds->first + count_held(holds) - 1;
    bool acked = bolt->node->bolt->execute(bolt->self, tuple, bolt, err);
    bolt->ticket = 0;
    bolt->flow = outer;
    if (!acked && err->kind != SLEET_ERR_INPUT)
        return false;
    if (added->outcome == RUNNING || (!acked && added->outcome == HELD))
        settle(bolt, added, acked ? NULL : err);
    return true;
}

sleet_ticket sleet_hold(sleet_collector *out)
{
    held *tuple = find(out, out->ticket);
    /* Only `execute` of a type with `on_wait` has a tuple to hold. */
    if (!tuple)
        abort();
    tuple->outcome = HELD;
    return out->ticket;
}

static flow *loose_flow(sleet_collector *bolt, sleet_shard *shard)
{
    flow *loose = &plan_of(bolt)->holds.loose;
    *loose = (flow){.shard = shard, .origin = -1, .loose = true};
    bolt->ticket = 0;
    return loose;
}

bool sleet_resume(sleet_collector *out, sleet_ticket ticket)
{
    held *tuple = find(out, ticket);
    sleet_error full;
    if (tuple) {
        out->flow = restore_flow(&plan_of(out)->holds, tuple);
        out->ticket = ticket;
    }
    if (tuple && (!out->node->bolt->state_size || state_bind(out, out->flow, &full)))
        return true;
    out->flow = loose_flow(out, out->flow->shard);
    return false;
}

void sleet_ack(sleet_collector *out, sleet_ticket ticket)
{
    sleet_ack_failed(out, ticket, NULL);
}

void sleet_ack_failed(sleet_collector *out, sleet_ticket ticket, const sleet_error *why)
{
    held *tuple = find(out, ticket);
    if (tuple)
        settle(out, tuple, why);
}

void sleet_start_over(sleet_collector *out, sleet_ticket ticket)
{
    held *tuple = find(out, ticket);
    if (tuple) {
        tuple->emitted.len = 0;
        plan_of(out)->holds.progressed = true;
    }
}

void late_keep_emitted(sleet_collector *bolt, size_t stream, uint32_t task, const sleet_value *values,
                       size_t count)
{
    const hold_list *holds = &plan_of(bolt)->holds;
    sleet_buf *emitted = &held_at(holds, bolt->ticket - holds->first)->emitted;
    wire_put_varint(emitted, stream);
    wire_put_varint(emitted, task);
    sleet_values_pack(emitted, values, count);
}

bool late_tick(sleet_shard *shard, size_t node, sleet_error *err)
{
    sleet_collector *bolt = &shard->engine->workers[0].collectors[node];
    node_plan *plan = plan_of(bolt);
    void *own = bolt->self;
    bool ok = true;
    plan->holds.ticked_ms = sleet_steady_ms();
    for (size_t i = 0; ok && i < plan->instance_count; i++) {
        bolt->flow = loose_flow(bolt, shard);
        bolt->self = plan->instances[i].self;
        ok = bolt->node->bolt->on_tick(bolt->self, bolt, err) ||
             publish_reject(bolt->worker, loose_flow(bolt, shard), NULL, err);
    }
    bolt->self = own;
    bolt->ticket = 0;
    return ok;
}

static void time_out(sleet_collector *bolt, int64_t timeout_ms)
{
    const hold_list *holds = &plan_of(bolt)->holds;
    sleet_error why;
    sleet_reject(&why, "timeout", "bolt %s acked nothing for message_timeout (%" PRId64 " ms)",
                 bolt->node->id, timeout_ms);
    for (size_t i = 0; i < count_held(holds); i++)
        sleet_ack_failed(bolt, holds->first + i, &why);
}

static bool await_acks(sleet_collector *bolt, sleet_error *err)
{
    node_plan *plan = plan_of(bolt);
    hold_list *holds = &plan->holds;
    sleet_shard *shard = held_at(holds, 0)->flow.shard;
    int64_t timeout_ms = bolt->worker->engine->graph->message_timeout_ms;
    int64_t tick_ms = bolt->node->bolt->state_size ? 0 : bolt->node->tick_ms;
    int64_t deadline_ms = sleet_steady_ms() + timeout_ms;
    while (holds->unsettled) {
        holds->progressed = false;
        for (instance *each = plan->instances; each < plan->instances + plan->instance_count; each++) {
            bolt->flow = loose_flow(bolt, shard);
            int64_t wait_ms = each->unsettled == holds->unsettled ? WAIT_MS : SHARED_WAIT_MS;
            if (each->unsettled &&
                !bolt->node->bolt->on_wait(each->self, holds->progressed ? 0 : wait_ms, bolt, err))
                return false;
        }
        int64_t now_ms = sleet_steady_ms();
        if (tick_ms && holds->unsettled && now_ms >= holds->ticked_ms + tick_ms &&
            !late_tick(shard, bolt->node_index, err))
            return false;
        if (holds->progressed)
            deadline_ms = now_ms + timeout_ms;
        else if (now_ms >= deadline_ms)
            time_out(bolt, timeout_ms);
    }
    bolt->ticket = 0;
    return true;
}

static bool play_out(sleet_collector *bolt, held *tuple, sleet_error *err)
{
    const node_plan *plan = plan_of(bolt);
    sleet_value values[SLEET_FIELDS_MAX];
    bolt->flow = restore_flow(&plan->holds, tuple);
    if (tuple->outcome == FAILED) {
        size_t at = tuple->bytes_at + tuple->flow.key.len;
        wire_reader packed = wire_read((sleet_str){plan->holds.bytes.data + at, plan->holds.bytes.len - at});
        sleet_values_unpack(&packed, tuple->blank.fields, tuple->blank.count, values);
        tuple->blank.values = values;
        sleet_count(&bolt->failed, 1);
        *err = *tuple->why;
        return publish_reject(bolt->worker, bolt->flow, &tuple->blank, err);
    }
    for (wire_reader emitted = wire_read(sleet_buf_str(&tuple->emitted)); emitted.left;) {
        size_t stream = wire_get_varint(&emitted);
        uint32_t task = (uint32_t)wire_get_varint(&emitted);
        const sleet_tuple *blank = &plan->outlets[stream].blank;
        sleet_values_unpack(&emitted, blank->fields, blank->count, values);
        if (!dispatch_emitted(bolt, stream, task, values, err))
            return false;
    }
    return true;
}

bool late_settle(sleet_engine *engine, sleet_error *err)
{
    for (size_t node = 0; engine->graph->acks_later && node < engine->graph->node_count; node++) {
        hold_list *holds = &engine->plans[node].holds;
        sleet_collector *bolt = &engine->workers[0].collectors[node];
        if (holds->unsettled && !await_acks(bolt, err))
            return false;
        for (size_t i = 0; i < count_held(holds); i++)
            if (!play_out(bolt, held_at(holds, i), err))
                return false;
        late_clear(holds);
    }
    return true;
}

void late_clear(hold_list *holds)
{
    for (size_t i = 0; i < count_held(holds); i++) {
        held *tuple = held_at(holds, i);
        tuple->instance->unsettled = 0;
        sleet_buf_free(&tuple->emitted);
        free(tuple->why);
        free(tuple);
    }
    holds->first += count_held(holds);
    holds->tuples.len = holds->bytes.len = holds->unsettled = 0;
}
