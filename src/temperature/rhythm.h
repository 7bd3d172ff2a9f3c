/* Learns a device's usual interval from the gaps between its timestamps. An outage does not lengthen it, and
 * a burst does not shorten it. */
#ifndef SLEET_TEMPERATURE_RHYTHM_H
#define SLEET_TEMPERATURE_RHYTHM_H

#include "temperature/reading.h"

/* Zeroed, it knows nothing. Times stop at UINT32_MAX, which is 49 days. */
struct rhythm {
    uint32_t usual_ms; /* 0 until there have been two gaps. */
    uint32_t last_ms;
    uint32_t burst_ms;   /* Short gaps, until together they count as one. */
    uint32_t period_ms;  /* Time since `usual_ms` was last confirmed. */
    uint32_t longest_ms; /* The longest gap in that time. */
};

void sleet_rhythm_learn(struct rhythm *rhythm, int64_t gap_ms);

static inline int64_t rhythm_usual_ms(const struct rhythm *rhythm)
{
    return rhythm->usual_ms ? rhythm->usual_ms : rhythm->last_ms;
}

#endif
