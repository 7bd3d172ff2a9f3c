#ifndef SLEET_BASE_TIME_UNITS_H
#define SLEET_BASE_TIME_UNITS_H

#include <stdint.h>

#define MINUTE_MS INT64_C(60000)
#define HOUR_MS INT64_C(3600000)
#define DAY_MS INT64_C(86400000)

/* Rounds down, where C's division rounds towards zero. `divisor` is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

#endif
