/* Rewrites the parts of grammatical JSON that simdjson refuses, so that one odd field loses no record. */
#ifndef SLEET_CODEC_JSON_MEND_H
#define SLEET_CODEC_JSON_MEND_H

#include <sleet/buffer.h>

/* Appends `text` with quotes around each number that no 64-bit type holds, NaN and Infinity among them, and
 * with U+FFFD for each lone surrogate. Text that is not JSON stays so. */
void sleet_json_mend(sleet_buf *out, sleet_str text);

#endif
