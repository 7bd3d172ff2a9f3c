#include "base/hash.h"

#include <stdlib.h>
#include <unistd.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t sleet_hash(sleet_str bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.len, seed);
}

/* MurmurHash2 with Kafka's seed. librdkafka's own needs a topic handle, which the engine must not know. */
int32_t sleet_java_partition(sleet_str key, int32_t partitions)
{
    const uint32_t multiplier = 0x5bd1e995;
    uint32_t hash = 0x9747b28c ^ (uint32_t)key.len;
    size_t at = 0;
    for (; key.len - at >= 4; at += 4) {
        uint32_t word;
        memcpy(&word, key.data + at, sizeof word);
        word *= multiplier;
        hash = (hash * multiplier) ^ ((word ^ (word >> 24)) * multiplier);
    }
    if (at < key.len) {
        for (unsigned shift = 0; at < key.len; at++, shift += 8)
            hash ^= (uint32_t)(unsigned char)key.data[at] << shift;
        hash *= multiplier;
    }
    hash = (hash ^ (hash >> 13)) * multiplier;
    hash ^= hash >> 15;
    return (int32_t)((hash & 0x7fffffff) % (uint32_t)partitions);
}

uint64_t sleet_random(void)
{
    uint64_t value = 0;
    if (getentropy(&value, sizeof value) != 0)
        abort();
    return value;
}
