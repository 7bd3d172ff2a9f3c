/* Redis hashes, read from any thread: the maps of shared.h, and shards' archives. */
#ifndef SLEET_REDIS_MAPS_H
#define SLEET_REDIS_MAPS_H

#include <sleet/local.h>

typedef struct sleet_redis_maps sleet_redis_maps;

/* Does not connect yet. */
sleet_redis_maps *sleet_redis_maps_new(const char *url, sleet_error *err);
void sleet_redis_maps_free(sleet_redis_maps *maps);

/* The next call connects anew. */
void sleet_redis_maps_close(sleet_redis_maps *maps);

/* As in sleet_shared_maps, whose context is `maps`. A key that is no hash is SLEET_ERR_FATAL. */
bool sleet_redis_maps_get(void *maps, sleet_str map, sleet_str key, sleet_buf *value, bool *found,
                          sleet_error *err);
bool sleet_redis_maps_put(void *maps, const sleet_shared_change *changes, size_t count, sleet_error *err);

#endif
