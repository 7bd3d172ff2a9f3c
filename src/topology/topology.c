#include "topology/topology.h"

#include <stdlib.h>

#include "topology/document.h"
#include "topology/loader.h"
#include "topology/plugins.h"

static bool load_components(sleet_loader *loader, sleet_error *err)
{
    if (!sleet_load_nodes(loader, err))
        return false;
    for (size_t i = 0; i < loader->topology->graph.node_count; i++)
        if (!sleet_load_wiring(loader, i, err) || !sleet_load_options(loader, i, err))
            return false;
    sleet_settle_workers(loader->topology);
    return sleet_check_overrides(loader, err) && sleet_check_ticks(loader, err);
}

sleet_topology *sleet_topology_from_config(sleet_config *file, const sleet_registry *registry,
                                           const sleet_override *overrides, size_t override_count,
                                           sleet_error *err)
{
    if (!file)
        return NULL;
    sleet_topology *topology = sleet_alloc(1, sizeof *topology);
    topology->file = file;
    topology->registry = *registry;
    sleet_loader loader = {.topology = topology, .overrides = overrides, .override_count = override_count};
    if (sleet_load_settings(topology, err) && sleet_plugins_load(topology, &topology->registry, err) &&
        load_components(&loader, err))
        return topology;
    sleet_topology_free(topology);
    return NULL;
}

sleet_topology *sleet_topology_load(const char *path, const sleet_registry *registry,
                                    const sleet_override *overrides, size_t override_count, sleet_error *err)
{
    return sleet_topology_from_config(sleet_config_load(path, err), registry, overrides, override_count, err);
}

sleet_topology *sleet_topology_parse(const char *file_name, sleet_str text, const sleet_registry *registry,
                                     const sleet_override *overrides, size_t override_count, sleet_error *err)
{
    return sleet_topology_from_config(sleet_config_parse(file_name, text, err), registry, overrides,
                                      override_count, err);
}

bool sleet_topology_is_local(const sleet_topology *topology)
{
    const sleet_graph *graph = &topology->graph;
    for (size_t input = 0; input < graph->input_count; input++)
        if (!sleet_input_is_own(graph, input))
            return false;
    return graph->output_topic_count == 1 && !sleet_config_get(topology->file, "notify") &&
           !sleet_config_get(sleet_config_get(topology->file, "heartbeat"), "url");
}

void sleet_topology_free(sleet_topology *topology)
{
    if (!topology)
        return;
    for (size_t i = 0; i < topology->graph.node_count; i++) {
        const sleet_node *node = &topology->graph.nodes[i];
        if (node->component->release)
            node->component->release(node->config);
    }
    free((void *)topology->graph.output_topics);
    sleet_arena_free(&topology->arena);
    sleet_config_free(topology->file);
    free(topology);
}
