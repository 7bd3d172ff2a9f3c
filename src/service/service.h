#ifndef SLEET_SERVICE_SERVICE_H
#define SLEET_SERVICE_SERVICE_H

#include <sleet/run.h>

/* The part of sleet_check that every command needs: the settings for Kafka and Redis. */
bool sleet_check_servers(const sleet_topology *topology, sleet_error *err);

#endif
