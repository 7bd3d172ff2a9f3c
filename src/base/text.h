/* Compares borrowed text, and cuts pieces off its ends. */
#ifndef SLEET_BASE_TEXT_H
#define SLEET_BASE_TEXT_H

#include <strings.h>

#include <sleet/buffer.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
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

static inline sleet_str without_byte_order_mark(sleet_str text)
{
    take_prefix(&text, BYTE_ORDER_MARK);
    return text;
}

/* Byte by byte, with a result like strcmp's. */
static inline int compare_texts(sleet_str a, sleet_str b)
{
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* In any letter case. */
static inline bool spells(sleet_str text, const char *word)
{
    return text.len == strlen(word) && strncasecmp(text.data, word, text.len) == 0;
}

/* As many whole UTF-8 characters from its start as fit. */
static inline sleet_str cut_to(sleet_str text, size_t max_bytes)
{
    size_t len = text.len < max_bytes ? text.len : max_bytes;
    while (len && len < text.len && (text.data[len] & 0xC0) == 0x80)
        len--;
    return (sleet_str){text.data, len};
}

/* How much of it a message should quote. */
static inline int excerpt_len(sleet_str text)
{
    return (int)cut_to(text, EXCERPT_BYTES_MAX).len;
}

#endif
