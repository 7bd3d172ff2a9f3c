/* Allocations that are freed together. */
#ifndef SLEET_TOPOLOGY_ARENA_H
#define SLEET_TOPOLOGY_ARENA_H

#include <sleet/buffer.h>

/* Starts zeroed. */
typedef struct sleet_arena {
    struct sleet_arena_block *newest;
} sleet_arena;

/* Zero-filled. */
void *sleet_arena_alloc(sleet_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* The copy is followed by a zero byte. */
void *sleet_arena_copy(sleet_arena *arena, sleet_str bytes) __attribute__((returns_nonnull));

void sleet_arena_free(sleet_arena *arena);

#endif
