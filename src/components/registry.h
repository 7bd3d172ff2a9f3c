/* The spouts and bolts that ship with Sleet. */
#ifndef SLEET_COMPONENTS_REGISTRY_H
#define SLEET_COMPONENTS_REGISTRY_H

#include <sleet/topology.h>

extern const sleet_spout_type sleet_kafka_spout;
extern const sleet_spout_type sleet_file_spout;
extern const sleet_spout_type sleet_list_spout;
extern const sleet_spout_type sleet_numbers_spout;

extern const sleet_bolt_type sleet_parse_bolt;
extern const sleet_bolt_type sleet_filter_bolt;
extern const sleet_bolt_type sleet_project_bolt;
extern const sleet_bolt_type sleet_split_bolt;
extern const sleet_bolt_type sleet_count_bolt;
extern const sleet_bolt_type sleet_log_bolt;
extern const sleet_bolt_type sleet_kafka_sink_bolt;
extern const sleet_bolt_type sleet_redis_store_bolt;
extern const sleet_bolt_type sleet_redis_lookup_bolt;
extern const sleet_bolt_type sleet_window_bolt;
extern const sleet_bolt_type sleet_shell_bolt;
extern const sleet_bolt_type sleet_http_sink_bolt;

extern const sleet_registry sleet_builtin_registry;

#endif
