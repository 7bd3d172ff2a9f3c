/* What the YAML reader and the builder share: both make a sleet_config tree, which becomes a topology. */
#ifndef SLEET_TOPOLOGY_DOCUMENT_H
#define SLEET_TOPOLOGY_DOCUMENT_H

#include "topology/topology.h"

/* What sleet_config_free frees. */
struct document {
    sleet_config root; /* First, so that the root leads back to the arena. */
    sleet_arena arena;
};

/* What belongs in a map's `pairs`. */
sleet_pairs sleet_config_collect_pairs(sleet_arena *arena, const sleet_config *map);

/* Takes over `file`, which is NULL when it could not be read. */
sleet_topology *sleet_topology_from_config(sleet_config *file, const sleet_registry *registry,
                                           const sleet_override *overrides, size_t override_count,
                                           sleet_error *err);

#endif
