#ifndef SLEET_CLI_SERVICE_H
#define SLEET_CLI_SERVICE_H

#include "topology/topology.h"

/* Runs one replica, with its notifier and HTTP pages, until cli_stop or the end of the input. */
bool cli_serve(const sleet_topology *topology, bool until_end, sleet_error *err);

#endif
