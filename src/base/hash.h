#ifndef SLEET_BASE_HASH_H
#define SLEET_BASE_HASH_H

#include <stdint.h>

#include <sleet/buffer.h>

uint64_t sleet_hash(sleet_str bytes, uint64_t seed);

/* The partition in which Java's producer would place this key. */
int32_t sleet_java_partition(sleet_str key, int32_t partitions);

/* From the kernel. */
uint64_t sleet_random(void);

#endif
