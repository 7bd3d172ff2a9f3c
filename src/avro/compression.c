#include "avro/compression.h"

#include <endian.h>
#include <stdint.h>

#define ZLIB_CONST
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#define STEP_BYTES (64 << 10)

static bool check(bool sound, size_t len, sleet_error *err)
{
    if (len > SLEET_AVRO_BLOCK_BYTES_MAX)
        return sleet_fail(err, SLEET_ERR_FATAL, "a block expands to over %d bytes",
                          SLEET_AVRO_BLOCK_BYTES_MAX);
    return sound || sleet_fail(err, SLEET_ERR_FATAL, "a compressed block is damaged");
}

static bool expand_null(sleet_str stored, sleet_buf *out, sleet_error *err)
{
    (void)err;
    sleet_buf_append(out, stored.data, stored.len);
    return true;
}

static bool expand_deflate(sleet_str stored, sleet_buf *out, sleet_error *err)
{
    z_stream stream = {.next_in = (const Bytef *)stored.data, .avail_in = (uInt)stored.len};
    int status = inflateInit2(&stream, -MAX_WBITS);
    while (status == Z_OK && out->len <= SLEET_AVRO_BLOCK_BYTES_MAX) {
        stream.next_out = (Bytef *)sleet_buf_reserve(out, STEP_BYTES);
        stream.avail_out = STEP_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        out->len = stream.total_out;
    }
    inflateEnd(&stream);
    return check(status == Z_STREAM_END, out->len, err);
}

/* The checksum of the expanded bytes follows. */
static bool expand_snappy(sleet_str stored, sleet_buf *out, sleet_error *err)
{
    uint32_t checksum = 0;
    size_t len = 0;
    if (!check(stored.len > sizeof checksum, 0, err))
        return false;
    stored.len -= sizeof checksum;
    memcpy(&checksum, stored.data + stored.len, sizeof checksum);
    bool sound = snappy_validate_compressed_buffer(stored.data, stored.len) == SNAPPY_OK &&
                 snappy_uncompressed_length(stored.data, stored.len, &len) == SNAPPY_OK;
    if (!check(sound, len, err))
        return false;
    sound = snappy_uncompress(stored.data, stored.len, sleet_buf_reserve(out, len), &len) == SNAPPY_OK;
    out->len = len;
    return check(sound && crc32(0, (const Bytef *)out->data, (uInt)len) == be32toh(checksum), len, err);
}

static bool expand_zstandard(sleet_str stored, sleet_buf *out, sleet_error *err)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {stored.data, stored.len, 0};
    size_t missing = 1;
    for (bool more = stream != NULL; more && out->len <= SLEET_AVRO_BLOCK_BYTES_MAX;) {
        ZSTD_outBuffer step = {sleet_buf_reserve(out, STEP_BYTES), STEP_BYTES, 0};
        missing = ZSTD_decompressStream(stream, &step, &in);
        out->len += step.pos;
        more = !ZSTD_isError(missing) && (in.pos < in.size || (missing && step.pos == step.size));
    }
    ZSTD_freeDStream(stream);
    return check(missing == 0, out->len, err);
}

sleet_avro_expand_fn *sleet_avro_expander(sleet_str codec, sleet_error *err)
{
    static const struct {
        const char *name;
        sleet_avro_expand_fn *expand;
    } known[] = {{"null", expand_null},
                 {"deflate", expand_deflate},
                 {"snappy", expand_snappy},
                 {"zstandard", expand_zstandard}};
    for (size_t i = 0; i < SLEET_COUNT(known); i++)
        if (sleet_str_equal(codec, sleet_str_of(known[i].name)))
            return known[i].expand;
    sleet_fail(err, SLEET_ERR_FATAL, "its codec is \"%.*s\"; Sleet reads null, deflate, snappy and zstandard",
               (int)(codec.len < 40 ? codec.len : 40), codec.data);
    return NULL;
}
