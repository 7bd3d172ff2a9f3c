/* Waits that end on time whatever a server does. Deadlines are on sleet_steady_ms's clock. */
#ifndef SLEET_BASE_WAIT_H
#define SLEET_BASE_WAIT_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns false once the deadline has passed. */
bool sleet_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms);

/* Past the deadline the thread is left to finish by itself, so it must own all that it uses. */
void sleet_join_by(pthread_t thread, int64_t deadline_ms);

#endif
