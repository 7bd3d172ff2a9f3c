/* Runs the three actors on real threads and the real clock. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/wait.h"
#include "runtime/internal.h"

static int64_t system_wall_ms(void *context)
{
    (void)context;
    return sleet_wall_ms();
}

static int64_t system_steady_ms(void *context)
{
    (void)context;
    return sleet_steady_ms();
}

static uint64_t system_random(void *context)
{
    (void)context;
    return sleet_random();
}

const sleet_host sleet_system_host = {system_wall_ms, system_steady_ms, system_random, NULL};

static void *run_committer(void *argument)
{
    sleet_runtime *runtime = argument;
    board *board = &runtime->board;
    pthread_setname_np(pthread_self(), "sleet-commit");
    do {
        pthread_mutex_lock(&board->lock);
        while (!board->job_waiting && !board->closing)
            pthread_cond_wait(&board->committer_wake, &board->lock);
        pthread_mutex_unlock(&board->lock);
    } while (sleet_runtime_commit_step(runtime));
    return NULL;
}

static void *run_prober(void *argument)
{
    sleet_runtime *runtime = argument;
    board *board = &runtime->board;
    pthread_setname_np(pthread_self(), "sleet-probe");
    for (bool closing = false; !closing;) {
        int64_t wait_ms = sleet_runtime_probe_step(runtime);
        int64_t until_ms = sleet_steady_ms() + wait_ms;

        pthread_mutex_lock(&board->lock);
        while (!board->prober_poked && !board->closing &&
               sleet_wait_until(&board->prober_wake, &board->lock, until_ms))
            continue;
        board->prober_poked = false;
        closing = board->closing;
        pthread_mutex_unlock(&board->lock);
    }
    return NULL;
}

bool sleet_runtime_run(sleet_runtime *runtime, sleet_error *err)
{
    void *(*const actors[])(void *) = {run_committer, run_prober};
    pthread_t threads[SLEET_COUNT(actors)];
    size_t started = 0;
    while (started < SLEET_COUNT(actors) &&
           pthread_create(&threads[started], NULL, actors[started], runtime) == 0)
        started++;

    if (started == SLEET_COUNT(actors))
        for (int64_t wait_ms; (wait_ms = sleet_runtime_step(runtime)) != SLEET_FINISHED;)
            if (wait_ms > 0)
                runtime->broker->wait(runtime->broker, wait_ms);

    board *board = &runtime->board;
    pthread_mutex_lock(&board->lock);
    board->closing = true;
    pthread_cond_signal(&board->committer_wake);
    pthread_cond_signal(&board->prober_wake);
    pthread_mutex_unlock(&board->lock);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    if (started < SLEET_COUNT(actors))
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread");
    return sleet_runtime_result(runtime, err);
}
