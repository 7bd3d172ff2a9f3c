/* Runs a topology with no servers, on the caller's clock: for files and for tests. */
#ifndef SLEET_LOCAL_H
#define SLEET_LOCAL_H

#include <sleet/topology.h>

#define SLEET_HEADERS_MAX 8

/* A record on its way to a topic. Borrowed until the callback returns. */
typedef struct sleet_output {
    const char *topic;
    int32_t partition; /* -1: placed by its key. */
    sleet_str key;     /* `data` is NULL for no key. */
    sleet_str value;
    size_t header_count;
    sleet_header headers[SLEET_HEADERS_MAX];
} sleet_output;

typedef struct sleet_local sleet_local;
typedef void sleet_output_fn(void *context, const sleet_output *output);

/* Appends the value, if there is one. Called from any worker. */
typedef bool sleet_shared_get_fn(void *context, sleet_str map, sleet_str key, sleet_buf *value, bool *found,
                                 sleet_error *err);

typedef struct sleet_shared_change {
    sleet_str map;
    sleet_str key;
    sleet_str value; /* `data` is NULL to delete. */
} sleet_shared_change;

/* Where the maps of shared.h live. */
typedef struct sleet_shared_maps {
    sleet_shared_get_fn *get;
    bool (*put)(void *context, const sleet_shared_change *changes, size_t count, sleet_error *err);
    void *context;
} sleet_shared_maps;

typedef struct sleet_local_options {
    const char *source; /* Names the input in rejects. */
    bool live;          /* Records arrive as they happen. Otherwise see sleet_is_replay. */
    sleet_output_fn *on_output;
    void *context;
    const sleet_shared_maps *shared; /* NULL keeps them in memory. */
} sleet_local_options;

/* The topology, and what the options point to, must outlive the result. Outputs reach `on_output` on the
 * calling thread, before the call that caused them returns. */
sleet_local *sleet_local_open(const sleet_topology *topology, const sleet_local_options *options);

/* The same for a file. */
sleet_local *sleet_local_new(const sleet_topology *topology, const char *source, sleet_output_fn *on_output,
                             void *context);
void sleet_local_free(sleet_local *local);

/* Records go to the file's first spout until another is chosen. The error suggests the nearest id. */
bool sleet_local_choose_spout(sleet_local *local, const char *id, sleet_error *err);

/* Fails with SLEET_ERR_RETRY at a record that a component's `admit` holds; those before it are done. */
bool sleet_local_feed(sleet_local *local, const sleet_record *records, size_t count, int64_t now_ms,
                      sleet_error *err);

/* Does what a checkpoint would at `now_ms`, and runs the ticks that are due. Timers wait. */
bool sleet_local_checkpoint(sleet_local *local, int64_t now_ms, sleet_error *err);

/* Says that the input is caught up at `now_ms`: due timers and ticks fire. */
bool sleet_local_advance(sleet_local *local, int64_t now_ms, sleet_error *err);

/* Advances, then flushes every bolt. */
bool sleet_local_finish(sleet_local *local, int64_t now_ms, sleet_error *err);

#endif
