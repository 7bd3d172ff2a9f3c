/* Work that is due to keys without a tuple: timers, flushes, ticks, refreshes and checkpoints. */
#include "base/hash.h"
#include "engine/internal.h"
#include "engine/tuple.h"

#define RELOAD_EVERY_MS 1000

/* What to run for a key. */
typedef struct visit {
    sleet_shard *shard;
    int64_t clock_ms; /* Fires the timers up to this. */
    int64_t flush_clock_ms;
    bool flush;
    bool rebuilt;
    bool (*callback)(void *self, sleet_collector *out, sleet_error *err);
    sleet_buf before;
} visit;

static sleet_collector *collector_at(const sleet_shard *shard, size_t position)
{
    size_t nodes = shard->engine->graph->node_count;
    sleet_collector *bolt = &shard->engine->workers[position / nodes].collectors[position % nodes];
    bolt->table = table_at(shard, position);
    return bolt;
}

static bool run_callbacks(sleet_collector *bolt, const visit *work, sleet_error *err)
{
    const sleet_bolt_type *type = bolt->node->bolt;
    int64_t *timer = &bolt->table->timers[bolt->entry->index];
    if (work->callback)
        return work->callback(bolt->self, bolt, err) || publish_reject(bolt->worker, bolt->flow, NULL, err);
    if (*timer <= work->clock_ms && type->on_timer) {
        *timer = SLEET_NEVER;
        if (!type->on_timer(bolt->self, work->clock_ms, bolt, err) &&
            !publish_reject(bolt->worker, bolt->flow, NULL, err))
            return false;
    }
    return !work->flush || !type->flush || bolt->entry->forgotten ||
           type->flush(bolt->self, work->flush_clock_ms, bolt, err) ||
           publish_reject(bolt->worker, bolt->flow, NULL, err);
}

static bool visit_key(sleet_collector *bolt, uint32_t index, visit *work, sleet_error *err)
{
    sleet_table *table = bolt->table;
    bolt->entry = table->entries[index];
    if (bolt->entry->forgotten)
        return true;

    /* The copy keeps the key valid through a resize, and shows whether anything changed. */
    sleet_buf *before = &work->before;
    size_t key_len = bolt->entry->key_len;
    int64_t timer = table->timers[index];
    before->len = 0;
    sleet_buf_append(before, bolt->entry->bytes, key_len);
    sleet_buf_append(before, sleet_entry_value(bolt->entry), bolt->entry->size);
    flow flow = {.shard = work->shard,
                 .origin = -1,
                 .rebuilt = work->rebuilt,
                 .key = {before->data, key_len},
                 .grouping = (uint8_t)bolt->node->inputs[0].grouping};
    flow.task = sleet_key_task(flow.grouping, flow.key);
    flow.hash = sleet_hash(flow.key, work->shard->engine->options.hash_seed);
    if (bolt->node->bolt->on_wait)
        late_choose_instance(bolt, &flow);
    bolt->flow = &flow;
    bool ok = run_callbacks(bolt, work, err);
    bolt->flow = NULL;
    bolt->ticket = 0;

    bolt->entry = table->entries[index];
    sleet_str old_state = {before->data + key_len, before->len - key_len};
    bool changed = bolt->entry->forgotten || timer != table->timers[index] ||
                   !sleet_str_equal(old_state, sleet_entry_str(bolt->entry));
    if (changed && sleet_table_touch(table, bolt->entry))
        bolt->worker->pending.state_bytes += before->len;
    return ok;
}

/* Every entry point ends with this. */
static bool finish(visit *work, bool ok, sleet_error *err)
{
    sleet_engine *engine = work->shard->engine;
    sleet_buf_free(&work->before);
    ok = ok && late_settle(engine, err);
    for (size_t i = 0; !ok && i < engine->graph->node_count; i++)
        late_clear(&engine->plans[i].holds);
    return ok;
}

