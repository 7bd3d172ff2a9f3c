/* Spans of local time that recur every day, such as quiet hours and defrost windows. */
#ifndef SLEET_NOTIFY_SCHEDULE_H
#define SLEET_NOTIFY_SCHEDULE_H

#include <sleet/config.h>

#include "temperature/zone.h"

#define SLEET_DAY_MINUTES 1440

/* Zeroed, it covers no time. */
typedef struct sleet_schedule {
    const struct zone *zone;
    uint8_t minutes[SLEET_DAY_MINUTES / 8]; /* A bit for each minute of the day. */
} sleet_schedule;

/* Adds a span such as 22:00-07:00, whose end is not part of it. */
bool sleet_schedule_add(sleet_schedule *schedule, const sleet_config *span, sleet_error *err);

/* The answer changes only on a whole minute. */
bool sleet_schedule_covers(const sleet_schedule *schedule, int64_t at_ms);

#endif
