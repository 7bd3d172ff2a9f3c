#include "components/registry.h"

#include "temperature/bolts.h"

static const sleet_spout_type *const spouts[] = {&sleet_kafka_spout, NULL};

static const sleet_bolt_type *const bolts[] = {
    &sleet_kafka_sink_bolt,
    &sleet_temperature_reading_bolt,
    &sleet_temperature_alert_bolt,
    &sleet_temperature_average_bolt,
    NULL,
};

const sleet_registry sleet_builtin_registry = {.spouts = spouts, .bolts = bolts};
