#include "shell/context.h"

#include <stdio.h>

#include "topology/topology.h"

static const char *const storm_groupings[] = {
    [SLEET_GROUPING_SHUFFLE] = "SHUFFLE", [SLEET_GROUPING_LOCAL_OR_SHUFFLE] = "LOCAL_OR_SHUFFLE",
    [SLEET_GROUPING_FIELDS] = "FIELDS",   [SLEET_GROUPING_PARTIAL_KEY] = "CUSTOM_SERIALIZED",
    [SLEET_GROUPING_ALL] = "ALL",         [SLEET_GROUPING_GLOBAL] = "FIELDS",
    [SLEET_GROUPING_DIRECT] = "DIRECT",
};

static const sleet_graph *graph_of(const shell_settings *settings)
{
    return &settings->setup.owner->graph;
}

static json_int_t task_count(const sleet_node *node)
{
    return node->parallelism ? (json_int_t)node->parallelism : 1;
}

json_int_t shell_first_task(const shell_settings *settings, const char *component)
{
    json_int_t first = 1;
    for (const sleet_node *node = graph_of(settings)->nodes;; node++) {
        json_int_t count = task_count(node);
        first = (first + count - 1) / count * count;
        if (strcmp(node->id, component) == 0)
            return first;
        first += count;
    }
}

json_t *shell_receivers(const shell_settings *settings, const char *stream)
{
    const sleet_graph *graph = graph_of(settings);
    json_t *tasks = json_array();
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        for (size_t i = 0; i < node->input_count; i++) {
            const sleet_wire *wire = &node->inputs[i];
            if (strcmp(wire->source, settings->setup.id) != 0 || strcmp(wire->stream, stream) != 0)
                continue;
            json_int_t first = shell_first_task(settings, node->id);
            json_int_t count = wire->grouping == SLEET_GROUPING_ALL ? task_count(node) : 1;
            for (json_int_t task = first; task < first + count; task++)
                json_array_append_new(tasks, json_integer(task));
        }
    }
    return tasks;
}

/* Text that JSON would write as it stands, as a number or a truth value, is one: so 8 but not 08 or 1.10. */
static json_t *typed_text(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    bool padded = json_is_real(value) && text[strlen(text) - 1] == '0' && text[strlen(text) - 2] != '.';
    if (json_is_boolean(value) || (json_is_number(value) && !padded && !strpbrk(text, "eE \t\r\n")))
        return value;
    json_decref(value);
    return json_string(text);
}

/* The recursion is bounded by SLEET_CONFIG_DEPTH_MAX. */
static json_t *from_config(const sleet_config *node)
{
    if (node->kind == SLEET_CONFIG_TEXT)
        return typed_text(node->text);
    json_t *all = node->kind == SLEET_CONFIG_MAP ? json_object() : json_array();
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == SLEET_CONFIG_MAP)
            json_object_set_new(all, node->items[i].name, from_config(&node->items[i]));
        else
            json_array_append_new(all, from_config(&node->items[i]));
    }
    return all;
}

static json_t *seconds(int64_t ms)
{
    return ms % 1000 ? json_real((double)ms / 1000) : json_integer(ms / 1000);
}

static json_t *describe_conf(const shell_settings *settings)
{
    const sleet_setup *setup = &settings->setup;
    json_t *conf =
        json_pack("{ss sb so so so}", "topology.name", setup->topology, "topology.debug", false,
                  "topology.message.timeout.secs", seconds(setup->message_timeout_ms),
                  "topology.subprocess.timeout.secs", seconds(settings->timeout_ms),
                  "topology.tick.tuple.freq.secs", setup->tick_ms ? seconds(setup->tick_ms) : json_null());
    if (settings->conf)
        json_object_update_new(conf, from_config(settings->conf));
    return conf;
}

static json_t *field_names(const sleet_field *fields)
{
    json_t *names = json_array();
    for (; fields->name; fields++)
        json_array_append_new(names, json_string(fields->name));
    return names;
}

static json_t *describe_grouping(const sleet_wire *wire)
{
    json_t *grouping = json_pack("{ss}", "type", storm_groupings[wire->grouping]);
    if (wire->grouping == SLEET_GROUPING_FIELDS || wire->grouping == SLEET_GROUPING_GLOBAL) {
        json_t *names = json_array();
        for (size_t i = 0; i < wire->key_count; i++)
            json_array_append_new(names, json_string(wire->fields[wire->key_fields[i]].name));
        json_object_set_new(grouping, "fields", names);
    }
    return grouping;
}

/* The object under a key, made if need be. */
static json_t *below(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static void add_stream(json_t *context, const char *name, const sleet_field *fields)
{
    json_array_append_new(json_object_get(context, "streams"), json_string(name));
    json_object_set_new(below(context, "stream->outputfields"), name, field_names(fields));
}

static void add_node(json_t *context, const shell_settings *settings, const sleet_node *node)
{
    json_int_t first = shell_first_task(settings, node->id);
    for (json_int_t task = first; task < first + task_count(node); task++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, task);
        json_object_set_new(below(context, "task->component"), digits, json_string(node->id));
    }
    for (size_t i = 0; i < node->input_count; i++) {
        const sleet_wire *wire = &node->inputs[i];
        if (strcmp(wire->source, settings->setup.id) == 0)
            json_object_set_new(below(below(context, "stream->target->grouping"), wire->stream), node->id,
                                describe_grouping(wire));
        if (strcmp(node->id, settings->setup.id) == 0) {
            json_object_set_new(below(below(context, "source->stream->fields"), wire->source), wire->stream,
                                field_names(wire->fields));
            json_object_set_new(below(below(context, "source->stream->grouping"), wire->source), wire->stream,
                                describe_grouping(wire));
        }
    }
}

json_t *shell_handshake(const shell_settings *settings, size_t child, const char *pid_directory)
{
    const sleet_setup *setup = &settings->setup;
    json_t *context =
        json_pack("{sI ss s[] s{} s{}}", "taskid", shell_first_task(settings, setup->id) + (json_int_t)child,
                  "componentid", setup->id, "streams", "stream->outputfields", "stream->target->grouping");
    if (setup->outputs)
        add_stream(context, "default", setup->outputs);
    for (const sleet_stream *stream = setup->streams; stream && stream->name; stream++)
        add_stream(context, stream->name, stream->fields);
    const sleet_graph *graph = graph_of(settings);
    for (size_t i = 0; i < graph->node_count; i++)
        add_node(context, settings, &graph->nodes[i]);
    return json_pack("{so so ss}", "conf", describe_conf(settings), "context", context, "pidDir",
                     pid_directory);
}
