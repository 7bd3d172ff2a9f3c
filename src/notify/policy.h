/* Who is to be told what, and when, as `notify.policy` says. */
#ifndef SLEET_NOTIFY_POLICY_H
#define SLEET_NOTIFY_POLICY_H

#include "notify/schedule.h"
#include "notify/scope.h"
#include "topology/arena.h"

#define SLEET_PEOPLE_MAX 100
#define SLEET_COOLDOWN_OF_RULES (-1)

/* Zeroed, it wants everything at once. */
typedef struct sleet_preferences {
    sleet_severity least_severity;
    struct pattern *locations;
    size_t location_count;
    sleet_schedule quiet_hours;
    int64_t escalate_after_ms;
} sleet_preferences;

typedef struct sleet_person {
    const char *name;
    const sleet_config *channels; /* A map from channels' ids to addresses. */
    sleet_preferences preferences;
} sleet_person;

/* Somebody on one channel. */
typedef struct sleet_recipient {
    const char *name; /* Empty for an address in the channel's `to`. */
    const char *address;
    const sleet_preferences *preferences;
} sleet_recipient;

typedef struct sleet_defrost {
    sleet_scope scope;
    sleet_schedule schedule;
} sleet_defrost;

typedef struct sleet_policy {
    int64_t remind_every_ms; /* 0 for never. */
    int64_t cooldown_ms;     /* Or SLEET_COOLDOWN_OF_RULES. */
    int64_t group_window_ms;
    int64_t rate_limit; /* 0 for none. */
    int64_t rate_period_ms;
    int64_t long_over_ms;
    int64_t history_ms;
    sleet_person *people;
    size_t person_count;
    sleet_defrost *defrosts;
    size_t defrost_count;

    sleet_config *file;
    struct named_zone *zones;
    sleet_arena arena;
} sleet_policy;

/* `node` is a map, the path of a file that holds one, or NULL for the defaults, and must outlive the result.
 * It loads time zones, as sleet_zone_load does. */
sleet_policy *sleet_policy_read(const sleet_config *node, sleet_error *err);
void sleet_policy_free(sleet_policy *policy);

bool sleet_preferences_want(const sleet_preferences *preferences, const sleet_alert *alert);

/* Whether a defrost window explains such an alert at this time. */
bool sleet_policy_defrosts(const sleet_policy *policy, const sleet_alert *alert, int64_t at_ms);

#endif
