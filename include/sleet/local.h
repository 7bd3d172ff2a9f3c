/* Runs a topology with no servers, on the caller's clock: for files and for tests. */
#ifndef SLEET_LOCAL_H
#define SLEET_LOCAL_H

#include <sleet/topology.h>

#define SLEET_HEADERS_MAX 8

typedef struct sleet_header {
    sleet_str name;
    sleet_str value;
} sleet_header;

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

/* `source` names the input in rejects. It and the topology must outlive the result. Outputs reach
 * `on_output` on the calling thread, before the call that caused them returns. */
sleet_local *sleet_local_new(const sleet_topology *topology, const char *source, sleet_output_fn *on_output,
                             void *context);
void sleet_local_free(sleet_local *local);

bool sleet_local_feed(sleet_local *local, const sleet_record *records, size_t count, int64_t now_ms,
                      sleet_error *err);

/* Says that the input is caught up at `now_ms`: due timers fire. */
bool sleet_local_advance(sleet_local *local, int64_t now_ms, sleet_error *err);

/* Advances, then flushes every bolt. */
bool sleet_local_finish(sleet_local *local, int64_t now_ms, sleet_error *err);

#endif
