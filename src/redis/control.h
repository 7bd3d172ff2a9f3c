/*
 * A topology's switch and its live replicas, in the hash NAME:control:
 *
 *   inactive         present after `sleet deactivate`
 *   replica:ID       "1 SEEN STARTED READING FIGURES": the format's version, two times by Redis's clock,
 *                    0 or 1, and its metrics as api/tally.h packs them
 */
#ifndef SLEET_REDIS_CONTROL_H
#define SLEET_REDIS_CONTROL_H

#include <stdint.h>

#include "redis/connection.h"

/* A replica reports this often, and counts as gone after five times as long. */
#define SLEET_REPORT_EVERY_MS 1000

typedef struct sleet_control_facts {
    bool known; /* It has run, or was deactivated. */
    bool active;
    int64_t replicas;
    int64_t reading;   /* Replicas that take input. */
    int64_t uptime_ms; /* Of the oldest. */
} sleet_control_facts;

bool sleet_control_is_active(sleet_redis *redis, const char *name, bool *active, sleet_error *err);
bool sleet_control_set_active(sleet_redis *redis, const char *name, bool active, sleet_error *err);

bool sleet_control_report(sleet_redis *redis, const char *name, uint64_t replica, bool reading,
                          sleet_str figures, sleet_error *err);
bool sleet_control_leave(sleet_redis *redis, const char *name, uint64_t replica, sleet_error *err);

bool sleet_control_describe(sleet_redis *redis, const char *name, sleet_control_facts *facts,
                            sleet_error *err);

/* The same with no look at the state, so `known` may be false. Appends each live replica's as a sized text.
 */
bool sleet_control_describe_figures(sleet_redis *redis, const char *name, sleet_control_facts *facts,
                                    sleet_buf *figures, sleet_error *err);

/* Appends the name of each topology that has state here, with a zero after each. Names may repeat. */
bool sleet_control_list(sleet_redis *redis, sleet_buf *names, sleet_error *err);

#endif
