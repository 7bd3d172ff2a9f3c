/* What the runtime needs of Redis. All calls but the last two come from the committer. */
#ifndef SLEET_RUNTIME_STORE_H
#define SLEET_RUNTIME_STORE_H

#include "engine/engine.h"

/* A shard as `take` found it. All zero if nothing is stored. */
typedef struct sleet_stored {
    uint64_t previous_token;
    uint64_t head; /* The last checkpoint's number. */
    sleet_buf cursor;
    sleet_buf outbox;
} sleet_stored;

/* One shard's checkpoint. */
typedef struct sleet_write {
    int32_t shard;
    uint64_t token;
    uint64_t previous_head;
    uint64_t head;
    int64_t at_ms;
    sleet_buf cursor;
    sleet_buf outbox; /* Replaces the stored one. */
    sleet_delta delta;
} sleet_write;

typedef bool sleet_blob_fn(void *context, sleet_str blob, sleet_error *err);
typedef struct sleet_store sleet_store;

/* An implementation's own struct starts with this one. */
struct sleet_store {
    /* Checks that the store cannot evict, stores `layout` if there is none or it is `outdated`, and appends
     * the one in force.
     */
    bool (*prepare)(sleet_store *self, sleet_str layout, sleet_str outdated, sleet_buf *stored_layout,
                    sleet_error *err);

    /* Makes `token` the shard's only valid one. */
    bool (*take)(sleet_store *self, int32_t shard, uint64_t token, sleet_stored *stored, sleet_error *err);

    /* Oldest first. Fails with SLEET_ERR_RETRY unless the token and the head hold throughout. */
    bool (*read_changes)(sleet_store *self, int32_t shard, uint64_t token, uint64_t head,
                         sleet_blob_fn *on_blob, void *context, sleet_error *err);

    /* Each write is atomic, and refused unless the shard has its token and previous head. After a failure any
     * of them may have been applied. */
    bool (*write)(sleet_store *self, const sleet_write *writes, size_t count, sleet_error *err);

    /* Deletes the outboxes of the writes that have one, where the shard has their token and head. */
    bool (*trim)(sleet_store *self, const sleet_write *writes, size_t count, sleet_error *err);

    /* Their context is the store. */
    sleet_archive_fn *read_archive;
    sleet_shared_get_fn *read_shared;
};

#endif
