#include "base/pattern.h"

#include <fnmatch.h>
#include <stdlib.h>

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
    char space[1024];
    char *terminated = text.len < sizeof space ? space : sleet_alloc(text.len + 1, 1);
    /* A zero byte would end the text early, and let "a@example.com\0x" pass for "*@example.com". */
    for (size_t i = 0; i < text.len; i++)
        terminated[i] = (char)(text.data[i] ? text.data[i] : '\1');
    terminated[text.len] = '\0';

    locale_t previous = uselocale(pattern->utf8);
    bool matches = fnmatch(pattern->literal.data, terminated, 0) == 0;
    uselocale(previous);
    if (terminated != space)
        free(terminated);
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
