/*
 * Shards in Redis. For a topology NAME and a shard N:
 *
 *   NAME:layout        what the stored state depends on
 *   NAME:{N}:head      hash: token, head, at, cursor, outbox, and the lengths of the next two
 *   NAME:{N}:changes   list of blobs of keyed state
 *   NAME:{N}:archive   hash of archive values
 */
#ifndef SLEET_REDIS_STORE_H
#define SLEET_REDIS_STORE_H

#include "runtime/store.h"

/* Does not connect yet. `name` must outlive the store. */
sleet_store *sleet_redis_store_new(const char *url, const char *name, sleet_error *err);
void sleet_redis_store_free(sleet_store *store);

typedef struct sleet_shard_facts {
    uint64_t head; /* 0 if nothing is stored. */
    int64_t at_ms;
    uint64_t archived;
} sleet_shard_facts;

/* Reads without taking the token. */
bool sleet_redis_store_describe(sleet_store *store, int32_t shard, sleet_shard_facts *facts,
                                sleet_error *err);

/* Deletes every shard and the layout. */
bool sleet_redis_store_erase(sleet_store *store, sleet_error *err);

#endif
