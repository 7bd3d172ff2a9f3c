/* Each match is filed under its anchor: the longest literal text that one of its patterns starts or ends
 * with. Anchors of one field, end and length form a sorted group, so a search is one bisection per group. */
#include "temperature/matcher.h"

#include <stdlib.h>

#include "base/hash.h"

#define SPECIALS "*?[]\\"

struct match {
    struct pattern patterns[MATCH_FIELD_COUNT];
    enum match_field field;
    bool at_end;
    sleet_str anchor;
    sleet_str inner[MATCH_FIELD_COUNT]; /* Literal text behind the first wildcards: cheap to rule out. */
    uint32_t position;
};

static sleet_str literal_end(const char *pattern)
{
    const char *start = pattern + strlen(pattern);
    while (start > pattern && !strchr(SPECIALS, start[-1]))
        start--;
    return sleet_str_of(start);
}

static sleet_str literal_inside(const char *pattern)
{
    pattern += strcspn(pattern, SPECIALS);
    pattern += strspn(pattern, "*?");
    return (sleet_str){pattern, strcspn(pattern, SPECIALS)};
}

static void offer_anchor(struct match *match, enum match_field field, bool at_end, sleet_str anchor)
{
    /* A whole device id beats any other, as many devices share a location. */
    if (anchor.len <= match->anchor.len ||
        (field != MATCH_DEVICE && match->patterns[MATCH_DEVICE].kind == PATTERN_EXACT))
        return;
    match->field = field;
    match->at_end = at_end;
    match->anchor = anchor;
}

void sleet_matcher_add(struct matcher *matcher, const char *const patterns[MATCH_FIELD_COUNT])
{
    /* The room doubles at each power of two. */
    if ((matcher->count & (matcher->count - 1)) == 0)
        matcher->matches =
            sleet_realloc(matcher->matches, 2 * (size_t)matcher->count + 1, sizeof *matcher->matches);
    struct match *match = &matcher->matches[matcher->count];
    *match = (struct match){.position = matcher->count++};
    for (enum match_field field = MATCH_DEVICE; field < MATCH_FIELD_COUNT; field++) {
        const char *text = patterns[field] ? patterns[field] : "*";
        match->patterns[field] = sleet_pattern_compile(text);
        matcher->fingerprint = sleet_hash(sleet_str_of(text), matcher->fingerprint);
        match->inner[field] = literal_inside(text);
        offer_anchor(match, field, false, match->patterns[field].literal);
        offer_anchor(match, field, true, literal_end(text));
    }
}

static int compare_numbers(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_groups(const struct match *a, const struct match *b)
{
    if (a->field != b->field)
        return compare_numbers(a->field, b->field);
    return a->at_end != b->at_end ? compare_numbers(a->at_end, b->at_end)
                                  : compare_numbers(a->anchor.len, b->anchor.len);
}

/* `text` is at least as long as the anchor. */
static int compare_anchor(const struct match *match, sleet_str text)
{
    size_t len = match->anchor.len;
    return len ? memcmp(match->anchor.data, text.data + (match->at_end ? text.len - len : 0), len) : 0;
}

static int compare_matches(const void *left, const void *right)
{
    const struct match *a = left;
    const struct match *b = right;
    int order = compare_groups(a, b);
    if (order == 0)
        order = compare_anchor(a, b->anchor);
    return order ? order : compare_numbers(a->position, b->position);
}

void sleet_matcher_index(struct matcher *matcher)
{
    if (matcher->count == 0)
        return;
    qsort(matcher->matches, matcher->count, sizeof *matcher->matches, compare_matches);
    matcher->group_ends = sleet_alloc(matcher->count, sizeof *matcher->group_ends);
    for (uint32_t end = 1; end <= matcher->count; end++)
        if (end == matcher->count || compare_groups(&matcher->matches[end - 1], &matcher->matches[end]) != 0)
            matcher->group_ends[matcher->group_count++] = end;
}

void sleet_matcher_release(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->count; i++)
        for (size_t field = 0; field < MATCH_FIELD_COUNT; field++)
            sleet_pattern_release(&matcher->matches[i].patterns[field]);
    free(matcher->matches);
    free(matcher->group_ends);
}

static bool contains(sleet_str text, sleet_str part)
{
    return part.len == 0 || (text.len && memmem(text.data, text.len, part.data, part.len));
}

static bool fits(const struct match *match, const sleet_str *texts)
{
    for (size_t field = 0; field < MATCH_FIELD_COUNT; field++)
        if (!contains(texts[field], match->inner[field]) ||
            !sleet_pattern_matches(&match->patterns[field], texts[field]))
            return false;
    return true;
}

/* Returns `best`, or an earlier position from the group. */
static uint32_t search_group(const struct match *at, const struct match *end, const sleet_str *texts,
                             uint32_t best)
{
    sleet_str text = texts[at->field];
    if (text.len < at->anchor.len)
        return best;
    for (const struct match *above = end; at < above;) {
        const struct match *middle = at + (above - at) / 2;
        if (compare_anchor(middle, text) < 0)
            at = middle + 1;
        else
            above = middle;
    }
    for (; at < end && at->position < best && compare_anchor(at, text) == 0; at++)
        if (fits(at, texts))
            return at->position;
    return best;
}

uint32_t sleet_matcher_find(const struct matcher *matcher, const struct reading *reading)
{
    const sleet_str texts[MATCH_FIELD_COUNT] = {reading->device, reading->location, reading->sensor_type};
    uint32_t best = matcher->count;
    const struct match *start = matcher->matches;
    for (size_t group = 0; group < matcher->group_count; group++) {
        const struct match *end = matcher->matches + matcher->group_ends[group];
        best = search_group(start, end, texts, best);
        start = end;
    }
    return best;
}

size_t sleet_matcher_find_for_any_type(const struct matcher *matcher, sleet_str device, sleet_str location,
                                       sleet_buf *positions)
{
    const struct reading untyped = {.device = device, .location = location, .sensor_type = sleet_str_of("")};
    uint32_t last = sleet_matcher_find(matcher, &untyped);
    positions->len = 0;
    sleet_buf_append(positions, &last, sizeof last);
    for (size_t i = 0; i < matcher->count; i++) {
        const struct match *match = &matcher->matches[i];
        if (match->position < last && sleet_pattern_matches(&match->patterns[MATCH_DEVICE], device) &&
            sleet_pattern_matches(&match->patterns[MATCH_LOCATION], location))
            sleet_buf_append(positions, &match->position, sizeof match->position);
    }
    return positions->len / sizeof last;
}
