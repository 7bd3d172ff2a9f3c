#include "runtime/sources.h"

#include <stdlib.h>

#define BATCH_BYTES (1 << 20)

typedef struct source {
    const sleet_node *node; /* NULL for an input that is a topic. */
    void *self;
    int64_t end;
    int64_t position;
    bool reading;
} source;

struct sleet_sources {
    source inputs[SLEET_SPOUTS_MAX];
    size_t count;
    size_t turn;
    sleet_buf values;
};

sleet_sources *sleet_sources_open(const sleet_graph *graph, sleet_error *err)
{
    sleet_sources *sources = sleet_alloc(1, sizeof *sources);
    sources->count = graph->input_count;
    for (size_t input = 0; input < graph->input_count; input++) {
        if (!sleet_input_is_own(graph, input))
            continue;
        source *each = &sources->inputs[input];
        const sleet_node *node = each->node = &graph->nodes[graph->inputs[input].spout];
        each->self = node->component->open ? node->component->open(node->config) : node->config;
        if (!node->spout->count(each->self, &each->end, err)) {
            sleet_error_prefix(err, "spout %s", node->id);
            sleet_sources_free(sources);
            return NULL;
        }
    }
    return sources;
}

void sleet_sources_free(sleet_sources *sources)
{
    if (!sources)
        return;
    for (const source *each = sources->inputs; each < sources->inputs + sources->count; each++)
        if (each->node && each->node->component->open && each->node->component->close)
            each->node->component->close(each->self);
    sleet_buf_free(&sources->values);
    free(sources);
}

bool sleet_sources_own(const sleet_sources *sources, const sleet_offset *position)
{
    return position->feed == SLEET_FEED_INPUT && (size_t)position->partition < sources->count &&
           sources->inputs[position->partition].node;
}

void sleet_sources_set_ends(const sleet_sources *sources, sleet_offset *ends, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sleet_sources_own(sources, &ends[i]))
            ends[i].offset = sources->inputs[ends[i].partition].end;
}

void sleet_sources_start(sleet_sources *sources, const sleet_offset *positions, size_t count)
{
    for (size_t i = 0; i < sources->count; i++)
        sources->inputs[i].reading = false;
    for (size_t i = 0; i < count; i++) {
        if (!sleet_sources_own(sources, &positions[i]))
            continue;
        sources->inputs[positions[i].partition].reading = true;
        sources->inputs[positions[i].partition].position = positions[i].offset;
    }
}

static bool fetch_from(sleet_sources *sources, int32_t input, sleet_fetched *fetched, size_t most,
                       size_t *count, sleet_error *err)
{
    source *from = &sources->inputs[input];
    sleet_buf *values = &sources->values;
    values->len = 0;
    for (; *count < most && from->reading && values->len < BATCH_BYTES; ++*count) {
        size_t before = values->len;
        sleet_fetched *next = &fetched[*count];
        *next = (sleet_fetched){.record = {.offset = from->position, .partition = input}};
        from->reading = from->position < from->end;
        if (!from->reading)
            next->kind = SLEET_FETCHED_END;
        else if (!from->node->spout->fetch(from->self, from->position++, values, err))
            return sleet_error_prefix(err, "spout %s", from->node->id);
        next->record.value.len = values->len - before;
    }
    /* Only now has the buffer stopped moving. */
    const char *at = sleet_buf_text(values);
    for (size_t i = 0; i < *count; at += fetched[i++].record.value.len)
        fetched[i].record.value.data = at;
    return true;
}

bool sleet_sources_fetch(sleet_sources *sources, sleet_fetched *fetched, size_t most, size_t *count,
                         sleet_error *err)
{
    *count = 0;
    for (size_t tried = 0; tried < sources->count; tried++) {
        size_t input = sources->turn++ % sources->count;
        if (sources->inputs[input].reading)
            return fetch_from(sources, (int32_t)input, fetched, most, count, err);
    }
    return true;
}
