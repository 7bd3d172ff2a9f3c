/* The engine's workers and its rounds. */
#include <stdlib.h>

#include "base/hash.h"
#include "engine/internal.h"

/* Below this, waking threads costs more than it saves. */
#define PARALLEL_FROM_BYTES (32 << 10)

static void open_instances(sleet_engine *engine, size_t index)
{
    const sleet_node *node = &engine->graph->nodes[index];
    node_plan *plan = &engine->plans[index];
    size_t workers = engine->graph->workers;
    bool acks_later = node->bolt && node->bolt->on_wait;
    plan->instance_count =
        node->parallelism && (acks_later || node->parallelism < workers) ? node->parallelism : workers;
    plan->instances = sleet_alloc(plan->instance_count, sizeof *plan->instances);
    for (instance *each = plan->instances; each < plan->instances + plan->instance_count; each++) {
        each->self = node->component->open ? node->component->open(node->config) : node->config;
        pthread_mutex_init(&each->lock, NULL);
    }
    plan->refreshes = sleet_node_has_state(node) && node->bolt->on_refresh && !engine->options.replay;
}

static void close_instances(node_plan *plan, const sleet_component_type *type)
{
    for (instance *each = plan->instances; each < plan->instances + plan->instance_count; each++) {
        if (type->open && type->close)
            type->close(each->self);
        pthread_mutex_destroy(&each->lock);
    }
    free(plan->instances);
    late_clear(&plan->holds);
    sleet_buf_free(&plan->holds.tuples);
    sleet_buf_free(&plan->holds.bytes);
}

static void open_worker(sleet_engine *engine, size_t index)
{
    const sleet_graph *graph = engine->graph;
    worker *self = &engine->workers[index];
    self->engine = engine;
    self->index = index;
    self->mail = sleet_alloc(graph->workers, sizeof *self->mail);
    self->collectors = sleet_alloc(graph->node_count, sizeof *self->collectors);
    for (size_t i = 0; i < graph->node_count; i++) {
        const sleet_node *node = &graph->nodes[i];
        sleet_collector *collector = &self->collectors[i];
        collector->worker = self;
        collector->node = node;
        collector->node_index = i;
        const node_plan *plan = &engine->plans[i];
        collector->self = plan->instances[index % plan->instance_count].self;
        collector->guarded = plan->instance_count < graph->workers || (node->bolt && node->bolt->on_wait);
    }
}

static void close_worker(worker *self)
{
    const sleet_graph *graph = self->engine->graph;

    for (size_t i = 0; i < graph->workers; i++)
        sleet_buf_free(&self->mail[i]);
    sleet_buf_free(&self->mail_order);
    sleet_buf_free(&self->scratch);
    sleet_buf_free(&self->shared_value);
    sleet_buf_free(&self->archive_value);
    free(self->collectors);
    free(self->mail);
}

static bool reads_no_topic(const sleet_graph *graph)
{
    for (size_t input = 0; input < graph->input_count; input++)
        if (!sleet_input_is_own(graph, input))
            return false;
    return true;
}

sleet_engine *sleet_engine_new(const sleet_graph *graph, const sleet_engine_options *options,
                               sleet_error *err)
{
    sleet_pool *pool = sleet_pool_new(graph->workers);
    if (!pool) {
        sleet_fail(err, SLEET_ERR_FATAL, "cannot start %zu worker threads", graph->workers);
        return NULL;
    }
    sleet_engine *engine = sleet_alloc(1, sizeof *engine);
    engine->graph = graph;
    engine->options = *options;
    engine->pool = pool;
    engine->many_origins = !options->source_name || graph->input_count > 1;
    engine->finite = options->replay || (options->source_name && reads_no_topic(graph));
    plan_build(engine);
    for (size_t i = 0; i < graph->node_count; i++)
        open_instances(engine, i);
    engine->workers = sleet_alloc(graph->workers, sizeof *engine->workers);
    for (size_t i = 0; i < graph->workers; i++)
        open_worker(engine, i);
    return engine;
}

void sleet_engine_free(sleet_engine *engine)
{
    if (!engine)
        return;
    sleet_pool_free(engine->pool);
    for (size_t i = 0; i < engine->graph->workers; i++)
        close_worker(&engine->workers[i]);
    free(engine->workers);
    for (size_t i = 0; i < engine->graph->node_count; i++)
        close_instances(&engine->plans[i], engine->graph->nodes[i].component);
    plan_free(engine);
    free(engine);
}

/* A record's key is usually the key of the state that it leads to. A wrong guess costs little. */
static inline void prefetch_by_key(const sleet_engine *engine, size_t at, size_t to, uint32_t *hashes)
{
    const sleet_input *inputs = engine->inputs;
    size_t near = at + ENTRIES_AHEAD;
    size_t far = at + SLOTS_AHEAD;
    if (near < to && near >= SLOTS_AHEAD && inputs[near].record.key.data)
        prefetch_state(inputs[near].shard, 0, hashes[near % SLOTS_AHEAD], true);
    if (far < to && inputs[far].record.key.data) {
        hashes[far % SLOTS_AHEAD] = (uint32_t)sleet_hash(inputs[far].record.key, engine->options.hash_seed);
        prefetch_state(inputs[far].shard, 0, hashes[far % SLOTS_AHEAD], false);
    }
}

