#include "temperature/rhythm.h"

#define BURST_MS (MINUTE_MS / 2)
#define PERIOD_MS_MIN (30 * MINUTE_MS)

static uint32_t capped(int64_t ms)
{
    return (uint32_t)sleet_earlier(ms, UINT32_MAX);
}

/* Two long gaps in a row lengthen the interval. Only a whole period without one shortens it. */
void sleet_rhythm_learn(struct rhythm *rhythm, int64_t gap_ms)
{
    uint32_t gap = capped(gap_ms + rhythm->burst_ms);
    rhythm->burst_ms = gap < BURST_MS ? gap : 0;
    if (gap < BURST_MS)
        return;

    uint32_t repeated = gap < rhythm->last_ms ? gap : rhythm->last_ms;
    rhythm->last_ms = gap;
    rhythm->period_ms = capped((int64_t)rhythm->period_ms + gap);
    if (gap > rhythm->longest_ms)
        rhythm->longest_ms = gap;

    if (repeated >= rhythm->usual_ms)
        rhythm->usual_ms = repeated;
    else if (rhythm->period_ms < sleet_later(PERIOD_MS_MIN, rhythm->usual_ms))
        return;
    else if (rhythm->longest_ms < rhythm->usual_ms)
        rhythm->usual_ms = rhythm->longest_ms;
    rhythm->period_ms = rhythm->longest_ms = 0;
}
