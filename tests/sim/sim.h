/*
 * A world for real runtimes to live in: a Kafka, a Redis, sensors and a clock, all in memory and all driven
 * by one seed. Every call that a replica makes passes points at which others may run and a fault may strike.
 */
#ifndef SLEET_SIM_H
#define SLEET_SIM_H

#include <sleet/json.h>
#include <sleet/local.h>

#include "engine/table.h"
#include "fiber.h"
#include "runtime/runtime.h"

#define PARTITIONS_MAX 8
#define REPLICAS_MAX 48 /* Every restart counts as one more. */
#define DEVICES_MAX 12
#define TRAPS_MAX 16
#define SESSION_MS 6000
#define TRANSACTION_MS 7000
#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define HIGH_CELSIUS 35

/* A call passes the first of a pair before it takes effect, and the second before its answer arrives. */
/* clang-format off */
#define POINTS(X) \
    X(STEP) X(JOIN) X(START_READING) X(PREPARE) X(PREPARED) X(QUERY) X(QUERIED) X(SETTLE) X(SETTLED) \
    X(PRODUCE) X(PRODUCING) X(SEND_OFFSETS) X(COMMIT) X(COMMITTED) X(CHECK_STORE) X(TAKE) X(TAKEN) \
    X(READ) X(WRITE) X(WRITTEN) X(TRIM) X(TRIMMED)

#define FAULTS(X) \
    X(FAIL) X(STALL) X(CRASH) X(FREEZE) X(REPLACE) X(STOP) X(REBALANCE) X(ADD_REPLICA) X(CUT_OFF) \
    X(SLOW_PARTITION) X(STORE_DOWN) X(STORE_FULL) X(ROLL_BACK) X(FLUSH)
/* clang-format on */

#define AS_POINT(name) AT_##name,
#define AS_FAULT(name) FAULT_##name,
typedef enum point {
    POINTS(AS_POINT) POINT_COUNT
} point;
typedef enum fault {
    FAULTS(AS_FAULT) FAULT_COUNT
} fault;
extern const char *const point_names[];
extern const char *const fault_names[];

/* A defence to take out, which shows that the checks can fail. */
typedef enum sabotage {
    WITH_EVERYTHING,
    WITHOUT_FENCE,
    WITHOUT_OUTBOX,
    WITHOUT_MARK,
} sabotage;

typedef enum placement {
    KEYED_AS_JAVA,
    KEYED_OTHERWISE,
    UNKEYED,
} placement;

typedef struct plan {
    uint64_t seed;
    bool exactly_once;
    bool until_end;
    bool static_members;
    bool loses_data;
    int32_t partitions;
    int32_t added_partitions;
    int replicas;
    int devices;
    int records;
    int faults;
    bool flaky; /* Besides the faults, any call may fail. */
    placement placement;
    size_t workers;
    size_t max_pending;
    size_t max_output_bytes;
    int64_t checkpoint_interval_ms;
    int64_t busy_ms;    /* Records and faults come during this time. */
    int64_t clock_rate; /* The wall clock runs faster than the time-outs', so that hours pass. */
    sabotage sabotage;
    bool trace;
} plan;

/* How often the runs got somewhere worth getting. */
/* clang-format off */
#define EVENTS(X) \
    X(checkpoints) X(refused_writes) X(compactions) X(archive_reads) X(archive_drops) X(bundles) \
    X(republished) X(late_deliveries) X(timed_out_transactions) X(take_overs) X(expired_sessions) \
    X(hours_closed_by_clock) X(rebuilt_outputs) X(repeats)
/* clang-format on */

#define AS_COUNTER(name) uint64_t name;
typedef struct coverage {
    EVENTS(AS_COUNTER)
    uint64_t struck[POINT_COUNT][FAULT_COUNT];
} coverage;

typedef struct world world;
typedef struct replica replica;

/* Kafka */

typedef enum entry_state {
    ENTRY_READABLE,
    ENTRY_OPEN,
    ENTRY_GAP, /* Aborted, compacted, or a marker. */
} entry_state;

