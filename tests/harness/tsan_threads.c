/* Preloaded under ThreadSanitizer, which cannot see the C11 threads that librdkafka uses and crashes in a
 * thread that it did not see start. glibc's C11 types are its POSIX ones, which it does see. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

struct start {
    thrd_start_t function;
    void *argument;
};

static int outcome(int failed)
{
    return failed ? thrd_error : thrd_success;
}

static void *start_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    return (void *)(intptr_t)start.function(start.argument);
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return thrd_nomem;
    *start = (struct start){function, argument};
    return outcome(pthread_create(thread, NULL, start_thread, start));
}

int thrd_join(thrd_t thread, int *result)
{
    void *value = NULL;
    int failed = pthread_join(thread, &value);
    if (result)
        *result = (int)(intptr_t)value;
    return outcome(failed);
}

int mtx_lock(mtx_t *mutex)
{
    return outcome(pthread_mutex_lock((void *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return outcome(pthread_mutex_unlock((void *)mutex));
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return outcome(pthread_cond_wait((void *)condition, (void *)mutex));
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    return pthread_cond_timedwait((void *)condition, (void *)mutex, deadline) ? thrd_timedout : thrd_success;
}
