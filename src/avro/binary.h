/* What Avro's binary encoding adds to base/wire.h, whose signed varint is Avro's long. */
#ifndef SLEET_AVRO_BINARY_H
#define SLEET_AVRO_BINARY_H

#include <endian.h>

#include "base/wire.h"

/* Confluent's framing: a zero byte, then the schema's id. */
#define AVRO_FRAME_BYTES 5

static inline void binary_put_str(sleet_buf *out, sleet_str text)
{
    wire_put_signed(out, (int64_t)text.len);
    sleet_buf_append(out, text.data, text.len);
}

static inline void binary_put_real(sleet_buf *out, double value, bool single)
{
    if (single)
        sleet_buf_append(out, &(float){(float)value}, sizeof(float));
    else
        sleet_buf_append(out, &value, sizeof value);
}

/* A negative length fails, as one past the end does. */
static inline sleet_str binary_get_str(wire_reader *in)
{
    return wire_get_bytes(in, (uint64_t)wire_get_signed(in));
}

/* How many items the next block of an array or a map claims; 0 at the end. */
static inline uint64_t binary_get_block(wire_reader *in)
{
    int64_t count = wire_get_signed(in);
    if (count >= 0)
        return (uint64_t)count;
    wire_get_signed(in); /* The block's size in bytes. */
    return -(uint64_t)count;
}

static inline void binary_put_frame(sleet_buf *out, uint32_t id)
{
    sleet_buf_append(out, "", 1);
    sleet_buf_append(out, &(uint32_t){htobe32(id)}, sizeof id);
}

static inline bool binary_get_frame(sleet_str bytes, uint32_t *id)
{
    if (bytes.len < AVRO_FRAME_BYTES || bytes.data[0] != 0)
        return false;
    memcpy(id, bytes.data + 1, sizeof *id);
    *id = be32toh(*id);
    return true;
}

#endif
