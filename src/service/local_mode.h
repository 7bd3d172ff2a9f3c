/* Runs a topology that reads and writes no topic, in this process alone and with nothing stored. */
#ifndef SLEET_SERVICE_LOCAL_MODE_H
#define SLEET_SERVICE_LOCAL_MODE_H

#include "topology/topology.h"

/* Returns when the spouts have ended, or on sleet_stop. Rejects go to the log. */
bool sleet_run_locally(const sleet_topology *topology, sleet_error *err);

#endif
