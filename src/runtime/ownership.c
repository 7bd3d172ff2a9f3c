/* The list of shards that this replica owns. */
#include <stdlib.h>

#include "runtime/internal.h"

/* A shard that comes straight back keeps its memory; recovery decides whether that is still good. */
void ownership_assign(sleet_runtime *runtime, const int32_t *numbers, size_t count)
{
    owned_shard *shards = sleet_alloc(count, sizeof *shards);
    size_t limit = 0;
    for (size_t i = 0; i < count; i++) {
        size_t number = (size_t)numbers[i];
        owned_shard *old = number < runtime->number_limit ? runtime->by_number[number] : NULL;
        shards[i] = old ? *old : (owned_shard){.number = numbers[i]};
        shards[i].held = NULL;
        if (old)
            old->memory = NULL;
        limit = number >= limit ? number + 1 : limit;
    }
    ownership_forget_memory(runtime);
    free(runtime->shards);
    free(runtime->by_number);

    runtime->shards = shards;
    runtime->shard_count = count;
    runtime->by_number = sleet_alloc(limit, sizeof(owned_shard *));
    runtime->number_limit = limit;
    for (size_t i = 0; i < count; i++)
        runtime->by_number[shards[i].number] = &shards[i];
}

void ownership_forget_memory(sleet_runtime *runtime)
{
    for (size_t i = 0; i < runtime->shard_count; i++) {
        sleet_shard_free(runtime->shards[i].memory);
        runtime->shards[i].memory = NULL;
        reading_let_go(&runtime->shards[i]);
    }
}

/* Each shard's feeds in turn. Release with free(). */
sleet_offset *ownership_positions(const sleet_runtime *runtime, size_t *count)
{
    sleet_offset *positions = sleet_alloc(runtime->shard_count * SLEET_FEEDS, sizeof *positions);
    *count = 0;
    for (size_t i = 0; i < runtime->shard_count; i++) {
        const owned_shard *shard = &runtime->shards[i];
        for (int feed = 0; feed < feed_count(runtime, shard); feed++)
            positions[(*count)++] = (sleet_offset){
                .feed = (sleet_feed)feed, .partition = shard->number, .offset = shard->cursor.position[feed]};
    }
    return positions;
}
