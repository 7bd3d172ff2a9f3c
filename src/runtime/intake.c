/* Feeds the engine: records from the broker, and the sweeps that ticks ask for. */
#include "base/log.h"
#include "runtime/internal.h"

/* Reading stops at these. Half of either starts a checkpoint. */
#define OUTPUT_BYTES_MIN (4 << 20)
#define OUTPUT_BYTES_MAX (16 << 20)
#define STATE_BYTES_MAX (128 << 20)

/* This many full batches, each within this time of the last, are a backlog and not just a burst. */
#define BACKLOG_BATCHES 8
#define BACKLOG_MS 30

/* A round waits for late acks, and the group waits for the round. So its size follows the bolts' pace. */
#define LATE_BATCH_MIN 8
#define LATE_ROUND_MS 2000

/* Small checkpoints need little memory, but each writes every changed key again. So outputs get more room
 * when there is more state to spread that cost over. */
static size_t output_budget(sleet_pending pending)
{
    size_t budget = pending.state_bytes * 6;
    if (budget < OUTPUT_BYTES_MIN)
        return OUTPUT_BYTES_MIN;
    return budget < OUTPUT_BYTES_MAX ? budget : OUTPUT_BYTES_MAX;
}

/* Whether one `share` of any bound is used up by work that no checkpoint has taken yet. */
bool intake_is_full(const sleet_runtime *runtime, size_t share)
{
    sleet_pending pending = sleet_engine_pending(runtime->engine);
    return pending.output_bytes * share >= output_budget(pending) ||
           pending.state_bytes * share >= STATE_BYTES_MAX ||
           runtime->records_open * share >= runtime->options.topology->max_pending;
}

static void note_tick(sleet_runtime *runtime, owned_shard *shard, int64_t offset, sleet_tick tick)
{
    sleet_cursor *cursor = &shard->cursor;
    if (!cursor->sweep_owed)
        cursor->sweep_owed_since = offset;
    else if (cursor->sweep.rebuilt && offset >= shard->swept)
        shard->rebuilt_sweep = cursor->sweep;
    cursor->sweep_owed = runtime->sweep_owed = true;
    if (tick.clock_ms > cursor->sweep.clock_ms)
        cursor->sweep.clock_ms = tick.clock_ms;
    cursor->sweep.flush |= tick.flush;
    cursor->sweep.rebuilt = offset < shard->swept;
    if (cursor->sweep.rebuilt)
        sleet_shard_repeats_tick(shard->memory, tick.clock_ms);
    cursor->sweep.at_end |= tick.flush && !cursor->sweep.rebuilt;
}

static void move_to(sleet_runtime *runtime, owned_shard *shard, sleet_feed feed, int64_t position)
{
    bool was_rebuilding = is_rebuilding(shard);
    shard->cursor.position[feed] = position;
    shard->changed = runtime->any_changed = true;
    if (was_rebuilding && !is_rebuilding(shard)) {
        sleet_log(SLEET_LOG_WARN, "shard %d: the rebuild is complete", shard->number);
        runtime->sweep_owed = true;
    }
}

/* Returns false if a component holds the record. */
static bool make_input(sleet_runtime *runtime, owned_shard *shard, const sleet_fetched *fetched,
                       sleet_input *input)
{
    const sleet_graph *graph = runtime->graph;
    input->record = fetched->record;
    input->shard = shard->memory;
    input->input = 0;
    input->forwarded = fetched->feed == SLEET_FEED_FORWARD;
    input->rebuilt = fetched->record.offset < shard->published[fetched->feed];
    input->applied = (sleet_mark){0};
    if (input->forwarded)
        return true;
    if (graph->input_count > 1) {
        input->input = (uint32_t)sleet_shard_input(graph, shard->number);
        input->record.partition = sleet_shard_partition(graph, shard->number);
    }
    return !graph->admits || reading_admit(runtime, shard, input);
}

