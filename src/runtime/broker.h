/* What the runtime needs of Kafka. Each group of calls belongs to one of the runtime's three threads. */
#ifndef SLEET_RUNTIME_BROKER_H
#define SLEET_RUNTIME_BROKER_H

#include "engine/graph.h"

#define SLEET_NOTE_BYTES 96
#define SLEET_NO_OFFSET (-1)

/* The two topics that a shard reads. */
typedef enum sleet_feed {
    SLEET_FEED_INPUT,
    SLEET_FEED_FORWARD,
    SLEET_FEEDS,
} sleet_feed;

/* Every `partition` in this file is a shard's number. These two give what Kafka calls it. */
static inline const char *sleet_feed_topic(const sleet_graph *graph, sleet_feed feed, int32_t shard)
{
    return feed == SLEET_FEED_INPUT ? graph->inputs[sleet_shard_input(graph, shard)].name
                                    : graph->forward_topic;
}

static inline int32_t sleet_feed_partition(const sleet_graph *graph, sleet_feed feed, int32_t shard)
{
    return feed == SLEET_FEED_INPUT ? sleet_shard_partition(graph, shard) : shard;
}

typedef struct sleet_offset {
    sleet_feed feed;
    int32_t partition;
    int64_t offset;
    char note[SLEET_NOTE_BYTES]; /* A committed offset's metadata. */
} sleet_offset;

typedef enum sleet_offset_query {
    SLEET_QUERY_START,
    SLEET_QUERY_END,
    SLEET_QUERY_COMMITTED, /* SLEET_NO_OFFSET where there is none. */
    /* These two are for the committer alone. */
    SLEET_QUERY_READABLE_END, /* Before any open transaction. */
    SLEET_QUERY_SETTLED,      /* Committed, failing while a transaction could still change it. */
} sleet_offset_query;

typedef enum sleet_group_change {
    SLEET_GROUP_UNCHANGED,
    SLEET_GROUP_ASSIGNED,
    SLEET_GROUP_REVOKED, /* Commits still work until `release`. */
    SLEET_GROUP_LOST,    /* The partitions may have new owners already. */
} sleet_group_change;

typedef struct sleet_group_event {
    sleet_group_change change;
    const int32_t *partitions; /* Of the input, when assigned. Valid until the next poll. */
    size_t count;
} sleet_group_event;

typedef enum sleet_fetched_kind {
    SLEET_FETCHED_RECORD,
    SLEET_FETCHED_END,          /* `record.offset` is the partition's readable end. */
    SLEET_FETCHED_OUT_OF_RANGE, /* The partition no longer holds the position. */
} sleet_fetched_kind;

typedef struct sleet_fetched {
    sleet_fetched_kind kind;
    sleet_feed feed;
    sleet_record record;
} sleet_fetched;

typedef struct sleet_broker_facts {
    int32_t home_count; /* Partitions of the forward topic. */
    size_t max_output_bytes;
} sleet_broker_facts;

typedef struct sleet_broker sleet_broker;

/* An implementation's own struct starts with this one. */
struct sleet_broker {
    /* Main thread. After REVOKED or LOST nothing more is reported until `release`, which is only called while
     * the committer is idle. */
    bool (*join)(sleet_broker *self, sleet_error *err); /* Calling it again forces a rebalance. */
    sleet_group_event (*poll_group)(sleet_broker *self);
    void (*release)(sleet_broker *self);

    /* Main thread. Nothing fetched for earlier positions follows a start. `fetch` never blocks, and its
     * records are valid until the next fetch or stop. `wait` returns early on records, a group change or
     * `wake`. */
    bool (*start_reading)(sleet_broker *self, const sleet_offset *positions, size_t count, sleet_error *err);
    void (*stop_reading)(sleet_broker *self);
    size_t (*fetch)(sleet_broker *self, sleet_fetched *fetched, size_t most);
    void (*wait)(sleet_broker *self, int64_t most_ms);

    /* Any thread, or a signal handler. */
    void (*wake)(sleet_broker *self);

    /* Committer. Checks the topics, and settles any transaction that this replica's predecessor left open. */
    bool (*prepare)(sleet_broker *self, sleet_broker_facts *facts, sleet_error *err);

    /* Committer. Publishes the outboxes in order, then commits the offsets if the last assignment still
     * stands; as one transaction under exactly_once. After a failure either outcome is possible. */
    bool (*publish)(sleet_broker *self, const sleet_str *outboxes, size_t outbox_count,
                    const sleet_offset *offsets, size_t offset_count, sleet_error *err);

    /* Committer and prober. `list_shards` gives each one's input feed in order, for free(), or NULL. `query`
     * fills in the offset and note of each feed and partition given. */
    sleet_offset *(*list_shards)(sleet_broker *self, int32_t *count, sleet_error *err);
    bool (*query)(sleet_broker *self, sleet_offset_query query, sleet_offset *offsets, size_t count,
                  sleet_error *err);
};

/* Partitions 0 to `count` - 1 of one feed. Release with free(). */
sleet_offset *sleet_offsets_of_feed(sleet_feed feed, int32_t count);

#endif
