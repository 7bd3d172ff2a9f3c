/* The structures that the runtime's files share. */
#ifndef SLEET_RUNTIME_INTERNAL_H
#define SLEET_RUNTIME_INTERNAL_H

#include <pthread.h>

#include "base/metrics.h"
#include "runtime/cursor.h"
#include "runtime/runtime.h"
#include "runtime/sources.h"

#define BATCH_RECORDS 1024

typedef struct owned_shard {
    int32_t number;
    sleet_shard *memory; /* NULL until loaded. */
    sleet_cursor cursor;
    int64_t published[SLEET_FEEDS]; /* The committed offsets; ahead of the cursor during a rebuild. */
    int64_t swept;                  /* Ticks below this forward offset have had their outputs published. */
    uint64_t token;
    uint64_t head;          /* The checkpoint that `memory` was last saved as. */
    uint64_t last_number;   /* The highest that Redis or Kafka has seen. */
    bool changed;           /* Since `head`. */
    int64_t saved_position; /* In the input, as of `head`. */
    int64_t advanced_ms;    /* When that last moved, or had no reason to. */
    sleet_record *held;     /* A copy of the record that its input waits at, or NULL. */
    bool chores_owed;
    sleet_sweep
        rebuilt_sweep; /* Goes before the cursor's, when newer ticks have joined those of a rebuild. */
} owned_shard;

typedef enum job_kind {
    JOB_NONE,
    JOB_START,      /* Checks the servers and makes the engine. */
    JOB_RECOVER,    /* Main leaves the shards and the engine alone meanwhile. */
    JOB_CHECKPOINT, /* Touches only the job. */
} job_kind;

typedef struct job {
    job_kind kind;
    sleet_write *writes;
    size_t write_count;
    sleet_offset *offsets;
    size_t offset_count;
    sleet_buf ticks; /* An outbox that needs no storing. */
    bool flushes;    /* The ticks are the flush that `until_end` asked for. */
    bool ok;
    sleet_error error;
} job;

/* Which of the changed shards a checkpoint saves. */
typedef enum reach {
    REACH_NONE,
    REACH_URGENT, /* Each further shard and partition would delay an alert. */
    REACH_ALL,
} reach;

typedef enum flush_stage {
    FLUSH_NOT_YET,
    FLUSH_WANTED,
    FLUSH_SENT,
    FLUSH_DONE,
} flush_stage;

typedef struct shard_status {
    int32_t number;
    int64_t position;
    int64_t advanced_ms;
} shard_status;

/* What the actors tell one another, under `lock`. */
typedef struct board {
    pthread_mutex_t lock;
    pthread_cond_t committer_wake;
    pthread_cond_t prober_wake;
    bool closing;
    bool job_waiting;
    bool job_finished;

    bool started; /* The engine, the facts and `until_offsets` are set, for good. */
    bool prober_poked;
    int64_t next_timer_ms;
    int64_t caught_up_ms; /* From the prober: the group has published all input up to then. 0 once taken. */
    flush_stage flush;
    int64_t flush_clock_ms;
    bool rejoin_wanted;

    char not_ready[sizeof(((sleet_error *)0)->message)]; /* Empty when ready. */
    shard_status *shards;
    size_t shard_count;
    sleet_offset *input_ends;
    int32_t input_end_count;
    int64_t committed_steady_ms;
} board;

/* Offsets that the group has to reach. */
typedef struct goal {
    sleet_offset *offsets;
    int32_t count;
    int64_t clock_ms;
} goal;

typedef struct prober {
    goal until;
    goal tick;
    int64_t next_tick_ms;
    int64_t next_survey_ms;
    int32_t partitions_owned; /* How many are known to have an owner. */
    int surveys_unowned;
} prober;

typedef enum phase {
    PHASE_STARTING,
    PHASE_UNASSIGNED,
    PHASE_RECOVERING,
    PHASE_RUNNING,
} phase;

struct sleet_runtime {
    sleet_runtime_options options;
    sleet_broker *broker;
    sleet_store *store;
    const sleet_graph *graph;
    sleet_broker_facts facts;
    sleet_engine *engine;
    sleet_sources *sources;
    uint32_t routing;

    board board;
    prober prober;
    job job;

    /* Main's own, lent to the committer for JOB_RECOVER. */
    owned_shard *shards;
    size_t shard_count;
    owned_shard **by_number;
    size_t number_limit;
    bool retaking;         /* After a fault, with no word from the group since. */
    sleet_error suspicion; /* A fatal fault in processing, for recovery to confirm. Its kind is 0 for none. */

