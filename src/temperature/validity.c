#include "temperature/validity.h"

#include <stdlib.h>

#include "base/hash.h"

#define REMEMBERED_MAX (1 << 16)

struct remembered_match {
    uint64_t hash; /* Of the reading's texts and the rules' patterns. */
    uint32_t rule;
};

void sleet_validity_release(struct validity *validity)
{
    free(validity->matches);
}

const struct limits *sleet_validity_limits(struct validity *validity, const struct rules *rules,
                                           const struct reading *reading)
{
    if (rules->matcher.count == 0)
        return &rules->limits[0];
    if (!validity->matches)
        validity->matches = sleet_alloc(REMEMBERED_MAX, sizeof *validity->matches);
    uint64_t hash = sleet_hash(reading->device, rules->matcher.fingerprint);
    hash = sleet_hash(reading->sensor_type, sleet_hash(reading->location, hash));
    struct remembered_match *match = &validity->matches[hash % REMEMBERED_MAX];
    if (match->hash != hash || match->rule > rules->matcher.count)
        *match = (struct remembered_match){hash, sleet_matcher_find(&rules->matcher, reading)};
    return &rules->limits[match->rule];
}

bool sleet_validity_check(struct validity *validity, const struct rules *rules, const struct reading *reading,
                          sleet_error *err)
{
    if (reading->celsius >= rules->always_valid_min && reading->celsius <= rules->always_valid_max)
        return true;
    const struct limits *limits = sleet_validity_limits(validity, rules, reading);
    return (reading->celsius >= limits->valid_min && reading->celsius <= limits->valid_max) ||
           sleet_reject(err, "out_of_range", "temperature %.15g°C is outside the valid range, %.15g to %.15g",
                        reading->celsius, limits->valid_min, limits->valid_max);
}
