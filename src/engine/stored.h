/* Reads what an engine stored, without being one. */
#ifndef SLEET_ENGINE_STORED_H
#define SLEET_ENGINE_STORED_H

#include "base/wire.h"

/* One key as a checkpoint left it. The bytes are not aligned. */
typedef struct sleet_stored_key {
    sleet_str bolt;
    sleet_str key;
    int64_t timer_ms;
    sleet_str state; /* Empty if the key was forgotten. */
} sleet_stored_key;

/* Takes the next key from a blob of changes whose sequence number has been read. `key` starts zeroed. False
 * at the end, and on damage, which fails the reader. */
bool sleet_stored_next(wire_reader *blob, sleet_stored_key *key);

/* Appends the name under which an archive value is stored. */
void sleet_archive_field(sleet_buf *field, const char *bolt, int64_t index, sleet_str key);

/* Checks a stored archive value, and cuts its checksum off. */
bool sleet_archive_check(int32_t shard, sleet_str field, sleet_str *value, sleet_error *err);

/* How many shards hold state under this layout; 0 if it is none. */
int32_t sleet_layout_homes(const char *layout);

#endif
