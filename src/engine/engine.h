/*
 * Runs a graph over batches of records, and does no I/O.
 *
 * A batch is one round of two phases. First the workers share its records and run the spout and the bolts
 * before any fields grouping; then each runs the keyed bolts for its own keys, taking tuples in input order.
 * When a round returns, all its tuples are acked or failed, so any moment between rounds is a checkpoint
 * barrier. A small batch runs on the calling thread alone.
 *
 * All calls come from one thread at a time, except where noted.
 */
#ifndef SLEET_ENGINE_H
#define SLEET_ENGINE_H

#include <sleet/local.h>

#include "base/wire.h"
#include "engine/graph.h"

#define SLEET_SHARDS_MAX 65536

typedef struct sleet_engine sleet_engine;

/* The state and unpublished outputs of one input partition and of the keys whose home it is. */
typedef struct sleet_shard sleet_shard;

/* Reads a stored archive value into `value`, left empty if there is none. Called from any worker. */
typedef bool sleet_archive_fn(void *context, int32_t shard, sleet_str field, sleet_buf *value,
                              sleet_error *err);

typedef struct sleet_engine_options {
    int32_t home_count;      /* Keys live in shards below this. */
    size_t max_output_bytes; /* Of a record's key, value and headers. */
    const char *source_name; /* When there is no Kafka. */
    bool replay;
    bool bundles_in_order; /* The forward topic is transactional, so a gap there is a loss. */
    uint64_t hash_seed;
    sleet_archive_fn *read_archive; /* NULL keeps the archive in memory. */
    void *archive_context;
    sleet_shared_get_fn *read_shared;
    void *shared_context;
} sleet_engine_options;

/* A tuple's place in its origin partition's stream. Zero is before every tuple. */
typedef struct sleet_mark {
    uint64_t offset;
    uint64_t index; /* Counts from 1 within the record. */
} sleet_mark;

typedef struct sleet_input {
    sleet_record record;
    sleet_shard *shard;
    uint32_t input;     /* Its topic's position in the graph's inputs. */
    bool forwarded;     /* A bundle from the forward topic. */
    bool rebuilt;       /* Its outputs were published before. */
    sleet_mark applied; /* For the engine's own use. */
} sleet_input;

sleet_engine *sleet_engine_new(const sleet_graph *graph, const sleet_engine_options *options,
                               sleet_error *err);
void sleet_engine_free(sleet_engine *engine);

/* One line for each thing that stored state and bundles depend on, sorted. */
void sleet_engine_layout(const sleet_engine *engine, sleet_buf *lines);

/* Whether state that was stored under another layout opens under this one. */
bool sleet_engine_upgrades(const sleet_engine *engine, sleet_str layout);

/* A hash, never 0, of what decides where a tuple goes and how a bundle holds it. */
uint32_t sleet_engine_routing(const sleet_engine *engine);

/* A bundle's origin, and the origin's offsets that it runs from and to. False for any other record. */
bool sleet_bundle_span(sleet_str record, uint32_t *origin, uint64_t offsets[2]);

/* Safe from any thread. */
void sleet_engine_metrics(sleet_engine *engine, sleet_buf *page);

enum {
    SLEET_COUNTER_EXECUTED,
    SLEET_COUNTER_EMITTED,
    SLEET_COUNTER_FAILED,
    SLEET_COUNTER_TIMED, /* The samples behind the latency, and their sum. */
    SLEET_COUNTER_TIMED_NS,
    SLEET_COUNTER_KINDS,
};

/* One of those for one node. Safe from any thread. */
uint64_t sleet_engine_count(const sleet_engine *engine, size_t node, size_t kind);

/* After a failure every shard is unusable. */
bool sleet_engine_process(sleet_engine *engine, sleet_input *inputs, size_t count, int64_t now_ms,
                          sleet_error *err);

/* Asks the components that the record would reach; see `admit` in setup.h. */
bool sleet_engine_admit(const sleet_engine *engine, size_t input, const sleet_record *record,
                        sleet_error *err);

/* Reloads the components and makes their ticks due, as the steady clock asks. Returns whether shards may now
 * have chores, and sets when to call again, which may be SLEET_NEVER. */
