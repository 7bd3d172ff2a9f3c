/*
 * A checkpoint: one atomic write per shard to the store, which is the commit point; then one transaction with
 * the outboxes and the offsets; then the outboxes are trimmed. Only one is under way at a time, so a shard
 * has at most one unpublished outbox.
 */
#include <stdlib.h>

#include "engine/outbox.h"
#include "runtime/internal.h"

/* Idle shards are saved too. That notices a store that is down or lost data, and keeps offsets from expiring.
 */
#define SAVE_ALL_EVERY_MS 10000

/* A forwarded reading cannot raise its alert before this hop. */
#define FORWARD_WITHIN_MS 50

static int64_t all_due_ms(const sleet_runtime *runtime)
{
    int64_t due = runtime->all_saved_ms + SAVE_ALL_EVERY_MS;
    if (!runtime->any_changed)
        return due;
    if (intake_is_full(runtime, 2))
        return runtime->checkpoint_ms;

    /* Under a backlog, small checkpoints would only slow the catching up. */
    sleet_pending pending = sleet_engine_pending(runtime->engine);
    if (runtime->hurry)
        due = sleet_earlier(due, runtime->backlog_until_ms);
    if (pending.forwarded)
        due = sleet_earlier(
            due, sleet_later(runtime->backlog_until_ms, runtime->checkpoint_ms + FORWARD_WITHIN_MS));
    return sleet_earlier(due, runtime->checkpoint_ms + runtime->options.topology->checkpoint_interval_ms);
}

static int64_t urgent_due_ms(const sleet_runtime *runtime)
{
    return runtime->any_changed && sleet_engine_pending(runtime->engine).urgent ? runtime->backlog_until_ms
                                                                                : SLEET_NEVER;
}

/* On the steady clock. */
int64_t checkpoint_due_ms(const sleet_runtime *runtime)
{
    return sleet_earlier(all_due_ms(runtime), urgent_due_ms(runtime));
}

reach checkpoint_reach(const sleet_runtime *runtime, int64_t now_ms)
{
    if (all_due_ms(runtime) <= now_ms)
        return REACH_ALL;
    return urgent_due_ms(runtime) <= now_ms ? REACH_URGENT : REACH_NONE;
}

/* The offsets that go with the shard's head. They never move back, so a rebuild knows what is not news. */
size_t checkpoint_offsets(const sleet_runtime *runtime, owned_shard *shard, sleet_offset *offsets)
{
    const sleet_cursor *cursor = &shard->cursor;
    int feeds = feed_count(runtime, shard);
    for (int feed = 0; feed < feeds; feed++) {
        if (cursor->position[feed] > shard->published[feed])
            shard->published[feed] = cursor->position[feed];
        bool owing = feed == SLEET_FEED_FORWARD && cursor->sweep_owed;
        sleet_note note = {shard->head, owing ? cursor->sweep_owed_since : cursor->position[feed],
                           cursor->base[feed], runtime->routing};
        offsets[feed] = (sleet_offset){
            .feed = (sleet_feed)feed, .partition = shard->number, .offset = shard->published[feed]};
        sleet_note_write(&offsets[feed], &note);
    }
    return (size_t)feeds;
}

static void save_shard(sleet_runtime *runtime, owned_shard *shard, int64_t now_ms)
{
    job *work = &runtime->job;
    sleet_write *write = &work->writes[work->write_count++];
    *write = (sleet_write){.shard = shard->number,
                           .token = shard->token,
                           .previous_head = shard->head,
                           .head = ++shard->last_number,
                           .at_ms = now_ms};
    shard->head = write->head;
    if (shard->saved_position != shard->cursor.position[SLEET_FEED_INPUT])
        shard->advanced_ms = steady_ms(runtime);
    shard->saved_position = shard->cursor.position[SLEET_FEED_INPUT];
    shard->changed = false;

    sleet_shard_take_outbox(shard->memory, &write->outbox);
    sleet_cursor_put(&write->cursor, write->head, &shard->cursor);
    sleet_shard_save(shard->memory, &write->delta, &write->cursor);
    sleet_seal(&write->cursor, shard->number);
    if (write->outbox.len)
        sleet_seal(&write->outbox, shard->number);
    if (write->delta.changes.len)
        sleet_seal(&write->delta.changes, shard->number);
    work->offset_count += checkpoint_offsets(runtime, shard, work->offsets + work->offset_count);
}

