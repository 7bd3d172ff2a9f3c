#include "cli/command.h"
#include "components/drawing.h"

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    static const char *const formats[] = {
        [SLEET_DRAWING_MERMAID] = "mermaid", [SLEET_DRAWING_DOT] = "dot", NULL};
    size_t format;
    if (!sleet_choose(&(sleet_config){.name = "format", .text = arguments->values[0]}, formats, &format, err))
        return false;
    sleet_buf text = {0};
    sleet_draw(&text, topology, (sleet_drawing_format)format);
    bool ok = cli_write_stdout(&text, err);
    sleet_buf_free(&text);
    return ok;
}

const cli_command cli_graph = {
    .name = "graph",
    .operands = {"TOPOLOGY"},
    .summary = "Print a topology as a Mermaid or DOT diagram",
    .details = "Shows the components, their streams and groupings, and the topics. Connects to nothing.\n\n"
               "Example: sleet graph topologies/word-count.yaml --format dot | dot -Tsvg >graph.svg",
    .flags = {{"format", "FORMAT", .default_text = "mermaid", .help = "mermaid or dot"}},
    .run = run,
};
