#include "base/pattern.h"

#include <fnmatch.h>

#include "temperature/reading.h"

struct pattern sleet_pattern_compile(const char *text)
{
    struct pattern pattern = {.kind = PATTERN_GENERAL, .literal = {text, strcspn(text, "*?[\\")}};
    const char *rest = text + pattern.literal.len;
    if (!*rest)
        pattern.kind = PATTERN_EXACT;
    else if (strcmp(rest, "*") == 0)
        pattern.kind = PATTERN_PREFIX;
    else if (strpbrk(rest, "?["))
        pattern.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return pattern;
}

void sleet_pattern_release(struct pattern *pattern)
{
    if (pattern->utf8)
        freelocale(pattern->utf8);
}

static bool matches_in_full(const struct pattern *pattern, sleet_str text)
{
    char terminated[READING_LOCATION_BYTES_MAX + 1];
    if (text.len >= sizeof terminated)
        return false;
    if (text.len)
        memcpy(terminated, text.data, text.len);
    terminated[text.len] = '\0';

    locale_t previous = uselocale(pattern->utf8);
    bool matches = fnmatch(pattern->literal.data, terminated, 0) == 0;
    uselocale(previous);
    return matches;
}

bool sleet_pattern_matches(const struct pattern *pattern, sleet_str text)
{
    if (pattern->kind == PATTERN_EXACT)
        return sleet_str_equal(text, pattern->literal);
    size_t len = pattern->literal.len;
    if (text.len < len || !sleet_str_equal((sleet_str){text.data, len}, pattern->literal))
        return false;
    return pattern->kind == PATTERN_PREFIX || matches_in_full(pattern, text);
}
