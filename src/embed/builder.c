/* A builder is a sleet_config tree that can still grow. */
#include "embed/builder.h"

#include <stdlib.h>

#include "topology/document.h"
#include "topology/plugins.h"

struct sleet_builder {
    sleet_config node; /* Without `items` and `pairs`. */
    sleet_builder *first, *last, *next;
    sleet_arena *arena; /* The whole's. */
};

static const char *keep(sleet_arena *arena, const char *text)
{
    return text ? sleet_arena_copy(arena, sleet_str_of(text)) : NULL;
}

/* Empties the part. */
static sleet_builder *reset(sleet_builder *part, sleet_config_kind kind, const char *text, sleet_place place)
{
    part->node = (sleet_config){.kind = kind,
                                .file = keep(part->arena, place.file),
                                .line = place.line,
                                .name = part->node.name,
                                .text = text ? keep(part->arena, text) : ""};
    part->first = part->last = NULL;
    return part;
}

static sleet_builder *new_part(sleet_arena *arena)
{
    sleet_builder *part = sleet_arena_alloc(arena, 1, sizeof *part);
    part->arena = arena;
    return part;
}

static sleet_builder *add_item(sleet_builder *parent, const char *key)
{
    sleet_builder *item = new_part(parent->arena);
    item->node.name = keep(parent->arena, key);
    *(parent->last ? &parent->last->next : &parent->first) = item;
    parent->node.count++;
    return parent->last = item;
}

static sleet_builder *item_named(sleet_builder *map, const char *key)
{
    for (sleet_builder *item = map->first; item; item = item->next)
        if (strcmp(item->node.name, key) == 0)
            return item;
    return add_item(map, key);
}

static sleet_builder *container(sleet_builder *map, const char *key, sleet_config_kind kind,
                                sleet_place place)
{
    sleet_builder *item = item_named(map, key);
    return item->node.kind == kind ? item : reset(item, kind, NULL, place);
}

void sleet_builder_set_at(sleet_builder *map, const char *key, const char *text, sleet_place place)
{
    reset(item_named(map, key), SLEET_CONFIG_TEXT, text, place);
}

sleet_builder *sleet_builder_map_at(sleet_builder *map, const char *key, sleet_place place)
{
    return container(map, key, SLEET_CONFIG_MAP, place);
}

void sleet_builder_append_at(sleet_builder *map, const char *key, const char *text, sleet_place place)
{
    reset(add_item(container(map, key, SLEET_CONFIG_LIST, place), NULL), SLEET_CONFIG_TEXT, text, place);
}

sleet_builder *sleet_builder_append_map_at(sleet_builder *map, const char *key, sleet_place place)
{
    return reset(add_item(container(map, key, SLEET_CONFIG_LIST, place), NULL), SLEET_CONFIG_MAP, NULL,
                 place);
}

sleet_builder *sleet_builder_component_at(sleet_builder *topology, const char *list, const char *id,
                                          const char *type, sleet_place place)
{
    sleet_builder *component = sleet_builder_append_map_at(topology, list, place);
    sleet_builder_set_at(component, "id", id, place);
    sleet_builder_set_at(component, "type", type, place);
    return component;
}

sleet_builder *sleet_builder_input_at(sleet_builder *bolt, const char *from, const char *grouping,
                                      sleet_place place)
{
    sleet_builder *input = sleet_builder_append_map_at(bolt, "inputs", place);
    sleet_builder_set_at(input, "from", from, place);
    sleet_builder_set_at(input, "grouping", grouping, place);
    return input;
}

static sleet_builder *new_whole(void)
{
    return new_part(sleet_alloc(1, sizeof(sleet_arena)));
}

sleet_builder *sleet_builder_new_at(const char *name, sleet_place place)
{
    sleet_builder *topology = reset(new_whole(), SLEET_CONFIG_MAP, NULL, place);
    sleet_builder_set_at(topology, "name", name, place);
    return topology;
}

void sleet_builder_free(sleet_builder *topology)
{
    if (!topology)
        return;
    sleet_arena *arena = topology->arena;
    sleet_arena_free(arena);
    free(arena);
}

/* The recursion is bounded by SLEET_CONFIG_DEPTH_MAX. */
static sleet_builder *thaw(sleet_builder *part, const sleet_config *node)
{
    reset(part, node->kind, node->text, (sleet_place){node->file, node->line});
    for (size_t i = 0; i < node->count; i++)
        thaw(add_item(part, node->items[i].name), &node->items[i]);
    return part;
}

static sleet_builder *copy(sleet_builder *part, const sleet_builder *from)
{
    reset(part, from->node.kind, from->node.text, (sleet_place){from->node.file, from->node.line});
    for (const sleet_builder *item = from->first; item; item = item->next)
        copy(add_item(part, item->node.name), item);
    return part;
}

sleet_builder *sleet_builder_copy(const sleet_builder *topology)
{
    return copy(new_whole(), topology);
}

sleet_builder *sleet_builder_load(const char *path, sleet_error *err)
{
    sleet_config *file = sleet_config_load(path, err);
    sleet_builder *topology =
        file && sleet_config_expect(file, SLEET_CONFIG_MAP, err) ? thaw(new_whole(), file) : NULL;
    sleet_config_free(file);
    return topology;
}

static bool freeze(const sleet_builder *part, sleet_config *node, sleet_arena *arena, size_t depth,
                   sleet_error *err)
{
    if (part->node.kind != SLEET_CONFIG_TEXT && depth == SLEET_CONFIG_DEPTH_MAX)
        return sleet_config_fail(&part->node, err, "lists and mappings are nested more than %d deep",
                                 SLEET_CONFIG_DEPTH_MAX);
    sleet_config *items = sleet_arena_alloc(arena, part->node.count, sizeof *items);
    *node = part->node;
    node->file = keep(arena, node->file);
    node->name = keep(arena, node->name);
    node->text = keep(arena, node->text);
    node->items = items;
    for (const sleet_builder *item = part->first; item; item = item->next)
        if (!freeze(item, items++, arena, depth + 1, err))
            return false;
    if (node->kind == SLEET_CONFIG_MAP)
        node->pairs = sleet_config_collect_pairs(arena, node);
    return true;
}

sleet_topology *sleet_builder_build(const sleet_builder *topology, const sleet_registry *own,
                                    sleet_error *err)
{
    struct document *document = sleet_alloc(1, sizeof *document);
    sleet_registry registry = sleet_builtin_registry;
    if ((!own || sleet_registry_add(&registry, own, &document->arena, err)) &&
        freeze(topology, &document->root, &document->arena, 0, err))
        return sleet_topology_from_config(&document->root, &registry, NULL, 0, err);
    sleet_config_free(&document->root);
    return NULL;
}
