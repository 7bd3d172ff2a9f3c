/* Shell-style patterns. The usual ones, "name" and "name*", cost one comparison. */
#ifndef SLEET_BASE_PATTERN_H
#define SLEET_BASE_PATTERN_H

#include <locale.h>

#include <sleet/buffer.h>

enum pattern_kind {
    PATTERN_PREFIX,
    PATTERN_EXACT,
    PATTERN_GENERAL,
};

/* Zeroed, it matches everything. */
struct pattern {
    enum pattern_kind kind;
    sleet_str literal; /* The start of the whole pattern, up to its first special character. */
    locale_t utf8;     /* Makes ? and [...] match a character, not a byte. */
};

/* Borrows `text`. */
struct pattern sleet_pattern_compile(const char *text);
void sleet_pattern_release(struct pattern *pattern);
bool sleet_pattern_matches(const struct pattern *pattern, sleet_str text);

#endif
