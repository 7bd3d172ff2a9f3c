/* One channel at work: turns alerts into messages, for a courier to send. */
#ifndef SLEET_NOTIFY_CHANNEL_H
#define SLEET_NOTIFY_CHANNEL_H

#include "delivery/courier.h"
#include "notify/service.h"

typedef struct sleet_channel sleet_channel;

/* Connects to nothing. The arguments must outlive the result. */
sleet_channel *sleet_channel_new(const sleet_topology *topology, const char *topic,
                                 const sleet_channel_settings *settings);
void sleet_channel_free(sleet_channel *channel);

sleet_courier *sleet_channel_courier(const sleet_channel *channel);

#endif
