#include "notify/policy.h"

#include <stdlib.h>

#include "topology/options.h"

#define DEFROSTS_MAX 1000
#define USUAL_RATE_LIMIT 10
#define RATE_LIMIT_MAX 1000000

struct named_zone {
    const char *name;
    struct zone zone;
    struct named_zone *next;
};

#define DURATION(key, member, usual, text)                                                                   \
    {                                                                                                        \
        .name = (key), .type = SLEET_OPTION_DURATION, .default_text = (usual),                               \
        .offset = offsetof(sleet_policy, member), .help = (text)                                             \
    }

static const sleet_option policy_options[] = {
    DURATION("remind_every", remind_every_ms, "1h", "Between reminders of an open incident."),
    DURATION("cooldown", cooldown_ms, NULL, "A reopening this soon is flapping."),
    DURATION("group_window", group_window_ms, "10s", "News that follows a message this closely is grouped."),
    DURATION("rate_period", rate_period_ms, "10m", "The time that rate_limit counts in."),
    DURATION("long_over", long_over_ms, "6h", "A new channel keeps quiet about what ended this long before."),
    DURATION("history", history_ms, "30d", "How long past incidents are listed."),
    {0},
};

static const sleet_option person_options[] = {
    {.name = "name",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(sleet_person, name),
     .help = "Tells this recipient from the others."},
    {.name = "escalate_after",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(sleet_person, preferences.escalate_after_ms),
     .help = "Only incidents that nobody has acknowledged for this long."},
    {0},
};

static const sleet_option match_options[] = {
    {.name = "deviceId", .type = SLEET_OPTION_STRING, .offset = offsetof(sleet_scope, device)},
    {.name = "location", .type = SLEET_OPTION_STRING, .offset = offsetof(sleet_scope, location)},
    {.name = "type", .type = SLEET_OPTION_STRING, .offset = offsetof(sleet_scope, type)},
    {0},
};

/* One text may stand for a list of one. Returns how many there are, from `*first` on. */
static size_t items_of(const sleet_config *node, const sleet_config **first)
{
    *first = node && node->kind == SLEET_CONFIG_LIST ? node->items : node;
    return *first == node ? node != NULL : node->count;
}

/* An entry with no `timezone` keeps `*zone`. */
static bool read_zone(sleet_policy *policy, const sleet_config *entry, const struct zone **zone,
                      sleet_error *err)
{
    const sleet_config *name = sleet_config_get(entry, "timezone");
    if (!name)
        return true;
    struct named_zone *known = policy->zones;
    while (known && strcmp(known->name, name->text) != 0)
        known = known->next;
    if (!known) {
        known = sleet_arena_alloc(&policy->arena, 1, sizeof *known);
        *known = (struct named_zone){.name = name->text, .next = policy->zones};
        policy->zones = known;
        if (!sleet_config_expect(name, SLEET_CONFIG_TEXT, err))
            return false;
        if (!sleet_zone_load(&known->zone, name->text, err))
            return sleet_config_locate(name, err);
    }
    *zone = &known->zone;
    return true;
}

static bool read_schedule(sleet_policy *policy, const sleet_config *entry, const char *key,
                          sleet_schedule *schedule, sleet_error *err)
{
    const sleet_config *spans = NULL;
    size_t count = items_of(sleet_config_get(entry, key), &spans);
    bool valid = read_zone(policy, entry, &schedule->zone, err);
    for (size_t i = 0; valid && i < count; i++)
        valid = sleet_schedule_add(schedule, &spans[i], err);
    return valid;
}

static bool read_locations(sleet_policy *policy, const sleet_config *entry, sleet_preferences *preferences,
                           sleet_error *err)
{
    const sleet_config *texts = NULL;
    size_t count = items_of(sleet_config_get(entry, "locations"), &texts);
    preferences->locations = sleet_arena_alloc(&policy->arena, count, sizeof *preferences->locations);
    for (size_t i = 0; i < count; i++) {
        if (!sleet_config_expect(&texts[i], SLEET_CONFIG_TEXT, err))
            return false;
        preferences->locations[preferences->location_count++] = sleet_pattern_compile(texts[i].text);
    }
    return true;
}

static bool read_person(sleet_policy *policy, const sleet_config *entry, const struct zone *zone,
                        sleet_error *err)
{
    static const char *const other_keys[] = {"channels",    "least_severity", "locations",
                                             "quiet_hours", "timezone",       NULL};
    sleet_person *person = &policy->people[policy->person_count++];
    person->channels = sleet_options_require(entry, "channels", SLEET_CONFIG_MAP, err);
    if (!person->channels || !sleet_config_apply(entry, person_options, other_keys, person, err))
        return false;
    for (const sleet_person *other = policy->people; other < person; other++)
        if (strcmp(other->name, person->name) == 0)
            return sleet_config_fail(entry, err, "two recipients have the name \"%.100s\"", person->name);

    const sleet_config *least = sleet_config_get(entry, "least_severity");
    size_t steps = 0;
    if (least && !sleet_choose(least, sleet_severity_names, &steps, err))
        return false;
    person->preferences.least_severity = (sleet_severity)(SLEET_SEVERITY_MEDIUM + steps);
    person->preferences.quiet_hours.zone = zone;
    return read_locations(policy, entry, &person->preferences, err) &&
           read_schedule(policy, entry, "quiet_hours", &person->preferences.quiet_hours, err);
}

