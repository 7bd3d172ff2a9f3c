/* Fills each component's configuration from the file and the overrides, then lets its type check it. */
#include "topology/choices.h"
#include "topology/loader.h"
#include "topology/options.h"
#include "topology/topics.h"

static const sleet_field *first_input(const sleet_node *node)
{
    return node->input_count ? node->inputs[0].fields : NULL;
}

static bool read_own_keys(sleet_node *node, const sleet_config *entry, sleet_error *err)
{
    const sleet_config *parallelism = sleet_config_get(entry, "parallelism");
    int64_t count = 0;
    if (parallelism && !sleet_options_integer(parallelism, 1, SLEET_WORKERS_MAX, &count, err))
        return false;
    node->parallelism = (size_t)count;

    const sleet_config *tick = node->bolt ? sleet_config_get(entry, "tick") : NULL;
    if (!tick)
        return true;
    if (!node->bolt->on_tick)
        return sleet_config_fail(tick, err, "a bolt of type %s takes no ticks", node->component->name);
    return sleet_config_duration(tick, &node->tick_ms, err) &&
           (node->tick_ms > 0 || sleet_config_fail(tick, err, "tick must be above 0"));
}

static bool apply_file(sleet_topology *topology, size_t position, const sleet_config *entry, sleet_error *err)
{
    static const char *const kafka_spout_keys[] = {"id", "type", "parallelism", "topic", NULL};
    static const char *const own_spout_keys[] = {"id", "type", "parallelism", NULL};
    static const char *const bolt_keys[] = {"id", "type", "parallelism", "inputs", "tick", NULL};
    sleet_node *node = &topology->graph.nodes[position];
    const char *const *keys = bolt_keys;
    if (node->spout) {
        keys = node->spout->fetch ? own_spout_keys : kafka_spout_keys;
        if (!sleet_topics_bind_input(topology, position, entry, err))
            return false;
    }
    sleet_option_scope scope = {topology, first_input(node)};
    return sleet_options_apply(entry, node->component->options, keys, &scope, node->config, err) &&
           read_own_keys(node, entry, err);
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

/* NULL when the node has no such mapping. */
static sleet_pairs *overridden(const sleet_node *node, const sleet_override *override)
{
    for (const sleet_option *option = node->component->options; option && option->name; option++)
        if (option->type == SLEET_OPTION_PAIRS && strcmp(option->name, override->option) == 0)
            return (void *)((char *)node->config + option->offset);
    return NULL;
}

bool sleet_check_overrides(const sleet_loader *loader, sleet_error *err)
{
    const sleet_graph *graph = &loader->topology->graph;
    for (size_t i = 0; i < loader->override_count; i++) {
        const sleet_override *override = &loader->overrides[i];
        size_t at = 0;
        while (at < graph->node_count && !overridden(&graph->nodes[at], override))
            at++;
        if (at == graph->node_count)
            return sleet_config_fail(loader->topology->file, err,
                                     "cannot set \"%s\": no component has a \"%s\" mapping",
                                     override->pair.name, override->option);
    }
    return true;
}

static bool check_fields(const sleet_field *fields, const char *stream, sleet_error *err)
{
    for (size_t i = 0; fields && fields[i].name; i++) {
        if (i == SLEET_FIELDS_MAX)
            return sleet_fail(err, SLEET_ERR_CONFIG, "stream %s has more than %d fields", stream,
                              SLEET_FIELDS_MAX);
        if (fields[i].type < SLEET_BOOL || fields[i].type > SLEET_BYTES)
            return sleet_fail(err, SLEET_ERR_CONFIG, "the field \"%s\" has no type", fields[i].name);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(fields[earlier].name, fields[i].name) == 0)
                return sleet_fail(err, SLEET_ERR_CONFIG, "stream %s has two fields called \"%s\"", stream,
                                  fields[i].name);
    }
    return true;
}

