/* Maps that programs outside Sleet read or fill. Each is the Redis hash of that name, or lives in memory
 * under `sleet replay`. A component that uses them sets `uses_shared` in its `declare`. */
#ifndef SLEET_SHARED_H
#define SLEET_SHARED_H

#include <sleet/collector.h>

/* Takes effect with the next checkpoint, in the same atomic write as the state. The last put of a key counts,
 * provided that one grouping key makes them all. A `value` whose `data` is NULL deletes. */
void sleet_shared_put(sleet_collector *out, const char *map, sleet_str key, sleet_str value);

/* Costs a round trip, and need not see puts that await a checkpoint. `value.data` is NULL when the key is
 * absent; the bytes are valid until this worker's next get. On false, return false and leave `err` as it is.
 */
bool sleet_shared_get(sleet_collector *out, const char *map, sleet_str key, sleet_str *value,
                      sleet_error *err);

#endif
