/*
 * The prober learns when the whole group has caught up, from committed offsets alone.
 *
 * For timers: note the time and the input's end, wait until the group has published that far, and have main
 * send a tick. For `until_end`: the same with a tick that flushes every shard, then wait until the group has
 * got through the forward topic as well. A failed probe is simply made again; main reports outages.
 */
#include <stdlib.h>

#include "base/log.h"
#include "runtime/internal.h"

#define TICK_GAP_MS 1000
#define SURVEY_EVERY_MS 5000
#define POLL_MS 250
#define UNTIL_END_POLL_MS 100
#define SURVEYS_BEFORE_REJOIN 3

static void goal_clear(goal *target)
{
    free(target->offsets);
    *target = (goal){0};
}

static bool goal_set_to_end(sleet_runtime *runtime, goal *target, sleet_feed feed)
{
    sleet_broker *broker = runtime->broker;
    sleet_error err;
    goal_clear(target);
    target->clock_ms = wall_ms(runtime);
    target->count = runtime->facts.home_count;
    target->offsets = feed == SLEET_FEED_INPUT ? broker->list_shards(broker, &target->count, &err)
                                               : sleet_offsets_of_feed(feed, target->count);
    if (target->offsets &&
        !reading_find_ends(runtime, SLEET_QUERY_END, target->offsets, (size_t)target->count, &err))
        goal_clear(target);
    return target->offsets != NULL;
}

typedef enum progress {
    PROGRESS_UNKNOWN,
    PROGRESS_UNOWNED, /* Some partition has never been checkpointed. */
    PROGRESS_BEHIND,
    PROGRESS_REACHED,
} progress;

static progress goal_progress(sleet_runtime *runtime, const goal *target)
{
    sleet_error err;
    sleet_offset *committed = sleet_alloc((size_t)target->count, sizeof *committed);
    memcpy(committed, target->offsets, (size_t)target->count * sizeof *committed);
    progress result = PROGRESS_REACHED;
    if (!runtime->broker->query(runtime->broker, SLEET_QUERY_COMMITTED, committed, (size_t)target->count,
                                &err))
        result = PROGRESS_UNKNOWN;
    for (int32_t i = 0; i < target->count && result > PROGRESS_UNOWNED; i++) {
        sleet_note note;
        if (!sleet_note_read(&committed[i], &note))
            result = PROGRESS_UNOWNED;
        else if (note.done < target->offsets[i].offset)
            result = PROGRESS_BEHIND;
    }
    free(committed);
    return result;
}

/* Refreshes the lag. It also catches partitions added while the group's leader was being restarted: a static
 * member takes back its old assignment with no rebalance, and nobody would read them. */
static void survey(sleet_runtime *runtime)
{
    prober *self = &runtime->prober;
    board *board = &runtime->board;
    goal ends = {0};
    if (!goal_set_to_end(runtime, &ends, SLEET_FEED_INPUT))
        return;

    progress owned = ends.count > self->partitions_owned ? goal_progress(runtime, &ends) : PROGRESS_UNKNOWN;
    if (owned > PROGRESS_UNOWNED) {
        self->partitions_owned = ends.count;
        self->surveys_unowned = 0;
    }
    /* Asked again and again, because main may be unable to act on it, or the rebalance may not help. */
    bool rejoin = owned == PROGRESS_UNOWNED && ++self->surveys_unowned % SURVEYS_BEFORE_REJOIN == 0;

    pthread_mutex_lock(&board->lock);
    free(board->input_ends);
    board->input_ends = ends.offsets;
    board->input_end_count = ends.count;
    board->rejoin_wanted |= rejoin;
    pthread_mutex_unlock(&board->lock);
}

static void probe_for_timers(sleet_runtime *runtime, int64_t next_timer_ms)
{
    prober *self = &runtime->prober;
    if (!self->tick.offsets && next_timer_ms <= wall_ms(runtime) && steady_ms(runtime) >= self->next_tick_ms)
        goal_set_to_end(runtime, &self->tick, SLEET_FEED_INPUT);
    if (!self->tick.offsets || goal_progress(runtime, &self->tick) != PROGRESS_REACHED)
        return;

    pthread_mutex_lock(&runtime->board.lock);
    runtime->board.caught_up_ms = self->tick.clock_ms;
    pthread_mutex_unlock(&runtime->board.lock);
    runtime->broker->wake(runtime->broker);
    self->next_tick_ms = steady_ms(runtime) + TICK_GAP_MS;
    goal_clear(&self->tick);
}

static void probe_for_end(sleet_runtime *runtime, flush_stage stage)
{
    goal *until = &runtime->prober.until;
    if (stage == FLUSH_SENT && !until->offsets)
        goal_set_to_end(runtime, until, SLEET_FEED_FORWARD);
    if (!until->offsets || goal_progress(runtime, until) != PROGRESS_REACHED)
        return;

    pthread_mutex_lock(&runtime->board.lock);
    runtime->board.flush = stage == FLUSH_NOT_YET ? FLUSH_WANTED : FLUSH_DONE;
    runtime->board.flush_clock_ms = until->clock_ms;
    pthread_mutex_unlock(&runtime->board.lock);
    runtime->broker->wake(runtime->broker);
    goal_clear(until);
}

int64_t sleet_runtime_probe_step(sleet_runtime *runtime)
{
    prober *self = &runtime->prober;
    pthread_mutex_lock(&runtime->board.lock);
    bool started = runtime->board.started;
    int64_t next_timer_ms = runtime->board.next_timer_ms;
    flush_stage stage = runtime->board.flush;
    pthread_mutex_unlock(&runtime->board.lock);
    if (!started)
        return SURVEY_EVERY_MS;

    if (steady_ms(runtime) >= self->next_survey_ms) {
        survey(runtime);
        self->next_survey_ms = steady_ms(runtime) + SURVEY_EVERY_MS;
    }
    if (runtime->options.until_end) {
        probe_for_end(runtime, stage);
        return UNTIL_END_POLL_MS;
    }
    probe_for_timers(runtime, next_timer_ms);
    return self->tick.offsets ? POLL_MS : TICK_GAP_MS;
}
