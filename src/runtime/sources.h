/* The spouts that have a source of their own. Each stands in for partition 0 of its empty topic, so it is
 * owned, checkpointed and read again after a fault like any other. */
#ifndef SLEET_RUNTIME_SOURCES_H
#define SLEET_RUNTIME_SOURCES_H

#include "runtime/broker.h"

typedef struct sleet_sources sleet_sources;

/* Counts their records, once and for all. */
sleet_sources *sleet_sources_open(const sleet_graph *graph, sleet_error *err);
void sleet_sources_free(sleet_sources *sources);

/* These two are safe from any thread. The second corrects what Kafka said of those partitions' ends. */
bool sleet_sources_own(const sleet_sources *sources, const sleet_offset *position);
void sleet_sources_set_ends(const sleet_sources *sources, sleet_offset *ends, size_t count);

/* Reads on from those of the positions that are a source's, and reads no other source. */
void sleet_sources_start(sleet_sources *sources, const sleet_offset *positions, size_t count);

/* As a broker's `fetch`, from each source in turn. `count` is 0 once they have all ended. */
bool sleet_sources_fetch(sleet_sources *sources, sleet_fetched *fetched, size_t most, size_t *count,
                         sleet_error *err);

#endif
