/* Cuts pieces off the ends of borrowed text. */
#ifndef SLEET_TEMPERATURE_TRIM_H
#define SLEET_TEMPERATURE_TRIM_H

#include <sleet/buffer.h>

#define EXCERPT_BYTES_MAX 64

static inline bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline sleet_str after(sleet_str text, size_t skipped)
{
    return (sleet_str){text.data + skipped, text.len - skipped};
}

static inline sleet_str trim(sleet_str text)
{
    while (text.len && is_space(text.data[0]))
        text = after(text, 1);
    while (text.len && is_space(text.data[text.len - 1]))
        text.len--;
    return text;
}

static inline bool take_prefix(sleet_str *text, const char *prefix)
{
    size_t len = strlen(prefix);
    if (text->len < len || memcmp(text->data, prefix, len) != 0)
        return false;
    *text = after(*text, len);
    return true;
}

/* How much of it a message should quote: whole characters, up to EXCERPT_BYTES_MAX. */
static inline int excerpt_len(sleet_str text)
{
    size_t len = text.len < EXCERPT_BYTES_MAX ? text.len : EXCERPT_BYTES_MAX;
    while (len && len < text.len && (text.data[len] & 0xC0) == 0x80)
        len--;
    return (int)len;
}

#endif
