#include <inttypes.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/fleet.h"
#include "service/stop.h"

#define NUMBER_MAX 1000000000000

enum {
    DEVICES,
    RATE,
    COUNT,
    DURATION
};

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    cli_fleet fleet = {.count = INT64_MAX, .duration_ms = INT64_MAX};
    if (!cli_require_servers(topology, err) ||
        !cli_integer(arguments, DEVICES, 1, NUMBER_MAX, &fleet.devices, err))
        return false;
    fleet.rate = fleet.devices;
    if (!cli_integer(arguments, RATE, 1, NUMBER_MAX, &fleet.rate, err) ||
        !cli_integer(arguments, COUNT, 1, NUMBER_MAX, &fleet.count, err) ||
        !cli_duration(arguments, DURATION, &fleet.duration_ms, err))
        return false;

    sleet_stop_on_signals();
    sleet_log(SLEET_LOG_INFO, "%" PRId64 " sensors are sending %" PRId64 " readings a second to %s",
              fleet.devices, fleet.rate, topology->graph.input_topic);
    int64_t sent = 0;
    if (!cli_fleet_run(&fleet, topology, &sent, err))
        return false;
    sleet_log(SLEET_LOG_INFO, "sent %" PRId64 " readings", sent);
    return true;
}

const cli_command cli_simulate = {
    .name = "simulate",
    .operands = {"TOPOLOGY"},
    .summary = "Produce readings from a simulated fleet of sensors",
    .details =
        "Writes to the topology's input topic, in its format (JSON or Avro), until interrupted.\n"
        "Sensors overheat now and then, so a running topology with email or SMS set up will send them.",
    .flags = {[DEVICES] = {"devices", "N", "50", "Number of sensors"},
              [RATE] = {"rate", "N", .help = "Readings a second in all (default: one per sensor)"},
              [COUNT] = {"count", "N", .help = "Stop after this many readings"},
              [DURATION] = {"duration", "TIME", .help = "Stop after this long, such as 90s or 1h"}},
    .run = run,
};
