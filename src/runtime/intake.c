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
    cursor->sweep_owed = runtime->sweep_owed = true;
    if (tick.clock_ms > cursor->sweep.clock_ms)
        cursor->sweep.clock_ms = tick.clock_ms;
    cursor->sweep.flush |= tick.flush;
    cursor->sweep.rebuilt = offset < shard->swept;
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

static bool process_batch(sleet_runtime *runtime, size_t fetched_count, sleet_error *err)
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
        if (!shard || record->offset < shard->cursor.position[each->feed])
            continue;
        if (each->kind == SLEET_FETCHED_END) {
            /* Steps over transaction markers and compacted records, which are never delivered. */
            if (record->offset > shard->cursor.position[each->feed])
                move_to(runtime, shard, each->feed, record->offset);
            runtime->hurry |= runtime->options.until_end;
            continue;
        }

        bool forwarded = each->feed == SLEET_FEED_FORWARD;
        sleet_tick tick;
        if (forwarded && sleet_tick_get(record->value, &tick))
            note_tick(runtime, shard, record->offset, tick);
        else
            runtime->inputs[count++] =
                (sleet_input){.record = *record,
                              .shard = shard->memory,
                              .forwarded = forwarded,
                              .rebuilt = record->offset < shard->published[each->feed]};
        from_input += !forwarded;
        move_to(runtime, shard, each->feed, record->offset + 1);
    }
    runtime->records_open += count;
    sleet_count(&runtime->records_read, from_input);
    return sleet_engine_process(runtime->engine, runtime->inputs, count, wall_ms(runtime), err);
}

/* A sweep waits for a rebuild to end: until then the state lacks input that its tick had seen. */
static bool run_sweeps(sleet_runtime *runtime, sleet_error *err)
{
    for (owned_shard *shard = runtime->shards; shard < runtime->shards + runtime->shard_count; shard++) {
        if (!shard->cursor.sweep_owed || is_rebuilding(shard))
            continue;
        bool done = false;
        shard->changed = runtime->any_changed = runtime->hurry = true;
        if (!sleet_shard_sweep(shard->memory, &shard->cursor.sweep, wall_ms(runtime),
                               output_budget(sleet_engine_pending(runtime->engine)), &done, err))
            return false;
        if (!done)
            return true;
        shard->cursor.sweep_owed = false;
        shard->cursor.sweep = (sleet_sweep){0};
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

/* Does one batch of work, if there is any and room for it. */
bool intake_step(sleet_runtime *runtime, bool *more, sleet_error *err)
{
    size_t pending = runtime->records_open + runtime->records_saving;
    size_t limit = runtime->options.topology->max_pending;
    *more = false;
    if (pending >= limit || intake_is_full(runtime, 1)) {
        runtime->backlog_until_ms = steady_ms(runtime) + BACKLOG_MS;
        return true;
    }
    if (runtime->sweep_owed) {
        *more = true;
        return run_sweeps(runtime, err);
    }

    size_t most = limit - pending < BATCH_RECORDS ? limit - pending : BATCH_RECORDS;
    size_t count = runtime->broker->fetch(runtime->broker, runtime->fetched, most);
    if (count == 0)
        return true;
    if (count == BATCH_RECORDS)
        note_full_batch(runtime);
    *more = true;
    return process_batch(runtime, count, err);
}
