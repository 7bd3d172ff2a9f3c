#include <sleet/buffer.h>

#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"

/* Everything since the last checkpoint is replayed, so ending here loses nothing. */
static void *require(void *memory)
{
    if (!memory) {
        sleet_log(SLEET_LOG_ERROR, "out of memory: allow more, or lower max_keys");
        _Exit(1);
    }
    return memory;
}

void *sleet_alloc(size_t count, size_t size)
{
    return require(calloc(count ? count : 1, size ? size : 1));
}

void *sleet_realloc(void *memory, size_t count, size_t size)
{
    return require(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void sleet_buf_grow(sleet_buf *buf, size_t extra)
{
    size_t needed = buf->len + extra;
    size_t usual = buf->capacity + buf->capacity / 2 + 64;
    buf->capacity = needed > usual ? needed : usual;
    buf->data = sleet_realloc(buf->data, buf->capacity, 1);
}

void sleet_buf_free(sleet_buf *buf)
{
    free(buf->data);
    *buf = (sleet_buf){0};
}

void sleet_buf_vprintf(sleet_buf *buf, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int len = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    size_t size = len > 0 ? (size_t)len + 1 : 1;
    vsnprintf(sleet_buf_reserve(buf, size), size, format, arguments);
    buf->len += size - 1;
}

void sleet_buf_printf(sleet_buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sleet_buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

char *sleet_format(const char *format, ...)
{
    sleet_buf buf = {0};
    va_list arguments;
    va_start(arguments, format);
    sleet_buf_vprintf(&buf, format, arguments);
    va_end(arguments);
    return buf.data;
}
