/* Prints the demo's alerts, averages and would-be notifications, read back from their topics. */
#ifndef SLEET_CLI_DEMO_VIEW_H
#define SLEET_CLI_DEMO_VIEW_H

#include "topology/topology.h"

/* Runs until sleet_stop, and leaves out what happened before `start_ms`. */
bool demo_view_run(const sleet_topology *topology, int64_t start_ms, sleet_error *err);

#endif
