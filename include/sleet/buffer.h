/* Borrowed byte strings, growable buffers, and allocation that does not return NULL. */
#ifndef SLEET_BUFFER_H
#define SLEET_BUFFER_H

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <sleet/error.h>

/* Not zero-terminated. `data` may be NULL when `len` is 0. */
typedef struct sleet_str {
    const char *data;
    size_t len;
} sleet_str;

/* Starts zeroed. Setting `len` to 0 keeps the memory. */
typedef struct sleet_buf {
    char *data;
    size_t len;
    size_t capacity;
} sleet_buf;

#define SLEET_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Zero-filled. Release with free(). */
void *sleet_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *sleet_realloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *sleet_format(const char *format, ...) SLEET_PRINTF(1, 2) __attribute__((returns_nonnull));

static inline sleet_str sleet_str_of(const char *text)
{
    return (sleet_str){text, strlen(text)};
}

static inline bool sleet_str_equal(sleet_str a, sleet_str b)
{
    if (a.len != b.len)
        return false;
    /* Most keys and names are this short, and comparisons of a fixed size need no call. */
    if (a.len >= 8 && a.len <= 16)
        return memcmp(a.data, b.data, 8) == 0 && memcmp(a.data + a.len - 8, b.data + a.len - 8, 8) == 0;
    if (a.len >= 4 && a.len < 8)
        return memcmp(a.data, b.data, 4) == 0 && memcmp(a.data + a.len - 4, b.data + a.len - 4, 4) == 0;
    if (a.len > 16 && a.len <= 32)
        return memcmp(a.data, b.data, 16) == 0 && memcmp(a.data + a.len - 16, b.data + a.len - 16, 16) == 0;
    return a.len == 0 || memcmp(a.data, b.data, a.len) == 0;
}

/* Empty, or ASCII white space alone. */
static inline bool sleet_str_is_blank(sleet_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != ' ' && (text.data[i] < '\t' || text.data[i] > '\r'))
            return false;
    return true;
}

void sleet_buf_grow(sleet_buf *buf, size_t extra);
void sleet_buf_free(sleet_buf *buf);
void sleet_buf_printf(sleet_buf *buf, const char *format, ...) SLEET_PRINTF(2, 3);
void sleet_buf_vprintf(sleet_buf *buf, const char *format, va_list arguments) SLEET_PRINTF(2, 0);

/* Returns room for `extra` more bytes at the end. The caller adds what it wrote to `len`. */
static inline char *sleet_buf_reserve(sleet_buf *buf, size_t extra)
{
    if (!buf->data || buf->capacity - buf->len < extra)
        sleet_buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void sleet_buf_append(sleet_buf *buf, const void *bytes, size_t len)
{
    char *end = sleet_buf_reserve(buf, len);
    if (len)
        memcpy(end, bytes, len);
    buf->len += len;
}

static inline void sleet_buf_append_text(sleet_buf *buf, const char *text)
{
    sleet_buf_append(buf, text, strlen(text));
}

static inline sleet_str sleet_buf_str(const sleet_buf *buf)
{
    return (sleet_str){buf->data, buf->len};
}

/* The contents as a C string, valid until the buffer changes. */
static inline const char *sleet_buf_text(sleet_buf *buf)
{
    *sleet_buf_reserve(buf, 1) = '\0';
    return buf->data;
}

#endif