/* Inlined, GCC takes this for cold code and copies records with slow string instructions. */
__attribute__((hot, noinline)) static bool process_batch(sleet_runtime *runtime, size_t fetched_count,
                                                         sleet_error *err)
{
    size_t count = 0;
    uint64_t from_input = 0;
    for (const sleet_fetched *each = runtime->fetched; each < runtime->fetched + fetched_count; each++) {
        const sleet_record *record = &each->record;
        if (each->kind == SLEET_FETCHED_OUT_OF_RANGE)
            return sleet_fail(err, SLEET_ERR_RETRY, "shard %d: its position is no longer in the topic",
                              record->partition);
        owned_shard *shard =
            (size_t)record->partition < runtime->number_limit ? runtime->by_number[record->partition] : NULL;
        bool forwarded = each->feed == SLEET_FEED_FORWARD;
        if (!shard || record->offset < shard->cursor.position[each->feed] || (shard->held && !forwarded))
            continue;
        if (each->kind == SLEET_FETCHED_END) {
            /* Steps over transaction markers and compacted records, which are never delivered. */
            if (record->offset > shard->cursor.position[each->feed])
                move_to(runtime, shard, each->feed, record->offset);
            runtime->hurry |= runtime->options.until_end;
            continue;
        }

        sleet_tick tick;
        if (forwarded && sleet_tick_get(record->value, &tick))
            note_tick(runtime, shard, record->offset, tick);
        else if (!make_input(runtime, shard, each, &runtime->inputs[count]))
            continue;
        else
            count++;
        from_input += !forwarded;
        move_to(runtime, shard, each->feed, record->offset + 1);
    }
    runtime->records_open += count;
    sleet_count(&runtime->records_read, from_input);
    return sleet_engine_process(runtime->engine, runtime->inputs, count, wall_ms(runtime), err);
}

static size_t budget_left(const sleet_runtime *runtime)
{
    return output_budget(sleet_engine_pending(runtime->engine));
}

static bool run_chores(sleet_runtime *runtime, owned_shard *shard, bool *done, sleet_error *err)
{
    sleet_pending before = sleet_engine_pending(runtime->engine);
    bool ok = sleet_shard_do_chores(shard->memory, wall_ms(runtime), budget_left(runtime), done, err);
    sleet_pending after = sleet_engine_pending(runtime->engine);
    if (after.output_bytes != before.output_bytes || after.state_bytes != before.state_bytes)
        shard->changed = runtime->any_changed = true;
    shard->chores_owed = !*done;
    return ok;
}

static bool run_sweep(sleet_runtime *runtime, owned_shard *shard, bool *done, sleet_error *err)
{
    sleet_sweep *sweep = shard->rebuilt_sweep.rebuilt ? &shard->rebuilt_sweep : &shard->cursor.sweep;
    shard->changed = runtime->any_changed = runtime->hurry = true;
    if (!sleet_shard_sweep(shard->memory, sweep, wall_ms(runtime), budget_left(runtime), done, err))
        return false;
    if (*done) {
        shard->cursor.sweep_owed = sweep == &shard->rebuilt_sweep;
        *sweep = (sleet_sweep){0};
    }
    return true;
}

/* A sweep waits for a rebuild to end: until then the state lacks input that its tick had seen. */
static bool run_sweeps(sleet_runtime *runtime, sleet_error *err)
{
    for (owned_shard *shard = runtime->shards; shard < runtime->shards + runtime->shard_count; shard++) {
        while ((shard->chores_owed || shard->cursor.sweep_owed) && !is_rebuilding(shard)) {
            bool done = false;
            if (!(shard->chores_owed ? run_chores : run_sweep)(runtime, shard, &done, err))
                return false;
            if (!done)
                return true;
        }
    }
    runtime->sweep_owed = false;
    return true;
}

static void note_full_batch(sleet_runtime *runtime)
{
    int64_t now_ms = steady_ms(runtime);
    bool follows = now_ms <= runtime->full_batch_ms + BACKLOG_MS;
    runtime->full_batches = follows ? runtime->full_batches + 1 : 1;
    runtime->full_batch_ms = now_ms;
    if (runtime->full_batches >= BACKLOG_BATCHES)
        runtime->backlog_until_ms = now_ms + BACKLOG_MS;
}

