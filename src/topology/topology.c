#include "topology/topology.h"

#include <stdlib.h>

#include "topology/loader.h"

/* Takes over `file`, which is NULL when it could not be read. */
static sleet_topology *build(sleet_config *file, const sleet_registry *registry,
                             const sleet_override *overrides, size_t override_count, sleet_error *err)
{
    if (!file)
        return NULL;
    sleet_topology *topology = sleet_alloc(1, sizeof *topology);
    topology->file = file;
    sleet_loader loader = {
        .topology = topology, .registry = registry, .overrides = overrides, .override_count = override_count};
    if (sleet_load_settings(topology, err) && sleet_load_nodes(&loader, err) &&
        sleet_load_wiring(&loader, err) && sleet_load_options(&loader, err))
        return topology;
    sleet_topology_free(topology);
    return NULL;
}

sleet_topology *sleet_topology_load(const char *path, const sleet_registry *registry,
                                    const sleet_override *overrides, size_t override_count, sleet_error *err)
{
    return build(sleet_config_load(path, err), registry, overrides, override_count, err);
}

sleet_topology *sleet_topology_parse(const char *file_name, sleet_str text, const sleet_registry *registry,
                                     const sleet_override *overrides, size_t override_count, sleet_error *err)
{
    return build(sleet_config_parse(file_name, text, err), registry, overrides, override_count, err);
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
