#include "cli/demo_sensors.h"

#include <math.h>

/* The story repeats after this long, by when all is well again. */
#define STORY_SECONDS 120

/* The past day comes to 3 MB. The in-process broker drops what passes 5 MiB in a partition, read or not. */
#define PAST_INTERVAL_SECONDS 300

enum {
    FRIDGE,
    FREEZER,
    VAN,
};

/* Minutes are shortened to seconds. */
const char demo_rules[] = "rules:\n"
                          "  - {match: {location: 'Pharmacy*'}, preset: vaccine_fridge, delay: 3s,\n"
                          "     hysteresis: 0.5}\n"
                          "  - {match: {location: 'Freezer*'}, preset: freezer, hysteresis: 1}\n"
                          "  - {match: {location: 'Van 7*'}, preset: chilled_food, offline_after: 15s}\n"
                          "  - {match: {location: 'Van*'}, preset: chilled_food}\n";

/* Degrees gained by warming from `start` to `end`, less those lost by cooling since. */
static double excursion(double second, double start, double end, double warming, double cooling)
{
    return fmax(0, (fmin(second, end) - start) * warming - fmax(0, second - end) * cooling);
}

/* Each holds the devices from the one before it up to `end`. */
static const struct place {
    int64_t end;
    const char *location;
    double usual;
} places[] = {
    {FRIDGE + 1, "Pharmacy fridge (door left open)", 6},
    {FREEZER + 1, "Freezer 2 (compressor failing)", -22},
    {VAN + 1, "Van 7 (battery running out)", 3},
    {8, "Freezer hall", -24},
    {13, "Pharmacy store", 5},
    {18, "Van depot", 2.5},
    {36, "Warehouse A", 18},
    {DEMO_SENSORS, "Warehouse B", 21},
};

static const struct place *place_of(int64_t device)
{
    const struct place *place = places;
    while (device >= place->end)
        place++;
    return place;
}

static double hundredths(double value)
{
    return round(value * 100) / 100;
}

bool demo_script(int64_t device, int64_t second, double *celsius, const char **location)
{
    double at = (double)(second % STORY_SECONDS);
    double value = place_of(device)->usual + 0.2 * sin((double)(second + device * 13) / 5);
    if (device == FRIDGE)
        value += fmin(6, excursion(at, 0, 20, 1.5, 2));
    else if (device == FREEZER)
        value += excursion(at, 15, 80, 0.3, 1);
    *celsius = hundredths(value);
    *location = place_of(device)->location;
    return device != VAN || at < 30 || at >= 70;
}

bool demo_past(int64_t device, int64_t second, double *celsius, const char **location)
{
    /* A report takes any silence beyond offline_after for a gap, so the van reports more often. */
    if (device != VAN && second % PAST_INTERVAL_SECONDS != 0)
        return false;
    double at = (double)second / 60;
    double compressor = 0.5 * sin(at / 7 + (double)device);
    double drift = 0.6 * sin(at / 170 + (double)device * 2);
    double value = place_of(device)->usual + compressor + drift;
    if (device == FRIDGE)
        value += excursion(at, 420, 470, 0.1, 0.12) - excursion(at, 1000, 1060, 0.085, 0.1);
    else if (device == FREEZER)
        value += excursion(at, 780, 900, 0.085, 0.15);
    *celsius = hundredths(value);
    *location = place_of(device)->location;
    return device != VAN || at < 600 || at >= 780;
}
