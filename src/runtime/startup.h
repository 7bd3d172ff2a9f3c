#ifndef SLEET_RUNTIME_STARTUP_H
#define SLEET_RUNTIME_STARTUP_H

#include "engine/graph.h"

/* Runs each component's `start`. */
bool sleet_start_components(const sleet_graph *graph, sleet_error *err);

#endif