static bool read_defrost(sleet_policy *policy, const sleet_config *entry, const struct zone *zone,
                         sleet_error *err)
{
    static const sleet_option no_options[] = {{0}};
    static const char *const keys[] = {"match", "during", "timezone", NULL};
    sleet_defrost *defrost = &policy->defrosts[policy->defrost_count++];
    const sleet_config *match = sleet_options_require(entry, "match", SLEET_CONFIG_MAP, err);
    if (!match || !sleet_config_apply(entry, no_options, keys, defrost, err) ||
        !sleet_config_apply(match, match_options, NULL, &defrost->scope, err))
        return false;
    /* An unset variable must not turn one freezer's window into everybody's. */
    if (!defrost->scope.device && !defrost->scope.location)
        return sleet_config_fail(match, err, "match needs a deviceId or a location");
    if (!sleet_config_get(entry, "during"))
        return sleet_config_fail(entry, err, "a defrost window needs \"during\", such as 02:00-02:30");
    sleet_scope_compile(&defrost->scope);
    defrost->schedule.zone = zone;
    return read_schedule(policy, entry, "during", &defrost->schedule, err);
}

static bool check_list(const sleet_config *list, size_t most, sleet_error *err)
{
    return !list || (sleet_config_expect(list, SLEET_CONFIG_LIST, err) &&
                     (list->count <= most ||
                      sleet_config_fail(list, err, "%s has more than %zu entries", list->name, most)));
}

static bool fill(sleet_policy *policy, const sleet_config *map, sleet_error *err)
{
    static const char *const other_keys[] = {"rate_limit", "timezone", "recipients", "defrost", NULL};
    static const struct zone utc;
    if (map && !sleet_config_expect(map, SLEET_CONFIG_MAP, err))
        return false;
    const struct zone *zone = &utc;
    const sleet_config *limit = sleet_config_get(map, "rate_limit");
    const sleet_config *people = sleet_config_get(map, "recipients");
    const sleet_config *defrosts = sleet_config_get(map, "defrost");
    policy->rate_limit = USUAL_RATE_LIMIT;
    policy->cooldown_ms = SLEET_COOLDOWN_OF_RULES;
    bool valid = sleet_config_apply(map, policy_options, other_keys, policy, err) &&
                 (!limit || sleet_options_integer(limit, 0, RATE_LIMIT_MAX, &policy->rate_limit, err)) &&
                 read_zone(policy, map, &zone, err) && check_list(people, SLEET_PEOPLE_MAX, err) &&
                 check_list(defrosts, DEFROSTS_MAX, err);
    if (valid && people)
        policy->people = sleet_arena_alloc(&policy->arena, people->count, sizeof *policy->people);
    if (valid && defrosts)
        policy->defrosts = sleet_arena_alloc(&policy->arena, defrosts->count, sizeof *policy->defrosts);
    for (size_t i = 0; valid && people && i < people->count; i++)
        valid = read_person(policy, &people->items[i], zone, err);
    for (size_t i = 0; valid && defrosts && i < defrosts->count; i++)
        valid = read_defrost(policy, &defrosts->items[i], zone, err);
    return valid;
}

sleet_policy *sleet_policy_read(const sleet_config *node, sleet_error *err)
{
    sleet_policy *policy = sleet_alloc(1, sizeof *policy);
    bool is_path = node && node->kind == SLEET_CONFIG_TEXT;
    if (is_path)
        node = policy->file = sleet_config_load(node->text, err);
    if ((node || !is_path) && fill(policy, node, err))
        return policy;
    sleet_policy_free(policy);
    return NULL;
}

void sleet_policy_free(sleet_policy *policy)
{
    if (!policy)
        return;
    for (size_t i = 0; i < policy->person_count; i++)
        for (size_t at = 0; at < policy->people[i].preferences.location_count; at++)
            sleet_pattern_release(&policy->people[i].preferences.locations[at]);
    for (size_t i = 0; i < policy->defrost_count; i++)
        sleet_scope_release(&policy->defrosts[i].scope);
    for (struct named_zone *known = policy->zones; known; known = known->next)
        sleet_zone_release(&known->zone);
    sleet_arena_free(&policy->arena);
    sleet_config_free(policy->file);
    free(policy);
}

bool sleet_preferences_want(const sleet_preferences *preferences, const sleet_alert *alert)
{
    /* A sensor that never reported has no location, and must be somebody's concern. */
    bool theirs = preferences->location_count == 0 || alert->location.len == 0;
    for (size_t i = 0; !theirs && i < preferences->location_count; i++)
        theirs = sleet_pattern_matches(&preferences->locations[i], alert->location);
    return theirs && sleet_alert_severity(alert) >= preferences->least_severity;
}

bool sleet_policy_defrosts(const sleet_policy *policy, const sleet_alert *alert, int64_t at_ms)
{
    bool is_warming = sleet_str_equal(alert->type, sleet_str_of("HIGH_TEMPERATURE")) ||
                      sleet_str_equal(alert->type, sleet_str_of("RAPID_CHANGE"));
    for (size_t i = 0; i < policy->defrost_count; i++) {
        const sleet_defrost *defrost = &policy->defrosts[i];
        if ((is_warming || defrost->scope.type) && sleet_scope_covers(&defrost->scope, alert) &&
            sleet_schedule_covers(&defrost->schedule, at_ms))
            return true;
    }
    return false;
}
