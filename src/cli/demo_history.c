#include "cli/demo_history.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/demo_sensors.h"
#include "cli/reading_sender.h"

#define DAY_SECONDS 86400

static bool send_reading(cli_sender *sender, int64_t device, int64_t second, int64_t end_ms, sleet_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "sensor-%03" PRId64, device + 1);
    struct reading reading = {.device = sleet_str_of(name),
                              .at_ms = end_ms - (DAY_SECONDS - second) * 1000,
                              .sensor_type = sleet_str_of("DHT22")};
    const char *location = NULL;
    if (!demo_past(device, second, &reading.celsius, &location))
        return true;
    reading.location = sleet_str_of(location);
    return cli_sender_send(sender, &reading, err);
}

bool demo_history_send(const sleet_topology *topology, int64_t end_ms, sleet_error *err)
{
    cli_sender *sender = cli_sender_open(topology, &topology->graph.nodes[0], "history", err);
    bool ok = sender != NULL;
    for (int64_t second = 0; ok && second < DAY_SECONDS; second += DEMO_PAST_STEP_SECONDS)
        for (int64_t device = 0; ok && device < DEMO_SENSORS; device++)
            ok = send_reading(sender, device, second, end_ms, err);
    ok = ok && cli_sender_finish(sender, err);
    cli_sender_close(sender);
    return ok;
}
