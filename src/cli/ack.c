#include "cli/paging.h"

enum {
    BY
};

static bool acknowledge(const cli_arguments *arguments, sleet_incidents *incidents, sleet_buf *text,
                        sleet_error *err)
{
    return sleet_incidents_ack(incidents, sleet_str_of(arguments->operands[1]), cli_by(arguments, BY), text,
                               err);
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    return cli_with_incidents(arguments, topology, acknowledge, err);
}

const cli_command cli_ack = {
    .name = "ack",
    .operands = {"TOPOLOGY", "INCIDENT"},
    .summary = "Acknowledge an open incident",
    .details =
        "Stops its reminders and its escalation, until it worsens. INCIDENT is an incident's id, or a\n"
        "device's, for all of its open incidents. Prints the ids that are acknowledged.",
    .flags = {[BY] = CLI_BY_FLAG},
    .run = run,
};
