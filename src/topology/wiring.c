/* Resolves each bolt's inputs, and checks that every key meets one state in a repeatable order. */
#include "topology/choices.h"
#include "topology/loader.h"
#include "topology/options.h"

const char *const sleet_grouping_names[] = {
    [SLEET_GROUPING_SHUFFLE] = "shuffle", [SLEET_GROUPING_LOCAL_OR_SHUFFLE] = "local_or_shuffle",
    [SLEET_GROUPING_FIELDS] = "fields",   [SLEET_GROUPING_PARTIAL_KEY] = "partial_key",
    [SLEET_GROUPING_ALL] = "all",         [SLEET_GROUPING_GLOBAL] = "global",
    [SLEET_GROUPING_DIRECT] = "direct",   NULL,
};

static bool read_stream(const sleet_node *source, const sleet_config *input, sleet_edge *edge,
                        sleet_error *err)
{
    const sleet_config *name = sleet_config_get(input, "stream");
    if (name && !sleet_config_expect(name, SLEET_CONFIG_TEXT, err))
        return false;
    sleet_choices choices = {.given = name ? name->text : "default"};
    if (source->outputs && sleet_choices_offer(&choices, "default"))
        return true;
    for (size_t i = 0; source->streams && source->streams[i].name; i++) {
        if (sleet_choices_offer(&choices, source->streams[i].name)) {
            edge->stream = i + 1;
            return true;
        }
    }
    if (choices.count == 0)
        return sleet_config_fail(input, err, "\"%s\" emits nothing, so it cannot be an input", source->id);
    return sleet_choices_fail(&choices, name ? name : input, "stream", err);
}

static bool read_key_fields(const sleet_config *list, sleet_wire *wire, sleet_error *err)
{
    if (list->count > SLEET_GROUPING_FIELDS_MAX)
        return sleet_config_fail(list, err, "a grouping has at most %d fields", SLEET_GROUPING_FIELDS_MAX);
    for (size_t i = 0; i < list->count; i++) {
        const sleet_config *name = &list->items[i];
        if (!sleet_choose_field(name, wire->fields, &wire->key_fields[i], err))
            return false;
        if (wire->fields[wire->key_fields[i]].type == SLEET_F64)
            return sleet_config_fail(name, err, "cannot group by \"%s\": it is a float", name->text);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (wire->key_fields[earlier] == wire->key_fields[i])
                return sleet_config_fail(name, err, "the field \"%s\" is listed twice", name->text);
        }
    }
    wire->key_count = list->count;
    return true;
}

static bool read_grouping(const sleet_node *source, const sleet_config *input, sleet_wire *wire,
                          sleet_error *err)
{
    const sleet_config *grouping = sleet_config_get(input, "grouping");
    size_t chosen = SLEET_GROUPING_SHUFFLE;
    if (grouping && !sleet_choose(grouping, sleet_grouping_names, &chosen, err))
        return false;
    wire->grouping = (sleet_grouping)chosen;
    if (wire->grouping == SLEET_GROUPING_DIRECT && !source->component->emits_direct)
        return sleet_config_fail(grouping, err,
                                 "the direct grouping needs a source that names each tuple's task, but "
                                 "\"%s\" is of type %s, which does not set emits_direct",
                                 source->id, source->component->name);
    if (wire->grouping != SLEET_GROUPING_FIELDS && wire->grouping != SLEET_GROUPING_PARTIAL_KEY) {
        const sleet_config *stray = sleet_config_get(input, "fields");
        return !stray || sleet_config_fail(stray, err,
                                           "fields needs \"grouping: fields\" or \"grouping: partial_key\"");
    }
    const sleet_config *list = sleet_options_require(input, "fields", SLEET_CONFIG_LIST, err);
    return list && read_key_fields(list, wire, err);
}

static bool same_fields(const sleet_field *a, const sleet_field *b)
{
    for (; a->name && b->name; a++, b++) {
        if (a->type != b->type || strcmp(a->name, b->name) != 0)
            return false;
    }
    return !a->name && !b->name;
}

static bool same_key(const sleet_wire *a, const sleet_wire *b)
{
    if (!a || !b || a->grouping != b->grouping || a->key_count != b->key_count)
        return false;
    for (size_t i = 0; i < a->key_count; i++) {
        if (strcmp(a->fields[a->key_fields[i]].name, b->fields[b->key_fields[i]].name) != 0)
            return false;
    }
    return true;
}

static bool is_keyed(const sleet_graph *graph, const sleet_node *node, size_t input)
{
    return sleet_grouping_has_key(node->inputs[input].grouping) ||
           graph->nodes[node->edges[input].from].keyed;
}

static const char *conflict(const sleet_graph *graph, const sleet_node *node, size_t a, size_t b)
{
    const sleet_wire *first = &node->inputs[a];
    const sleet_wire *second = &node->inputs[b];
    if (!node->bolt->mixed_inputs && !same_fields(first->fields, second->fields))
        return "have different fields, and this type's inputs must agree in names, types and order";
    if (is_keyed(graph, node, a) != is_keyed(graph, node, b))
        return "mix keyed and unkeyed tuples, which run in different places";
    if (!sleet_grouping_has_key(first->grouping) || !sleet_grouping_has_key(second->grouping) ||
        same_key(first, second))
        return NULL;
    /* A task is a key of its own, so a broadcast would never reach the state of any other. */
    return first->grouping == second->grouping
               ? "are grouped by different fields"
               : "have different groupings, so their tuples would never meet one state";
}

