/* A bounded cache of byte strings that expire, for one thread. */
#ifndef SLEET_COMPONENTS_CACHE_H
#define SLEET_COMPONENTS_CACHE_H

#include <stdint.h>

#include <sleet/buffer.h>

/* A key and value that are longer together are not kept. */
#define SLEET_CACHE_ENTRY_BYTES_MAX (16 << 10)

typedef struct sleet_cache sleet_cache;

/* It never holds more than `entries`. With 0 for either number it holds nothing. */
sleet_cache *sleet_cache_new(size_t entries, int64_t lifetime_ms);
void sleet_cache_free(sleet_cache *cache);

/* The value is valid until the next put. One whose `data` was NULL comes back so. */
bool sleet_cache_get(sleet_cache *cache, sleet_str key, int64_t now_ms, sleet_str *value);

/* For a key that a get has just missed. */
void sleet_cache_put(sleet_cache *cache, sleet_str key, int64_t now_ms, sleet_str value);

#endif
