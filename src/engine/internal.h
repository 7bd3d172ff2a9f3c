/* The structures that the engine's files share. */
#ifndef SLEET_ENGINE_INTERNAL_H
#define SLEET_ENGINE_INTERNAL_H

#include <pthread.h>

#include "base/metrics.h"
#include "engine/engine.h"
#include "engine/pool.h"
#include "engine/table.h"

#define REJECT_REASONS_MAX 32

typedef struct node_list {
    size_t *items;
    size_t count;
} node_list;

/* Where the tuples of one stream go. */
typedef struct outlet {
    sleet_tuple blank; /* All but the values. */
    node_list shuffled;
    node_list routes; /* Positions in the engine's routes. */
} outlet;

/* The bolts that group one stream in the same way. A tuple is hashed and forwarded once for them all. */
typedef struct route {
    const sleet_wire *grouping;
    outlet *source;
    uint32_t tasks;   /* That a tuple may go to: 1 under the fields and global groupings. */
    bool counted;     /* Its bolts only count; see combine.c. */
    bool plain;       /* Each tuple goes to one task, as it is. */
    bool alternative; /* Its stream is. */
    node_list bolts;
    char *description;
} route;

/* What a tuple inherits from the record or timer that caused it. */
typedef struct flow {
    sleet_shard *shard;
    const sleet_record *record; /* NULL for a forwarded tuple or a timer. */
    int32_t origin;
    sleet_mark mark;
    bool rebuilt;
    bool record_spent; /* An earlier tuple's reject carries the record, or may. */
    bool loose;        /* It descends from no record and no key, so it has no place in any order. */
    uint8_t grouping;  /* That made `key`. */
    uint32_t task;
    bool timed; /* One of the samples behind the latency metrics. */
    int64_t nested_ns;
    sleet_str key; /* Behind a grouping by key. */
    uint64_t hash;
    uint64_t repeats; /* Further tuples that this one stands for. */
} flow;

/* One `self` of a component. */
typedef struct instance {
    void *self;
    pthread_mutex_t lock; /* For when there are fewer than workers. */
    size_t unsettled;     /* Tuples that it holds. */
} instance;

/* The tuples that a bolt which acks later has had in this round; see late.c. */
typedef struct hold_list {
    sleet_buf tuples;
    sleet_buf bytes;
    sleet_ticket first;
    size_t unsettled;
    size_t turn;
    bool progressed;
    int64_t ticked_ms;
    flow loose; /* For a callback with no current tuple. */
} hold_list;

typedef struct node_plan {
    outlet *outlets;
    size_t outlet_count;
    _Atomic size_t key_count;
    instance *instances;
    size_t instance_count;
    hold_list holds;

    /* Each time work falls due to every key, one of these goes up, and shards catch up with it. */
    uint32_t refreshes;
    uint32_t ticks;
    int64_t next_tick_ms;
    bool tick_owed; /* To a bolt without state. */
} node_plan;

typedef struct worker worker;

/* One component on one worker. */
struct sleet_collector {
    worker *worker;
    const sleet_node *node;
    size_t node_index;
    void *self;
    bool guarded;        /* Its instances are shared or taken in turn, so `execute` is not a plain call. */
    sleet_ticket ticket; /* Of the current tuple, in a bolt that acks later. */
    flow *flow;
    sleet_table *table;
    sleet_entry *entry;
    sleet_counter executed;
    sleet_counter emitted;
    sleet_counter failed;
    sleet_counter timed;
    sleet_counter timed_ns;
};

struct worker {
    sleet_engine *engine;
    size_t index;
    sleet_collector *collectors; /* By node. */
    sleet_buf *mail;             /* By receiving worker. */
    sleet_buf mail_order;        /* When a bolt acks later. */
    sleet_buf scratch;
    sleet_buf archive_value;
    sleet_buf shared_value;
    sleet_pending pending;
    size_t reading_at; /* The rest of its run of inputs. Empty outside the first phase. */
    size_t reading_end;
    uint64_t flows;
    bool failed;
    sleet_error error;
    sleet_counter skipped;
    sleet_counter forwarded;
    const char *_Atomic reasons[REJECT_REASONS_MAX];
    sleet_counter rejects[REJECT_REASONS_MAX];
};

struct sleet_engine {
    const sleet_graph *graph;
    sleet_engine_options options;
    node_plan *plans;
    route *routes;
    size_t route_count;
    node_list stateful;
    worker *workers;
    sleet_pool *pool;
    bool many_origins;
    bool finite;
    bool combines;
    int64_t next_reload_ms;

    /* The round in progress. */
    sleet_input *inputs;
    size_t input_count;
    int64_t now_ms;
    bool in_phases; /* Otherwise each record goes all the way through before the next. */
};

/* One worker's part of a shard. */
typedef struct lane {
    sleet_table *tables;        /* By node. */
    sleet_buf outputs;          /* An outbox, or empty. */
    size_t outputs_start;       /* Where its records begin. */
    size_t outputs_before;      /* The last outbox's size, which spares the next one its growing. */
    bool urgent;                /* It holds an urgent output. */
    sleet_table archive;        /* Read or written since the last save. */
    sleet_table saving_archive; /* The same for the save before, which may not be in the store yet. */
    sleet_table shared;         /* Puts since the last save. */
    sleet_table *sums;          /* By route. */
} lane;

/* Forwarding between a shard and one other. */
typedef struct peer {
    sleet_mark sent;
    sleet_mark applied;
    bool gap_expected;
    sleet_buf bundle;
} peer;

