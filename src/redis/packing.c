#include "redis/packing.h"

#include <lz4.h>
#include <stdlib.h>

#include "base/wire.h"

#define PACKED_FORMAT 1
#define RATIO_MAX 255 /* LZ4 cannot do better, so a damaged length cannot claim much memory. */

void sleet_pack(sleet_str plain, sleet_buf *packed)
{
    packed->len = 0;
    if (plain.len == 0)
        return;
    /* The runtime's bounds keep a checkpoint far below this. */
    if (plain.len > LZ4_MAX_INPUT_SIZE)
        abort();
    wire_put_varint(packed, PACKED_FORMAT);
    wire_put_varint(packed, plain.len);
    int room = LZ4_compressBound((int)plain.len);
    char *block = sleet_buf_reserve(packed, (size_t)room);
    packed->len += (size_t)LZ4_compress_default(plain.data, block, (int)plain.len, room);
}

bool sleet_unpack(sleet_str packed, sleet_buf *plain, sleet_error *err)
{
    plain->len = 0;
    if (packed.len == 0)
        return true;
    wire_reader reader = wire_read(packed);
    uint64_t format = wire_get_varint(&reader);
    size_t len = wire_get_bounded(&reader, LZ4_MAX_INPUT_SIZE);
    if (format != PACKED_FORMAT || len == 0 || len / RATIO_MAX > reader.left ||
        reader.left > LZ4_MAX_INPUT_SIZE ||
        LZ4_decompress_safe(reader.at, sleet_buf_reserve(plain, len), (int)reader.left, (int)len) != (int)len)
        return sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("a value cannot be unpacked"));
    plain->len = len;
    return true;
}
