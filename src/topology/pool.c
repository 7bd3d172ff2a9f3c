#include "topology/pool.h"

#include <stdlib.h>

struct sleet_pool_block {
    struct sleet_pool_block *older;
    max_align_t memory[];
};

void *sleet_pool_alloc(sleet_pool *pool, size_t count, size_t size)
{
    struct sleet_pool_block *block = sleet_alloc(1, sizeof *block + count * size);
    block->older = pool->newest;
    pool->newest = block;
    return block->memory;
}

void *sleet_pool_copy(sleet_pool *pool, sleet_str bytes)
{
    void *copy = sleet_pool_alloc(pool, bytes.len + 1, 1);
    if (bytes.len)
        memcpy(copy, bytes.data, bytes.len);
    return copy;
}

void sleet_pool_free(sleet_pool *pool)
{
    while (pool->newest) {
        struct sleet_pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
}