typedef struct entry {
    entry_state state;
    const replica *writer;
    sleet_buf value;
} entry;

typedef struct partition {
    entry *entries;
    int64_t start;
    int64_t readable_end;
    int64_t end;
    int64_t slow_until_ms;
    sleet_offset committed;
} partition;

typedef struct transaction {
    bool open;
    bool commits; /* At `ends_ms`; otherwise it is aborted then. */
    int64_t ends_ms;
    uint64_t first_sequence;
    sleet_buf outputs; /* An outbox. */
    sleet_offset offsets[SLEET_FEEDS * PARTITIONS_MAX];
    size_t offset_count;
} transaction;

typedef struct member {
    bool subscribed;
    bool seated; /* The coordinator counts it as a member. */
    bool rejoined;
    bool fenced;
    bool holding;
    bool leaving;
    int generation;
    int64_t heard_ms;
    sleet_group_change news[2];
    int32_t partitions[PARTITIONS_MAX];
    size_t partition_count;
} member;

typedef struct reader {
    sleet_offset at;
    int64_t reported_end;
    int64_t committed;
    size_t uncommitted; /* Input records handed out at or above `committed`. */
} reader;

typedef struct kafka {
    partition partitions[SLEET_FEEDS][PARTITIONS_MAX];
    int32_t partition_count[SLEET_FEEDS];
    uint64_t sequence; /* Orders the output topics. */
    int generation;
    bool rebalancing;
    sleet_buf stragglers; /* An outbox of records whose requests timed out, and that are yet to arrive. */
    int64_t stragglers_due_ms;
} kafka;

/* Redis */

typedef struct change {
    enum {
        CHANGE_TAKE,
        CHANGE_WRITE,
        CHANGE_TRIM
    } kind;
    uint64_t sequence;
    sleet_write write;
} change;

/* What `changes` add up to. Keeping them all lets any earlier moment come back. */
typedef struct stored_shard {
    change *changes;
    size_t change_count;
    uint64_t token;
    uint64_t head;
    sleet_str cursor;
    sleet_str outbox;
    sleet_str *blobs;
    size_t blob_count;
    sleet_table archive;
    uint64_t newest_token; /* Survives a rollback, for the checks alone. */
} stored_shard;

typedef struct redis {
    stored_shard shards[PARTITIONS_MAX];
    sleet_buf layout;
    uint64_t sequence;
    int64_t down_until_ms;
    int64_t full_until_ms;
    change straggler; /* A request that timed out, and is yet to arrive. */
    int64_t straggler_due_ms;
    _Atomic uint64_t archive_reads;
} redis;

/* Sleet */

typedef struct actor {
    replica *replica;
    fiber *fiber; /* While a step is under way. */
    int64_t due_ms;
} actor;

typedef struct store_client {
    sleet_store calls;
    replica *replica;
} store_client;

struct replica {
    sleet_broker broker;
    store_client store;
    world *world;
    int number;
    int identity; /* Its group instance and transactional id. */
    sleet_topology topology;
    sleet_runtime *runtime; /* NULL once it has exited. */
    _Atomic bool stop;
    bool dead;
    bool failed;
    sleet_error error;
    int64_t frozen_until_ms;
    int64_t cut_off_until_ms;
    actor main, committer, prober;

    member member;
    transaction transaction;
    bool producer_fenced;
    reader readers[SLEET_FEEDS * PARTITIONS_MAX];
    size_t reader_count;
    char *fetched;
};

/* The model */

typedef enum verdict {
    ACCEPTED,
    REJECTED,
    TOO_LATE,
    IGNORED,
} verdict;

typedef struct reading {
    verdict verdict;
    int device;
    int32_t partition;
    int64_t offset;
    int64_t timestamp;
    int64_t produced_wall_ms;
    double celsius;
    bool resolves; /* Provided that its device is not scattered. */
} reading;

typedef struct device {
    char id[16];
    int32_t home;
    int32_t partition;
    bool scattered; /* Its readings came through several partitions, and so in no set order. */
    int count;
    int64_t first_ms;
    int64_t newest_ms;
    bool in_incident;
    int64_t newest_closed_hour; /* By an output that was not marked as rebuilt. */
} device;

