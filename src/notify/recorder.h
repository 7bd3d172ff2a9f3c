/* A thread that reads the alerts topic in a consumer group of its own, and records the incidents in Redis. */
#ifndef SLEET_NOTIFY_RECORDER_H
#define SLEET_NOTIFY_RECORDER_H

#include "delivery/subscription.h"
#include "notify/intake.h"

typedef struct sleet_recorder sleet_recorder;

/* The topic must outlive the result. It waits out any outage by itself. */
sleet_recorder *sleet_recorder_start(const sleet_alert_topic *topic, sleet_error *err);

/* Commits and leaves the group, within a few seconds. */
void sleet_recorder_free(sleet_recorder *recorder);

const sleet_subscription_source *sleet_recorder_source(const sleet_recorder *recorder);

#endif
