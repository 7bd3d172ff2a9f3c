/* The demo's cold store: its rules, and what goes wrong in it. */
#ifndef SLEET_CLI_DEMO_SENSORS_H
#define SLEET_CLI_DEMO_SENSORS_H

#include <stdbool.h>
#include <stdint.h>

#define DEMO_SENSORS 50
#define DEMO_PAST_STEP_SECONDS 15

/* The text of a rules file. */
extern const char demo_rules[];

/* A cli_fleet's script, for one reading a second from each sensor. */
bool demo_script(int64_t device, int64_t second, double *celsius, const char **location);

/* The same for the day before the demo, asked once a step. All is well by its end. */
bool demo_past(int64_t device, int64_t second, double *celsius, const char **location);

#endif
