/* Turns the graph's inputs round into each stream's list of receivers. */
#include <stdlib.h>

#include "base/hash.h"
#include "engine/internal.h"

static void list_add(node_list *list, size_t item)
{
    list->items = sleet_realloc(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = item;
}

static size_t count_fields(const sleet_field *fields)
{
    size_t count = 0;
    while (fields && fields[count].name)
        count++;
    return count;
}

static char *describe_route(const sleet_graph *graph, const sleet_edge *edge)
{
    const sleet_node *from = &graph->nodes[edge->from];
    const sleet_field *fields = sleet_node_stream_fields(from, edge->stream);
    sleet_buf text = {0};
    sleet_buf_printf(&text, "stream %s.%s (", from->id,
                     edge->stream ? from->component->streams[edge->stream - 1].name : "default");
    for (size_t i = 0; fields[i].name; i++)
        sleet_buf_printf(&text, "%s%s %s", i ? ", " : "", fields[i].name, sleet_type_name(fields[i].type));
    sleet_buf_append_text(&text, ") grouped by");
    for (size_t i = 0; i < edge->key_count; i++)
        sleet_buf_printf(&text, " %s", fields[edge->key_fields[i]].name);
    sleet_buf_text(&text);
    return text.data;
}

static void add_to_route(sleet_engine *engine, const sleet_edge *edge, size_t bolt)
{
    char *description = describe_route(engine->graph, edge);
    size_t at = 0;
    while (at < engine->route_count && strcmp(engine->routes[at].description, description) != 0)
        at++;
    if (at == engine->route_count) {
        const outlet *source = &engine->plans[edge->from].outlets[edge->stream];
        engine->routes = sleet_realloc(engine->routes, ++engine->route_count, sizeof *engine->routes);
        engine->routes[at] = (route){edge, source->fields, source->field_count, {0}, description};
    } else {
        free(description);
    }
    list_add(&engine->routes[at].bolts, bolt);
}

static int compare_routes(const void *a, const void *b)
{
    return strcmp(((const route *)a)->description, ((const route *)b)->description);
}

static void plan_outlets(node_plan *plan, const sleet_node *node)
{
    plan->outlet_count = 1;
    for (const sleet_stream *stream = node->component->streams; stream && stream->name; stream++)
        plan->outlet_count++;
    plan->outlets = sleet_alloc(plan->outlet_count, sizeof *plan->outlets);
    for (size_t i = 0; i < plan->outlet_count; i++) {
        plan->outlets[i].fields = sleet_node_stream_fields(node, i);
        plan->outlets[i].field_count = count_fields(plan->outlets[i].fields);
    }
}

void plan_build(sleet_engine *engine)
{
    const sleet_graph *graph = engine->graph;
    engine->plans = sleet_alloc(graph->node_count, sizeof *engine->plans);
    for (size_t i = 0; i < graph->node_count; i++)
        plan_outlets(&engine->plans[i], &graph->nodes[i]);

    for (size_t i = 0; i < graph->node_count; i++) {
        for (size_t input = 0; input < graph->nodes[i].input_count; input++) {
            const sleet_edge *edge = &graph->nodes[i].inputs[input];
            if (edge->grouping == SLEET_GROUPING_FIELDS)
                add_to_route(engine, edge, i);
            else
                list_add(&engine->plans[edge->from].outlets[edge->stream].shuffled, i);
        }
    }

    /* Bundles name a route by position, which must not depend on the order of bolts in the file. */
    if (engine->route_count)
        qsort(engine->routes, engine->route_count, sizeof *engine->routes, compare_routes);
    for (size_t i = 0; i < engine->route_count; i++) {
        const sleet_edge *edge = engine->routes[i].grouping;
        list_add(&engine->plans[edge->from].outlets[edge->stream].routes, i);
    }
}

void plan_free(sleet_engine *engine)
{
    for (size_t i = 0; i < engine->graph->node_count; i++) {
        for (size_t stream = 0; stream < engine->plans[i].outlet_count; stream++) {
            free(engine->plans[i].outlets[stream].shuffled.items);
            free(engine->plans[i].outlets[stream].routes.items);
        }
        free(engine->plans[i].outlets);
    }
    for (size_t i = 0; i < engine->route_count; i++) {
        free(engine->routes[i].bolts.items);
        free(engine->routes[i].description);
    }
    free(engine->routes);
    free(engine->plans);
}

uint32_t sleet_engine_routing(const sleet_engine *engine)
{
    uint64_t hash = (uint64_t)engine->options.home_count;
    for (size_t i = 0; i < engine->route_count; i++)
        hash = sleet_hash(sleet_str_of(engine->routes[i].description), hash);
    return (uint32_t)hash | 1;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void sleet_engine_layout(const sleet_engine *engine, sleet_buf *lines)
{
    const sleet_graph *graph = engine->graph;
    char *bolts[SLEET_NODES_MAX];
    size_t count = 0;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!node->bolt || !node->bolt->state_size)
            continue;
        const sleet_edge *input = node->inputs;
        const sleet_field *fields = sleet_node_stream_fields(&graph->nodes[input->from], input->stream);
        sleet_buf line = {0};
        sleet_buf_printf(&line, "bolt %s of type %s, state version %u, keyed by", node->id,
                         node->component->name, node->bolt->state_version);
        for (size_t i = 0; i < input->key_count; i++)
            sleet_buf_printf(&line, " %s", fields[input->key_fields[i]].name);
        sleet_buf_text(&line);
        bolts[count++] = line.data;
    }
    qsort(bolts, count, sizeof *bolts, compare_lines);
    for (size_t i = 0; i < count; i++) {
        sleet_buf_printf(lines, "%s\n", bolts[i]);
        free(bolts[i]);
    }

    sleet_buf_printf(lines, "input topic %s\n", graph->input_topic);
    sleet_buf_printf(lines, "partitions of the forward topic: %d\n", engine->options.home_count);
    for (size_t i = 0; i < engine->route_count; i++)
        sleet_buf_printf(lines, "%s\n", engine->routes[i].description);
}
