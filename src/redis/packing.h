/* Outboxes and blobs are stored compressed: Redis spends more on copying and logging a byte than LZ4 does on
 * removing it. A packed value is a format byte, the plain length and one LZ4 block. Empty stays empty. */
#ifndef SLEET_REDIS_PACKING_H
#define SLEET_REDIS_PACKING_H

#include <sleet/buffer.h>

/* Both replace the contents of their buffer. */
void sleet_pack(sleet_str plain, sleet_buf *packed);
bool sleet_unpack(sleet_str packed, sleet_buf *plain, sleet_error *err);

#endif
