/*
 * One replica: owns the shards that the consumer group gives it, feeds them to the engine, and makes their
 * state and outputs durable together.
 *
 * It has three actors. Main reads and processes, and never waits for the store or a transaction. The
 * committer does one blocking job at a time for it. The prober watches the whole group's progress. Each is a
 * step function, so that a simulation can schedule them; sleet_runtime_run gives each a thread.
 */
#ifndef SLEET_RUNTIME_H
#define SLEET_RUNTIME_H

#include "runtime/broker.h"
#include "runtime/store.h"
#include "topology/topology.h"

typedef struct sleet_runtime sleet_runtime;

/* Callable from any thread. */
typedef struct sleet_host {
    int64_t (*wall_ms)(void *context);
    int64_t (*steady_ms)(void *context);
    uint64_t (*random)(void *context);
    void *context;
} sleet_host;

extern const sleet_host sleet_system_host;

/* All of these must outlive the runtime. */
typedef struct sleet_runtime_options {
    const sleet_topology *topology;
    sleet_broker *broker;
    sleet_store *store;
    const sleet_host *host;
    bool until_end;
    const _Atomic bool *stop;   /* Set it, then wake the broker, to checkpoint and finish. */
    const _Atomic bool *paused; /* The same, to read no input meanwhile. May be NULL. */
} sleet_runtime_options;

sleet_runtime *sleet_runtime_new(const sleet_runtime_options *options);

/* No actor may be in a step. */
void sleet_runtime_free(sleet_runtime *runtime);

/* Runs until stopped, at the end of the input, or on a fault that retrying cannot cure. */
bool sleet_runtime_run(sleet_runtime *runtime, sleet_error *err);

#define SLEET_FINISHED (-1)

/* Main. Returns how many milliseconds it may wait for the broker, or SLEET_FINISHED once the committer is
 * idle and there is no more to do. */
int64_t sleet_runtime_step(sleet_runtime *runtime);

/* After SLEET_FINISHED. */
bool sleet_runtime_result(const sleet_runtime *runtime, sleet_error *err);

/* Committer. Returns false if there was no job. */
bool sleet_runtime_commit_step(sleet_runtime *runtime);

/* Prober. Returns how many milliseconds it may wait. */
int64_t sleet_runtime_probe_step(sleet_runtime *runtime);

/* These are safe from any thread. When not ready, or ready but getting nowhere, the reason is appended. */
bool sleet_runtime_working(sleet_runtime *runtime, sleet_buf *reason);
bool sleet_runtime_reads_input(sleet_runtime *runtime);
bool sleet_runtime_ready(sleet_runtime *runtime, sleet_buf *reason);
void sleet_runtime_metrics(sleet_runtime *runtime, sleet_buf *page);

#endif
