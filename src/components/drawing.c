/* Boxes are named by position, so that users' text appears only inside quoted labels. */
#include "components/drawing.h"

enum shape {
    SPOUT,
    BOLT,
    TOPIC,
};

struct notation {
    const char *start;
    const char *end;
    const char *box[3][2]; /* By shape: before and after the label. */
    const char *arrow;
    const char *arrow_label[2];
    bool label_follows_target;
    const char *line_break;
    const char *backslash;
    const char *escape; /* Starts a decimal character reference. */
};

static const struct notation notations[] = {
    [SLEET_DRAWING_MERMAID] =
        {
            .start = "flowchart LR\n",
            .end = "",
            .box = {[SPOUT] = {"([\"", "\"])"}, [BOLT] = {"[\"", "\"]"}, [TOPIC] = {"[(\"", "\")]"}},
            .arrow = " -->",
            .arrow_label = {"|\"", "\"|"},
            .line_break = "<br>",
            .backslash = "#92;",
            .escape = "#",
        },
    [SLEET_DRAWING_DOT] =
        {
            .start = "digraph topology {\n    rankdir=LR\n",
            .end = "}\n",
            .box = {[SPOUT] = {" [shape=ellipse, label=\"", "\"]"},
                    [BOLT] = {" [shape=box, label=\"", "\"]"},
                    [TOPIC] = {" [shape=cylinder, label=\"", "\"]"}},
            .arrow = " ->",
            .arrow_label = {" [label=\"", "\"]"},
            .label_follows_target = true,
            .line_break = "\\n",
            .backslash = "\\\\",
            .escape = "&#",
        },
};

struct drawing {
    sleet_buf *out;
    const struct notation *notation;
    const sleet_graph *graph;
    sleet_buf label; /* For the next box or arrow. A newline breaks it. */
};

/* A letter for the kind of box, and its position among those. */
struct name {
    char kind;
    size_t index;
};

static void write_label(struct drawing *drawing, const char *const around[2])
{
    sleet_buf_append_text(drawing->out, around[0]);
    for (const char *at = sleet_buf_text(&drawing->label); *at; at++) {
        if (*at == '\n')
            sleet_buf_append_text(drawing->out, drawing->notation->line_break);
        else if (*at == '\\')
            sleet_buf_append_text(drawing->out, drawing->notation->backslash);
        else if ((unsigned char)*at < ' ' || strchr("\"&#<>`|%$\x7F", *at))
            sleet_buf_printf(drawing->out, "%s%d;", drawing->notation->escape, *at);
        else
            sleet_buf_append(drawing->out, at, 1);
    }
    sleet_buf_append_text(drawing->out, around[1]);
    drawing->label.len = 0;
}

static void write_box(struct drawing *drawing, struct name name, enum shape shape)
{
    sleet_buf_printf(drawing->out, "    %c%zu", name.kind, name.index);
    write_label(drawing, drawing->notation->box[shape]);
    sleet_buf_append_text(drawing->out, "\n");
}

static void write_arrow(struct drawing *drawing, struct name from, struct name to)
{
    const struct notation *notation = drawing->notation;
    sleet_buf_printf(drawing->out, "    %c%zu%s", from.kind, from.index, notation->arrow);
    if (drawing->label.len && !notation->label_follows_target)
        write_label(drawing, notation->arrow_label);
    sleet_buf_printf(drawing->out, " %c%zu", to.kind, to.index);
    if (drawing->label.len)
        write_label(drawing, notation->arrow_label);
    sleet_buf_append_text(drawing->out, "\n");
}

static void draw_component(struct drawing *drawing, size_t position)
{
    const sleet_node *node = &drawing->graph->nodes[position];
    sleet_buf *label = &drawing->label;
    sleet_buf_printf(label, "%s\n%s", node->id, node->component->name);
    if (node->parallelism)
        sleet_buf_printf(label, " x%zu", node->parallelism);
    write_box(drawing, (struct name){'c', position}, node->spout ? SPOUT : BOLT);

    for (size_t i = 0; i < node->input_count; i++) {
        const sleet_wire *input = &node->inputs[i];
        if (node->edges[i].stream > 0)
            sleet_buf_printf(label, "%s\n", input->stream);
        sleet_buf_append_text(label, sleet_grouping_names[input->grouping]);
        for (size_t k = 0; k < input->key_count; k++)
            sleet_buf_printf(label, "%s%s", k ? ", " : ": ", input->fields[input->key_fields[k]].name);
        write_arrow(drawing, (struct name){'c', node->edges[i].from}, (struct name){'c', position});
    }
}

static void draw_inputs(struct drawing *drawing)
{
    const sleet_graph *graph = drawing->graph;
    for (size_t i = 0; i < graph->input_count; i++) {
        if (sleet_input_is_own(graph, i))
            continue;
        sleet_buf_append_text(&drawing->label, graph->inputs[i].name);
        write_box(drawing, (struct name){'i', i}, TOPIC);
        write_arrow(drawing, (struct name){'i', i}, (struct name){'c', graph->inputs[i].spout});
    }
}

bool sleet_node_writes_to(const sleet_node *node, const char *topic, const sleet_graph *graph)
{
    for (const sleet_option *option = node->component->options; option && option->name; option++) {
        if (option->type != SLEET_OPTION_TOPIC)
            continue;
        sleet_topic_ref bound;
        memcpy(&bound, (const char *)node->config + option->offset, sizeof bound);
        if (graph->output_topics[bound] == topic)
            return true;
    }
    return false;
}

/* Any component may write to the rejects topic, so it is left out. */
static void draw_outputs(struct drawing *drawing)
{
    const sleet_graph *graph = drawing->graph;
    for (size_t topic = 0; topic < graph->output_topic_count; topic++) {
        if (topic == graph->rejects_topic)
            continue;
        sleet_buf_append_text(&drawing->label, graph->output_topics[topic]);
        write_box(drawing, (struct name){'o', topic}, TOPIC);
        for (size_t i = 0; i < graph->node_count; i++) {
            if (sleet_node_writes_to(&graph->nodes[i], graph->output_topics[topic], graph))
                write_arrow(drawing, (struct name){'c', i}, (struct name){'o', topic});
        }
    }
}

void sleet_draw(sleet_buf *out, const sleet_topology *topology, sleet_drawing_format format)
{
    struct drawing drawing = {.out = out, .notation = &notations[format], .graph = &topology->graph};
    sleet_buf_append_text(out, drawing.notation->start);
    for (size_t i = 0; i < topology->graph.node_count; i++)
        draw_component(&drawing, i);
    draw_inputs(&drawing);
    draw_outputs(&drawing);
    sleet_buf_append_text(out, drawing.notation->end);
    sleet_buf_free(&drawing.label);
}
