/* A device's hourly figures, put together from the average bolt's state and its archive in Redis. */
#ifndef SLEET_API_STORED_HOURS_H
#define SLEET_API_STORED_HOURS_H

#include "redis/follower.h"
#include "temperature/summary.h"

typedef struct sleet_hours_query {
    int32_t shard;
    const char *bolt; /* The average bolt's id. */
    sleet_str device;
    const struct hours_summary *summary;
    int64_t first; /* Buckets, both included. The cost grows with the part of this range that is kept. */
    int64_t last;
} sleet_hours_query;

/* Appends a struct slot for each hour that has readings, oldest first. */
bool sleet_read_hours(sleet_follower *follower, const sleet_hours_query *query, sleet_buf *slots,
                      sleet_error *err);

#endif
