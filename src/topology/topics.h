/* A topology's topics: legal names, and no topic in two roles. Bind them in the order declared here. */
#ifndef SLEET_TOPOLOGY_TOPICS_H
#define SLEET_TOPOLOGY_TOPICS_H

#include "topology/topology.h"

/* Checks that a node's text has at most `max_len` characters, all of which Kafka allows in a name. */
bool sleet_check_name(const sleet_config *node, size_t max_len, sleet_error *err);

/* The topology's name, and the forward and rejects topics that follow from it. */
bool sleet_topics_bind_own(sleet_topology *topology, sleet_error *err);

bool sleet_topics_bind_input(sleet_topology *topology, size_t spout, const sleet_config *entry,
                             sleet_error *err);

/* One name always gives the same `topic`. */
bool sleet_topics_bind_output(sleet_topology *topology, const sleet_config *node, sleet_topic_ref *topic,
                              sleet_error *err);

#endif
