#include "files/values.h"

#include <inttypes.h>

#include "base/text.h"

static bool fail_at(int64_t line, const char *problem, sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_FATAL,
                      "line %" PRId64 ": %s; for one record a line, give --input-format lines", line,
                      problem);
}

/* Stops at the first byte of a value. */
static bool skip_gap(struct values *values, struct text *text, sleet_error *err)
{
    for (; text->used < text->bytes.len; text->used++) {
        char byte = text->bytes.data[text->used];
        text->line += byte == '\n';
        if (is_space(byte) || byte == ',')
            continue;
        if (values->opens_arrays && byte == (values->in_array ? ']' : '['))
            values->in_array = !values->in_array;
        else
            return values->in_array || byte == '{' || byte == '[' ||
                   fail_at(text->line + 1, "this is not a JSON object or array", err);
    }
    return true;
}

/* Follows one byte, and says whether the value ends before it. */
static bool ends_before(struct values *values, char byte)
{
    if (values->in_string) {
        values->in_string = values->escaped || byte != '"';
        values->escaped = !values->escaped && byte == '\\';
        return false;
    }
    if (values->depth == 0 && values->len && (byte == ',' || byte == ']' || !values->in_array))
        return true;
    values->in_string = byte == '"';
    if (byte == '{' || byte == '[')
        values->depth++;
    else if ((byte == '}' || byte == ']') && values->depth)
        values->depth--;
    return false;
}

bool sleet_values_next(struct values *values, struct text *text, struct item *item, sleet_error *err)
{
    if (values->len == 0) {
        if (!skip_gap(values, text, err))
            return false;
        values->first_line = text->line + 1;
    }
    sleet_str rest = text_rest(text);
    for (; values->len < rest.len && !ends_before(values, rest.data[values->len]); values->len++) {
        if (rest.data[values->len] != '\n')
            continue;
        text->line++;
        if (values->in_string)
            return fail_at(text->line, "a JSON string is not closed", err);
    }
    if (values->len > text->line_bytes_max)
        return fail_at(values->first_line, "this JSON value is not closed within max_record_bytes", err);
    if (values->len == rest.len) {
        if (text->ended && (values->in_array || values->depth))
            return fail_at(values->first_line, "the JSON is cut short here", err);
        if (!text->ended || rest.len == 0)
            return true;
    }
    *item = (struct item){values->first_line, trim((sleet_str){rest.data, values->len}), {0}};
    text->used += values->len;
    values->len = 0;
    return true;
}
