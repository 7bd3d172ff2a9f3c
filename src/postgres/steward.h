/* The work that no topic drives: it copies acknowledgements from Redis, and applies the retention. Every
 * replica does both, which is harmless. */
#ifndef SLEET_POSTGRES_STEWARD_H
#define SLEET_POSTGRES_STEWARD_H

#include "notify/incidents.h"
#include "postgres/session.h"

/* Starts zeroed. */
typedef struct sleet_steward {
    sleet_session session;
    _Atomic uint64_t turns;

    /* The thread's own. */
    const sleet_topology *topology;
    sleet_incidents *incidents;
    sleet_controls controls;
    uint64_t gathered_revision;
    int64_t expire_at_ms;
} sleet_steward;

bool sleet_steward_start(sleet_steward *steward, const sleet_topology *topology,
                         const sleet_pg_settings *settings, sleet_error *err);

/* Waits for one whole turn, successful or not, for a few seconds at most. */
void sleet_steward_drain(sleet_steward *steward, const _Atomic bool *stop);

void sleet_steward_close(sleet_steward *steward);

#endif
