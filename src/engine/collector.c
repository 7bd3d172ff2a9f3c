/* What a component may ask about its current tuple. */
#include "engine/internal.h"

int64_t sleet_now_ms(const sleet_collector *out)
{
    return out->worker->engine->now_ms;
}

int32_t sleet_origin(const sleet_collector *out)
{
    return out->flow->origin;
}

bool sleet_lineage(const sleet_collector *out, uint64_t *offset, uint64_t *index)
{
    *offset = out->flow->mark.offset;
    *index = out->flow->mark.index;
    return out->flow->origin >= 0;
}

bool sleet_single_origin(const sleet_collector *out)
{
    return !out->worker->engine->many_origins;
}

bool sleet_is_replay(const sleet_collector *out)
{
    return out->worker->engine->options.replay;
}

bool sleet_input_is_finite(const sleet_collector *out)
{
    return out->worker->engine->finite;
}

bool sleet_is_rebuilt(const sleet_collector *out)
{
    return out->flow->rebuilt;
}

/* A keyed bolt must act alike whether or not its tuple was forwarded. */
const sleet_record *sleet_record_of(const sleet_collector *out)
{
    return out->node->keyed ? NULL : out->flow->record;
}

size_t sleet_upcoming_values(const sleet_collector *out, sleet_str *values, size_t most)
{
    const worker *self = out->worker;
    size_t count = 0;
    for (size_t at = self->reading_at; at < self->reading_end && at - self->reading_at < most; at++)
        if (!self->engine->inputs[at].forwarded)
            values[count++] = self->engine->inputs[at].record.value;
    return count;
}

uint32_t sleet_task(const sleet_collector *out)
{
    return out->flow->task;
}

uint64_t sleet_tuple_count(const sleet_collector *out)
{
    return out->node->counts_only ? out->flow->repeats + 1 : 1;
}
