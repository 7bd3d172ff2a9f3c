#include "temperature/rules.h"

#include <stdlib.h>

/* A rule's `match`, or an entry of `sensors`. */
struct names {
    const char *texts[MATCH_FIELD_COUNT];
};

static const sleet_option name_options[] = {
    {.name = "deviceId", .type = SLEET_OPTION_STRING, .offset = offsetof(struct names, texts[MATCH_DEVICE])},
    {.name = "location",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct names, texts[MATCH_LOCATION])},
    {.name = "sensorType",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct names, texts[MATCH_SENSOR_TYPE])},
    {0},
};

static bool list_sensor(const sleet_config *node, const struct names *names, struct rules *rules,
                        sleet_error *err)
{
    static const size_t bytes_max[] = {READING_DEVICE_BYTES_MAX, READING_LOCATION_BYTES_MAX,
                                       READING_SENSOR_TYPE_BYTES_MAX};
    sleet_str texts[MATCH_FIELD_COUNT];
    for (size_t field = 0; field < MATCH_FIELD_COUNT; field++) {
        texts[field] = sleet_str_of(names->texts[field] ? names->texts[field] : "");
        if (texts[field].len > bytes_max[field])
            return sleet_config_fail(node, err, "%s is longer than %zu bytes", name_options[field].name,
                                     bytes_max[field]);
    }
    if (sleet_str_is_blank(texts[MATCH_DEVICE]))
        return sleet_config_fail(node, err, "a listed sensor needs a deviceId");
    rules->listed[rules->listed_count++] = (struct reading){.device = texts[MATCH_DEVICE],
                                                            .location = texts[MATCH_LOCATION],
                                                            .sensor_type = texts[MATCH_SENSOR_TYPE]};
    return true;
}

static bool read_sensor(const sleet_config *node, struct rules *rules, sleet_error *err)
{
    struct names names = {{node->text}};
    return (node->kind == SLEET_CONFIG_TEXT || sleet_rules_apply(node, name_options, NULL, &names, err)) &&
           list_sensor(node, &names, rules, err);
}

/* Whoever says how long one device may be silent expects it to report. */
static bool expects_device(const sleet_config *rule, const sleet_config *match, const char *device)
{
    return sleet_config_get(rule, "offline_after") && match->count == 1 && device &&
           !strpbrk(device, "*?[\\");
}

static bool read_rule(const sleet_config *map, struct limits *limits, struct rules *rules, sleet_error *err)
{
    static const char *const own_keys[] = {"match", NULL};
    if (!sleet_limits_read(map, own_keys, limits, err))
        return false;
    const sleet_config *match = sleet_config_get(map, "match");
    struct names names = {0};
    if (!sleet_rules_apply(match, name_options, NULL, &names, err))
        return false;
    if (!match || match->count == 0)
        return sleet_config_fail(map, err, "a rule needs a match on deviceId, location or sensorType");
    sleet_matcher_add(&rules->matcher, names.texts);

    rules->always_valid_min = fmax(rules->always_valid_min, limits->valid_min);
    rules->always_valid_max = fmin(rules->always_valid_max, limits->valid_max);
    return !expects_device(map, match, names.texts[MATCH_DEVICE]) || list_sensor(match, &names, rules, err);
}

static int compare_devices(const void *left, const void *right)
{
    sleet_str a = ((const struct reading *)left)->device;
    sleet_str b = ((const struct reading *)right)->device;
    if (a.len != b.len)
        return a.len < b.len ? -1 : 1;
    return memcmp(a.data, b.data, a.len);
}

/* Of a device's entries, that with a location comes first. */
static int compare_entries(const void *left, const void *right)
{
    int order = compare_devices(left, right);
    return order ? order
                 : (int)((const struct reading *)right)->location.len -
                       (int)((const struct reading *)left)->location.len;
}

static void index_listed(struct rules *rules)
{
    qsort(rules->listed, rules->listed_count, sizeof *rules->listed, compare_entries);
    size_t kept = 0;
    for (size_t i = 0; i < rules->listed_count; i++)
        if (kept == 0 || compare_devices(&rules->listed[kept - 1], &rules->listed[i]) != 0)
            rules->listed[kept++] = rules->listed[i];
    rules->listed_count = kept;
}

static bool read_file(const sleet_config *root, struct rules *rules, sleet_error *err)
{
    const sleet_config *defaults = sleet_config_get(root, "defaults");
    const sleet_config *list = sleet_config_get(root, "rules");
    const sleet_config *sensors = sleet_config_get(root, "sensors");
    if (root && !defaults && !list && !sensors)
        return sleet_config_fail(root, err, "the rules file is empty; it needs defaults, rules or sensors");
    if ((list && !sleet_config_expect(list, SLEET_CONFIG_LIST, err)) ||
        (sensors && !sleet_config_expect(sensors, SLEET_CONFIG_LIST, err)))
        return false;
    size_t rule_count = list ? list->count : 0;
    size_t sensor_count = sensors ? sensors->count : 0;
    rules->limits = sleet_alloc(rule_count + 1, sizeof *rules->limits);
    rules->listed = sleet_alloc(rule_count + sensor_count + 1, sizeof *rules->listed);

    struct limits *fallback = &rules->limits[rule_count];
    *fallback = sleet_built_in_limits;
    if (!sleet_limits_read(defaults, NULL, fallback, err))
        return false;
    rules->always_valid_min = fallback->valid_min;
    rules->always_valid_max = fallback->valid_max;
    for (size_t i = 0; i < rule_count; i++) {
        rules->limits[i] = *fallback;
        if (!read_rule(&list->items[i], &rules->limits[i], rules, err))
            return false;
    }
    for (size_t i = 0; i < sensor_count; i++)
        if (!read_sensor(&sensors->items[i], rules, err))
            return false;
    sleet_matcher_index(&rules->matcher);
    index_listed(rules);
    return true;
}

bool sleet_rules_load(struct rules *rules, const char *path, sleet_error *err)
{
    static const char *const file_keys[] = {"defaults", "rules", "sensors", NULL};
    *rules = (struct rules){0};
    if (path) {
        rules->file = sleet_config_load(path, err);
        if (!rules->file || !sleet_config_apply(rules->file, NULL, file_keys, NULL, err))
            return false;
    }
    return read_file(rules->file, rules, err);
}

void sleet_rules_release(struct rules *rules)
{
    sleet_matcher_release(&rules->matcher);
    free(rules->limits);
    free(rules->listed);
    sleet_config_free(rules->file);
    *rules = (struct rules){0};
}

const struct reading *sleet_rules_listed(const struct rules *rules, sleet_str device)
{
    const struct reading wanted = {.device = device};
    return bsearch(&wanted, rules->listed, rules->listed_count, sizeof wanted, compare_devices);
}
