/* A topology as a diagram. */
#ifndef SLEET_COMPONENTS_DRAWING_H
#define SLEET_COMPONENTS_DRAWING_H

#include "topology/topology.h"

typedef enum sleet_drawing_format {
    SLEET_DRAWING_MERMAID,
    SLEET_DRAWING_DOT,
} sleet_drawing_format;

/* Appends the components, the Kafka topics that they read and write, and the streams between them. Of the
 * options it shows topics alone, so no secret. */
void sleet_draw(sleet_buf *out, const sleet_topology *topology, sleet_drawing_format format);

/* `topic` is one of the graph's `output_topics`. */
bool sleet_node_writes_to(const sleet_node *node, const char *topic, const sleet_graph *graph);

#endif
