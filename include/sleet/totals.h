/* The count, sum, minimum, maximum and mean of finite numbers, with no drift however many there are. */
#ifndef SLEET_TOTALS_H
#define SLEET_TOTALS_H

#include <math.h>
#include <stdint.h>

/* Zeroed, it is empty. Bolts store it, so its layout never changes. */
typedef struct sleet_totals {
    int64_t count;
    double sum;
    double rounding; /* What adding to `sum` has lost. */
    double min;
    double max;
} sleet_totals;

/* Takes in `count` numbers, at least one. Knuth's two-sum finds what the addition loses. */
static inline void sleet_totals_add_many(sleet_totals *totals, int64_t count, double their_sum, double min,
                                         double max)
{
    if (totals->count == 0) {
        totals->min = min;
        totals->max = max;
    }
    totals->count += count;
    totals->min = min < totals->min ? min : totals->min;
    totals->max = max > totals->max ? max : totals->max;

    double sum = totals->sum + their_sum;
    double added = sum - totals->sum;
    totals->rounding += (totals->sum - (sum - added)) + (their_sum - added);
    totals->sum = sum;
}

static inline void sleet_totals_add(sleet_totals *totals, double value)
{
    sleet_totals_add_many(totals, 1, value, value, value);
}

static inline void sleet_totals_merge(sleet_totals *into, const sleet_totals *from)
{
    if (from->count == 0)
        return;
    sleet_totals_add_many(into, from->count, from->sum, from->min, from->max);
    into->rounding += from->rounding;
}

static inline double sleet_totals_sum(const sleet_totals *totals)
{
    return totals->sum + totals->rounding;
}

/* The division can round to just outside the numbers, as with three times 0.1. */
static inline double sleet_totals_mean(const sleet_totals *totals)
{
    return fmax(totals->min, fmin(totals->max, sleet_totals_sum(totals) / (double)totals->count));
}

#endif
