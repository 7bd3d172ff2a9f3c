/* The codecs of an Avro container file's blocks. */
#ifndef SLEET_AVRO_COMPRESSION_H
#define SLEET_AVRO_COMPRESSION_H

#include <sleet/buffer.h>

/* Both as stored and as expanded. Writers usually stop at 64 KB. */
#define SLEET_AVRO_BLOCK_BYTES_MAX (64 << 20)

/* Fills `out`, which starts empty. */
typedef bool sleet_avro_expand_fn(sleet_str stored, sleet_buf *out, sleet_error *err);

sleet_avro_expand_fn *sleet_avro_expander(sleet_str codec, sleet_error *err);

#endif
