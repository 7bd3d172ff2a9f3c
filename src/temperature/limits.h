/* What one rule, or the defaults, asks of a device. docs/rules.md describes each key. */
#ifndef SLEET_TEMPERATURE_LIMITS_H
#define SLEET_TEMPERATURE_LIMITS_H

#include <sleet/config.h>

#include "temperature/reading.h"

#define OFFLINE_AFTER_AUTO 0

/* A duration that is switched off is SLEET_NEVER. */
struct limits {
    double high;
    double low; /* -INFINITY when unset. */
    int64_t offline_after_ms;
    int64_t retire_after_ms;
    int64_t stuck_after_ms;
    int64_t rapid_within_ms;
    double rapid_degrees;

    int64_t cooldown_ms;
    int64_t high_delay_ms;
    int64_t low_delay_ms;
    double hysteresis;
    double high_step; /* How far beyond a limit the severity becomes HIGH. */
    double critical_step;

    double valid_min;
    double valid_max;
    bool valid_is_exact; /* The file set it, so it does not widen. */
    bool high_is_stated; /* By the file, rather than built in. */
    bool retired;
};

extern const struct limits sleet_built_in_limits;

/* Overrides `limits` with what `map`, which may be NULL, sets. `other_keys` are the caller's to read. */
bool sleet_limits_read(const sleet_config *map, const char *const *other_keys, struct limits *limits,
                       sleet_error *err);

/* sleet_config_apply that also refuses empty values: left unset, a limit would switch monitoring off, and a
 * pattern would match every device. */
bool sleet_rules_apply(const sleet_config *map, const sleet_option *options, const char *const *other_keys,
                       void *target, sleet_error *err);

#endif
