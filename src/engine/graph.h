/* A validated topology as the engine runs it: every name resolved to a position. */
#ifndef SLEET_ENGINE_GRAPH_H
#define SLEET_ENGINE_GRAPH_H

#include <sleet/bolt.h>
#include <sleet/spout.h>

#define SLEET_NODES_MAX 256
#define SLEET_SPOUTS_MAX 32
#define SLEET_WORKERS_MAX 64

typedef struct sleet_edge {
    size_t from;   /* A position in `nodes`, below that of the bolt it feeds. */
    size_t stream; /* 0 is the default stream, n is the node's streams[n - 1]. */
} sleet_edge;

typedef struct sleet_node {
    const char *id;
    const sleet_component_type *component;
    const sleet_spout_type *spout; /* One of these two is set. */
    const sleet_bolt_type *bolt;
    void *config;

    sleet_edge *edges;
    sleet_wire *inputs; /* By the same position. Keys are never SLEET_F64 fields. */
    size_t input_count;
    uint32_t spouts; /* A bit for each that it descends from, by position in `nodes`. */

    /* Behind a grouping by key, directly or not: it runs where that key lives. Every input of such a bolt is
     * such a grouping, or comes from another keyed node. */
    bool keyed;

    /* As in sleet_setup. */
    size_t parallelism;
    int64_t tick_ms;
    const sleet_wire *placed_by;
    const sleet_field *outputs;
    const sleet_stream *streams;
    const char *state_meaning;
    bool counts_only;
    bool creates_topic;
    bool (*admit)(void *config, const sleet_record *record, sleet_error *err);
} sleet_node;

/* A spout's topic. For one with a source of its own it stays empty, and serves to give the source an owner
 * and a committed offset. */
typedef struct sleet_input_topic {
    const char *name;
    size_t spout;
} sleet_input_topic;

typedef struct sleet_graph {
    sleet_node *nodes; /* The spouts in the file's order, then the bolts, each after its inputs. */
    size_t node_count;

    sleet_input_topic inputs[SLEET_SPOUTS_MAX]; /* Sorted by name, as stored state depends on the order. */
    size_t input_count;
    const char *input_topic; /* The first spout's. */
    const char *forward_topic;
    const char **output_topics; /* Indexed by sleet_topic_ref. */
    size_t output_topic_count;
    sleet_topic_ref rejects_topic;

    size_t workers; /* 1 to SLEET_WORKERS_MAX, and 1 if `acks_later`. */
    size_t max_record_bytes;
    size_t max_keys; /* Per stateful bolt and replica. */
    int64_t message_timeout_ms;

    /* Each holds if it does for any component. */
    bool acks_later;
    bool admits;
    bool reads_binary;
    bool reads_metadata;
    bool uses_shared;
} sleet_graph;

static inline bool sleet_grouping_has_key(sleet_grouping grouping)
{
    return grouping >= SLEET_GROUPING_FIELDS;
}

static inline bool sleet_grouping_has_tasks(sleet_grouping grouping)
{
    return grouping == SLEET_GROUPING_ALL || grouping == SLEET_GROUPING_DIRECT;
}

static inline bool sleet_node_has_state(const sleet_node *node)
{
    return node->bolt && node->bolt->state_size;
}

/* NULL when the node has no default stream. */
static inline const sleet_field *sleet_node_stream_fields(const sleet_node *node, size_t stream)
{
    return stream == 0 ? node->outputs : node->streams[stream - 1].fields;
}

static inline const char *sleet_node_stream_name(const sleet_node *node, size_t stream)
{
    return stream == 0 ? "default" : node->streams[stream - 1].name;
}

static inline bool sleet_is_skipped(const sleet_graph *graph, const sleet_record *record)
{
    return graph->reads_binary ? record->value.len == 0 : sleet_str_is_blank(record->value);
}

/* Shards take the inputs in turn: partition 0 of each, then partition 1 of each, and so on. */
static inline int32_t sleet_shard_number(const sleet_graph *graph, size_t input, int32_t partition)
{
    return partition * (int32_t)graph->input_count + (int32_t)input;
}

static inline size_t sleet_shard_input(const sleet_graph *graph, int32_t shard)
{
    return graph->input_count > 1 ? (size_t)shard % graph->input_count : 0;
}

static inline int32_t sleet_shard_partition(const sleet_graph *graph, int32_t shard)
{
    return graph->input_count > 1 ? shard / (int32_t)graph->input_count : shard;
}

static inline bool sleet_input_is_own(const sleet_graph *graph, size_t input)
{
    return graph->nodes[graph->inputs[input].spout].spout->fetch != NULL;
}

/* `input_count` when it is not an input. */
static inline size_t sleet_input_named(const sleet_graph *graph, sleet_str topic)
{
    size_t input = 0;
    while (input < graph->input_count && !sleet_str_equal(sleet_str_of(graph->inputs[input].name), topic))
        input++;
    return input;
}

#endif
