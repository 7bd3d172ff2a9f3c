#include "codec/json_mend.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define ESCAPE_BYTES 6

/* Whether `at` starts a \uD800 to \uDFFF escape whose second digit is one of `seconds`. */
static bool is_surrogate(const char *at, const char *seconds)
{
    return at[0] == '\\' && at[1] == 'u' && (at[2] == 'd' || at[2] == 'D') && at[3] &&
           strchr(seconds, at[3]) && isxdigit((unsigned char)at[4]) && isxdigit((unsigned char)at[5]);
}

/* Each of these copies one token and returns what follows it. */
static const char *copy_string(sleet_buf *out, const char *start)
{
    const char *at = start + 1;
    while (*at && *at != '"') {
        if (is_surrogate(at, "89abAB") && is_surrogate(at + ESCAPE_BYTES, "cdefCDEF")) {
            at += ESCAPE_BYTES + ESCAPE_BYTES;
        } else if (is_surrogate(at, "89abcdefABCDEF")) {
            sleet_buf_append(out, start, (size_t)(at - start));
            sleet_buf_append_text(out, "\\ufffd");
            start = at += ESCAPE_BYTES;
        } else {
            at += at[0] == '\\' && at[1] ? 2 : 1;
        }
    }
    at += *at == '"';
    sleet_buf_append(out, start, (size_t)(at - start));
    return at;
}

/* NULL unless `at` starts with a number by JSON's grammar. */
static const char *end_of_number(const char *at)
{
    at += *at == '-';
    size_t digits = *at == '0' ? 1 : strspn(at, DIGITS);
    at += digits;
    if (digits && *at == '.') {
        digits = strspn(++at, DIGITS);
        at += digits;
    }
    if (digits && (*at == 'e' || *at == 'E')) {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        digits = strspn(at, DIGITS);
        at += digits;
    }
    return digits ? at : NULL;
}

static bool overflows(const char *start, const char *end)
{
    if (start + 1 + strspn(start + 1, DIGITS) < end)
        return isinf(strtod(start, NULL));
    errno = 0;
    if (*start == '-')
        (void)strtoll(start, NULL, 10);
    else
        (void)strtoull(start, NULL, 10);
    return errno == ERANGE;
}

/* What a broken probe prints for its number. */
static bool is_non_finite(const char *start, const char *end)
{
    char *parsed = NULL;
    return !isfinite(strtod(start, &parsed)) && parsed == end && isalpha((unsigned char)start[*start == '-']);
}

static const char *copy_word(sleet_buf *out, const char *start)
{
    const char *end = start;
    while (isalnum((unsigned char)*end) || *end == '+' || *end == '-' || *end == '.')
        end++;
    /* Quotes would turn a number before a colon into a valid key. */
    bool quote = end[strspn(end, " \t\r\n")] != ':' &&
                 (end_of_number(start) == end ? overflows(start, end) : is_non_finite(start, end));
    sleet_buf_append_text(out, quote ? "\"" : "");
    sleet_buf_append(out, start, (size_t)(end - start));
    sleet_buf_append_text(out, quote ? "\"" : "");
    return end;
}

void sleet_json_mend(sleet_buf *out, sleet_str text)
{
    sleet_buf copy = {0};
    sleet_buf_append(&copy, text.data, text.len);
    const char *at = sleet_buf_text(&copy);
    const char *end = at + text.len;
    while (at < end) {
        if (*at == '"')
            at = copy_string(out, at);
        else if (*at == '-' || isalnum((unsigned char)*at))
            at = copy_word(out, at);
        else
            sleet_buf_append(out, at++, 1);
    }
    sleet_buf_free(&copy);
}