static bool is_spent(const sleet_engine *engine, size_t output_budget)
{
    return sleet_engine_pending(engine).output_bytes >= output_budget;
}

static void find_earliest_timer(sleet_table *table)
{
    table->earliest_timer = SLEET_NEVER;
    for (uint32_t i = 0; i < table->count; i++)
        table->earliest_timer = sleet_earlier(table->earliest_timer, table->timers[i]);
}

bool sleet_shard_sweep(sleet_shard *shard, const sleet_sweep *sweep, int64_t now_ms, size_t output_budget,
                       bool *done, sleet_error *err)
{
    /* A rebuild leaves closing to the timers: its clock may be older than the input it has read. */
    visit work = {.shard = shard,
                  .clock_ms = sweep->clock_ms,
                  .flush_clock_ms = sweep->at_end && !sweep->rebuilt ? sweep->clock_ms : INT64_MIN,
                  .flush = sweep->flush,
                  .rebuilt = sweep->rebuilt};
    size_t nodes = shard->engine->graph->node_count;
    key_cursor *at = &shard->sweep_at;
    shard->engine->now_ms = now_ms;
    *done = false;

    for (; at->table < table_count(shard); at->table++, at->index = 0) {
        sleet_collector *bolt = collector_at(shard, at->table);
        sleet_table *table = bolt->table;
        /* What an earlier bolt emitted must reach this one before it flushes. */
        if (at->table % nodes && !late_settle(shard->engine, err))
            return finish(&work, false, err);
        bool flush = table->count && sweep->flush && bolt->node->bolt->flush;
        if (!table->count || (!flush && table->earliest_timer > sweep->clock_ms))
            continue;

        for (; at->index < table->count; at->index++) {
            if (!flush && table->timers[at->index] > sweep->clock_ms)
                continue;
            if (is_spent(shard->engine, output_budget))
                return finish(&work, true, err);
            if (!visit_key(bolt, at->index, &work, err))
                return finish(&work, false, err);
        }
        find_earliest_timer(table);
    }
    *at = (key_cursor){0};
    *done = true;
    return finish(&work, true, err);
}

bool sleet_shard_close(sleet_shard *shard, int64_t now_ms, bool rebuilt, sleet_error *err)
{
    visit work = {.shard = shard, .rebuilt = rebuilt};
    shard->engine->now_ms = now_ms;
    bool ok = combine_flush(shard, err);
    for (size_t position = 0; ok && position < table_count(shard); position++) {
        sleet_collector *bolt = collector_at(shard, position);
        work.callback = bolt->table->changed_count ? bolt->node->bolt->on_checkpoint : NULL;
        for (uint32_t i = 0; ok && work.callback && i < bolt->table->changed_count; i++)
            ok = visit_key(bolt, bolt->table->changed[i], &work, err);
        ok = ok && (!work.callback || late_settle(shard->engine, err));
    }
    return finish(&work, ok, err);
}

bool sleet_engine_keep_time(sleet_engine *engine, int64_t steady_ms, int64_t *next_ms)
{
    bool reloading = steady_ms >= engine->next_reload_ms;
    if (reloading)
        engine->next_reload_ms = steady_ms + RELOAD_EVERY_MS;
    bool any = false;
    *next_ms = SLEET_NEVER;
    for (size_t i = 0; i < engine->graph->node_count; i++) {
        const sleet_node *node = &engine->graph->nodes[i];
        node_plan *plan = &engine->plans[i];
        if (node->component->reload && !engine->options.replay) {
            *next_ms = sleet_earlier(*next_ms, engine->next_reload_ms);
            if (reloading && node->component->reload(node->config) && plan->refreshes) {
                plan->refreshes++;
                any = true;
            }
        }
        if (!node->tick_ms)
            continue;
        if (plan->next_tick_ms && steady_ms >= plan->next_tick_ms) {
            plan->ticks++;
            plan->tick_owed = any = true;
            plan->next_tick_ms += node->tick_ms;
        }
        /* Ticks that were missed are not made up for. */
        if (steady_ms >= plan->next_tick_ms)
            plan->next_tick_ms = steady_ms + node->tick_ms;
        *next_ms = sleet_earlier(*next_ms, plan->next_tick_ms);
    }
    return any;
}

