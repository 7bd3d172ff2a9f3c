/* Reads one entry of `notify.channels`. */
#ifndef SLEET_NOTIFY_SETTINGS_H
#define SLEET_NOTIFY_SETTINGS_H

#include "notify/policy.h"
#include "notify/service.h"

/* The entry must outlive the result. Errors name file and line, and never quote the secret or the URL. */
sleet_channel_settings *sleet_channel_settings_read(const sleet_config *entry, sleet_error *err);
void sleet_channel_settings_free(sleet_channel_settings *settings);

typedef struct sleet_audience {
    sleet_recipient *recipients; /* For free(), whatever the outcome. */
    size_t count;
} sleet_audience;

/* Everybody on a channel that is on: its `to`, and the policy's recipients who name it, whose addresses join
 * the settings' own. */
bool sleet_channel_audience(sleet_channel_settings *settings, const sleet_config *entry,
                            const sleet_policy *policy, sleet_audience *audience, sleet_error *err);

#endif
