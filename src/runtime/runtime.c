/* Main's state machine, and the hand-over of jobs to the committer. */
#include <stdlib.h>

#include "base/log.h"
#include "runtime/internal.h"

#define IDLE_MS 1000
#define RETRY_MS_MIN 100
#define RETRY_MS_MAX 2000
#define COMPLAIN_EVERY_MS 30000

sleet_runtime *sleet_runtime_new(const sleet_runtime_options *options)
{
    sleet_runtime *runtime = sleet_alloc(1, sizeof *runtime);
    runtime->options = *options;
    runtime->broker = options->broker;
    runtime->store = options->store;
    runtime->graph = &options->topology->graph;

    board *board = &runtime->board;
    pthread_mutex_init(&board->lock, NULL);
    pthread_cond_init(&board->committer_wake, NULL);
    pthread_cond_init(&board->prober_wake, NULL);
    board->next_timer_ms = SLEET_NEVER;
    board->committed_steady_ms = steady_ms(runtime);
    status_set_not_ready(runtime, "connecting to Kafka and Redis");
    return runtime;
}

void sleet_runtime_free(sleet_runtime *runtime)
{
    if (!runtime)
        return;
    job_clear(&runtime->job);
    ownership_forget_memory(runtime);
    sleet_engine_free(runtime->engine);
    sleet_sources_free(runtime->sources);
    free(runtime->shards);
    free(runtime->by_number);
    free(runtime->prober.until.offsets);
    free(runtime->prober.tick.offsets);
    free(runtime->board.shards);
    free(runtime->board.input_ends);
    pthread_cond_destroy(&runtime->board.prober_wake);
    pthread_cond_destroy(&runtime->board.committer_wake);
    pthread_mutex_destroy(&runtime->board.lock);
    free(runtime);
}

static void submit(sleet_runtime *runtime, job_kind kind)
{
    runtime->job.kind = kind;
    pthread_mutex_lock(&runtime->board.lock);
    runtime->board.job_waiting = true;
    pthread_mutex_unlock(&runtime->board.lock);
    pthread_cond_signal(&runtime->board.committer_wake);
}

bool sleet_runtime_commit_step(sleet_runtime *runtime)
{
    board *board = &runtime->board;
    pthread_mutex_lock(&board->lock);
    bool waiting = board->job_waiting;
    board->job_waiting = false;
    pthread_mutex_unlock(&board->lock);
    if (!waiting)
        return false;

    job *work = &runtime->job;
    if (work->kind == JOB_START)
        work->ok = startup_run(runtime, &work->error);
    else if (work->kind == JOB_RECOVER)
        work->ok = recovery_run(runtime, &work->error);
    else
        work->ok = checkpoint_commit(runtime, &work->error);

    pthread_mutex_lock(&board->lock);
    board->job_finished = true;
    pthread_mutex_unlock(&board->lock);
    runtime->broker->wake(runtime->broker);
    return true;
}

static void leave_running(sleet_runtime *runtime, phase next)
{
    if (runtime->phase == PHASE_RUNNING)
        runtime->broker->stop_reading(runtime->broker);
    runtime->phase = next;
    status_post(runtime);
}

/* Whatever was not checkpointed is given up, and read again after recovery. */
static void on_fault(sleet_runtime *runtime, const sleet_error *err)
{
    int64_t now_ms = steady_ms(runtime);
    if (runtime->phase == PHASE_RUNNING)
        leave_running(runtime, PHASE_RECOVERING);
    runtime->retaking = true;
    status_set_not_ready(runtime, err->message);
    if (runtime->failed)
        return;

    runtime->failed = err->kind != SLEET_ERR_RETRY;
    bool repeated = runtime->retry_delay_ms && strcmp(runtime->error.message, err->message) == 0;
    runtime->error = *err;
    if (!runtime->failed && (!repeated || now_ms >= runtime->complained_ms + COMPLAIN_EVERY_MS)) {
        sleet_log(SLEET_LOG_WARN, "waiting to try again: %s", err->message);
        runtime->complained_ms = now_ms;
    }
    int64_t delay_ms = runtime->retry_delay_ms ? runtime->retry_delay_ms * 2 : RETRY_MS_MIN;
    runtime->retry_delay_ms = delay_ms < RETRY_MS_MAX ? delay_ms : RETRY_MS_MAX;
    runtime->retry_at_ms = now_ms + runtime->retry_delay_ms;
}

