/* Reads a topology's state from Redis as its checkpoints change it, from outside the group. It writes nothing
 * and takes no token. For one thread at a time. */
#ifndef SLEET_REDIS_FOLLOWER_H
#define SLEET_REDIS_FOLLOWER_H

#include "engine/stored.h"

typedef struct sleet_follower sleet_follower;

/* Does not connect yet. Copies its arguments. */
sleet_follower *sleet_follower_new(const char *url, const char *name, sleet_error *err);
void sleet_follower_free(sleet_follower *follower);

/* How many shards hold state, or 0 if nothing is stored. A key's is sleet_java_partition(key, count). */
bool sleet_follower_count_shards(sleet_follower *follower, int32_t *count, sleet_error *err);

typedef void sleet_follow_fn(void *context, const sleet_stored_key *key);

typedef struct sleet_followed {
    int64_t checkpoint_ms; /* When the shard was last saved; 0 if never. */
    bool whole;            /* Every key that it has was given, so any other is gone. */
} sleet_followed;

/* Gives the keys that changed since the last call for this shard, oldest change first; the first call gives
 * all. It costs one round trip when nothing changed. After a failure the next call gives all again. */
bool sleet_follower_poll(sleet_follower *follower, int32_t shard, sleet_follow_fn *on_key, void *context,
                         sleet_followed *result, sleet_error *err);

/* The next poll of each shard gives all again. */
void sleet_follower_rewind(sleet_follower *follower);

typedef void sleet_archived_fn(void *context, int64_t index, sleet_str value);

/* Gives those of a key's archive values from `first` to `last` that exist, in order. */
bool sleet_follower_read_archive(sleet_follower *follower, int32_t shard, const char *bolt, sleet_str key,
                                 int64_t first, int64_t last, sleet_archived_fn *on_value, void *context,
                                 sleet_error *err);

#endif
