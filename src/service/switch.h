/* Follows `sleet activate` and `deactivate`, and tells the group that this replica lives, and its metrics. */
#ifndef SLEET_SERVICE_SWITCH_H
#define SLEET_SERVICE_SWITCH_H

#include "runtime/runtime.h"

typedef struct sleet_switch sleet_switch;

/* The result's flag is set until Redis has been heard to say otherwise. */
sleet_switch *sleet_switch_new(const sleet_topology *topology, sleet_error *err);
const _Atomic bool *sleet_switch_paused(const sleet_switch *self);

bool sleet_switch_start(sleet_switch *self, sleet_runtime *runtime, sleet_broker *broker, sleet_error *err);

/* Waits a moment at most for Redis. Neither the runtime nor the broker is used after it. */
void sleet_switch_free(sleet_switch *self);

#endif
