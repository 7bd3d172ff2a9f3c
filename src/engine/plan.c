/* Turns the graph's inputs round into each stream's list of receivers. */
#include <stdlib.h>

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

static uint32_t count_tasks(const sleet_node *bolt, sleet_grouping grouping)
{
    if (grouping == SLEET_GROUPING_PARTIAL_KEY)
        return 2;
    return sleet_grouping_has_tasks(grouping) && bolt->parallelism ? (uint32_t)bolt->parallelism : 1;
}

static char *describe_route(const route *route)
{
    const sleet_wire *wire = route->grouping;
    sleet_buf text = {0};
    sleet_buf_printf(&text, "stream %s.%s (", wire->source, wire->stream);
    for (const sleet_field *field = wire->fields; field->name; field++)
        sleet_buf_printf(&text, "%s%s %s", field == wire->fields ? "" : ", ", field->name,
                         sleet_type_name(field->type));
    sleet_buf_append_text(&text, ") grouped by");
    plan_describe_key(wire, route->tasks, &text);
    if (route->counted)
        sleet_buf_append_text(&text, ", counted");
    sleet_buf_text(&text);
    return text.data;
}

void plan_describe_key(const sleet_wire *wire, uint32_t tasks, sleet_buf *text)
{
    for (size_t i = 0; i < wire->key_count; i++)
        sleet_buf_printf(text, " %s", wire->fields[wire->key_fields[i]].name);
    if (wire->grouping != SLEET_GROUPING_FIELDS)
        sleet_buf_printf(text, " (%s)", sleet_grouping_names[wire->grouping]);
    if (sleet_grouping_has_tasks(wire->grouping) && tasks)
        sleet_buf_printf(text, " over %u tasks", tasks);
}

static void add_to_route(sleet_engine *engine, size_t bolt, size_t input)
{
    const sleet_node *node = &engine->graph->nodes[bolt];
    const sleet_edge *edge = &node->edges[input];
    route wanted = {
        .grouping = &node->inputs[input],
        .source = &engine->plans[edge->from].outlets[edge->stream],
        .tasks = count_tasks(node, node->inputs[input].grouping),
        .counted = node->counts_only && !engine->graph->nodes[edge->from].keyed,
        .alternative = edge->stream && engine->graph->nodes[edge->from].streams[edge->stream - 1].alternative,
    };
    wanted.plain = wanted.grouping->grouping == SLEET_GROUPING_FIELDS &&
                   (!wanted.counted || wanted.source->blank.count == wanted.grouping->key_count);
    wanted.description = describe_route(&wanted);
    size_t at = 0;
    while (at < engine->route_count && strcmp(engine->routes[at].description, wanted.description) != 0)
        at++;
    if (at == engine->route_count) {
        engine->routes = sleet_realloc(engine->routes, ++engine->route_count, sizeof *engine->routes);
        engine->routes[at] = wanted;
    } else {
        free(wanted.description);
    }
    list_add(&engine->routes[at].bolts, bolt);
}

/* Alternative streams come last, so that adding one renumbers no other. */
static int compare_routes(const void *first, const void *second)
{
    const route *a = first;
    const route *b = second;
    return a->alternative != b->alternative ? a->alternative - b->alternative
                                            : strcmp(a->description, b->description);
}

static void plan_outlets(node_plan *plan, const sleet_node *node)
{
    plan->outlet_count = 1;
    for (const sleet_stream *stream = node->streams; stream && stream->name; stream++)
        plan->outlet_count++;
    plan->outlets = sleet_alloc(plan->outlet_count, sizeof *plan->outlets);
    for (size_t i = 0; i < plan->outlet_count; i++) {
        const sleet_field *fields = sleet_node_stream_fields(node, i);
        plan->outlets[i].blank = (sleet_tuple){.fields = fields,
                                               .count = count_fields(fields),
                                               .source = node->id,
                                               .stream = sleet_node_stream_name(node, i)};
    }
}

void plan_build(sleet_engine *engine)
{
    const sleet_graph *graph = engine->graph;
    engine->plans = sleet_alloc(graph->node_count, sizeof *engine->plans);
    for (size_t i = 0; i < graph->node_count; i++)
        plan_outlets(&engine->plans[i], &graph->nodes[i]);

    for (size_t i = 0; i < graph->node_count; i++) {
        const sleet_node *node = &graph->nodes[i];
        if (sleet_node_has_state(node))
            list_add(&engine->stateful, i);
        for (size_t input = 0; input < node->input_count; input++) {
            const sleet_edge *edge = &node->edges[input];
            if (sleet_grouping_has_key(node->inputs[input].grouping))
                add_to_route(engine, i, input);
            else
                list_add(&engine->plans[edge->from].outlets[edge->stream].shuffled, i);
        }
    }

    /* Bundles name a route by position, which must not depend on the order of bolts in the file. */
    if (engine->route_count)
        qsort(engine->routes, engine->route_count, sizeof *engine->routes, compare_routes);
    for (size_t i = 0; i < engine->route_count; i++) {
        list_add(&engine->routes[i].source->routes, i);
        engine->combines |=
            engine->routes[i].counted && engine->options.bundles_in_order && !engine->graph->acks_later;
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
    free(engine->stateful.items);
    free(engine->routes);
    free(engine->plans);
}