static bool on_started(sleet_runtime *runtime, sleet_error *err)
{
    if (!runtime->broker->join(runtime->broker, err))
        return false;
    pthread_mutex_lock(&runtime->board.lock);
    runtime->board.started = true;
    pthread_mutex_unlock(&runtime->board.lock);
    runtime->phase = PHASE_UNASSIGNED;
    runtime->retry_delay_ms = 0;
    status_set_not_ready(runtime, "joining the consumer group");
    return true;
}

static bool on_recovered(sleet_runtime *runtime, sleet_error *err)
{
    intake_restart(runtime);
    if (!reading_start(runtime, err))
        return false;

    /* A first checkpoint at once tells the group where these shards stand, and proves that one can be made.
     */
    for (owned_shard *shard = runtime->shards; shard < runtime->shards + runtime->shard_count; shard++) {
        shard->changed = true;
        shard->advanced_ms = steady_ms(runtime);
        shard->saved_position = shard->cursor.position[SLEET_FEED_INPUT];
    }
    runtime->any_changed = runtime->hurry = true;
    runtime->checkpoint_ms = runtime->all_saved_ms = runtime->backlog_until_ms = steady_ms(runtime);
    runtime->phase = PHASE_RUNNING;
    runtime->proven = false;
    sleet_count(&runtime->recoveries, 1);
    return true;
}

static void announce_ready(sleet_runtime *runtime)
{
    sleet_log(SLEET_LOG_INFO, "running with %zu shard%s", runtime->shard_count,
              runtime->shard_count == 1 ? "" : "s");
    status_set_not_ready(runtime, "");
    runtime->proven = true;
    runtime->retry_delay_ms = 0;
}

static void on_committed(sleet_runtime *runtime)
{
    pthread_mutex_lock(&runtime->board.lock);
    if (runtime->job.flushes)
        runtime->board.flush = FLUSH_SENT;
    if (runtime->job.write_count)
        runtime->board.committed_steady_ms = steady_ms(runtime);
    pthread_mutex_unlock(&runtime->board.lock);

    runtime->records_saving = 0;
    sleet_count(&runtime->checkpoints, runtime->job.write_count > 0);
    if (runtime->phase == PHASE_RUNNING && !runtime->proven && runtime->job.write_count)
        announce_ready(runtime);
}

static void finish_job(sleet_runtime *runtime)
{
    job *work = &runtime->job;
    if (work->ok && work->kind == JOB_START)
        work->ok = on_started(runtime, &work->error);
    else if (work->ok && work->kind == JOB_RECOVER)
        work->ok = on_recovered(runtime, &work->error);
    else if (work->ok)
        on_committed(runtime);

    if (!work->ok)
        on_fault(runtime, &work->error);
    else if (runtime->phase == PHASE_RUNNING && !runtime->proven && runtime->shard_count == 0)
        announce_ready(runtime);
    job_clear(work);
    status_post(runtime);
}

static void follow_group(sleet_runtime *runtime)
{
    sleet_group_event event = runtime->broker->poll_group(runtime->broker);
    if (event.change == SLEET_GROUP_ASSIGNED) {
        ownership_assign(runtime, event.partitions, event.count);
        runtime->phase = PHASE_RECOVERING;
        runtime->retaking = false;
        runtime->suspicion.kind = 0;
        runtime->retry_at_ms = 0;
    } else if (event.change != SLEET_GROUP_UNCHANGED) {
        runtime->leaving = event.change;
    }
}

static void on_processing_fault(sleet_runtime *runtime, sleet_error *err)
{
    /* Archive reads pass no fence, so a store that lost data or has a new owner looks damaged. */
    if (err->kind == SLEET_ERR_FATAL) {
        runtime->suspicion = *err;
        sleet_fail(err, SLEET_ERR_RETRY, "processing failed; checking whether Redis changed meanwhile");
    }
    on_fault(runtime, err);
    ownership_forget_memory(runtime);
}

