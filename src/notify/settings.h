/* Reads one entry of `notify.channels`. */
#ifndef SLEET_NOTIFY_SETTINGS_H
#define SLEET_NOTIFY_SETTINGS_H

#include "notify/service.h"

/* The entry must outlive the result. Errors name file and line, and never quote the secret or the URL. */
sleet_channel_settings *sleet_channel_settings_read(const sleet_config *entry, sleet_error *err);
void sleet_channel_settings_free(sleet_channel_settings *settings);

#endif
