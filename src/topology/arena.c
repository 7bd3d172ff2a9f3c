#include "topology/arena.h"

#include <stdlib.h>

struct sleet_arena_block {
    struct sleet_arena_block *older;
    max_align_t memory[];
};

void *sleet_arena_alloc(sleet_arena *arena, size_t count, size_t size)
{
    struct sleet_arena_block *block = sleet_alloc(1, sizeof *block + count * size);
    block->older = arena->newest;
    arena->newest = block;
    return block->memory;
}

void *sleet_arena_copy(sleet_arena *arena, sleet_str bytes)
{
    void *copy = sleet_arena_alloc(arena, bytes.len + 1, 1);
    if (bytes.len)
        memcpy(copy, bytes.data, bytes.len);
    return copy;
}

void sleet_arena_free(sleet_arena *arena)
{
    while (arena->newest) {
        struct sleet_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
