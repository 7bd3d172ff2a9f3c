/* Finds the first of many matches that fits a reading, without trying them all. */
#ifndef SLEET_TEMPERATURE_MATCHER_H
#define SLEET_TEMPERATURE_MATCHER_H

#include "base/pattern.h"
#include "temperature/reading.h"

enum match_field {
    MATCH_DEVICE,
    MATCH_LOCATION,
    MATCH_SENSOR_TYPE,
    MATCH_FIELD_COUNT,
};

/* Starts zeroed. */
struct matcher {
    struct match *matches;
    uint32_t count;
    uint32_t *group_ends;
    uint32_t group_count;

    /* Equal for the same patterns in the same order, also in another process. What `find` gave under one
     * fingerprint can be remembered with it. */
    uint64_t fingerprint;
};

/* Borrows the patterns, of which any may be NULL. */
void sleet_matcher_add(struct matcher *matcher, const char *const patterns[MATCH_FIELD_COUNT]);

/* Call it once, after the last match is added. */
void sleet_matcher_index(struct matcher *matcher);
void sleet_matcher_release(struct matcher *matcher);

/* The position, in order of adding, of the first match that fits; `count` if none does. */
uint32_t sleet_matcher_find(const struct matcher *matcher, const struct reading *reading);

/* Fills `positions` with a uint32_t for each that sleet_matcher_find might give, were the sensor type known.
 * Returns how many. It tries every match. */
size_t sleet_matcher_find_for_any_type(const struct matcher *matcher, sleet_str device, sleet_str location,
                                       sleet_buf *positions);

#endif
