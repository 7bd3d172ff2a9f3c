#include "cli/fleet.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/reading_sender.h"
#include "service/stop.h"

/* Counted in a device's own readings: it overheats once per cycle, and the devices take turns. */
#define CYCLE_READINGS 300
#define EXCURSION_READINGS 10
#define TURN_READINGS 6

#define IDLE_FROM_MS 10
#define PAUSE_MS_MAX 100

static double temperature_of(int64_t device, int64_t turn)
{
    double usual = 18 + (double)(device % 7) + 1.5 * sin((double)(turn + device * 13) / 20);
    int64_t phase = (turn + CYCLE_READINGS - device * TURN_READINGS % CYCLE_READINGS) % CYCLE_READINGS;
    double peak = 38 + (double)((device + 2) % 3) * 4.5;
    double value = phase < EXCURSION_READINGS ? fmin(peak, 36.2 + 2.5 * (double)phase) : usual;
    /* Alternating hundredths keep two readings in one millisecond from being taken for a repeat. */
    return (round(value * 50) * 2 + (double)(turn % 2)) / 100;
}

/* The texts of one reading. */
typedef struct names {
    char device[32];
    char location[32];
} names;

/* False if the script leaves this one out. */
static bool make_reading(const cli_fleet *fleet, int64_t number, names *space, struct reading *reading)
{
    int64_t device = number % fleet->devices;
    int64_t turn = number / fleet->devices;
    snprintf(space->device, sizeof space->device, "sensor-%03" PRId64, device + 1);
    snprintf(space->location, sizeof space->location, "Warehouse %c - Zone %d",
             (char)('A' + device / 10 % 26), (int)(device % 10) + 1);
    const char *location = space->location;
    double celsius = temperature_of(device, turn);
    if (fleet->script && !fleet->script(device, turn, &celsius, &location))
        return false;
    *reading = (struct reading){.device = sleet_str_of(space->device),
                                .celsius = celsius,
                                .at_ms = sleet_wall_ms(),
                                .location = sleet_str_of(location),
                                .sensor_type = sleet_str_of("DHT22")};
    return true;
}

static bool produce(const cli_fleet *fleet, cli_sender *sender, sleet_error *err)
{
    int64_t start_ms = sleet_steady_ms();
    for (int64_t number = 0, sent = 0; sent < fleet->count && !sleet_stopping;) {
        int64_t elapsed_ms = sleet_steady_ms() - start_ms;
        int64_t early_ms = number * 1000 / fleet->rate - elapsed_ms;
        names space;
        struct reading reading;
        if (elapsed_ms >= fleet->duration_ms)
            break;
        if (early_ms > 0) {
            poll(NULL, 0, early_ms < PAUSE_MS_MAX ? (int)early_ms : PAUSE_MS_MAX);
            /* A slow fleet would otherwise take minutes to learn that Kafka refuses it. */
            if (early_ms >= IDLE_FROM_MS && !cli_sender_finish(sender, err))
                return false;
        } else if (make_reading(fleet, number++, &space, &reading)) {
            if (!cli_sender_send(sender, &reading, err))
                return false;
            sent++;
        }
    }
    return cli_sender_finish(sender, err);
}

bool cli_fleet_run(const cli_fleet *fleet, const sleet_topology *topology, int64_t *sent, sleet_error *err)
{
    cli_sender *sender = cli_sender_open(topology, &topology->graph.nodes[0], "simulator", err);
    bool ok = sender && produce(fleet, sender, err);
    if (ok)
        *sent = (int64_t)cli_sender_delivered(sender);
    cli_sender_close(sender);
    return ok;
}
