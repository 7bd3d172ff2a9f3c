#include "topology/choices.h"

#include <ctype.h>

#define COMPARED_BYTES 64

bool sleet_choices_offer(sleet_choices *choices, const char *name)
{
    if (choices->count < SLEET_COUNT(choices->names))
        choices->names[choices->count++] = name;
    return strcmp(choices->given, name) == 0;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein distance, ignoring letter case. */
static size_t distance(const char *a, const char *b)
{
    size_t a_len = strnlen(a, COMPARED_BYTES);
    size_t b_len = strnlen(b, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1];
    for (size_t j = 0; j <= COMPARED_BYTES; j++)
        row[j] = j;
    for (size_t i = 0; i < a_len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_len; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = least(replaced, least(row[j], diagonal) + 1);
        }
    }
    return row[b_len];
}

/* NULL when no name is close. */
static const char *nearest(const sleet_choices *choices)
{
    const char *best = NULL;
    size_t too_far = 2 + strnlen(choices->given, COMPARED_BYTES) / 3;
    for (size_t i = 0; i < choices->count; i++) {
        size_t edits = distance(choices->given, choices->names[i]);
        if (edits < too_far) {
            too_far = edits;
            best = choices->names[i];
        }
    }
    return best;
}

bool sleet_choices_fail(const sleet_choices *choices, const sleet_config *node, const char *what,
                        sleet_error *err)
{
    sleet_buf advice = {0};
    const char *suggestion = nearest(choices);
    if (suggestion)
        sleet_buf_printf(&advice, ": did you mean \"%s\"?", suggestion);
    for (size_t i = 0; !suggestion && i < choices->count; i++)
        sleet_buf_printf(&advice, "%s%s", i ? ", " : ": expected one of ", choices->names[i]);
    sleet_config_fail(node, err, "unknown %s \"%.80s\"%s", what, choices->given, sleet_buf_text(&advice));
    sleet_buf_free(&advice);
    return false;
}

bool sleet_choose(const sleet_config *node, const char *const *names, size_t *position, sleet_error *err)
{
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    sleet_choices choices = {.given = node->text};
    for (*position = 0; names[*position]; ++*position) {
        if (sleet_choices_offer(&choices, names[*position]))
            return true;
    }
    return sleet_choices_fail(&choices, node, node->name, err);
}

bool sleet_choose_field(const sleet_config *node, const sleet_field *fields, sleet_field_ref *position,
                        sleet_error *err)
{
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    sleet_choices choices = {.given = node->text};
    for (*position = 0; fields && fields[*position].name; ++*position) {
        if (sleet_choices_offer(&choices, fields[*position].name))
            return true;
    }
    return sleet_choices_fail(&choices, node, "input field", err);
}
