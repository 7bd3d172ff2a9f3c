#include "temperature/rules.h"

#include <stdlib.h>

#include "base/pattern.h"

#define USUAL_VALID_MIN (-50.0)
#define USUAL_VALID_MAX 100.0
#define VALID_BELOW_LIMITS 60.0
#define VALID_ABOVE_LIMITS 30.0

struct rule {
    struct pattern device;
    struct pattern location;
    struct pattern sensor_type;
    size_t position;
    struct limits limits;
};

static bool check_keys(const sleet_config *map, const char *const *keys, sleet_error *err)
{
    static const sleet_option no_options[] = {{0}};
    return sleet_config_expect(map, SLEET_CONFIG_MAP, err) &&
           sleet_config_apply(map, no_options, keys, NULL, err);
}

static bool read_valid(const sleet_config *node, struct limits *limits, sleet_error *err)
{
    if (node->kind != SLEET_CONFIG_LIST || node->count != 2)
        return sleet_config_fail(node, err, "valid must be a list of two numbers, such as [-50, 100]");
    if (!sleet_config_f64(&node->items[0], &limits->valid_min, err) ||
        !sleet_config_f64(&node->items[1], &limits->valid_max, err))
        return false;
    if (limits->valid_min > limits->valid_max)
        return sleet_config_fail(node, err, "valid starts at %g, above its end at %g", limits->valid_min,
                                 limits->valid_max);
    limits->valid_is_exact = true;
    return true;
}

/* Left unset, an empty limit would switch monitoring off, and an empty pattern would match every device. */
static bool check_filled(const sleet_config *map, sleet_error *err)
{
    for (size_t i = 0; map && i < map->count; i++)
        if (!sleet_config_get(map, map->items[i].name))
            return sleet_config_fail(&map->items[i], err, "%s is empty; give it a value or leave it out",
                                     map->items[i].name);
    return true;
}

/* Readings outside `valid` never reach the alert rules. An inherited limit is blamed on `valid`'s line. */
static bool check_breachable(const sleet_config *high, const sleet_config *low, const sleet_config *valid,
                             const struct limits *limits, sleet_error *err)
{
    if (limits->high_is_stated && limits->high >= limits->valid_max)
        return sleet_config_fail(high ? high : valid, err,
                                 "high (%g) can never alert, because valid ends at %g", limits->high,
                                 limits->valid_max);
    if (isfinite(limits->low) && limits->low <= limits->valid_min)
        return sleet_config_fail(low ? low : valid, err,
                                 "low (%g) can never alert, because valid starts at %g", limits->low,
                                 limits->valid_min);
    return true;
}

/* Overrides `limits` with what `map`, which may be NULL, sets. */
static bool read_limits(const sleet_config *map, struct limits *limits, sleet_error *err)
{
    const sleet_config *high = sleet_config_get(map, "high");
    const sleet_config *low = sleet_config_get(map, "low");
    const sleet_config *cooldown = sleet_config_get(map, "cooldown");
    const sleet_config *valid = sleet_config_get(map, "valid");
    if (!check_filled(map, err) || (high && !sleet_config_f64(high, &limits->high, err)) ||
        (low && !sleet_config_f64(low, &limits->low, err)) ||
        (cooldown && !sleet_config_duration(cooldown, &limits->cooldown_ms, err)) ||
        (valid && !read_valid(valid, limits, err)))
        return false;
    if (limits->low > limits->high)
        return sleet_config_fail(low ? low : high, err, "low (%g) is above high (%g)%s", limits->low,
                                 limits->high,
                                 low && high ? "" : "; what is not set here comes from the defaults");

    if (high)
        limits->high_is_stated = true;
    if (limits->valid_is_exact)
        return check_breachable(high, low, valid, limits, err);

    double lowest = isfinite(limits->low) ? limits->low : limits->high;
    limits->valid_min = fmin(USUAL_VALID_MIN, round_to_millionths(lowest - VALID_BELOW_LIMITS));
    limits->valid_max = fmax(USUAL_VALID_MAX, round_to_millionths(limits->high + VALID_ABOVE_LIMITS));
    return true;
}

static bool read_pattern(const sleet_config *match, const char *name, struct pattern *pattern,
                         sleet_error *err)
{
    const sleet_config *node = sleet_config_get(match, name);
    if (!node)
        return true;
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    *pattern = sleet_pattern_compile(node->text);
    return true;
}

