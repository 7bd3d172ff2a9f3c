/* The day before the demo began, so that its charts and reports are not empty. */
#ifndef SLEET_CLI_DEMO_HISTORY_H
#define SLEET_CLI_DEMO_HISTORY_H

#include "topology/topology.h"

/* Returns once the broker has taken the readings of the 24 hours before `end_ms`. */
bool demo_history_send(const sleet_topology *topology, int64_t end_ms, sleet_error *err);

#endif
