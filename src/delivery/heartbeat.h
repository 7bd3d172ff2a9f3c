/* Requests a URL at intervals for as long as this replica works, so that an outside service can raise the
 * alarm when the requests stop. */
#ifndef SLEET_DELIVERY_HEARTBEAT_H
#define SLEET_DELIVERY_HEARTBEAT_H

#include <sleet/config.h>

/* Called from the heartbeat's thread. On false it appends why. */
typedef bool sleet_is_working(void *context, sleet_buf *why);

typedef struct sleet_heartbeat sleet_heartbeat;

/* `section` may be NULL, and must outlive the result. Without a url the heartbeat is off. */
sleet_heartbeat *sleet_heartbeat_new(const sleet_config *section, sleet_error *err);
bool sleet_heartbeat_start(sleet_heartbeat *heartbeat, sleet_is_working *is_working, void *context,
                           sleet_error *err);

/* Safe from any thread. */
void sleet_heartbeat_metrics(const sleet_heartbeat *heartbeat, sleet_buf *page);

/* Abandons a request in flight. */
void sleet_heartbeat_free(sleet_heartbeat *heartbeat);

#endif
