#include <sleet/run.h>

#include "cli/command.h"

enum {
    UNTIL_END
};

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    const sleet_run_options options = {.until_end = arguments->values[UNTIL_END] != NULL,
                                       .stop_on_signals = true};
    return sleet_run(topology, &options, err);
}

const cli_command cli_run = {
    .name = "run",
    .operands = {"TOPOLOGY"},
    .summary = "Run one replica of a topology",
    .details =
        "Start as many as you like: they share the input's partitions. A new consumer group starts at the\n"
        "earliest offset. Sleet waits out outages of Kafka and Redis, and /readyz says why it is waiting.\n"
        "SIGTERM checkpoints, leaves the group and exits.\n\n"
        "A topology that reads and writes no topic runs without Kafka, and exits when its spouts end.",
    .flags = {[UNTIL_END] = {"until-end",
                             .help = "Exit once the group has published all that the input holds now"}},
    .run = run,
};
