/* Resolves each bolt's inputs, and checks that every key meets one state in a repeatable order. */
#include "topology/choices.h"
#include "topology/loader.h"
#include "topology/options.h"

struct wiring {
    sleet_graph *graph;
    /* By position: the `fields` list that a keyed node runs by, or NULL when its inputs bring several. */
    const sleet_config *keys[SLEET_NODES_MAX];
};

static bool read_stream(const sleet_node *source, const sleet_config *input, sleet_edge *edge,
                        sleet_error *err)
{
    const sleet_config *name = sleet_config_get(input, "stream");
    const sleet_stream *streams = source->component->streams;
    if (name && !sleet_config_expect(name, SLEET_CONFIG_TEXT, err))
        return false;
    sleet_choices choices = {.given = name ? name->text : "default"};
    if (source->component->outputs && sleet_choices_offer(&choices, "default"))
        return true;
    for (size_t i = 0; streams && streams[i].name; i++) {
        if (sleet_choices_offer(&choices, streams[i].name)) {
            edge->stream = i + 1;
            return true;
        }
    }
    if (choices.count == 0)
        return sleet_config_fail(input, err, "\"%s\" emits nothing, so it cannot be an input", source->id);
    return sleet_choices_fail(&choices, name ? name : input, "stream", err);
}

static bool read_key_fields(const sleet_config *list, const sleet_field *fields, sleet_edge *edge,
                            sleet_error *err)
{
    if (list->count > SLEET_GROUPING_FIELDS_MAX)
        return sleet_config_fail(list, err, "a grouping has at most %d fields", SLEET_GROUPING_FIELDS_MAX);
    for (size_t i = 0; i < list->count; i++) {
        const sleet_config *name = &list->items[i];
        if (!sleet_choose_field(name, fields, &edge->key_fields[i], err))
            return false;
        if (fields[edge->key_fields[i]].type == SLEET_F64)
            return sleet_config_fail(name, err, "cannot group by \"%s\": it is a float", name->text);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (edge->key_fields[earlier] == edge->key_fields[i])
                return sleet_config_fail(name, err, "the field \"%s\" is listed twice", name->text);
        }
    }
    edge->key_count = list->count;
    return true;
}

static bool read_grouping(const sleet_config *input, const sleet_field *fields, sleet_edge *edge,
                          sleet_error *err)
{
    static const char *const names[] = {
        [SLEET_GROUPING_SHUFFLE] = "shuffle", [SLEET_GROUPING_FIELDS] = "fields", NULL};
    const sleet_config *grouping = sleet_config_get(input, "grouping");
    size_t chosen = SLEET_GROUPING_SHUFFLE;
    if (grouping && !sleet_choose(grouping, names, &chosen, err))
        return false;
    edge->grouping = (sleet_grouping)chosen;
    if (edge->grouping == SLEET_GROUPING_SHUFFLE) {
        const sleet_config *stray = sleet_config_get(input, "fields");
        return !stray || sleet_config_fail(stray, err, "fields needs \"grouping: fields\"");
    }
    const sleet_config *list = sleet_options_require(input, "fields", SLEET_CONFIG_LIST, err);
    return list && read_key_fields(list, fields, edge, err);
}

static bool same_fields(const sleet_field *a, const sleet_field *b)
{
    for (; a->name && b->name; a++, b++) {
        if (a->type != b->type || strcmp(a->name, b->name) != 0)
            return false;
    }
    return !a->name && !b->name;
}

static bool same_key(const sleet_config *a, const sleet_config *b)
{
    if (!a || !b || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (strcmp(a->items[i].text, b->items[i].text) != 0)
            return false;
    }
    return true;
}

static bool is_keyed(const sleet_graph *graph, const sleet_edge *edge)
{
    return edge->grouping == SLEET_GROUPING_FIELDS || graph->nodes[edge->from].keyed;
}

/* Compares input `index` of a bolt with its earlier ones. */
static bool check_siblings(const sleet_graph *graph, const sleet_node *node, const sleet_config *inputs,
                           size_t index, sleet_error *err)
{
    const sleet_config *input = &inputs->items[index];
    const sleet_edge *edge = &node->inputs[index];
    const sleet_node *source = &graph->nodes[edge->from];
    for (size_t i = 0; i < index; i++) {
        const sleet_edge *other = &node->inputs[i];
        const char *other_id = graph->nodes[other->from].id;
        if (other->from == edge->from && other->stream == edge->stream)
            return sleet_config_fail(input, err, "\"%s\" has the same input from \"%s\" twice", node->id,
                                     source->id);
        const char *problem = NULL;
        if (!same_fields(sleet_input_fields(graph, node), sleet_node_stream_fields(source, edge->stream)))
            problem = "have different fields, and a bolt's inputs must agree in names, types and order";
        else if (is_keyed(graph, other) != is_keyed(graph, edge))
            problem = "mix keyed and unkeyed tuples: give both a fields grouping";
        else if (edge->key_count && other->key_count &&
                 !same_key(sleet_config_get(input, "fields"), sleet_config_get(&inputs->items[i], "fields")))
            problem = "are grouped by different fields";
        if (problem)
            return sleet_config_fail(input, err, "the inputs of \"%s\" from \"%s\" and \"%s\" %s", node->id,
                                     other_id, source->id, problem);
    }
    return true;
}

static bool wire_bolt(struct wiring *wiring, size_t position, const sleet_config *inputs, sleet_error *err)
{
    const sleet_graph *graph = wiring->graph;
    sleet_node *node = &graph->nodes[position];
    for (size_t i = 0; i < node->input_count; i++) {
        const sleet_config *input = &inputs->items[i];
        sleet_edge *edge = &node->inputs[i];
        const sleet_node *source = &graph->nodes[edge->from];
        if (!read_stream(source, input, edge, err) ||
            !read_grouping(input, sleet_node_stream_fields(source, edge->stream), edge, err))
            return false;

        bool grouped = edge->grouping == SLEET_GROUPING_FIELDS;
        if (node->bolt->state_size > 0 && !grouped)
            return sleet_config_fail(input, err,
                                     "\"%s\" keeps state per key, so every input needs \"grouping: fields\"",
                                     node->id);
        if (!check_siblings(graph, node, inputs, i, err))
            return false;

        const sleet_config *source_key = wiring->keys[edge->from];
        const sleet_config *key = grouped ? sleet_config_get(input, "fields") : source_key;
        if (grouped && source->keyed && !same_key(key, source_key))
            return sleet_config_fail(input, err,
                                     "grouping by other fields than the key of \"%s\" has no repeatable "
                                     "order: chain it through a topic",
                                     source->id);
        node->keyed = is_keyed(graph, edge);
        wiring->keys[position] = i == 0 || same_key(key, wiring->keys[position]) ? key : NULL;
    }
    return true;
}

bool sleet_load_wiring(const sleet_loader *loader, sleet_error *err)
{
    struct wiring wiring = {.graph = &loader->topology->graph};
    for (size_t i = 1; i < wiring.graph->node_count; i++) {
        if (!wire_bolt(&wiring, i, sleet_config_get(loader->entries[i], "inputs"), err))
            return false;
    }
    return true;
}
