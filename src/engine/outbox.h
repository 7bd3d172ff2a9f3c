/* Outputs waiting for a checkpoint, as bytes. An outbox starts with its topics' names, so it can be published
 * by a replica with another topology file; runs of records can be appended to it as they are. */
#ifndef SLEET_ENGINE_OUTBOX_H
#define SLEET_ENGINE_OUTBOX_H

#include <sleet/local.h>

#include "base/wire.h"
#include "engine/graph.h"

#define SLEET_OUTBOX_TOPICS_MAX 1024

/* Comes after the graph's output topics. */
static inline sleet_topic_ref sleet_forward_topic(const sleet_graph *graph)
{
    return (sleet_topic_ref)graph->output_topic_count;
}

void sleet_outbox_start(sleet_buf *outbox, const sleet_graph *graph);
void sleet_outbox_add(sleet_buf *records, sleet_topic_ref topic, int32_t partition, sleet_str key,
                      sleet_str value, const sleet_header *headers, size_t header_count);

typedef struct sleet_outbox_reader {
    wire_reader bytes;
    size_t topic_count;
    const char *topics[SLEET_OUTBOX_TOPICS_MAX];
} sleet_outbox_reader;

/* Empty bytes are an empty outbox. */
void sleet_outbox_open(sleet_outbox_reader *reader, sleet_str outbox);

/* False at the end, and on damage, which sets `bytes.failed`. The output points into the outbox. */
bool sleet_outbox_next(sleet_outbox_reader *reader, sleet_output *output);

#endif