static bool declare(sleet_topology *topology, sleet_node *node, const sleet_config *entry, sleet_error *err)
{
    const sleet_component_type *type = node->component;
    sleet_graph *graph = &topology->graph;
    sleet_setup setup = {.topology = topology->name,
                         .id = node->id,
                         .entry = entry,
                         .inputs = node->inputs,
                         .input_count = node->input_count,
                         .parallelism = node->parallelism,
                         .tick_ms = node->tick_ms,
                         .message_timeout_ms = graph->message_timeout_ms,
                         .max_record_bytes = graph->max_record_bytes,
                         .placed_by = node->placed_by,
                         .outputs = type->outputs,
                         .streams = type->streams,
                         .owner = topology};
    if (type->declare && !type->declare(node->config, &setup, err))
        return false;
    node->placed_by = setup.placed_by;
    node->creates_topic = setup.creates_topic;
    node->outputs = setup.outputs;
    node->streams = setup.streams;
    node->state_meaning = setup.state_meaning;
    node->counts_only = setup.counts_only;
    node->admit = setup.admit;
    graph->admits |= setup.admit != NULL;
    graph->reads_binary |= setup.reads_binary;
    graph->reads_metadata |= setup.reads_metadata;
    graph->uses_shared |= setup.uses_shared;
    graph->acks_later |= node->bolt && node->bolt->on_wait;

    bool ok = check_fields(node->outputs, "default", err);
    for (const sleet_stream *stream = node->streams; ok && stream && stream->name; stream++)
        ok = check_fields(stream->fields, stream->name, err);
    return ok;
}

static bool is_located(const sleet_config *entry, const sleet_error *err)
{
    size_t len = strlen(entry->file);
    return strncmp(err->message, entry->file, len) == 0 && err->message[len] == ':';
}

bool sleet_load_options(const sleet_loader *loader, size_t position, sleet_error *err)
{
    sleet_topology *topology = loader->topology;
    sleet_node *node = &topology->graph.nodes[position];
    const sleet_config *entry = loader->entries[position];
    if (!apply_file(topology, position, entry, err))
        return false;
    for (size_t i = 0; i < loader->override_count; i++) {
        sleet_pairs *pairs = overridden(node, &loader->overrides[i]);
        if (pairs)
            set_pair(&topology->arena, pairs, loader->overrides[i].pair);
    }
    const sleet_component_type *type = node->component;
    if ((!type->configure || type->configure(node->config, first_input(node), err)) &&
        declare(topology, node, entry, err))
        return true;
    return !is_located(entry, err) && sleet_config_fail(entry, err, "%s: %s", node->id, err->message);
}

void *sleet_setup_alloc(sleet_setup *setup, size_t count, size_t size)
{
    return sleet_arena_alloc(&setup->owner->arena, count, size);
}

bool sleet_setup_field(const sleet_setup *setup, const sleet_config *name, sleet_field_ref *field,
                       sleet_error *err)
{
    return sleet_choose_field(name, setup->input_count ? setup->inputs[0].fields : NULL, field, err);
}

bool sleet_setup_topic(sleet_setup *setup, const char *name, sleet_topic_ref *topic, sleet_error *err)
{
    const sleet_config node = {.file = setup->entry->file,
                               .line = setup->entry->line,
                               .name = "topic",
                               .text = sleet_arena_copy(&setup->owner->arena, sleet_str_of(name))};
    return sleet_topics_bind_output(setup->owner, &node, topic, err);
}

bool sleet_setup_is_read(const sleet_setup *setup, const char *stream)
{
    const sleet_config *bolts = sleet_config_get(setup->owner->file, "bolts");
    for (const sleet_config *bolt = bolts->items; bolt < bolts->items + bolts->count; bolt++) {
        const sleet_config *inputs = sleet_config_get(bolt, "inputs");
        for (const sleet_config *input = inputs->items; input < inputs->items + inputs->count; input++) {
            const sleet_config *name = sleet_config_get(input, "stream");
            if (strcmp(sleet_config_get(input, "from")->text, setup->id) == 0 &&
                strcmp(name ? name->text : "default", stream) == 0)
                return true;
        }
    }
    return false;
}