static void save_shards(sleet_runtime *runtime, reach which)
{
    job *work = &runtime->job;
    int64_t now_ms = wall_ms(runtime);
    if (which == REACH_ALL)
        runtime->checkpoint_ms = steady_ms(runtime);
    bool idle_too = which == REACH_ALL && runtime->checkpoint_ms >= runtime->all_saved_ms + SAVE_ALL_EVERY_MS;
    if (idle_too)
        runtime->all_saved_ms = runtime->checkpoint_ms;

    work->writes = sleet_alloc(runtime->shard_count, sizeof *work->writes);
    work->offsets = sleet_alloc(runtime->shard_count * SLEET_FEEDS, sizeof *work->offsets);
    for (size_t i = 0; i < runtime->shard_count; i++)
        if (idle_too || is_reached(&runtime->shards[i], which))
            save_shard(runtime, &runtime->shards[i], now_ms);

    /* What is pending is not counted by shard, so it stays counted until all are saved. */
    if (which == REACH_URGENT) {
        sleet_engine_clear_urgent(runtime->engine);
        return;
    }
    sleet_engine_restart_pending(runtime->engine);
    runtime->records_saving = work->write_count ? runtime->records_open : 0;
    runtime->records_open = 0;
    runtime->any_changed = runtime->hurry = false;
}

static void add_tick(sleet_runtime *runtime, int32_t home, sleet_tick tick)
{
    sleet_buf *outbox = &runtime->job.ticks;
    sleet_buf record = {0};
    sleet_tick_put(&record, tick);
    if (outbox->len == 0)
        sleet_outbox_start(outbox, runtime->graph);
    sleet_outbox_add(outbox, sleet_forward_topic(runtime->graph), home, (sleet_str){0},
                     sleet_buf_str(&record), NULL, 0);
    sleet_buf_free(&record);
}

/* A tick goes through the forward topic, so that it arrives behind every bundle that it vouches for. */
static void add_ticks(sleet_runtime *runtime)
{
    board *board = &runtime->board;
    pthread_mutex_lock(&board->lock);
    sleet_tick tick = {board->caught_up_ms, board->flush == FLUSH_WANTED};
    if (tick.flush)
        tick.clock_ms = board->flush_clock_ms;
    board->caught_up_ms = 0;
    pthread_mutex_unlock(&board->lock);

    runtime->job.flushes = tick.flush;
    if (tick.flush) {
        for (int32_t home = 0; home < runtime->facts.home_count; home++)
            add_tick(runtime, home, tick);
    } else if (tick.clock_ms) {
        for (size_t i = 0; i < runtime->shard_count; i++)
            if (sleet_shard_next_timer(runtime->shards[i].memory) <= tick.clock_ms)
                add_tick(runtime, runtime->shards[i].number, tick);
    }
}

/* Fills the job, and returns whether there is anything in it. */
bool checkpoint_prepare(sleet_runtime *runtime, reach which)
{
    if (which != REACH_NONE)
        save_shards(runtime, which);
    add_ticks(runtime);
    return runtime->job.write_count || runtime->job.ticks.len;
}

/* The steps after the commit point, which recovery repeats for a checkpoint that stopped there. */
bool checkpoint_publish(sleet_runtime *runtime, const job *work, sleet_error *err)
{
    sleet_str *outboxes = sleet_alloc(work->write_count + 1, sizeof *outboxes);
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < work->write_count; i++) {
        outboxes[count] = sleet_buf_str(&work->writes[i].outbox);
        if (outboxes[count].len)
            ok = sleet_unseal(&outboxes[count++], work->writes[i].shard, "outbox", err) ||
                 sleet_error_prefix(err, "shard %d", work->writes[i].shard);
    }
    if (work->ticks.len)
        outboxes[count++] = sleet_buf_str(&work->ticks);

    ok = ok &&
         runtime->broker->publish(runtime->broker, outboxes, count, work->offsets, work->offset_count, err) &&
         runtime->store->trim(runtime->store, work->writes, work->write_count, err);
    free(outboxes);
    return ok;
}

bool checkpoint_commit(sleet_runtime *runtime, sleet_error *err)
{
    const job *work = &runtime->job;
    return runtime->store->write(runtime->store, work->writes, work->write_count, err) &&
           checkpoint_publish(runtime, work, err);
}

void job_clear(job *work)
{
    for (size_t i = 0; i < work->write_count; i++) {
        sleet_buf_free(&work->writes[i].cursor);
        sleet_buf_free(&work->writes[i].outbox);
        sleet_buf_free(&work->writes[i].delta.changes);
        sleet_buf_free(&work->writes[i].delta.archive);
        sleet_buf_free(&work->writes[i].delta.shared);
    }
    free(work->writes);
    free(work->offsets);
    sleet_buf_free(&work->ticks);
    *work = (job){0};
}