static void read_inputs(worker *self, size_t from, size_t to)
{
    const sleet_engine *engine = self->engine;
    bool prefetches = !engine->in_phases && engine->graph->workers == 1;
    uint32_t hashes[SLOTS_AHEAD] = {0};
    self->reading_end = to;
    for (size_t i = from; i < to && !self->failed; i++) {
        const sleet_input *input = &engine->inputs[i];
        if (prefetches)
            prefetch_by_key(engine, i, to, hashes);
        self->reading_at = i;
        self->failed = !(input->forwarded ? forward_unpack(self, input, &self->error)
                                          : dispatch_record(self, input, &self->error));
    }
    self->reading_end = 0;
}

/* Each worker takes one run of the batch, so reading the mail in worker order restores the input's. */
static void shuffle_phase(void *context, size_t index)
{
    sleet_engine *engine = context;
    size_t workers = engine->graph->workers;
    worker *self = &engine->workers[index];
    size_t from = engine->input_count * index / workers;
    size_t to = engine->input_count * (index + 1) / workers;
    for (size_t i = 0; i < workers; i++)
        self->mail[i].len = 0;
    read_inputs(self, from, to);
}

static void keyed_phase(void *context, size_t index)
{
    sleet_engine *engine = context;
    worker *self = &engine->workers[index];
    for (size_t sender = 0; sender < engine->graph->workers && !self->failed; sender++)
        self->failed =
            !dispatch_mail(self, sleet_buf_str(&engine->workers[sender].mail[index]), &self->error);
}

/* Acks come in any order, so the keyed bolts start only when all that precedes them is settled. */
static void run_with_late_acks(worker *self)
{
    sleet_engine *engine = self->engine;
    self->mail_order.len = 0;
    shuffle_phase(engine, 0);
    self->failed = self->failed || !late_settle(engine, &self->error) ||
                   !dispatch_mail_in_order(self, &self->error) || !late_settle(engine, &self->error);
    for (size_t i = 0; i < engine->graph->node_count; i++)
        late_clear(&engine->plans[i].holds);
}

bool sleet_engine_process(sleet_engine *engine, sleet_input *inputs, size_t count, int64_t now_ms,
                          sleet_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += inputs[i].record.value.len;
        engine->many_origins |= inputs[i].record.partition != 0;
        if (!inputs[i].forwarded)
            inputs[i].shard->last_offset = inputs[i].record.offset;
        else if (!forward_admit(&inputs[i], err))
            return false;
    }

    engine->inputs = inputs;
    engine->input_count = count;
    engine->now_ms = now_ms;
    engine->in_phases =
        engine->graph->acks_later || (bytes >= PARALLEL_FROM_BYTES && engine->graph->workers > 1);
    if (engine->graph->acks_later) {
        run_with_late_acks(&engine->workers[0]);
    } else if (engine->in_phases) {
        sleet_pool_run(engine->pool, shuffle_phase, engine);
        sleet_pool_run(engine->pool, keyed_phase, engine);
    } else {
        read_inputs(&engine->workers[0], 0, count);
    }

    bool ok = true;
    for (worker *each = engine->workers; each < engine->workers + engine->graph->workers; each++) {
        if (each->failed)
            *err = each->error;
        ok &= !each->failed;
        each->failed = false;
    }
    return ok;
}

bool sleet_engine_admit(const sleet_engine *engine, size_t input, const sleet_record *record,
                        sleet_error *err)
{
    const sleet_graph *graph = engine->graph;
    if (record->value.len > graph->max_record_bytes || sleet_is_skipped(graph, record))
        return true;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->admit && node->spouts >> graph->inputs[input].spout & 1 &&
            !node->admit(node->config, record, err))
            return false;
    return true;
}

sleet_pending sleet_engine_pending(const sleet_engine *engine)
{
    sleet_pending total = {0};
    for (size_t i = 0; i < engine->graph->workers; i++) {
        const sleet_pending *part = &engine->workers[i].pending;
        total.output_bytes += part->output_bytes;
        total.state_bytes += part->state_bytes;
        total.forgotten_keys += part->forgotten_keys;
        total.urgent |= part->urgent;
        total.forwarded |= part->forwarded;
    }
    return total;
}

void sleet_engine_clear_urgent(sleet_engine *engine)
{
    for (size_t i = 0; i < engine->graph->workers; i++)
        engine->workers[i].pending.urgent = false;
}

void sleet_engine_restart_pending(sleet_engine *engine)
{
    for (size_t i = 0; i < engine->graph->workers; i++)
        engine->workers[i].pending = (sleet_pending){0};
}
