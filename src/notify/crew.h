/* The channels and the recorder, under one reading of the policy. notifier.h describes what its twins do. */
#ifndef SLEET_NOTIFY_CREW_H
#define SLEET_NOTIFY_CREW_H

#include "notify/intake.h"
#include "notify/service.h"

typedef struct sleet_crew sleet_crew;

/* Copies `alerts`, and adds the policy. `policy` and `channels` are the section's nodes, and may be NULL. */
sleet_crew *sleet_crew_new(const sleet_alert_topic *alerts, const sleet_config *policy,
                           const sleet_config *channels, sleet_error *err);
void sleet_crew_free(sleet_crew *crew);

const sleet_channel_settings *sleet_crew_channel(const sleet_crew *crew, size_t index);
bool sleet_crew_start(sleet_crew *crew, sleet_error *err);
void sleet_crew_drain(sleet_crew *crew, const _Atomic bool *stop);
bool sleet_crew_working(const sleet_crew *crew, sleet_buf *why);
void sleet_crew_metrics(const sleet_crew *crew, sleet_buf *page);

#endif