static void add_listed_keys(sleet_shard *shard, size_t index)
{
    sleet_engine *engine = shard->engine;
    const sleet_node *node = &engine->graph->nodes[index];
    flow flow = {.shard = shard};
    for (size_t i = 0; node->bolt->listed_key && node->bolt->listed_key(node->config, i, &flow.key); i++) {
        if (flow.key.len > SLEET_KEY_BYTES_MAX ||
            sleet_java_partition(flow.key, engine->options.home_count) != shard->number)
            continue;
        flow.hash = sleet_hash(flow.key, engine->options.hash_seed);
        size_t lane = worker_of_hash(engine, flow.hash);
        const sleet_entry *entry =
            sleet_table_find(&shard->lanes[lane].tables[index], flow.key, (uint32_t)flow.hash);
        sleet_error full;
        if (!entry || entry->forgotten)
            state_bind(&engine->workers[lane].collectors[index], &flow, &full);
    }
}

/* Walks one node's keys in every lane. The cursor's table stays 0 until it has begun. */
static bool walk_node(visit *work, size_t node, size_t output_budget, bool *done, sleet_error *err)
{
    sleet_shard *shard = work->shard;
    key_cursor *at = &shard->chore_at;
    *done = false;
    if (at->table == 0)
        at->table = node;
    for (; at->table < table_count(shard); at->table += shard->engine->graph->node_count, at->index = 0) {
        sleet_collector *bolt = collector_at(shard, at->table);
        for (; at->index < bolt->table->count; at->index++) {
            if (is_spent(shard->engine, output_budget))
                return true;
            if (!visit_key(bolt, at->index, work, err))
                return false;
        }
    }
    *at = (key_cursor){0};
    *done = true;
    return true;
}

static bool do_node_chores(visit *work, size_t index, size_t output_budget, bool *done, sleet_error *err)
{
    sleet_shard *shard = work->shard;
    node_plan *plan = &shard->engine->plans[index];
    const sleet_node *node = &shard->engine->graph->nodes[index];
    chore_count *begun = &shard->chores[index];
    if (!sleet_node_has_state(node)) {
        bool owed = plan->tick_owed;
        plan->tick_owed = false;
        return !owed || late_tick(shard, index, err);
    }

    for (;;) {
        if (shard->chore_at.table == 0 && begun->refreshes != plan->refreshes) {
            begun->refreshes = plan->refreshes;
            shard->chore = node->bolt->on_refresh;
            add_listed_keys(shard, index);
        } else if (shard->chore_at.table == 0 && begun->ticks != plan->ticks) {
            begun->ticks = plan->ticks;
            shard->chore = node->bolt->on_tick;
        } else if (shard->chore_at.table == 0) {
            return true;
        }
        work->callback = shard->chore;
        if (!walk_node(work, index, output_budget, done, err))
            return false;
        if (!*done)
            return true;
    }
}

bool sleet_shard_do_chores(sleet_shard *shard, int64_t now_ms, size_t output_budget, bool *done,
                           sleet_error *err)
{
    size_t nodes = shard->engine->graph->node_count;
    visit work = {.shard = shard};
    shard->engine->now_ms = now_ms;
    *done = true;
    /* A walk that stopped early comes first. */
    bool ok = !shard->chore_at.table ||
              do_node_chores(&work, shard->chore_at.table % nodes, output_budget, done, err);
    for (size_t i = 0; ok && *done && i < nodes; i++)
        ok = do_node_chores(&work, i, output_budget, done, err);
    return finish(&work, ok, err);
}
