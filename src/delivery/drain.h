/* Waits for couriers to catch up. It goes by their groups' committed offsets, so it does not matter which
 * replica does the sending. */
#ifndef SLEET_DELIVERY_DRAIN_H
#define SLEET_DELIVERY_DRAIN_H

#include "delivery/courier.h"

/* Waits until their groups have handled all that is in their topics now. Gives up, with a warning, on one
 * that makes no progress for some seconds, and as soon as `*stop` is set. Returns false then. */
bool sleet_drain_couriers(sleet_courier *const *couriers, size_t count, const _Atomic bool *stop);

/* The same for groups that are not couriers'. */
void sleet_drain_sources(const sleet_subscription_source *const *sources, size_t count,
                         const _Atomic bool *stop);

#endif
