/* The cold-chain bolts. docs/records.md and docs/rules.md state their rules. */
#ifndef SLEET_TEMPERATURE_BOLTS_H
#define SLEET_TEMPERATURE_BOLTS_H

#include <sleet/bolt.h>

extern const sleet_bolt_type sleet_temperature_reading_bolt;
extern const sleet_bolt_type sleet_temperature_alert_bolt;
extern const sleet_bolt_type sleet_temperature_average_bolt;

#endif
