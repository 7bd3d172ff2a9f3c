#include "components/registry.h"

#include "temperature/bolts.h"

static const sleet_spout_type *const spouts[] = {
    &sleet_kafka_spout, &sleet_file_spout, &sleet_list_spout, &sleet_numbers_spout, NULL,
};

static const sleet_bolt_type *const bolts[] = {
    &sleet_parse_bolt,
    &sleet_filter_bolt,
    &sleet_project_bolt,
    &sleet_split_bolt,
    &sleet_count_bolt,
    &sleet_window_bolt,
    &sleet_log_bolt,
    &sleet_kafka_sink_bolt,
    &sleet_http_sink_bolt,
    &sleet_redis_store_bolt,
    &sleet_redis_lookup_bolt,
    &sleet_shell_bolt,
    &sleet_temperature_reading_bolt,
    &sleet_temperature_alert_bolt,
    &sleet_temperature_average_bolt,
    NULL,
};

const sleet_registry sleet_builtin_registry = {.spouts = spouts, .bolts = bolts};
