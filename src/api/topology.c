/* The graph with the group's metrics. Of a component's options it shows topics alone, so no secret. */
#include "api/call.h"
#include "codec/members.h"
#include "components/drawing.h"

static void put_inputs(sleet_buf *out, const sleet_graph *graph, const sleet_node *node)
{
    put_open(out, "inputs", "[");
    for (size_t i = 0; i < node->input_count; i++) {
        const sleet_node *from = &graph->nodes[node->edges[i].from];
        const sleet_wire *input = &node->inputs[i];
        put_open(out, NULL, "{");
        put_text(out, "from", from->id);
        put_text(out, "stream", sleet_node_stream_name(from, node->edges[i].stream));
        put_text(out, "grouping", sleet_grouping_names[input->grouping]);
        put_open(out, "fields", "[");
        for (size_t k = 0; k < input->key_count; k++)
            put_text(out, NULL, input->fields[input->key_fields[k]].name);
        put_close(out, "]");
        put_close(out, "}");
    }
    put_close(out, "]");
}

static void put_topics(sleet_buf *out, const sleet_graph *graph, size_t position)
{
    put_open(out, "reads", "[");
    for (size_t i = 0; i < graph->input_count; i++)
        if (graph->nodes[position].spout && graph->inputs[i].spout == position &&
            !sleet_input_is_own(graph, i))
            put_text(out, NULL, graph->inputs[i].name);
    put_close(out, "]");
    put_open(out, "writes", "[");
    for (size_t i = 0; i < graph->output_topic_count; i++)
        if (sleet_node_writes_to(&graph->nodes[position], graph->output_topics[i], graph))
            put_text(out, NULL, graph->output_topics[i]);
    put_close(out, "]");
}

/* Of the last few seconds, or since the start if they had no sample. Not a number if there is none at all. */
static double latency_ns(const struct group_figures *figures)
{
    if (figures->per_second[SLEET_COUNTER_TIMED] > 0)
        return figures->per_second[SLEET_COUNTER_TIMED_NS] / figures->per_second[SLEET_COUNTER_TIMED];
    const uint64_t *counts = figures->sum.counts;
    return counts[SLEET_COUNTER_TIMED]
               ? (double)counts[SLEET_COUNTER_TIMED_NS] / (double)counts[SLEET_COUNTER_TIMED]
               : NAN;
}

static void put_figures(sleet_buf *out, const struct group_figures *figures)
{
    static const char *const names[][2] = {
        [SLEET_COUNTER_EXECUTED] = {"executed", "executedPerSecond"},
        [SLEET_COUNTER_EMITTED] = {"emitted", "emittedPerSecond"},
        [SLEET_COUNTER_FAILED] = {"failed", "failedPerSecond"},
    };
    for (size_t kind = 0; kind < SLEET_COUNT(names); kind++) {
        put_integer(out, names[kind][0], (int64_t)figures->sum.counts[kind]);
        put_number(out, names[kind][1], round(figures->per_second[kind] * 100) / 100);
    }
    put_number(out, "latencyMicroseconds", round(latency_ns(figures)) / 1000);
    put_integer_if(out, "lag", figures->sum.lag >= 0, figures->sum.lag);
}

bool sleet_get_topology(struct call *call)
{
    const sleet_topology *topology = call->api->topology;
    const sleet_graph *graph = &topology->graph;
    sleet_buf *out = call->out;
    const struct view *view = sleet_watcher_look(call->api->watcher);
    put_text(out, "name", topology->name);
    put_text(out, "guarantee", topology->exactly_once ? "exactly_once" : "at_least_once");
    put_bool(out, "active", view->group.active);
    put_integer(out, "replicas", view->group.replicas);
    put_integer(out, "uptimeMs", view->group.uptime_ms);
    put_open(out, "components", "[");
    for (size_t i = 0; i < graph->node_count; i++) {
        const sleet_node *node = &graph->nodes[i];
        put_open(out, NULL, "{");
        put_text(out, "id", node->id);
        put_text(out, "type", node->component->name);
        put_text(out, "kind", node->spout ? "spout" : "bolt");
        put_inputs(out, graph, node);
        put_topics(out, graph, i);
        put_figures(out, &view->figures[i]);
        put_close(out, "}");
    }
    put_close(out, "]");
    sleet_watcher_release(call->api->watcher);
    return true;
}