/* Saves what is open if that can still be done, then lets the shards go. Returns whether they are gone. */
static bool wind_down(sleet_runtime *runtime)
{
    bool may_commit = runtime->phase == PHASE_RUNNING && runtime->leaving != SLEET_GROUP_LOST;
    sleet_error err;
    if (may_commit && runtime->any_changed && !intake_close(runtime, REACH_ALL, &err)) {
        on_processing_fault(runtime, &err);
    } else if (may_commit && runtime->any_changed && checkpoint_prepare(runtime, REACH_ALL)) {
        submit(runtime, JOB_CHECKPOINT);
        return false;
    }
    job_clear(&runtime->job);
    if (runtime->phase != PHASE_STARTING)
        leave_running(runtime, PHASE_UNASSIGNED);
    if (runtime->leaving == SLEET_GROUP_LOST)
        sleet_log(SLEET_LOG_WARN, "lost contact with the consumer group; joining it again");
    if (runtime->leaving != SLEET_GROUP_UNCHANGED) {
        status_set_not_ready(runtime, "joining the consumer group");
        runtime->broker->release(runtime->broker);
        runtime->leaving = SLEET_GROUP_UNCHANGED;
    }
    return true;
}

static int64_t wait_until(int64_t at_ms, int64_t now_ms)
{
    if (at_ms <= now_ms)
        return 0;
    return at_ms - now_ms < IDLE_MS ? at_ms - now_ms : IDLE_MS;
}

static int64_t run_step(sleet_runtime *runtime, bool tick_waiting)
{
    int64_t now_ms = steady_ms(runtime);
    sleet_error err;
    if (runtime->job.kind == JOB_NONE) {
        reach due = checkpoint_reach(runtime, now_ms);
        if (due && !intake_close(runtime, due, &err)) {
            on_processing_fault(runtime, &err);
            return 0;
        }
        if ((due || tick_waiting) && checkpoint_prepare(runtime, due))
            submit(runtime, JOB_CHECKPOINT);
        else
            job_clear(&runtime->job);
    }

    bool more = false;
    if (!intake_step(runtime, &more, &err)) {
        on_processing_fault(runtime, &err);
        return 0;
    }
    if (more)
        return 0;
    int64_t checkpoint_ms = runtime->job.kind == JOB_NONE ? checkpoint_due_ms(runtime) : SLEET_NEVER;
    return wait_until(sleet_earlier(checkpoint_ms, runtime->keep_time_ms), now_ms);
}

int64_t sleet_runtime_step(sleet_runtime *runtime)
{
    board *board = &runtime->board;
    pthread_mutex_lock(&board->lock);
    bool job_finished = board->job_finished;
    bool tick_waiting = board->caught_up_ms || board->flush == FLUSH_WANTED;
    bool at_end = board->flush == FLUSH_DONE;
    bool rejoin = board->rejoin_wanted && runtime->phase == PHASE_RUNNING;
    board->job_finished = board->rejoin_wanted = false;
    pthread_mutex_unlock(&board->lock);

    if (job_finished)
        finish_job(runtime);
    sleet_error err;
    if (rejoin && !runtime->broker->join(runtime->broker, &err))
        on_fault(runtime, &err);
    if (runtime->phase != PHASE_STARTING)
        follow_group(runtime);

    bool idle = runtime->job.kind == JOB_NONE;
    bool ending = runtime->failed || at_end || *runtime->options.stop;
    if (ending || runtime->leaving != SLEET_GROUP_UNCHANGED) {
        if (!idle || !wind_down(runtime))
            return IDLE_MS;
        if (ending)
            status_set_not_ready(runtime, "stopping");
        return ending ? SLEET_FINISHED : 0;
    }
    if (runtime->phase == PHASE_RUNNING)
        return run_step(runtime, tick_waiting);
    if (!idle || runtime->phase == PHASE_UNASSIGNED)
        return IDLE_MS;

    int64_t wait_ms = wait_until(runtime->retry_at_ms, steady_ms(runtime));
    if (wait_ms == 0)
        submit(runtime, runtime->phase == PHASE_STARTING ? JOB_START : JOB_RECOVER);
    return wait_ms ? wait_ms : IDLE_MS;
}

bool sleet_runtime_result(const sleet_runtime *runtime, sleet_error *err)
{
    if (runtime->failed)
        *err = runtime->error;
    return !runtime->failed;
}
