/* How one device's hours are stored: two slots in keyed state, and the closed hours in the archive.
 *
 * A function that returns `struct hours *` may have resized the state; earlier pointers are then invalid. */
#ifndef SLEET_TEMPERATURE_HOURS_H
#define SLEET_TEMPERATURE_HOURS_H

#include <sleet/window.h>

#include "temperature/reading.h"

/* Covers the layouts of both the state and the archive's values, which are totals by hour bucket. */
#define HOURS_VERSION 1

enum slot_name {
    SLOT_NEWEST,
    SLOT_CORRECTED, /* A closed hour, so that a run of late readings reads the archive once. */
    SLOT_COUNT,
};

/* Empty while its count is 0. */
struct slot {
    sleet_totals totals;
    int32_t bucket;
    bool closed;
    bool unpublished;
    bool unsaved; /* The archive does not have these totals. */
};

/* Buckets, both included, whose hours are stored. */
struct span {
    int32_t first;
    int32_t last;
};

struct hours {
    struct reading_trail trail;
    struct slot slots[SLOT_COUNT];

    /* The key's timer is the earliest of these. */
    int64_t close_ms;
    int64_t settle_ms;
    int64_t sweep_ms;

    int32_t sweep_floor;   /* What `floor` becomes at `sweep_ms`. */
    int32_t floor;         /* Hours below it have been dropped. */
    int32_t newest_origin; /* Of the reading that set the trail's newest time. */
    uint32_t span_count;
    uint16_t location_len[SLOT_COUNT];
    bool first_hour_partial; /* It was rebuilt, and Kafka may have lost the start of it. */
    bool spans_have_gaps;    /* Otherwise every hour in a span is stored. */

    struct span spans[]; /* In order, covering every closed hour. The slots' locations follow them. */
};

static inline sleet_str hours_location(const struct hours *hours, enum slot_name slot)
{
    const char *first = (const char *)(hours->spans + hours->span_count);
    return (sleet_str){first + (slot == SLOT_NEWEST ? 0 : hours->location_len[SLOT_NEWEST]),
                       hours->location_len[slot]};
}

struct hours *sleet_hours_set_location(struct hours *hours, enum slot_name slot, sleet_str location,
                                       sleet_collector *out);

/* Notes that the archive has, or will have, this bucket. */
struct hours *sleet_hours_track(struct hours *hours, int32_t bucket, sleet_collector *out);

/* Drops the archive's hours below `floor`. */
struct hours *sleet_hours_drop_below(struct hours *hours, int32_t floor, sleet_collector *out);

void sleet_hours_save(struct slot *slot, sleet_collector *out);

/* The totals are zero for an hour that was never stored. */
bool sleet_hours_load(const struct hours *hours, int32_t bucket, sleet_totals *totals, sleet_collector *out,
                      sleet_error *err);

#endif
