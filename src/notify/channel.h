/* One channel at work: a thread that reads alerts, sends their messages and commits behind them. */
#ifndef SLEET_NOTIFY_CHANNEL_H
#define SLEET_NOTIFY_CHANNEL_H

#include "notify/feed.h"
#include "notify/service.h"
#include "topology/topology.h"

typedef enum sleet_channel_figure {
    SLEET_FIGURE_SENT,
    SLEET_FIGURE_RETRIES,
    SLEET_FIGURE_REFUSED,
    SLEET_FIGURE_SKIPPED,
    SLEET_FIGURE_UNREADABLE,
    SLEET_FIGURE_PENDING,
    SLEET_FIGURE_MISCONFIGURED,
    SLEET_FIGURE_COUNT,
} sleet_channel_figure;

typedef struct sleet_channel sleet_channel;

/* Connects to nothing. The arguments must outlive the result. */
sleet_channel *sleet_channel_new(const sleet_topology *topology, const char *topic,
                                 const sleet_channel_settings *settings);
bool sleet_channel_start(sleet_channel *channel, sleet_error *err);

/* Starts the shutdown that sleet_channel_free waits for, so that several channels can stop side by side. */
void sleet_channel_stop(sleet_channel *channel);
void sleet_channel_free(sleet_channel *channel);

/* These are safe from any thread. */
uint64_t sleet_channel_read(const sleet_channel *channel, sleet_channel_figure figure);
const sleet_feed_source *sleet_channel_source(const sleet_channel *channel);

/* When sending resumes after the latest Retry-After, by the steady clock. 0 if there was none. */
int64_t sleet_channel_resumes_at_ms(const sleet_channel *channel);

#endif
