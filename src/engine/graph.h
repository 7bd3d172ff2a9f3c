/* A validated topology as the engine runs it: every name resolved to a position. */
#ifndef SLEET_ENGINE_GRAPH_H
#define SLEET_ENGINE_GRAPH_H

#include <sleet/bolt.h>
#include <sleet/spout.h>

#define SLEET_NODES_MAX 256
#define SLEET_WORKERS_MAX 64

typedef struct sleet_edge {
    size_t from;   /* A position in `nodes`, below that of the bolt it feeds. */
    size_t stream; /* 0 is the default stream, n is the type's streams[n - 1]. */
    sleet_grouping grouping;
    size_t key_count;
    sleet_field_ref key_fields[SLEET_GROUPING_FIELDS_MAX]; /* Never SLEET_F64 fields. */
} sleet_edge;

typedef struct sleet_node {
    const char *id;
    const sleet_component_type *component;
    const sleet_spout_type *spout; /* One of these two is set. */
    const sleet_bolt_type *bolt;
    void *config;
    sleet_edge *inputs; /* All have the same fields. */
    size_t input_count;
    /* Behind a fields grouping, directly or not: it runs where that key lives. Every input of such a bolt is
     * a fields grouping, or comes from another keyed node. */
    bool keyed;
} sleet_node;

typedef struct sleet_graph {
    sleet_node *nodes; /* The spout, then the bolts, each after its inputs. */
    size_t node_count;

    const char *input_topic;
    const char *forward_topic;
    const char **output_topics; /* Indexed by sleet_topic_ref. */
    size_t output_topic_count;
    sleet_topic_ref rejects_topic;

    size_t workers; /* 1 to SLEET_WORKERS_MAX. */
    size_t max_record_bytes;
    size_t max_keys; /* Per stateful bolt and replica. */
} sleet_graph;

/* NULL when the node has no default stream. */
static inline const sleet_field *sleet_node_stream_fields(const sleet_node *node, size_t stream)
{
    return stream == 0 ? node->component->outputs : node->component->streams[stream - 1].fields;
}

#endif
