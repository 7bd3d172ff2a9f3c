#include "base/wait.h"

#include "base/clock.h"

static struct timespec timespec_of(int64_t ms)
{
    return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
}

bool sleet_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms)
{
    struct timespec deadline = timespec_of(deadline_ms);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) == 0;
}

void sleet_join_by(pthread_t thread, int64_t deadline_ms)
{
    /* On the wall clock, because ThreadSanitizer does not know pthread_clockjoin_np. */
    struct timespec deadline = timespec_of(sleet_wall_ms() + deadline_ms - sleet_steady_ms());
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}
