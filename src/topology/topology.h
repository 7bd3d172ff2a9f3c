/* What a topology file says, for the parts of Sleet that run it. */
#ifndef SLEET_TOPOLOGY_INTERNAL_H
#define SLEET_TOPOLOGY_INTERNAL_H

#include <sleet/config.h>
#include <sleet/topology.h>

#include "engine/graph.h"
#include "kafka/settings.h"
#include "topology/arena.h"

struct sleet_topology {
    const char *name; /* Also the consumer group, and the start of every Redis key. */
    sleet_graph graph;

    bool exactly_once;
    size_t max_pending;
    int64_t checkpoint_interval_ms;

    const char *http_address; /* HOST:PORT, or NULL for none. */
    const char *redis_url;
    sleet_kafka_settings kafka;

    sleet_config *file; /* Owns the strings above. Its `notify` section is the notifier's to read. */
    sleet_arena arena;  /* Owns what the loader adds. */
};

#endif
