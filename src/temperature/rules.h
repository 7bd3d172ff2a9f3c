/* The rules file: which limits apply to a reading. */
#ifndef SLEET_TEMPERATURE_RULES_H
#define SLEET_TEMPERATURE_RULES_H

#include <sleet/config.h>

#include "temperature/reading.h"

struct limits {
    double high;
    double low; /* -INFINITY when unset. */
    int64_t cooldown_ms;
    double valid_min;
    double valid_max;
    bool valid_is_exact; /* The file set it, so it does not widen. */
    bool high_is_stated; /* By the file, rather than built in. */
};

struct rules {
    struct limits defaults;
    sleet_config *file; /* Owns the patterns' text. */

    /* First those that name one device, sorted by it; then the others. Ties keep the file's order. */
    struct rule *items;
    size_t count;
    size_t named_count;
};

#define RULES_OPTION(config_type, member)                                                                    \
    {                                                                                                        \
        .name = "rules", .type = SLEET_OPTION_STRING, .offset = offsetof(config_type, member),               \
        .help = "Path of the rules file. Without it the built-in limits apply."                              \
    }

/* `path` may be NULL. Release `rules` whatever the outcome. */
bool sleet_rules_load(struct rules *rules, const char *path, sleet_error *err);
void sleet_rules_release(struct rules *rules);

const struct limits *sleet_rules_search(const struct rules *rules, const struct reading *reading);

static inline const struct limits *rules_limits(const struct rules *rules, const struct reading *reading)
{
    return rules->count ? sleet_rules_search(rules, reading) : &rules->defaults;
}

#endif
