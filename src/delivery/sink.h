/* Sends the requests that one http_sink bolt has published, and puts refused ones on the rejects topic. */
#ifndef SLEET_DELIVERY_SINK_H
#define SLEET_DELIVERY_SINK_H

#include "delivery/courier.h"

typedef struct sleet_sink sleet_sink;

/* Connects to nothing. The topology must outlive the result. */
sleet_sink *sleet_sink_new(const sleet_topology *topology, const sleet_node *bolt);
bool sleet_sink_start(sleet_sink *sink, sleet_error *err);
void sleet_sink_free(sleet_sink *sink);

sleet_courier *sleet_sink_courier(const sleet_sink *sink);

#endif
