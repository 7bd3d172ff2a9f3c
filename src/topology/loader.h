/* The steps of loading a topology, in the order they run. */
#ifndef SLEET_TOPOLOGY_LOADER_H
#define SLEET_TOPOLOGY_LOADER_H

#include "topology/topology.h"

typedef struct sleet_loader {
    sleet_topology *topology;
    const sleet_override *overrides;
    size_t override_count;
    const sleet_config *entries[SLEET_NODES_MAX]; /* Each node's mapping in the file, by its position. */
} sleet_loader;

/* Everything but the components. */
bool sleet_load_settings(sleet_topology *topology, sleet_error *err);

/* The graph's nodes, each after its inputs, and their edges with only `from` set. */
bool sleet_load_nodes(sleet_loader *loader, sleet_error *err);

/* The next two take one node at a time, in order, as a node's outputs may follow from its options. */

/* A bolt's streams and groupings, and where it runs. */
bool sleet_load_wiring(const sleet_loader *loader, size_t position, sleet_error *err);

/* Its options and the overrides, then its type's own checks and declarations. */
bool sleet_load_options(const sleet_loader *loader, size_t position, sleet_error *err);

/* What can only be judged of the whole graph. */
bool sleet_check_overrides(const sleet_loader *loader, sleet_error *err);
bool sleet_check_ticks(const sleet_loader *loader, sleet_error *err);
void sleet_settle_workers(sleet_topology *topology);

#endif
