#include "cli/demo_sensors.h"

#include <math.h>

/* The story repeats after this long, by when all is well again. */
#define STORY_SECONDS 120

enum {
    FRIDGE,
    FREEZER,
    VAN,
};

/* Minutes are shortened to seconds. */
const char demo_rules[] = "defaults: {offline_after: 15s}\n"
                          "rules:\n"
                          "  - {match: {location: 'Pharmacy*'}, preset: vaccine_fridge, delay: 3s,\n"
                          "     hysteresis: 0.5}\n"
                          "  - {match: {location: 'Freezer*'}, preset: freezer, hysteresis: 1}\n"
                          "  - {match: {location: 'Van*'}, preset: chilled_food}\n";

/* Degrees gained by warming from `start` to `end`, less those lost by cooling since. */
static double excursion(double second, double start, double end, double warming, double cooling)
{
    return fmax(0, (fmin(second, end) - start) * warming - fmax(0, second - end) * cooling);
}

bool demo_script(int64_t device, int64_t second, double *celsius, const char **location)
{
    double at = (double)(second % STORY_SECONDS);
    double value = 0.2 * sin((double)(second + device * 13) / 5);
    if (device == FRIDGE) {
        *location = "Pharmacy fridge (door left open)";
        value += 6 + fmin(6, excursion(at, 0, 20, 1.5, 2));
    } else if (device == FREEZER) {
        *location = "Freezer 2 (compressor failing)";
        value += -22 + excursion(at, 15, 80, 0.3, 1);
    } else if (device == VAN) {
        *location = "Van 7 (battery running out)";
        value += 3;
    } else {
        value += 18 + (double)(device % 7);
    }
    *celsius = round(value * 100) / 100;
    return device != VAN || at < 30 || at >= 70;
}
