#include "delivery/deadline.h"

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

static void *close_consumer(void *consumer)
{
    rd_kafka_consumer_close(consumer);
    rd_kafka_destroy(consumer);
    return NULL;
}

void sleet_close_consumer_by(rd_kafka_t *consumer, int64_t deadline_ms)
{
    pthread_t closer;
    if (pthread_create(&closer, NULL, close_consumer, consumer) == 0)
        sleet_join_by(closer, deadline_ms);
    else
        close_consumer(consumer);
}