typedef struct model {
    device devices[DEVICES_MAX];
    reading *readings;
    int reading_count;
    sleet_table outputs;         /* By identity. */
    sleet_table hours;           /* The last word on each. */
    int checked[PARTITIONS_MAX]; /* Readings before this one are known to be published. */
    uint64_t forwarded_end[PARTITIONS_MAX][PARTITIONS_MAX];
    sleet_json_reader *json;
    bool data_lost;
    bool stale_token_used; /* A rollback revived a replaced owner's token, and that owner wrote. */
} model;

typedef struct trap {
    point point;
    fault fault;
    int64_t from_ms;
    bool sprung;
} trap;

struct world {
    plan plan;
    sleet_topology topology;
    sleet_host host;
    uint64_t random;
    uint64_t digest; /* Of every point passed, and when. */
    int64_t now_ms;
    int64_t wall_step_ms;
    int64_t servers_due_ms;
    int64_t sensors_due_ms;
    int64_t restart_due_ms;
    int64_t calm_from_ms;
    int replicas_wanted;
    kafka kafka;
    redis redis;
    model model;
    replica *replicas[REPLICAS_MAX];
    int replica_count;
    actor *running;
    trap traps[TRAPS_MAX];
    int trap_count;
    coverage *coverage;
    bool expects_failure; /* A replica may exit with an error. */
    char violation[1024];
};

/* world.c */
plan plan_of_seed(uint64_t seed);
world *world_new(const plan *plan, coverage *coverage);
void world_free(world *world);
uint64_t below(world *world, uint64_t bound);
int64_t between(world *world, int64_t least, int64_t most);
bool one_in(world *world, uint64_t chances);
int64_t world_wall_ms(const world *world);
void trace(const world *world, const char *format, ...) SLEET_PRINTF(2, 3);
void violation(world *world, const char *format, ...) SLEET_PRINTF(2, 3);
replica *replica_new(world *world, int identity);
void replica_open(replica *self);

/* Whoever schedules the replicas supplies these two. `pass` is false if the call is to fail there. */
bool pass(replica *self, point point);
void wake(replica *self);

/* scheduler.c */
replica *replica_start(world *world, int identity);
void replica_kill(replica *self);
void run_for(world *world, int64_t ms);
void run_to_end(world *world);
void kill_everything(world *world);

/* faults.c */
void faults_plan(world *world);
trap *faults_set_trap(world *world, point point, fault fault, int64_t from_ms);
bool faults_strike(replica *self, point point);

/* log.c */
void log_append(world *world, sleet_feed feed, int32_t number, entry_state state, const replica *writer,
                sleet_str value);
void log_deliver(world *world, const sleet_output *output);
void log_commit(world *world, const sleet_offset *offsets, size_t count);
void log_keep(const world *world, sleet_buf *outbox, const sleet_output *output);
void transaction_add(replica *self, const sleet_output *output);
void transaction_end(replica *self);
void log_tick(world *world);

/* group.c */
void group_join(replica *self);
void group_leave(replica *self);
sleet_group_event group_poll(sleet_broker *broker);
void group_release(sleet_broker *broker);
bool group_accepts_commit(const replica *self);
void group_tick(world *world);

/* broker.c */
extern const sleet_broker fake_broker;

/* store.c */
extern const sleet_store fake_store;
void store_roll_back(world *world, int32_t shard, uint64_t sequence);
void store_tick(world *world);
void store_free(world *world);

/* sensors.c */
void sensors_start(world *world);
void sensors_send(world *world);
void sensors_tick(world *world);

/* model.c */
void model_start(world *world);
void model_free(world *world);
void model_see_output(world *world, const sleet_output *output, uint64_t sequence);
void model_see_commit(world *world, const sleet_offset *offset);
bool model_is_complete(world *world, sleet_error *missing);

/* sabotage.c */
extern bool forwarding_ignores_marks;

#endif