bool sleet_engine_keep_time(sleet_engine *engine, int64_t steady_ms, int64_t *next_ms);

/* What has built up since the last sleet_engine_restart_pending. */
typedef struct sleet_pending {
    size_t output_bytes;
    size_t state_bytes;
    size_t forgotten_keys;
    bool urgent;
    bool forwarded;
} sleet_pending;

sleet_pending sleet_engine_pending(const sleet_engine *engine);
void sleet_engine_restart_pending(sleet_engine *engine);

/* For when the urgent shards alone were saved. */
void sleet_engine_clear_urgent(sleet_engine *engine);

sleet_shard *sleet_shard_new(sleet_engine *engine, int32_t number);
void sleet_shard_free(sleet_shard *shard);

/* No timer of the shard is earlier. */
int64_t sleet_shard_next_timer(const sleet_shard *shard);

/* Work that is due to every key of a shard. */
typedef struct sleet_sweep {
    int64_t clock_ms; /* Fires the timers up to this. */
    bool flush;
    bool rebuilt;
    bool at_end; /* The flush is for the end of the input, not of a rebuild. */
} sleet_sweep;

/* Stops early, with `*done` false, once `output_budget` bytes are pending. The shard must then get the same
 * call again before any input. */
bool sleet_shard_sweep(sleet_shard *shard, const sleet_sweep *sweep, int64_t now_ms, size_t output_budget,
                       bool *done, sleet_error *err);

/* Runs the refreshes and ticks that are due to the shard's keys. It stops early as a sweep does, but input
 * may come in between. */
bool sleet_shard_do_chores(sleet_shard *shard, int64_t now_ms, size_t output_budget, bool *done,
                           sleet_error *err);

/* Lets the bolts emit for the keys that changed. It comes just before a save, or a sleet_shard_drop_changes.
 */
bool sleet_shard_close(sleet_shard *shard, int64_t now_ms, bool rebuilt, sleet_error *err);

/* In place of a save, for a shard that is never stored. */
void sleet_shard_drop_changes(sleet_shard *shard);

/* Whether it holds an urgent output. */
bool sleet_shard_is_urgent(const sleet_shard *shard);

/* Replaces `outbox` with the shard's outputs; empty if it has none. */
void sleet_shard_take_outbox(sleet_shard *shard, sleet_buf *outbox);

/* Says that bundles were lost, so that the next one from each origin is not held to follow the last. */
void sleet_shard_expect_gap(sleet_shard *shard);

/* Says that the start of the shard's input is gone, for sleet_rebuilding_in_part. */
void sleet_shard_lacks_start(sleet_shard *shard);

/* Says that a rebuild met an old tick, for sleet_rebuilt_since_ms. */
void sleet_shard_repeats_tick(sleet_shard *shard, int64_t clock_ms);

/* A shard is stored as a summary, a list of change blobs and an archive. This is one step of that. */
typedef struct sleet_delta {
    sleet_buf changes;  /* A blob to append, unless empty. */
    size_t spent_blobs; /* How many of the oldest blobs are no longer needed. */
    sleet_buf archive;  /* Sized field, then sized value, repeated. An empty value deletes. */
    sleet_buf shared;   /* For sleet_shared_changes. */
} sleet_delta;

/* Appends the puts since the last call to `packed`. A save does this too. */
void sleet_shard_take_shared(sleet_shard *shard, sleet_buf *packed);

/* Lists those puts, pointing into `packed`. Release with free(). */
sleet_shared_change *sleet_shared_changes(sleet_str packed, size_t *count);

/* Appends to `delta`'s buffers and to `summary`. The previous delta must be in the store by now. */
void sleet_shard_save(sleet_shard *shard, sleet_delta *delta, sleet_buf *summary);

/* Into a new shard: the summary, then every blob, then the check that none was missing. */
bool sleet_shard_load_summary(sleet_shard *shard, wire_reader *summary, sleet_error *err);
bool sleet_shard_load_changes(sleet_shard *shard, sleet_str blob, sleet_error *err);
bool sleet_shard_load_finish(const sleet_shard *shard, sleet_error *err);

#endif
