/* Tells people about alerts, and records incidents. Each channel reads the alerts topic in a consumer group
 * and a thread of its own, so a dead service delays neither another channel nor detection. */
#ifndef SLEET_NOTIFY_NOTIFIER_H
#define SLEET_NOTIFY_NOTIFIER_H

#include "notify/service.h"
#include "topology/topology.h"

typedef struct sleet_notifier sleet_notifier;

/* Validates the topology's `notify` section, which may be absent, and connects to nothing. The topology must
 * outlive the result. */
sleet_notifier *sleet_notifier_new(const sleet_topology *topology, sleet_error *err);

/* Every entry of `channels`, on or off, and then NULL. Only for a notifier that is not started. */
const sleet_channel_settings *sleet_notifier_channel(const sleet_notifier *notifier, size_t index);

/* Starts the recorder and the channels that are on. They wait out any outage by themselves, and follow
 * changes to the policy file and the rules file. */
bool sleet_notifier_start(sleet_notifier *notifier, sleet_error *err);

/* Sends what waits for grouping, and waits until the groups have handled all that is in the topic now. Gives
 * up, with a warning, on a channel that makes no progress for some seconds, and as soon as `*stop` is set. */
void sleet_notifier_drain(sleet_notifier *notifier, const _Atomic bool *stop);

/* False, appending why, while some channel could not tell anybody. Safe from any thread. */
bool sleet_notifier_working(sleet_notifier *notifier, sleet_buf *why);

/* Appends Prometheus metrics. Safe from any thread. */
void sleet_notifier_metrics(sleet_notifier *notifier, sleet_buf *page);

/* Lets requests in flight finish, for a few seconds at most, commits, and leaves the groups. */
void sleet_notifier_free(sleet_notifier *notifier);

/* Appends one line for each kind of channel, showing what it would send for this alert record. */
bool sleet_notify_preview(sleet_str alert_json, sleet_buf *lines, sleet_error *err);

#endif