    phase phase;
    bool proven;                /* A checkpoint has worked since the last recovery. */
    sleet_group_change leaving; /* REVOKED or LOST, until released. */
    bool failed;
    sleet_error error;
    int64_t retry_at_ms;
    int64_t retry_delay_ms;
    int64_t complained_ms;

    size_t records_open;   /* Read since the last checkpoint began. */
    size_t records_saving; /* In the checkpoint under way. */
    bool any_changed;
    bool sweep_owed; /* Or chores. */
    int64_t keep_time_ms;
    bool ticking; /* The chores that fell due at `ticked_ms` may be under way. */
    int64_t ticked_ms;
    _Atomic bool paused;
    bool reading_is_stale;
    int64_t ask_again_ms;
    uint64_t fetches;
    size_t batch_limit;
    bool hurry;
    int64_t checkpoint_ms;
    int64_t all_saved_ms;
    int64_t backlog_until_ms;
    int64_t full_batch_ms;
    uint64_t full_batches;
    sleet_fetched fetched[BATCH_RECORDS];
    sleet_input inputs[BATCH_RECORDS];

    sleet_counter records_read;
    sleet_counter records_lost;
    sleet_counter checkpoints;
    sleet_counter recoveries;
    sleet_counter rebuilds;
    sleet_counter shards_held;
};

static inline int64_t wall_ms(const sleet_runtime *runtime)
{
    return runtime->options.host->wall_ms(runtime->options.host->context);
}

static inline int64_t steady_ms(const sleet_runtime *runtime)
{
    return runtime->options.host->steady_ms(runtime->options.host->context);
}

/* A shard added after the forward topic was made is home to no key, and reads only the input. */
static inline int feed_count(const sleet_runtime *runtime, const owned_shard *shard)
{
    return shard->number < runtime->facts.home_count ? SLEET_FEEDS : 1;
}

static inline bool is_rebuilding(const owned_shard *shard)
{
    return shard->cursor.position[SLEET_FEED_INPUT] < shard->published[SLEET_FEED_INPUT] ||
           shard->cursor.position[SLEET_FEED_FORWARD] < shard->published[SLEET_FEED_FORWARD];
}

static inline bool is_reached(const owned_shard *shard, reach which)
{
    return shard->changed && (which == REACH_ALL || sleet_shard_is_urgent(shard->memory));
}

/* ownership.c */
void ownership_assign(sleet_runtime *runtime, const int32_t *numbers, size_t count);
void ownership_forget_memory(sleet_runtime *runtime);
sleet_offset *ownership_positions(const sleet_runtime *runtime, size_t *count);

/* reading.c */
bool reading_start(sleet_runtime *runtime, sleet_error *err);
bool reading_update(sleet_runtime *runtime, sleet_error *err);
bool reading_fetch(sleet_runtime *runtime, size_t most, size_t *count, sleet_error *err);
bool reading_admit(sleet_runtime *runtime, owned_shard *shard, const sleet_input *input);
void reading_let_go(owned_shard *shard);
bool reading_find_ends(sleet_runtime *runtime, sleet_offset_query query, sleet_offset *ends, size_t count,
                       sleet_error *err); /* From any thread. */

/* intake.c */
void intake_restart(sleet_runtime *runtime);
bool intake_close(sleet_runtime *runtime, reach which, sleet_error *err);
bool intake_step(sleet_runtime *runtime, bool *more, sleet_error *err);
bool intake_is_full(const sleet_runtime *runtime, size_t share);

/* checkpoint.c */
int64_t checkpoint_due_ms(const sleet_runtime *runtime);
reach checkpoint_reach(const sleet_runtime *runtime, int64_t now_ms);
bool checkpoint_prepare(sleet_runtime *runtime, reach which);
size_t checkpoint_offsets(const sleet_runtime *runtime, owned_shard *shard, sleet_offset *offsets);
bool checkpoint_publish(sleet_runtime *runtime, const job *work, sleet_error *err);
bool checkpoint_commit(sleet_runtime *runtime, sleet_error *err);
void job_clear(job *work);

/* startup.c */
bool startup_run(sleet_runtime *runtime, sleet_error *err);
bool startup_check_store(sleet_runtime *runtime, sleet_error *err);

/* recovery.c */
bool recovery_run(sleet_runtime *runtime, sleet_error *err);

/* status.c */
void status_set_not_ready(sleet_runtime *runtime, const char *reason);
void status_post(sleet_runtime *runtime);

#endif
