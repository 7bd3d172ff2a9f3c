/* The binary encoding of everything Sleet stores or forwards: varints, little-endian words and sized texts.
 */
#ifndef SLEET_BASE_WIRE_H
#define SLEET_BASE_WIRE_H

#include <stdint.h>

#include <sleet/buffer.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored state is little-endian");

#define WIRE_VARINT_BYTES_MAX 10

static inline void wire_put_varint(sleet_buf *buf, uint64_t value)
{
    char *start = sleet_buf_reserve(buf, WIRE_VARINT_BYTES_MAX);
    char *at = start;
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    buf->len += (size_t)(at - start);
}

static inline void wire_put_signed(sleet_buf *buf, int64_t value)
{
    wire_put_varint(buf, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

static inline void wire_put_word(sleet_buf *buf, uint64_t value)
{
    sleet_buf_append(buf, &value, sizeof value);
}

static inline void wire_put_str(sleet_buf *buf, sleet_str text)
{
    wire_put_varint(buf, text.len);
    sleet_buf_append(buf, text.data, text.len);
}

/* Reading past the end yields zeros and sets `failed`, so one check after several reads is enough. */
typedef struct wire_reader {
    const char *at;
    size_t left;
    bool failed;
} wire_reader;

static inline wire_reader wire_read(sleet_str bytes)
{
    return (wire_reader){.at = bytes.data, .left = bytes.len};
}

static inline void wire_fail(wire_reader *reader)
{
    reader->failed = true;
    reader->left = 0;
}

static inline bool wire_finished(const wire_reader *reader)
{
    return !reader->failed && reader->left == 0;
}

static inline sleet_str wire_get_bytes(wire_reader *reader, uint64_t len)
{
    if (len > reader->left)
        wire_fail(reader);
    if (len == 0 || reader->failed)
        return (sleet_str){"", 0};
    sleet_str bytes = {reader->at, (size_t)len};
    reader->at += len;
    reader->left -= (size_t)len;
    return bytes;
}

static inline uint64_t wire_get_varint(wire_reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->left; shift += 7) {
        unsigned char byte = (unsigned char)*reader->at++;
        reader->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    wire_fail(reader);
    return 0;
}

/* A varint that must not exceed `most`. */
static inline uint64_t wire_get_bounded(wire_reader *reader, uint64_t most)
{
    uint64_t value = wire_get_varint(reader);
    if (value <= most)
        return value;
    wire_fail(reader);
    return 0;
}

static inline int64_t wire_get_signed(wire_reader *reader)
{
    uint64_t value = wire_get_varint(reader);
    return (int64_t)((value >> 1) ^ (value & 1 ? UINT64_MAX : 0));
}

static inline uint64_t wire_get_word(wire_reader *reader)
{
    uint64_t value = 0;
    sleet_str bytes = wire_get_bytes(reader, sizeof value);
    if (bytes.len == sizeof value)
        memcpy(&value, bytes.data, sizeof value);
    return value;
}

static inline sleet_str wire_get_str(wire_reader *reader)
{
    return wire_get_bytes(reader, wire_get_varint(reader));
}

#endif