/* The stored list of change blobs; see snapshot.c. */
typedef struct blob_log {
    uint64_t first;
    uint64_t next;
    size_t bytes;
    uint8_t generation;
    uint64_t generation_first;
    size_t generation_bytes;
    size_t generation_keys;
    uint64_t loaded_next;
} blob_log;

/* A place in a walk over every key of a shard. */
typedef struct key_cursor {
    size_t table; /* lane * node_count + node */
    uint32_t index;
} key_cursor;

/* How far a shard has caught up with one node's plan. */
typedef struct chore_count {
    uint32_t refreshes;
    uint32_t ticks;
} chore_count;

struct sleet_shard {
    sleet_engine *engine;
    int32_t number;
    lane *lanes;
    peer *peers;
    size_t peer_count;
    bool gap_expected; /* By peers that are added later. */
    bool lacks_start;
    int64_t rebuilt_since_ms;
    int64_t last_offset; /* Of the input. */
    blob_log log;
    key_cursor copy_at;
    key_cursor sweep_at;
    key_cursor chore_at;
    bool (*chore)(void *self, sleet_collector *out, sleet_error *err); /* Under way at `chore_at`. */
    chore_count *chores;                                               /* By node. */
};

static inline size_t worker_of_hash(const sleet_engine *engine, uint64_t hash)
{
    return (size_t)(((hash >> 32) * engine->graph->workers) >> 32);
}

/* The one worker that writes a shard's bundles, which keeps them in order. */
static inline size_t worker_of_bundles(const sleet_shard *shard)
{
    return (size_t)shard->number % shard->engine->graph->workers;
}

static inline size_t table_count(const sleet_shard *shard)
{
    return shard->engine->graph->workers * shard->engine->graph->node_count;
}

static inline sleet_table *table_at(const sleet_shard *shard, size_t position)
{
    size_t nodes = shard->engine->graph->node_count;
    return &shard->lanes[position / nodes].tables[position % nodes];
}

static inline sleet_tuple tuple_of(const outlet *source, const sleet_value *values)
{
    sleet_tuple tuple = source->blank;
    tuple.values = values;
    return tuple;
}

/* Removing keys renumbers others, which a walk that is under way could then miss. */
static inline bool is_being_walked(const sleet_shard *shard)
{
    return shard->sweep_at.table || shard->sweep_at.index || shard->chore_at.table || shard->chore_at.index;
}

/* A key's state is fetched into the cache in two steps: its slots this many tuples early, and then its
 * entries. */
#define SLOTS_AHEAD 8
#define ENTRIES_AHEAD 4

static inline void prefetch_state(const sleet_shard *shard, size_t lane_index, uint32_t hash, bool entries)
{
    const node_list *bolts = &shard->engine->stateful;
    for (size_t i = 0; i < bolts->count; i++) {
        const sleet_table *table = &shard->lanes[lane_index].tables[bolts->items[i]];
        if (entries)
            sleet_table_prefetch_entry(table, hash);
        else
            sleet_table_prefetch(table, hash);
    }
}

/* plan.c */
void plan_build(sleet_engine *engine);
void plan_free(sleet_engine *engine);
void plan_describe_key(const sleet_wire *wire, uint32_t tasks, sleet_buf *text); /* `tasks` may be 0. */

/* dispatch.c: all return false only for faults that end the round. */
flow flow_start(worker *self, const sleet_input *input);
bool dispatch_record(worker *self, const sleet_input *input, sleet_error *err);
bool dispatch_to_home(worker *self, flow *flow, size_t route_index, int32_t home, const sleet_value *values,
                      sleet_error *err);
bool dispatch_mail(worker *self, sleet_str mail, sleet_error *err);
bool dispatch_mail_in_order(worker *self, sleet_error *err);
bool dispatch_emitted(sleet_collector *out, size_t stream, uint32_t task, const sleet_value *values,
                      sleet_error *err);

/* late.c: the same. */
bool late_execute(sleet_collector *bolt, const sleet_tuple *tuple, sleet_error *err);
void late_keep_emitted(sleet_collector *bolt, size_t stream, uint32_t task, const sleet_value *values,
                       size_t count);
bool late_settle(sleet_engine *engine, sleet_error *err);
void late_clear(hold_list *holds);
bool late_tick(sleet_shard *shard, size_t node, sleet_error *err); /* For any bolt without state. */
instance *late_choose_instance(sleet_collector *bolt, const flow *flow);

/* combine.c */
sleet_tuple combine_strip(const route *route, const sleet_tuple *tuple, sleet_value *space);
void combine_tuple(worker *self, const flow *flow, size_t route_index, sleet_str key,
                   const sleet_tuple *tuple);
bool combine_flush(sleet_shard *shard, sleet_error *err);

/* state.c */
bool state_bind(sleet_collector *bolt, const flow *flow, sleet_error *err);
void state_purge(sleet_shard *shard, size_t position, const sleet_buf *forgotten);

/* publish.c */
sleet_buf *publish_outbox(sleet_shard *shard, size_t lane_index);
bool publish_reject(worker *self, flow *flow, const sleet_tuple *tuple, const sleet_error *why);

/* forward.c */
peer *forward_peer(sleet_shard *shard, size_t number);
bool forward_tuple(worker *self, flow *flow, size_t route_index, int32_t home, const sleet_value *values,
                   sleet_error *err);
void forward_close_bundles(sleet_shard *shard);
bool forward_admit(sleet_input *input, sleet_error *err);
bool forward_unpack(worker *self, const sleet_input *input, sleet_error *err);

/* archive.c */
void archive_save(lane *lane, sleet_buf *changes);

#endif
