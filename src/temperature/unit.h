/* Temperature units and their spellings. */
#ifndef SLEET_TEMPERATURE_UNIT_H
#define SLEET_TEMPERATURE_UNIT_H

#include <sleet/buffer.h>

enum unit {
    UNIT_UNKNOWN,
    UNIT_CELSIUS,
    UNIT_FAHRENHEIT,
    UNIT_KELVIN,
};

enum unit sleet_unit_parse(sleet_str text);
const char *sleet_unit_name(enum unit unit);
double sleet_unit_to_celsius(enum unit unit, double value);
double sleet_unit_from_celsius(enum unit unit, double celsius);

#endif
