/* What a replica sends out besides notifications: its HTTP sinks' requests, its heartbeat, and its history.
 */
#ifndef SLEET_DELIVERY_DELIVERY_H
#define SLEET_DELIVERY_DELIVERY_H

#include "delivery/heartbeat.h"
#include "topology/topology.h"

typedef struct sleet_delivery sleet_delivery;

/* Validates the topology's `heartbeat` and `postgres` sections, and connects to nothing. The topology must
 * outlive the result. */
sleet_delivery *sleet_delivery_new(const sleet_topology *topology, sleet_error *err);

/* The heartbeat goes while the sinks work and `is_working` holds. */
bool sleet_delivery_start(sleet_delivery *delivery, sleet_is_working *is_working, void *context,
                          sleet_error *err);

/* Waits until the sinks and the history have settled all that was published. Fails if it gives up on a sink;
 * see drain.h. */
bool sleet_delivery_drain(sleet_delivery *delivery, const _Atomic bool *stop, sleet_error *err);

/* Appends Prometheus metrics. Safe from any thread. */
void sleet_delivery_metrics(const sleet_delivery *delivery, sleet_buf *page);

/* Lets requests in flight finish, for a few seconds at most, commits, and leaves the groups. */
void sleet_delivery_free(sleet_delivery *delivery);

#endif
