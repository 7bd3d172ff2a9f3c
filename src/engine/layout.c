/* What stored state and bundles depend on, as text to compare with that of the replicas before. */
#include <stdlib.h>

#include "base/hash.h"
#include "engine/internal.h"
#include "engine/stored.h"

#define HOMES_LABEL "partitions of the forward topic: "

uint32_t sleet_engine_routing(const sleet_engine *engine)
{
    uint64_t hash = (uint64_t)engine->options.home_count;
    for (size_t i = 0; i < engine->route_count && !engine->routes[i].alternative; i++)
        hash = sleet_hash(sleet_str_of(engine->routes[i].description), hash);
    return (uint32_t)hash | 1;
}

static char *describe_bolt(const sleet_node *node, uint32_t version)
{
    sleet_buf line = {0};
    sleet_buf_printf(&line, "bolt %s of type %s, state version %u, keyed by", node->id, node->component->name,
                     version);
    plan_describe_key(&node->inputs[0], 0, &line);
    if (node->state_meaning)
        sleet_buf_printf(&line, ", with %s", node->state_meaning);
    sleet_buf_append_text(&line, "\n");
    sleet_buf_text(&line);
    return line.data;
}

/* With the version that `stored` has, if the bolt opens that. */
static char *describe_bolt_as_in(const sleet_node *node, sleet_str stored)
{
    const sleet_bolt_type *type = node->bolt;
    for (uint32_t old = type->oldest_state_version; stored.len && old && old < type->state_version; old++) {
        char *line = describe_bolt(node, old);
        if (memmem(stored.data, stored.len, line, strlen(line)))
            return line;
        free(line);
    }
    return describe_bolt(node, type->state_version);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void describe(const sleet_engine *engine, sleet_str stored, sleet_buf *lines)
{
    const sleet_graph *graph = engine->graph;
    char *bolts[SLEET_NODES_MAX];
    size_t count = 0;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (sleet_node_has_state(node))
            bolts[count++] = describe_bolt_as_in(node, stored);
    qsort(bolts, count, sizeof *bolts, compare_lines);
    for (size_t i = 0; i < count; i++) {
        sleet_buf_append_text(lines, bolts[i]);
        free(bolts[i]);
    }

    for (size_t i = 0; i < graph->input_count; i++)
        sleet_buf_printf(lines, "input topic %s\n", graph->inputs[i].name);
    sleet_buf_printf(lines, HOMES_LABEL "%d\n", engine->options.home_count);
    for (const route *each = engine->routes; each && each < engine->routes + engine->route_count; each++)
        if (!each->alternative || !stored.len || lines->len < stored.len)
            sleet_buf_printf(lines, "%s\n", each->description);
}

void sleet_engine_layout(const sleet_engine *engine, sleet_buf *lines)
{
    describe(engine, (sleet_str){0}, lines);
}

int32_t sleet_layout_homes(const char *layout)
{
    const char *line = strstr(layout, "\n" HOMES_LABEL);
    long count = line ? strtol(line + 1 + strlen(HOMES_LABEL), NULL, 10) : 0;
    return count > 0 && count <= SLEET_SHARDS_MAX ? (int32_t)count : 0;
}

bool sleet_engine_upgrades(const sleet_engine *engine, sleet_str layout)
{
    sleet_buf older = {0};
    describe(engine, layout, &older);
    bool same = sleet_str_equal(sleet_buf_str(&older), layout);
    sleet_buf_free(&older);
    return same;
}
