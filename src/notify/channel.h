/* One channel at work: its courier brings alerts to its planner, and sends the planner's letters. */
#ifndef SLEET_NOTIFY_CHANNEL_H
#define SLEET_NOTIFY_CHANNEL_H

#include "delivery/courier.h"
#include "notify/intake.h"
#include "notify/settings.h"

typedef struct sleet_channel sleet_channel;

/* Connects to nothing. It takes the audience, whatever the outcome; the rest must outlive the result. */
sleet_channel *sleet_channel_new(const sleet_alert_topic *topic, const sleet_channel_settings *settings,
                                 sleet_audience audience, sleet_error *err);
void sleet_channel_free(sleet_channel *channel);

sleet_courier *sleet_channel_courier(const sleet_channel *channel);

/* From now on nothing waits for grouping, the rate limit or a cooldown, whichever replica plans. Safe from
 * any thread. */
void sleet_channel_hurry(sleet_channel *channel);

#endif
