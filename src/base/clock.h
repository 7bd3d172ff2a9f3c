#ifndef SLEET_BASE_CLOCK_H
#define SLEET_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t sleet_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Since the epoch. */
static inline int64_t sleet_wall_ms(void)
{
    return sleet_clock_ns(CLOCK_REALTIME) / 1000000;
}

/* For deadlines: it never steps. */
static inline int64_t sleet_steady_ms(void)
{
    return sleet_clock_ns(CLOCK_MONOTONIC) / 1000000;
}

#endif
