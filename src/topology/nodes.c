/* Finds the file's spouts and bolts, and orders them so that each follows its inputs. */
#include "topology/choices.h"
#include "topology/loader.h"
#include "topology/options.h"
#include "topology/topics.h"

#define ID_BYTES_MAX 64

/* A component, before it has its place in the graph. */
struct draft {
    const sleet_config *entry;
    const sleet_config *inputs;
    sleet_node node;
    const struct draft *needs; /* The input being placed, while this one waits for it. */
    bool placed;
    size_t position;
};

struct drafts {
    struct draft items[SLEET_NODES_MAX];
    size_t count;
};

static bool find_type(const sleet_loader *loader, const sleet_config *type, bool is_spout, sleet_node *node,
                      sleet_error *err)
{
    const sleet_registry *registry = &loader->topology->registry;
    sleet_choices choices = {.given = type->text};
    for (size_t i = 0; is_spout ? registry->spouts[i] != NULL : registry->bolts[i] != NULL; i++) {
        node->spout = is_spout ? registry->spouts[i] : NULL;
        node->bolt = is_spout ? NULL : registry->bolts[i];
        node->component = is_spout ? &node->spout->component : &node->bolt->component;
        if (sleet_choices_offer(&choices, node->component->name)) {
            node->config = sleet_arena_alloc(&loader->topology->arena, 1, node->component->config_size);
            return true;
        }
    }
    return sleet_choices_fail(&choices, type, is_spout ? "spout type" : "bolt type", err);
}

static bool add_draft(struct drafts *drafts, const sleet_loader *loader, const sleet_config *entry,
                      bool is_spout, sleet_error *err)
{
    if (drafts->count == SLEET_NODES_MAX)
        return sleet_config_fail(entry, err, "a topology has at most %d components", SLEET_NODES_MAX);
    const sleet_config *id = sleet_options_require(entry, "id", SLEET_CONFIG_TEXT, err);
    if (!id || !sleet_check_name(id, ID_BYTES_MAX, err))
        return false;
    for (size_t i = 0; i < drafts->count; i++) {
        if (strcmp(drafts->items[i].node.id, id->text) == 0)
            return sleet_config_fail(id, err, "duplicate id \"%s\" (also on line %zu)", id->text,
                                     drafts->items[i].entry->line);
    }
    struct draft *draft = &drafts->items[drafts->count++];
    *draft = (struct draft){.entry = entry, .node.id = id->text};
    const sleet_config *type = sleet_options_require(entry, "type", SLEET_CONFIG_TEXT, err);
    if (!type || !find_type(loader, type, is_spout, &draft->node, err))
        return false;
    if (is_spout)
        return true;
    draft->inputs = sleet_options_require(entry, "inputs", SLEET_CONFIG_LIST, err);
    if (!draft->inputs)
        return false;
    draft->node.input_count = draft->inputs->count;
    return true;
}

static struct draft *find_source(struct drafts *drafts, const sleet_config *input, sleet_error *err)
{
    static const char *const keys[] = {"from", "stream", "grouping", "fields", NULL};
    if (!sleet_config_apply(input, NULL, keys, NULL, err))
        return NULL;
    const sleet_config *from = sleet_options_require(input, "from", SLEET_CONFIG_TEXT, err);
    if (!from)
        return NULL;
    sleet_choices choices = {.given = from->text};
    for (size_t i = 0; i < drafts->count; i++) {
        if (sleet_choices_offer(&choices, drafts->items[i].node.id))
            return &drafts->items[i];
    }
    sleet_choices_fail(&choices, from, "component id", err);
    return NULL;
}

static bool fail_cycle(const struct draft *start, const sleet_config *input, sleet_error *err)
{
    sleet_buf path = {0};
    const struct draft *at = start;
    do {
        sleet_buf_printf(&path, "%s <- ", at->node.id);
        at = at->needs;
    } while (at != start);
    sleet_config_fail(input, err, "the inputs form a cycle: %s%s", sleet_buf_text(&path), start->node.id);
    sleet_buf_free(&path);
    return false;
}

/* The recursion is bounded by SLEET_NODES_MAX. */
static bool place(sleet_loader *loader, struct drafts *drafts, struct draft *draft, sleet_error *err)
{
    if (draft->placed)
        return true;
    sleet_node *node = &draft->node;
    node->edges = sleet_arena_alloc(&loader->topology->arena, node->input_count, sizeof *node->edges);
    node->inputs = sleet_arena_alloc(&loader->topology->arena, node->input_count, sizeof *node->inputs);
    for (size_t i = 0; i < node->input_count; i++) {
        const sleet_config *input = &draft->inputs->items[i];
        struct draft *source = find_source(drafts, input, err);
        if (!source)
            return false;
        draft->needs = source;
        if (source->needs)
            return fail_cycle(draft, input, err);
        if (!place(loader, drafts, source, err))
            return false;
        node->edges[i].from = source->position;
    }
    sleet_graph *graph = &loader->topology->graph;
    draft->needs = NULL;
    draft->placed = true;
    draft->position = graph->node_count++;
    node->spouts = node->spout ? 1U << draft->position : 0;
    graph->nodes[draft->position] = *node;
    loader->entries[draft->position] = draft->entry;
    return true;
}

bool sleet_load_nodes(sleet_loader *loader, sleet_error *err)
{
    sleet_topology *topology = loader->topology;
    struct drafts drafts = {0};

    const sleet_config *spouts = sleet_options_require(topology->file, "spouts", SLEET_CONFIG_LIST, err);
    if (!spouts)
        return false;
    if (spouts->count > SLEET_SPOUTS_MAX)
        return sleet_config_fail(spouts, err, "a topology has at most %d spouts", SLEET_SPOUTS_MAX);
    for (size_t i = 0; i < spouts->count; i++) {
        if (!add_draft(&drafts, loader, &spouts->items[i], true, err))
            return false;
    }

    const sleet_config *bolts = sleet_options_require(topology->file, "bolts", SLEET_CONFIG_LIST, err);
    if (!bolts)
        return false;
    for (size_t i = 0; i < bolts->count; i++) {
        if (!add_draft(&drafts, loader, &bolts->items[i], false, err))
            return false;
    }

    topology->graph.nodes = sleet_arena_alloc(&topology->arena, drafts.count, sizeof(sleet_node));
    for (size_t i = 0; i < drafts.count; i++) {
        if (!place(loader, &drafts, &drafts.items[i], err))
            return false;
    }
    return true;
}