/* Compares input `index` of a bolt with its earlier ones. */
static bool check_siblings(const sleet_graph *graph, const sleet_node *node, const sleet_config *input,
                           size_t index, sleet_error *err)
{
    const sleet_edge *edge = &node->edges[index];
    for (size_t i = 0; i < index; i++) {
        if (node->edges[i].from == edge->from && node->edges[i].stream == edge->stream)
            return sleet_config_fail(input, err, "\"%s\" has the same input from \"%s\" twice", node->id,
                                     node->inputs[index].source);
        /* These two reach the same tasks. */
        if (sleet_grouping_has_tasks(node->inputs[i].grouping) &&
            sleet_grouping_has_tasks(node->inputs[index].grouping) &&
            (node->bolt->mixed_inputs || same_fields(node->inputs[i].fields, node->inputs[index].fields)))
            continue;
        const char *problem = conflict(graph, node, i, index);
        if (problem)
            return sleet_config_fail(input, err, "the inputs of \"%s\" from \"%s\" and \"%s\" %s", node->id,
                                     node->inputs[i].source, node->inputs[index].source, problem);
    }
    return true;
}

static bool check_state(const sleet_node *node, const sleet_wire *wire, const sleet_config *input,
                        sleet_error *err)
{
    if (!node->bolt->state_size || wire->grouping == SLEET_GROUPING_FIELDS)
        return true;
    if (!node->bolt->any_grouping)
        return sleet_config_fail(
            input, err, "\"%s\" keeps state per key, so every input needs \"grouping: fields\"", node->id);
    return sleet_grouping_has_key(wire->grouping) ||
           sleet_config_fail(
               input, err,
               "\"%s\" keeps state per key, so every input needs a grouping that gives one, such "
               "as \"grouping: fields\" or \"grouping: global\"",
               node->id);
}

/* A keyed bolt takes tuples from many partitions, in no order that a replay could repeat. So its own must
 * stay where they are. */
static bool check_regrouping(const sleet_node *source, const sleet_wire *wire, const sleet_config *input,
                             sleet_error *err)
{
    bool stays = (wire->grouping == SLEET_GROUPING_FIELDS || wire->grouping == SLEET_GROUPING_GLOBAL) &&
                 same_key(wire, source->placed_by);
    if (!source->keyed || !sleet_grouping_has_key(wire->grouping) || stays)
        return true;
    bool by_fields = wire->grouping == SLEET_GROUPING_FIELDS &&
                     (!source->placed_by || source->placed_by->grouping == SLEET_GROUPING_FIELDS);
    return sleet_config_fail(input, err, "%s \"%s\" has no repeatable order: chain it through a topic",
                             by_fields ? "grouping by other fields than the key of"
                                       : "grouping anew behind the keyed bolt",
                             source->id);
}

bool sleet_load_wiring(const sleet_loader *loader, size_t position, sleet_error *err)
{
    const sleet_graph *graph = &loader->topology->graph;
    const sleet_config *inputs = sleet_config_get(loader->entries[position], "inputs");
    sleet_node *node = &graph->nodes[position];
    for (size_t i = 0; i < node->input_count; i++) {
        const sleet_config *input = &inputs->items[i];
        sleet_edge *edge = &node->edges[i];
        const sleet_node *source = &graph->nodes[edge->from];
        if (!read_stream(source, input, edge, err))
            return false;
        sleet_wire *wire = &node->inputs[i];
        *wire = (sleet_wire){.source = source->id,
                             .stream = sleet_node_stream_name(source, edge->stream),
                             .fields = sleet_node_stream_fields(source, edge->stream)};
        if (!read_grouping(source, input, wire, err) || !check_state(node, wire, input, err) ||
            !check_siblings(graph, node, input, i, err) || !check_regrouping(source, wire, input, err))
            return false;

        const sleet_wire *key = sleet_grouping_has_key(wire->grouping) ? wire : source->placed_by;
        if (i == 0 || !same_key(key, node->placed_by))
            node->placed_by = i == 0 ? key : NULL;
        node->keyed = is_keyed(graph, node, i);
        node->spouts |= source->spouts;
    }
    return true;
}

bool sleet_check_ticks(const sleet_loader *loader, sleet_error *err)
{
    const sleet_graph *graph = &loader->topology->graph;
    const sleet_node *ticking[SLEET_NODES_MAX] = {0}; /* A bolt whose tuples without a key get this far. */
    for (size_t at = 0; at < graph->node_count; at++) {
        const sleet_node *node = &graph->nodes[at];
        for (size_t i = 0; i < node->input_count; i++) {
            const sleet_node *cause = ticking[node->edges[i].from];
            if (cause && sleet_grouping_has_key(node->inputs[i].grouping))
                return sleet_config_fail(
                    loader->entries[at], err,
                    "what \"%s\" emits on a tick descends from no record, so it cannot be "
                    "grouped by key for \"%s\": chain it through a topic",
                    cause->id, node->id);
            if (cause)
                ticking[at] = cause;
        }
        /* One that acks later emits for the tuples it holds. */
        if (node->tick_ms && !node->bolt->state_size && !node->bolt->on_wait)
            ticking[at] = node;
    }
    return true;
}
