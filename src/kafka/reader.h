/* Fetches given partitions from given offsets, outside any group. It never pauses or seeks: moving means a
 * new reader, so nothing fetched earlier can follow. */
#ifndef SLEET_KAFKA_READER_H
#define SLEET_KAFKA_READER_H

#include "runtime/broker.h"
#include "topology/topology.h"

typedef struct sleet_reader sleet_reader;

/* A byte is written to `wake_fd` when records arrive after a fetch. */
sleet_reader *sleet_reader_new(const sleet_topology *topology, const sleet_offset *positions, size_t count,
                               int wake_fd, sleet_error *err);
void sleet_reader_free(sleet_reader *reader);

/* As in runtime/broker.h. */
size_t sleet_reader_fetch(sleet_reader *reader, sleet_fetched *fetched, size_t most);

#endif
