#include "temperature/limits.h"

#define USUAL_VALID_MIN (-50.0)
#define USUAL_VALID_MAX 100.0
#define VALID_BELOW_LIMITS 60.0
#define VALID_ABOVE_LIMITS 30.0

const struct limits sleet_built_in_limits = {
    .high = 35,
    .low = -INFINITY,
    .offline_after_ms = OFFLINE_AFTER_AUTO,
    .retire_after_ms = SLEET_NEVER,
    .stuck_after_ms = SLEET_NEVER,
    .rapid_within_ms = SLEET_NEVER,
    .cooldown_ms = 5 * MINUTE_MS,
    .high_step = 5,
    .critical_step = 10,
};

/* One mapping's keys: plain ones go straight into the limits, and the others are read from their nodes. */
struct keys {
    struct limits limits;
    const sleet_config *preset, *high, *low, *valid;
    const sleet_config *delay, *high_delay, *low_delay, *severity, *rapid_change;
    const sleet_config *offline_after, *retire_after, *stuck_after;
};

#define NODE_KEY(key)                                                                                        \
    {                                                                                                        \
        .name = #key, .type = SLEET_OPTION_NODE, .offset = offsetof(struct keys, key)                        \
    }

static const sleet_option options[] = {
    NODE_KEY(preset),
    NODE_KEY(high),
    NODE_KEY(low),
    NODE_KEY(valid),
    NODE_KEY(delay),
    NODE_KEY(high_delay),
    NODE_KEY(low_delay),
    NODE_KEY(severity),
    NODE_KEY(rapid_change),
    NODE_KEY(offline_after),
    NODE_KEY(retire_after),
    NODE_KEY(stuck_after),
    {.name = "cooldown", .type = SLEET_OPTION_DURATION, .offset = offsetof(struct keys, limits.cooldown_ms)},
    {.name = "hysteresis", .type = SLEET_OPTION_F64, .offset = offsetof(struct keys, limits.hysteresis)},
    {.name = "retired", .type = SLEET_OPTION_BOOL, .offset = offsetof(struct keys, limits.retired)},
    {0},
};

bool sleet_rules_apply(const sleet_config *map, const sleet_option *known, const char *const *other_keys,
                       void *target, sleet_error *err)
{
    if (!sleet_config_apply(map, known, other_keys, target, err))
        return false;
    for (size_t i = 0; map && i < map->count; i++)
        if (!sleet_config_get(map, map->items[i].name))
            return sleet_config_fail(&map->items[i], err, "%s is empty; give it a value or leave it out",
                                     map->items[i].name);
    return true;
}

static bool says(const sleet_config *node, const char *word)
{
    return strcmp(node->text, word) == 0;
}

/* Lets a rule undo what it would inherit. */
static bool says_off(const sleet_config *node)
{
    return says(node, "off") || says(node, "never") || says(node, "none");
}

