/* A key may be in any of a few slots that follow its hash. A new one takes the least recently used. */
#include "components/cache.h"

#include <stdlib.h>

#include "base/hash.h"

#define SLOTS_PER_KEY 16

struct slot {
    uint64_t hash;
    uint64_t last_use; /* 0 when the slot is free. */
    int64_t stored_ms;
    char *bytes; /* The key, then the value. */
    uint16_t key_len;
    uint16_t value_len;
    bool has_value;
};

struct sleet_cache {
    int64_t lifetime_ms;
    uint64_t seed;
    uint64_t uses;
    size_t count;
    size_t reach; /* How many slots a key may be in. */
    struct slot slots[];
};

sleet_cache *sleet_cache_new(size_t entries, int64_t lifetime_ms)
{
    size_t count = lifetime_ms > 0 ? entries : 0;
    sleet_cache *cache = sleet_alloc(1, sizeof *cache + count * sizeof(struct slot));
    cache->lifetime_ms = lifetime_ms;
    cache->seed = sleet_random();
    cache->count = count;
    cache->reach = count < SLOTS_PER_KEY ? count : SLOTS_PER_KEY;
    return cache;
}

void sleet_cache_free(sleet_cache *cache)
{
    for (size_t i = 0; cache && i < cache->count; i++)
        free(cache->slots[i].bytes);
    free(cache);
}

static struct slot *candidate(sleet_cache *cache, uint64_t hash, size_t index)
{
    return &cache->slots[((hash >> 1) + index) % cache->count];
}

bool sleet_cache_get(sleet_cache *cache, sleet_str key, int64_t now_ms, sleet_str *value)
{
    uint64_t hash = sleet_hash(key, cache->seed);
    for (size_t i = 0; i < cache->reach; i++) {
        struct slot *slot = candidate(cache, hash, i);
        if (slot->hash != hash || !slot->last_use ||
            !sleet_str_equal(key, (sleet_str){slot->bytes, slot->key_len}))
            continue;
        /* A clock that was set back must not prolong an entry. */
        bool fresh = now_ms >= slot->stored_ms && now_ms - slot->stored_ms < cache->lifetime_ms;
        slot->last_use = fresh ? ++cache->uses : 0;
        *value = (sleet_str){slot->has_value ? slot->bytes + slot->key_len : NULL, slot->value_len};
        return fresh;
    }
    return false;
}

void sleet_cache_put(sleet_cache *cache, sleet_str key, int64_t now_ms, sleet_str value)
{
    if (cache->count == 0 || key.len + value.len > SLEET_CACHE_ENTRY_BYTES_MAX)
        return;
    uint64_t hash = sleet_hash(key, cache->seed);
    struct slot *slot = candidate(cache, hash, 0);
    for (size_t i = 1; i < cache->reach; i++) {
        if (candidate(cache, hash, i)->last_use < slot->last_use)
            slot = candidate(cache, hash, i);
    }
    *slot = (struct slot){.hash = hash,
                          .last_use = ++cache->uses,
                          .stored_ms = now_ms,
                          .bytes = sleet_realloc(slot->bytes, key.len + value.len + 1, 1),
                          .key_len = (uint16_t)key.len,
                          .value_len = (uint16_t)value.len,
                          .has_value = value.data != NULL};
    if (key.len)
        memcpy(slot->bytes, key.data, key.len);
    if (value.data)
        memcpy(slot->bytes + key.len, value.data, value.len);
}
