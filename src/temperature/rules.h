/* The rules file: which limits apply to a reading, and which sensors are expected to report. */
#ifndef SLEET_TEMPERATURE_RULES_H
#define SLEET_TEMPERATURE_RULES_H

#include "temperature/limits.h"
#include "temperature/matcher.h"

struct rules {
    sleet_config *file; /* Owns every text here. */
    struct matcher matcher;
    struct limits *limits; /* By what the matcher finds: each rule's, then the defaults. */

    /* Every rule takes temperatures in this range as valid. */
    double always_valid_min;
    double always_valid_max;

    struct reading *listed; /* Their texts alone, sorted by device. */
    size_t listed_count;
};

/* `path` may be NULL. Release `rules` whatever the outcome. */
bool sleet_rules_load(struct rules *rules, const char *path, sleet_error *err);
void sleet_rules_release(struct rules *rules);

/* NULL when the device is not listed. */
const struct reading *sleet_rules_listed(const struct rules *rules, sleet_str device);

#endif
