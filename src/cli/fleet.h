/* Simulated sensors producing to a topology's input, in turn and on a fixed schedule. */
#ifndef SLEET_CLI_FLEET_H
#define SLEET_CLI_FLEET_H

#include "topology/topology.h"

typedef struct cli_fleet {
    int64_t devices;
    int64_t rate;  /* Readings a second, from all devices together. */
    int64_t count; /* It ends at the first of these two, or at sleet_stop. */
    int64_t duration_ms;
    /* May be NULL. Sees each reading before it is sent, and may change it; false leaves it out. */
    bool (*script)(int64_t device, int64_t turn, double *celsius, const char **location);
} cli_fleet;

/* Returns once Kafka has taken every reading, and says in `sent` how many that was. */
bool cli_fleet_run(const cli_fleet *fleet, const sleet_topology *topology, int64_t *sent, sleet_error *err);

#endif