static void owe_chores(sleet_runtime *runtime)
{
    for (size_t i = 0; i < runtime->shard_count; i++)
        runtime->shards[i].chores_owed = true;
    runtime->sweep_owed = true;
}

/* The input gets as long as the last ticks took, or ticks that outlast their interval would starve it. */
static void keep_time(sleet_runtime *runtime)
{
    int64_t now_ms = steady_ms(runtime);
    if (runtime->ticking && runtime->sweep_owed)
        return;
    if (runtime->ticking)
        runtime->keep_time_ms = now_ms + (now_ms - runtime->ticked_ms);
    runtime->ticking = now_ms >= runtime->keep_time_ms &&
                       sleet_engine_keep_time(runtime->engine, now_ms, &runtime->keep_time_ms);
    if (runtime->ticking) {
        runtime->ticked_ms = now_ms;
        runtime->keep_time_ms = SLEET_NEVER;
        owe_chores(runtime);
    }
}

void intake_restart(sleet_runtime *runtime)
{
    for (size_t i = 0; i < runtime->shard_count; i++)
        reading_let_go(&runtime->shards[i]);
    sleet_engine_restart_pending(runtime->engine);
    runtime->records_open = runtime->records_saving = 0;
    runtime->ticking = false;
    runtime->keep_time_ms = 0;
    runtime->batch_limit = runtime->graph->acks_later ? LATE_BATCH_MIN : BATCH_RECORDS;
    owe_chores(runtime);
}

/* Comes just before a checkpoint. */
bool intake_close(sleet_runtime *runtime, reach which, sleet_error *err)
{
    for (owned_shard *shard = runtime->shards; shard < runtime->shards + runtime->shard_count; shard++)
        if (is_reached(shard, which) &&
            !sleet_shard_close(shard->memory, wall_ms(runtime), is_rebuilding(shard), err))
            return false;
    return true;
}

static void pace_batches(sleet_runtime *runtime, size_t count, int64_t spent_ms)
{
    /* A bolt that acks on its ticks takes as long for one tuple as for many. */
    int64_t allowed_ms = LATE_ROUND_MS;
    for (size_t i = 0; i < runtime->graph->node_count; i++)
        allowed_ms += 3 * runtime->graph->nodes[i].tick_ms;
    if (spent_ms > allowed_ms && runtime->batch_limit > LATE_BATCH_MIN)
        runtime->batch_limit /= 2;
    else if (count == runtime->batch_limit && count < BATCH_RECORDS && spent_ms < allowed_ms / 2)
        runtime->batch_limit *= 2;
}

/* Does one batch of work, if there is any and room for it. */
bool intake_step(sleet_runtime *runtime, bool *more, sleet_error *err)
{
    size_t pending = runtime->records_open + runtime->records_saving;
    size_t limit = runtime->options.topology->max_pending;
    *more = false;
    keep_time(runtime);
    if (!reading_update(runtime, err))
        return false;
    if (pending >= limit || intake_is_full(runtime, 1)) {
        runtime->backlog_until_ms = steady_ms(runtime) + BACKLOG_MS;
        return true;
    }
    if (runtime->sweep_owed) {
        *more = true;
        return run_sweeps(runtime, err);
    }

    size_t count = 0;
    if (!reading_fetch(runtime,
                       limit - pending < runtime->batch_limit ? limit - pending : runtime->batch_limit,
                       &count, err))
        return false;
    if (count == 0)
        return true;
    if (count == BATCH_RECORDS)
        note_full_batch(runtime);
    *more = true;
    int64_t start_ms = steady_ms(runtime);
    bool ok = process_batch(runtime, count, err);
    if (runtime->graph->acks_later)
        pace_batches(runtime, count, steady_ms(runtime) - start_ms);
    return ok;
}
