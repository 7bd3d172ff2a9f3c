#include "topology/topics.h"

#include <stdlib.h>

#include "topology/options.h"

#define TOPIC_BYTES_MAX 249

bool sleet_check_name(const sleet_config *node, size_t max_len, sleet_error *err)
{
    const char *text = node->text;
    size_t len = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (text[len] || len > max_len || strcmp(text, ".") == 0 || strcmp(text, "..") == 0)
        return sleet_config_fail(node, err,
                                 "%s \"%.80s\" is not a legal name: use up to %zu letters, digits, '.', '_' "
                                 "and '-'",
                                 node->name, text, max_len);
    return true;
}

static bool check_not(const sleet_config *node, const char *taken, const char *role, sleet_error *err)
{
    if (taken && strcmp(node->text, taken) == 0)
        return sleet_config_fail(node, err, "\"%s\" is already this topology's %s topic", taken, role);
    return true;
}

static bool check_topic(const sleet_graph *graph, const sleet_config *node, sleet_error *err)
{
    const char *rejects = graph->output_topic_count ? graph->output_topics[graph->rejects_topic] : NULL;
    for (size_t i = 0; i < graph->input_count; i++)
        if (!check_not(node, graph->inputs[i].name, "input", err))
            return false;
    return sleet_check_name(node, TOPIC_BYTES_MAX, err) &&
           check_not(node, graph->forward_topic, "forward", err) && check_not(node, rejects, "rejects", err);
}

static const char *own_topic(sleet_topology *topology, const char *suffix)
{
    char *name = sleet_format("%s-%s", topology->name, suffix);
    const char *kept = sleet_arena_copy(&topology->arena, sleet_str_of(name));
    free(name);
    return kept;
}

bool sleet_topics_bind_own(sleet_topology *topology, sleet_error *err)
{
    const sleet_config *name = sleet_options_require(topology->file, "name", SLEET_CONFIG_TEXT, err);
    if (!name || !sleet_check_name(name, TOPIC_BYTES_MAX - strlen("-forward"), err))
        return false;
    topology->name = name->text;
    topology->graph.forward_topic = own_topic(topology, "forward");

    sleet_config fallback = *name;
    fallback.text = own_topic(topology, "rejects");
    const sleet_config *rejects = sleet_config_get(topology->file, "rejects");
    if (!rejects)
        rejects = &fallback;
    return sleet_config_expect(rejects, SLEET_CONFIG_TEXT, err) &&
           sleet_topics_bind_output(topology, rejects, &topology->graph.rejects_topic, err);
}

bool sleet_topics_bind_input(sleet_topology *topology, size_t spout, const sleet_config *entry,
                             sleet_error *err)
{
    sleet_graph *graph = &topology->graph;
    sleet_config own = {.file = entry->file, .line = entry->line, .name = "topic"};
    const sleet_config *node = &own;
    if (graph->nodes[spout].spout->fetch)
        own.text = own_topic(topology, graph->nodes[spout].id);
    else
        node = sleet_options_require(entry, "topic", SLEET_CONFIG_TEXT, err);
    if (!node || !check_topic(graph, node, err))
        return false;

    size_t at = graph->input_count++;
    for (; at > 0 && strcmp(graph->inputs[at - 1].name, node->text) > 0; at--)
        graph->inputs[at] = graph->inputs[at - 1];
    graph->inputs[at] = (sleet_input_topic){node->text, spout};
    if (spout == 0)
        graph->input_topic = node->text;
    return true;
}

bool sleet_topics_bind_output(sleet_topology *topology, const sleet_config *node, sleet_topic_ref *topic,
                              sleet_error *err)
{
    sleet_graph *graph = &topology->graph;
    if (!check_topic(graph, node, err))
        return false;
    for (*topic = 0; *topic < graph->output_topic_count; ++*topic) {
        if (strcmp(graph->output_topics[*topic], node->text) == 0)
            return true;
    }
    graph->output_topics = (const char **)sleet_realloc((void *)graph->output_topics,
                                                        ++graph->output_topic_count, sizeof(char *));
    graph->output_topics[*topic] = node->text;
    return true;
}
