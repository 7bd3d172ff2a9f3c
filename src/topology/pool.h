/* Allocations that are freed together. */
#ifndef SLEET_TOPOLOGY_POOL_H
#define SLEET_TOPOLOGY_POOL_H

#include <sleet/buffer.h>

/* Starts zeroed. */
typedef struct sleet_pool {
    struct sleet_pool_block *newest;
} sleet_pool;

/* Zero-filled. */
void *sleet_pool_alloc(sleet_pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));

/* The copy is followed by a zero byte. */
void *sleet_pool_copy(sleet_pool *pool, sleet_str bytes) __attribute__((returns_nonnull));

void sleet_pool_free(sleet_pool *pool);

#endif
