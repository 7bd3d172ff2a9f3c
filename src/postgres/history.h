/* Keeps a topology's readings, averages, alerts and acknowledgements in PostgreSQL. It runs beside the engine
 * and reads the topics by itself, so the database can never hold detection up. See docs/history.md. */
#ifndef SLEET_POSTGRES_HISTORY_H
#define SLEET_POSTGRES_HISTORY_H

#include "topology/topology.h"

typedef struct sleet_history sleet_history;

/* Validates the `postgres` section, and connects to nothing. Without a URL the other calls do nothing. The
 * topology must outlive the result. */
sleet_history *sleet_history_new(const sleet_topology *topology, sleet_error *err);

/* It waits out any outage by itself. */
bool sleet_history_start(sleet_history *history, sleet_error *err);

/* Waits until all that is in the topics is stored. See drain.h. */
void sleet_history_drain(sleet_history *history, const _Atomic bool *stop);

/* Appends Prometheus metrics. Safe from any thread. */
void sleet_history_metrics(const sleet_history *history, sleet_buf *page);

void sleet_history_free(sleet_history *history);

#endif
