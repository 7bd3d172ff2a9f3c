/* The alert bolt learns a rhythm from the past alone. A report sees both sides of an interval, so it can
 * judge a device's first one, and is not misled by two outages in a row. */
#include "report/holding.h"

#include <stdlib.h>

#define GAP_MS_MIN (5 * MINUTE_MS)
#define STRETCH_MS MINUTE_MS
#define STRETCHES_EACH_SIDE 10

/* Fewer intervals than this prove no rhythm, so a long one is not believed. */
#define PROOF_INTERVALS 3
#define UNPROVEN_MS_MAX HOUR_MS

/* An interval that comes this often is a second pace, such as a logger's when it is not in alarm. */
#define PACE_INTERVALS 4

struct intervals {
    int64_t sorted_ms[2 * STRETCHES_EACH_SIDE];
    size_t count;
};

static void insert(struct intervals *intervals, int64_t ms)
{
    size_t at = intervals->count++;
    for (; at && intervals->sorted_ms[at - 1] > ms; at--)
        intervals->sorted_ms[at] = intervals->sorted_ms[at - 1];
    intervals->sorted_ms[at] = ms;
}

/* A stretch of at least a minute counts once, by its longest interval, so a burst cannot outvote the rest. */
static void gather(struct intervals *intervals, const struct point *at, const struct point *last)
{
    size_t most = intervals->count + STRETCHES_EACH_SIDE;
    ptrdiff_t step = last < at ? -1 : 1;
    int64_t stretch_ms = 0;
    int64_t longest_ms = 0;
    for (; at != last && intervals->count < most; at += step) {
        int64_t ms = llabs(at[step].at_ms - at->at_ms);
        stretch_ms += ms;
        longest_ms = sleet_later(longest_ms, ms);
        if (stretch_ms >= STRETCH_MS) {
            insert(intervals, longest_ms);
            stretch_ms = longest_ms = 0;
        }
    }
    if (intervals->count == 0 && longest_ms)
        insert(intervals, longest_ms);
}

static int64_t usual_interval_ms(const struct intervals *intervals)
{
    if (intervals->count == 0)
        return GAP_MS_MIN;
    return sleet_earlier(intervals->sorted_ms[(intervals->count - 1) / 2],
                         intervals->count < PROOF_INTERVALS ? UNPROVEN_MS_MAX : DAY_MS);
}

static int64_t slowest_pace_ms(const struct intervals *intervals)
{
    if (intervals->count < PACE_INTERVALS)
        return 0;
    return sleet_earlier(intervals->sorted_ms[intervals->count - PACE_INTERVALS], UNPROVEN_MS_MAX);
}

int64_t sleet_held_until(const struct evidence *evidence, const struct dossier *dossier, size_t at)
{
    const struct point *first = ITEMS(struct point, dossier->points);
    const struct point *last = first + ITEM_COUNT(struct point, dossier->points) - 1;
    const struct point *point = first + at;
    int64_t interval_ms = point < last ? point[1].at_ms - point->at_ms : SLEET_NEVER;
    int64_t stated_ms = point_placement(evidence, point)->limits->offline_after_ms;
    bool stated = stated_ms != OFFLINE_AFTER_AUTO && stated_ms != SLEET_NEVER;
    int64_t allowed_ms = stated ? stated_ms : GAP_MS_MIN;
    if (interval_ms <= allowed_ms)
        return point[1].at_ms;

    struct intervals around = {.count = 0};
    gather(&around, point, last);
    gather(&around, point, first);
    int64_t usual_ms = usual_interval_ms(&around);
    if (stated)
        return point->at_ms + sleet_earlier(usual_ms, stated_ms);
    bool is_gap = interval_ms > 2 * sleet_later(usual_ms, slowest_pace_ms(&around));
    return point->at_ms + (is_gap ? usual_ms : interval_ms);
}
