/* Which feeds are read. An input is left out while the topology is inactive, or while a component holds its
 * next record; the forward topic never is. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "runtime/internal.h"

#define ASK_AGAIN_MS 1000

bool reading_start(sleet_runtime *runtime, sleet_error *err)
{
    size_t all = 0;
    size_t count = 0;
    uint64_t held = 0;
    sleet_offset *positions = ownership_positions(runtime, &all);
    runtime->paused = runtime->options.paused && *runtime->options.paused;
    for (size_t i = 0; i < all; i++) {
        bool is_input = positions[i].feed == SLEET_FEED_INPUT;
        bool is_held = is_input && runtime->by_number[positions[i].partition]->held;
        held += is_held;
        if (!is_held && !(is_input && runtime->paused))
            positions[count++] = positions[i];
    }
    runtime->shards_held = held;
    sleet_sources_start(runtime->sources, positions, count);

    size_t in_kafka = 0;
    for (size_t i = 0; i < count; i++)
        if (!sleet_sources_own(runtime->sources, &positions[i]))
            positions[in_kafka++] = positions[i];
    bool ok = runtime->broker->start_reading(runtime->broker, positions, in_kafka, err);
    free(positions);
    runtime->reading_is_stale = false;
    return ok;
}

bool reading_fetch(sleet_runtime *runtime, size_t most, size_t *count, sleet_error *err)
{
    /* Each goes first in turn, so that neither starves the other. */
    bool broker_first = runtime->fetches++ % 2;
    *count = broker_first ? runtime->broker->fetch(runtime->broker, runtime->fetched, most) : 0;
    if (*count == 0 && !sleet_sources_fetch(runtime->sources, runtime->fetched, most, count, err))
        return false;
    if (*count == 0 && !broker_first)
        *count = runtime->broker->fetch(runtime->broker, runtime->fetched, most);
    return true;
}

bool reading_find_ends(sleet_runtime *runtime, sleet_offset_query query, sleet_offset *ends, size_t count,
                       sleet_error *err)
{
    if (!runtime->broker->query(runtime->broker, query, ends, count, err))
        return false;
    sleet_sources_set_ends(runtime->sources, ends, count);
    return true;
}

static sleet_str copy_to(char **space, sleet_str bytes)
{
    if (!bytes.data)
        return bytes;
    sleet_str copy = {memcpy(*space, bytes.data, bytes.len), bytes.len};
    *space += bytes.len;
    return copy;
}

bool reading_admit(sleet_runtime *runtime, owned_shard *shard, const sleet_input *input)
{
    const sleet_record *record = &input->record;
    sleet_error why;
    if (sleet_engine_admit(runtime->engine, input->input, record, &why))
        return true;
    sleet_log(SLEET_LOG_WARN, "shard %d: holding at offset %" PRId64 ": %s", shard->number, record->offset,
              why.message);

    shard->held = sleet_alloc(1, sizeof *record + record->key.len + record->value.len + record->metadata_len);
    char *space = (char *)(shard->held + 1);
    *shard->held = *record;
    shard->held->key = copy_to(&space, record->key);
    shard->held->value = copy_to(&space, record->value);
    shard->held->metadata = copy_to(&space, (sleet_str){record->metadata, record->metadata_len}).data;
    runtime->reading_is_stale = true;
    runtime->ask_again_ms = steady_ms(runtime) + ASK_AGAIN_MS;
    return false;
}

void reading_let_go(owned_shard *shard)
{
    free(shard->held);
    shard->held = NULL;
}

static void ask_again(sleet_runtime *runtime)
{
    for (owned_shard *shard = runtime->shards; shard < runtime->shards + runtime->shard_count; shard++) {
        sleet_error why;
        if (!shard->held ||
            !sleet_engine_admit(runtime->engine, sleet_shard_input(runtime->graph, shard->number),
                                shard->held, &why))
            continue;
        sleet_log(SLEET_LOG_INFO, "shard %d: going on from offset %" PRId64, shard->number,
                  shard->held->offset);
        reading_let_go(shard);
        runtime->reading_is_stale = true;
    }
    runtime->ask_again_ms = steady_ms(runtime) + ASK_AGAIN_MS;
}

bool reading_update(sleet_runtime *runtime, sleet_error *err)
{
    if (runtime->shards_held && steady_ms(runtime) >= runtime->ask_again_ms)
        ask_again(runtime);
    if (runtime->options.paused && *runtime->options.paused != runtime->paused)
        runtime->reading_is_stale = runtime->hurry = true;
    return !runtime->reading_is_stale || reading_start(runtime, err);
}
