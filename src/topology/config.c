/* Reads the nodes of a sleet_config tree. */
#include <sleet/config.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const sleet_config *sleet_config_get(const sleet_config *map, const char *name)
{
    if (!map || map->kind != SLEET_CONFIG_MAP)
        return NULL;
    for (size_t i = 0; i < map->count; i++) {
        const sleet_config *item = &map->items[i];
        if (strcmp(item->name, name) == 0)
            return item->kind == SLEET_CONFIG_TEXT && !item->text[0] ? NULL : item;
    }
    return NULL;
}

bool sleet_config_locate(const sleet_config *node, sleet_error *err)
{
    err->kind = SLEET_ERR_CONFIG;
    return node && node->file && sleet_error_prefix(err, "%s:%zu", node->file, node->line);
}

bool sleet_config_fail(const sleet_config *node, sleet_error *err, const char *format, ...)
{
    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    sleet_fail(err, SLEET_ERR_CONFIG, "%s", cause);
    return sleet_config_locate(node, err);
}

static const char *label(const sleet_config *node)
{
    return node->name ? node->name : "this";
}

bool sleet_config_expect(const sleet_config *node, sleet_config_kind kind, sleet_error *err)
{
    static const char *const kinds[] = {
        [SLEET_CONFIG_TEXT] = "a single value",
        [SLEET_CONFIG_LIST] = "a list",
        [SLEET_CONFIG_MAP] = "a mapping of keys to values",
    };
    if (node->kind == kind)
        return true;
    bool empty = node->kind == SLEET_CONFIG_TEXT && !node->text[0];
    return sleet_config_fail(node, err, "%s must be %s, not %s", label(node), kinds[kind],
                             empty ? "empty" : kinds[node->kind]);
}

bool sleet_config_f64(const sleet_config *node, double *value, sleet_error *err)
{
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    char *end = NULL;
    double number = strtod(node->text, &end);
    bool decimal = node->text[strspn(node->text, "0123456789+-.eE")] == '\0';
    if (!decimal || end == node->text || *end || !isfinite(number))
        return sleet_config_fail(node, err, "%s must be a number such as 8 or -2.5, not \"%.40s\"",
                                 label(node), node->text);
    *value = number;
    return true;
}

bool sleet_config_duration(const sleet_config *node, int64_t *ms, sleet_error *err)
{
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    return sleet_parse_duration(node->text, ms, err) ||
           sleet_config_fail(node, err, "%s: %s", label(node), err->message);
}
