#include <sleet/run.h>

#include "cli/command.h"

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    if (!sleet_check(topology, err))
        return false;
    const sleet_graph *graph = &topology->graph;
    size_t bolts = graph->node_count - graph->input_count;
    sleet_buf text = {0};
    sleet_buf_printf(&text, "%s: topology %s is valid: %zu bolt%s reading ", arguments->operands[0],
                     topology->name, bolts, bolts == 1 ? "" : "s");
    for (size_t i = 0; i < graph->input_count; i++) {
        bool own = sleet_input_is_own(graph, i);
        sleet_buf_printf(&text, "%s%s%s", own ? "spout " : "",
                         own ? graph->nodes[graph->inputs[i].spout].id : graph->inputs[i].name,
                         i + 1 < graph->input_count ? ", " : "\n");
    }
    bool ok = cli_write_stdout(&text, err);
    sleet_buf_free(&text);
    return ok;
}

const cli_command cli_check = {
    .name = "check",
    .operands = {"TOPOLOGY"},
    .summary = "Validate a topology file",
    .details = "Reads the file, the environment it refers to and the rules file, and connects to nothing.\n"
               "An error names file, line and cause, and exits with status 2.",
    .run = run,
};
