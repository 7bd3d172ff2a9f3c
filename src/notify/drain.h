/* Waits for channels to catch up. It goes by their groups' committed offsets, so it does not matter which
 * replica does the sending. */
#ifndef SLEET_NOTIFY_DRAIN_H
#define SLEET_NOTIFY_DRAIN_H

#include "notify/channel.h"

/* See sleet_notifier_drain. */
void sleet_drain_channels(sleet_channel *const *channels, size_t count, const _Atomic bool *stop);

#endif