static bool read_rule(const sleet_config *map, struct rule *rule, sleet_error *err)
{
    static const char *const rule_keys[] = {"match", "high", "low", "cooldown", "valid", NULL};
    static const char *const match_keys[] = {"deviceId", "location", "sensorType", NULL};
    if (!check_keys(map, rule_keys, err))
        return false;
    const sleet_config *match = sleet_config_get(map, "match");
    if (match && !check_keys(match, match_keys, err))
        return false;
    if (!match || match->count == 0)
        return sleet_config_fail(map, err, "a rule needs a match on deviceId, location or sensorType");

    return check_filled(match, err) && read_pattern(match, "deviceId", &rule->device, err) &&
           read_pattern(match, "location", &rule->location, err) &&
           read_pattern(match, "sensorType", &rule->sensor_type, err) && read_limits(map, &rule->limits, err);
}

static bool names_device(const struct rule *rule)
{
    return rule->device.kind == PATTERN_EXACT;
}

static int compare_names(sleet_str a, sleet_str b)
{
    if (a.len != b.len)
        return a.len < b.len ? -1 : 1;
    return memcmp(a.data, b.data, a.len);
}

static int compare_rules(const void *left, const void *right)
{
    const struct rule *a = left;
    const struct rule *b = right;
    int order = names_device(b) - names_device(a);
    if (order == 0 && names_device(a))
        order = compare_names(a->device.literal, b->device.literal);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static bool read_rules(const sleet_config *list, struct rules *rules, sleet_error *err)
{
    if (!sleet_config_expect(list, SLEET_CONFIG_LIST, err))
        return false;
    rules->items = sleet_alloc(list->count, sizeof *rules->items);
    rules->count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        struct rule *rule = &rules->items[i];
        rule->position = i;
        rule->limits = rules->defaults;
        if (!read_rule(&list->items[i], rule, err))
            return false;
        rules->named_count += names_device(rule);
    }
    qsort(rules->items, rules->count, sizeof *rules->items, compare_rules);
    return true;
}

bool sleet_rules_load(struct rules *rules, const char *path, sleet_error *err)
{
    static const char *const file_keys[] = {"defaults", "rules", NULL};
    static const char *const defaults_keys[] = {"high", "low", "cooldown", "valid", NULL};
    *rules = (struct rules){.defaults = {.high = 35, .low = -INFINITY, .cooldown_ms = 5 * MINUTE_MS}};

    const sleet_config *root = NULL;
    if (path) {
        root = rules->file = sleet_config_load(path, err);
        if (!root || !check_keys(root, file_keys, err))
            return false;
    }
    const sleet_config *defaults = sleet_config_get(root, "defaults");
    const sleet_config *list = sleet_config_get(root, "rules");
    if (root && !defaults && !list)
        return sleet_config_fail(root, err, "the rules file is empty; it needs defaults or rules");
    return (!defaults || check_keys(defaults, defaults_keys, err)) &&
           read_limits(defaults, &rules->defaults, err) && (!list || read_rules(list, rules, err));
}

void sleet_rules_release(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        sleet_pattern_release(&rules->items[i].device);
        sleet_pattern_release(&rules->items[i].location);
        sleet_pattern_release(&rules->items[i].sensor_type);
    }
    free(rules->items);
    sleet_config_free(rules->file);
    *rules = (struct rules){0};
}

static bool rule_matches(const struct rule *rule, const struct reading *reading)
{
    return sleet_pattern_matches(&rule->device, reading->device) &&
           sleet_pattern_matches(&rule->location, reading->location) &&
           sleet_pattern_matches(&rule->sensor_type, reading->sensor_type);
}

/* A binary search, because a file may hold a rule for each device of a fleet. */
static const struct rule *first_named_match(const struct rules *rules, const struct reading *reading)
{
    size_t at = 0;
    for (size_t end = rules->named_count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (compare_names(rules->items[middle].device.literal, reading->device) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < rules->named_count && sleet_str_equal(rules->items[at].device.literal, reading->device); at++)
        if (rule_matches(&rules->items[at], reading))
            return &rules->items[at];
    return NULL;
}

const struct limits *sleet_rules_search(const struct rules *rules, const struct reading *reading)
{
    const struct rule *named = first_named_match(rules, reading);
    size_t before = named ? named->position : SIZE_MAX;
    for (size_t i = rules->named_count; i < rules->count && rules->items[i].position < before; i++)
        if (rule_matches(&rules->items[i], reading))
            return &rules->items[i].limits;
    return named ? &named->limits : &rules->defaults;
}