static bool read_preset(const sleet_config *node, struct limits *limits, sleet_error *err)
{
    static const char *const names[] = {"vaccine_fridge", "freezer",     "ultra_cold",
                                        "chilled_food",   "frozen_food", NULL};
    static const double ranges[][2] = {{2, 8}, {-50, -15}, {-90, -60}, {0, 5}, {-INFINITY, -18}};
    size_t chosen = 0;
    if (!sleet_choose(node, names, &chosen, err))
        return false;
    limits->low = ranges[chosen][0];
    limits->high = ranges[chosen][1];
    return true;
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

static const sleet_config *either(const sleet_config *node, const sleet_config *other)
{
    return node ? node : other;
}

/* Readings outside `valid` never reach the limits. An inherited limit is blamed on `valid`'s line. */
static bool check_breachable(const struct keys *keys, sleet_error *err)
{
    const struct limits *limits = &keys->limits;
    if (limits->high_is_stated && limits->high >= limits->valid_max)
        return sleet_config_fail(either(keys->high, keys->valid), err,
                                 "high (%g) can never alert, because valid ends at %g", limits->high,
                                 limits->valid_max);
    if (isfinite(limits->low) && limits->low <= limits->valid_min)
        return sleet_config_fail(either(keys->low, keys->valid), err,
                                 "low (%g) can never alert, because valid starts at %g", limits->low,
                                 limits->valid_min);
    return true;
}

static bool read_range(struct keys *keys, sleet_error *err)
{
    struct limits *limits = &keys->limits;
    if ((keys->preset && !read_preset(keys->preset, limits, err)) ||
        (keys->high && !sleet_config_f64(keys->high, &limits->high, err)) ||
        (keys->valid && !read_valid(keys->valid, limits, err)))
        return false;
    if (keys->low && says_off(keys->low))
        limits->low = -INFINITY;
    else if (keys->low && !sleet_config_f64(keys->low, &limits->low, err))
        return false;
    if (limits->low > limits->high) {
        const char *source = keys->preset ? "; the other comes from the preset"
                                          : "; what is not set here comes from the defaults";
        return sleet_config_fail(either(keys->low, keys->high), err, "low (%g) is above high (%g)%s",
                                 limits->low, limits->high, keys->low && keys->high ? "" : source);
    }

    keys->high = either(keys->high, keys->preset);
    keys->low = either(keys->low, keys->preset);
    limits->high_is_stated |= keys->high != NULL;
    if (limits->valid_is_exact)
        return check_breachable(keys, err);
    double lowest = isfinite(limits->low) ? limits->low : limits->high;
    limits->valid_min = fmin(USUAL_VALID_MIN, round_to_millionths(lowest - VALID_BELOW_LIMITS));
    limits->valid_max = fmax(USUAL_VALID_MAX, round_to_millionths(limits->high + VALID_ABOVE_LIMITS));
    return true;
}

static bool check_hysteresis(const sleet_config *map, const struct limits *limits, sleet_error *err)
{
    const sleet_config *node = either(sleet_config_get(map, "hysteresis"), map);
    if (limits->hysteresis < 0)
        return sleet_config_fail(node, err, "hysteresis must not be negative");
    return limits->hysteresis <= round_to_millionths(limits->high - limits->low) || !isfinite(limits->low) ||
           sleet_config_fail(node, err, "hysteresis (%g) is wider than the range from low (%g) to high (%g)",
                             limits->hysteresis, limits->low, limits->high);
}

static bool read_severity(const sleet_config *node, struct limits *limits, sleet_error *err)
{
    static const sleet_option steps[] = {
        {.name = "high", .type = SLEET_OPTION_F64, .offset = offsetof(struct limits, high_step)},
        {.name = "critical", .type = SLEET_OPTION_F64, .offset = offsetof(struct limits, critical_step)},
        {0},
    };
    if (!sleet_rules_apply(node, steps, NULL, limits, err))
        return false;
    return (limits->high_step >= 0 && limits->high_step <= limits->critical_step) ||
           sleet_config_fail(
               node, err,
               "severity counts degrees beyond the limit, so its high (%g) must be from 0 to its "
               "critical (%g)",
               limits->high_step, limits->critical_step);
}

static bool read_rapid_change(const sleet_config *node, struct limits *limits, sleet_error *err)
{
    static const sleet_option parts[] = {
        {.name = "degrees",
         .type = SLEET_OPTION_F64,
         .required = true,
         .offset = offsetof(struct limits, rapid_degrees)},
        {.name = "within",
         .type = SLEET_OPTION_DURATION,
         .required = true,
         .offset = offsetof(struct limits, rapid_within_ms)},
        {0},
    };
    if (says_off(node)) {
        limits->rapid_within_ms = SLEET_NEVER;
        return true;
    }
    if (node->kind == SLEET_CONFIG_MAP && !sleet_rules_apply(node, parts, NULL, limits, err))
        return false;
    return (node->kind == SLEET_CONFIG_MAP && limits->rapid_degrees > 0 && limits->rapid_within_ms > 0) ||
           sleet_config_fail(node, err,
                             "rapid_change needs two values above 0, such as {degrees: 5, within: 10m}");
}

static bool read_delay(const sleet_config *node, int64_t *ms, sleet_error *err)
{
    return !node || sleet_config_duration(node, ms, err);
}

static bool read_period(const sleet_config *node, int64_t *ms, sleet_error *err)
{
    if (!node)
        return true;
    *ms = SLEET_NEVER;
    if (!says_off(node) && !sleet_config_duration(node, ms, err))
        return false;
    return *ms > 0 ||
           sleet_config_fail(node, err, "%s must be above 0; to switch it off, write off", node->name);
}

static bool read_durations(struct keys *keys, sleet_error *err)
{
    struct limits *limits = &keys->limits;
    if (keys->offline_after && says(keys->offline_after, "auto"))
        limits->offline_after_ms = OFFLINE_AFTER_AUTO;
    else if (!read_period(keys->offline_after, &limits->offline_after_ms, err))
        return false;
    return read_period(keys->retire_after, &limits->retire_after_ms, err) &&
           read_period(keys->stuck_after, &limits->stuck_after_ms, err) &&
           read_delay(keys->delay, &limits->high_delay_ms, err) &&
           read_delay(keys->delay, &limits->low_delay_ms, err) &&
           read_delay(keys->high_delay, &limits->high_delay_ms, err) &&
           read_delay(keys->low_delay, &limits->low_delay_ms, err);
}

bool sleet_limits_read(const sleet_config *map, const char *const *other_keys, struct limits *limits,
                       sleet_error *err)
{
    struct keys keys = {.limits = *limits};
    bool ok = sleet_rules_apply(map, options, other_keys, &keys, err) && read_range(&keys, err) &&
              check_hysteresis(map, &keys.limits, err) && read_durations(&keys, err) &&
              (!keys.severity || read_severity(keys.severity, &keys.limits, err)) &&
              (!keys.rapid_change || read_rapid_change(keys.rapid_change, &keys.limits, err));
    *limits = keys.limits;
    return ok;
}
