/* The steps of loading a topology, in the order they run. */
#ifndef SLEET_TOPOLOGY_LOADER_H
#define SLEET_TOPOLOGY_LOADER_H

#include "topology/topology.h"

typedef struct sleet_loader {
    sleet_topology *topology;
    const sleet_registry *registry;
    const sleet_override *overrides;
    size_t override_count;
    const sleet_config *entries[SLEET_NODES_MAX]; /* Each node's mapping in the file, by its position. */
} sleet_loader;

/* Everything but the components. */
bool sleet_load_settings(sleet_topology *topology, sleet_error *err);

/* The graph's nodes, each after its inputs, and their edges with only `from` set. */
bool sleet_load_nodes(sleet_loader *loader, sleet_error *err);

/* The edges' streams and groupings, and which nodes are keyed. */
bool sleet_load_wiring(const sleet_loader *loader, sleet_error *err);

/* Every node's options and overrides, then its type's own checks. */
bool sleet_load_options(const sleet_loader *loader, sleet_error *err);

/* NULL for the spout. */
static inline const sleet_field *sleet_input_fields(const sleet_graph *graph, const sleet_node *node)
{
    if (node->input_count == 0)
        return NULL;
    return sleet_node_stream_fields(&graph->nodes[node->inputs[0].from], node->inputs[0].stream);
}

#endif
