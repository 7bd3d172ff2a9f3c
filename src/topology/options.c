#include "topology/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "topology/choices.h"
#include "topology/topics.h"

static bool fail_missing(const sleet_config *map, const char *name, sleet_error *err)
{
    return sleet_config_fail(map, err, "\"%s\" is required, but is missing or empty", name);
}

const sleet_config *sleet_options_require(const sleet_config *map, const char *name, sleet_config_kind kind,
                                          sleet_error *err)
{
    if (!sleet_config_expect(map, SLEET_CONFIG_MAP, err))
        return NULL;
    const sleet_config *node = sleet_config_get(map, name);
    if (!node || (node->kind == SLEET_CONFIG_LIST && kind == SLEET_CONFIG_LIST && node->count == 0)) {
        fail_missing(node ? node : map, name, err);
        return NULL;
    }
    return sleet_config_expect(node, kind, err) ? node : NULL;
}

bool sleet_options_integer(const sleet_config *node, int64_t min, int64_t max, int64_t *value,
                           sleet_error *err)
{
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(node->text, &end, 10);
    if (end == node->text || *end)
        return sleet_config_fail(node, err, "%s must be a whole number, not \"%.40s\"", node->name,
                                 node->text);
    if (errno == ERANGE || number < min || number > max)
        return sleet_config_fail(node, err, "%s must be from %" PRId64 " to %" PRId64 ", not %.40s",
                                 node->name, min, max, node->text);
    *value = number;
    return true;
}

static bool read_bool(const sleet_config *node, bool *value, sleet_error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < SLEET_COUNT(words); i++) {
        if (strcasecmp(node->text, words[i]) == 0) {
            *value = i % 2 == 1;
            return true;
        }
    }
    return sleet_config_fail(node, err, "%s must be true or false, not \"%.40s\"", node->name, node->text);
}

static bool read_pairs(const sleet_config *node, sleet_pairs *pairs, sleet_error *err)
{
    for (size_t i = 0; i < node->count; i++) {
        if (!sleet_config_expect(&node->items[i], SLEET_CONFIG_TEXT, err))
            return false;
    }
    *pairs = node->pairs;
    return true;
}

static bool read_field(const sleet_config *node, sleet_type wanted, const sleet_field *input,
                       sleet_field_ref *field, sleet_error *err)
{
    if (!sleet_choose_field(node, input, field, err))
        return false;
    if (wanted && input[*field].type != wanted)
        return sleet_config_fail(node, err, "%s needs a field of type %s, but \"%s\" is %s", node->name,
                                 sleet_type_name(wanted), node->text, sleet_type_name(input[*field].type));
    return true;
}

static bool read_option(const sleet_config *node, const sleet_option *option, const sleet_option_scope *scope,
                        void *place, sleet_error *err)
{
    if (option->type != SLEET_OPTION_NODE &&
        !sleet_config_expect(node, option->type == SLEET_OPTION_PAIRS ? SLEET_CONFIG_MAP : SLEET_CONFIG_TEXT,
                             err))
        return false;
    switch (option->type) {
    case SLEET_OPTION_STRING:
        *(const char **)place = node->text;
        return true;
    case SLEET_OPTION_BOOL:
        return read_bool(node, place, err);
    case SLEET_OPTION_I64:
        return sleet_options_integer(node, INT64_MIN, INT64_MAX, place, err);
    case SLEET_OPTION_F64:
        return sleet_config_f64(node, place, err);
    case SLEET_OPTION_DURATION:
        return sleet_config_duration(node, place, err);
    case SLEET_OPTION_PAIRS:
        return read_pairs(node, place, err);
    case SLEET_OPTION_NODE:
        *(const sleet_config **)place = node;
        return true;
    case SLEET_OPTION_FIELD:
        if (scope && scope->input)
            return read_field(node, option->field_type, scope->input, place, err);
        break;
    case SLEET_OPTION_TOPIC:
        if (scope)
            return sleet_topics_bind_output(scope->topology, node, place, err);
        break;
    }
    return sleet_config_fail(node, err, "%s is a kind of option that cannot be used here", option->name);
}

static bool check_key(const sleet_config *item, const sleet_option *options, const char *const *other_keys,
                      sleet_error *err)
{
    sleet_choices choices = {.given = item->name};
    for (const char *const *key = other_keys; key && *key; key++) {
        if (sleet_choices_offer(&choices, *key))
            return true;
    }
    for (const sleet_option *option = options; option && option->name; option++) {
        if (sleet_choices_offer(&choices, option->name))
            return true;
    }
    return sleet_choices_fail(&choices, item, "key", err);
}

bool sleet_options_apply(const sleet_config *map, const sleet_option *options, const char *const *other_keys,
                         const sleet_option_scope *scope, void *target, sleet_error *err)
{
    static const sleet_config absent = {.kind = SLEET_CONFIG_MAP};
    if (!map)
        map = &absent;
    if (!sleet_config_expect(map, SLEET_CONFIG_MAP, err))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        if (!check_key(&map->items[i], options, other_keys, err))
            return false;
    }
    for (const sleet_option *option = options; option && option->name; option++) {
        sleet_config fallback = {
            .file = map->file, .line = map->line, .name = option->name, .text = option->default_text};
        const sleet_config *node = sleet_config_get(map, option->name);
        if (!node && option->default_text && option->default_text[0] && option->type != SLEET_OPTION_NODE)
            node = &fallback;
        if (!node && option->required)
            return fail_missing(map, option->name, err);
        if (node && !read_option(node, option, scope, (char *)target + option->offset, err))
            return false;
    }
    return true;
}

bool sleet_config_apply(const sleet_config *map, const sleet_option *options, const char *const *other_keys,
                        void *target, sleet_error *err)
{
    return sleet_options_apply(map, options, other_keys, NULL, target, err);
}
