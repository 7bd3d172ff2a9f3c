/* Fills each component's configuration from the file and the overrides, then lets its type check it. */
#include "topology/loader.h"
#include "topology/options.h"
#include "topology/topics.h"

static bool apply_file(sleet_topology *topology, const sleet_node *node, const sleet_config *entry,
                       sleet_error *err)
{
    static const char *const spout_keys[] = {"id", "type", "topic", NULL};
    static const char *const bolt_keys[] = {"id", "type", "inputs", NULL};
    sleet_option_scope scope = {topology, sleet_input_fields(&topology->graph, node)};
    if (node->spout) {
        const sleet_config *topic = sleet_options_require(entry, "topic", SLEET_CONFIG_TEXT, err);
        if (!topic || !sleet_topics_bind_input(topology, topic, err))
            return false;
    }
    return sleet_options_apply(entry, node->component->options, node->spout ? spout_keys : bolt_keys, &scope,
                               node->config, err);
}

static void set_pair(sleet_arena *arena, sleet_pairs *pairs, sleet_pair pair)
{
    sleet_pair *items = sleet_arena_alloc(arena, pairs->count + 1, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        if (strcmp(pairs->items[i].name, pair.name) != 0)
            items[count++] = pairs->items[i];
    }
    items[count++] = (sleet_pair){sleet_arena_copy(arena, sleet_str_of(pair.name)),
                                  sleet_arena_copy(arena, sleet_str_of(pair.value))};
    *pairs = (sleet_pairs){items, count};
}

static bool apply_override(sleet_topology *topology, const sleet_override *override, sleet_error *err)
{
    bool taken = false;
    for (size_t i = 0; i < topology->graph.node_count; i++) {
        const sleet_node *node = &topology->graph.nodes[i];
        for (const sleet_option *option = node->component->options; option && option->name; option++) {
            if (option->type != SLEET_OPTION_PAIRS || strcmp(option->name, override->option) != 0)
                continue;
            set_pair(&topology->arena, (void *)((char *)node->config + option->offset), override->pair);
            taken = true;
        }
    }
    return taken ||
           sleet_config_fail(topology->file, err, "cannot set \"%s\": no component has a \"%s\" mapping",
                             override->pair.name, override->option);
}

bool sleet_load_options(const sleet_loader *loader, sleet_error *err)
{
    sleet_topology *topology = loader->topology;
    const sleet_graph *graph = &topology->graph;
    for (size_t i = 0; i < graph->node_count; i++) {
        if (!apply_file(topology, &graph->nodes[i], loader->entries[i], err))
            return false;
    }
    for (size_t i = 0; i < loader->override_count; i++) {
        if (!apply_override(topology, &loader->overrides[i], err))
            return false;
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        const sleet_node *node = &graph->nodes[i];
        const sleet_component_type *type = node->component;
        if (type->configure && !type->configure(node->config, sleet_input_fields(graph, node), err))
            return sleet_config_fail(loader->entries[i], err, "%s: %s", node->id, err->message);
    }
    return true;
}
