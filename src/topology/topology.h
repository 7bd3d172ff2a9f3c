/* What a topology file says, for the parts of Sleet that run it. */
#ifndef SLEET_TOPOLOGY_INTERNAL_H
#define SLEET_TOPOLOGY_INTERNAL_H

#include <sleet/config.h>
#include <sleet/topology.h>

#include "engine/graph.h"
#include "kafka/settings.h"
#include "topology/arena.h"

#define SLEET_DEFAULT_REDIS_URL "redis://localhost:6379"

struct sleet_topology {
    const char *name; /* Also the consumer group, and the start of every Redis key. */
    sleet_graph graph;
    sleet_registry registry; /* The types that it could name. */

    bool exactly_once;
    size_t max_pending;
    int64_t checkpoint_interval_ms;

    const char *http_address; /* HOST:PORT, or NULL for none. */
    const char *redis_url;
    sleet_kafka_settings kafka;

    sleet_config *file; /* Owns the strings above. Its `notify` section is the notifier's to read. */
    sleet_arena arena;  /* Owns what the loader adds. */
};

/* It reads and writes no topic, so it can run without Kafka. */
bool sleet_topology_is_local(const sleet_topology *topology);

#endif
