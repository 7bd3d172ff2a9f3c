#include <stdio.h>

#include "cli/command.h"
#include "notify/notifier.h"

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    sleet_notifier *notifier = sleet_notifier_new(topology, err);
    if (!notifier)
        return false;
    sleet_notifier_free(notifier);
    size_t bolts = topology->graph.node_count - 1;
    printf("%s: topology %s is valid: %zu bolt%s reading %s\n", arguments->operands[0], topology->name, bolts,
           bolts == 1 ? "" : "s", topology->graph.input_topic);
    return true;
}

const cli_command cli_check = {
    .name = "check",
    .operands = {"TOPOLOGY"},
    .summary = "Validate a topology file",
    .details = "Reads the file, the environment it refers to and the rules file, and connects to nothing.\n"
               "An error names file, line and cause, and exits with status 2.",
    .run = run,
};
