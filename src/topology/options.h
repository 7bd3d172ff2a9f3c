/* Option tables applied inside a topology, where options can also name fields and topics. */
#ifndef SLEET_TOPOLOGY_OPTIONS_H
#define SLEET_TOPOLOGY_OPTIONS_H

#include "topology/topology.h"

typedef struct sleet_option_scope {
    sleet_topology *topology;
    const sleet_field *input; /* NULL for a spout. */
} sleet_option_scope;

/* As sleet_config_apply, which is this with a NULL scope. */
bool sleet_options_apply(const sleet_config *map, const sleet_option *options, const char *const *other_keys,
                         const sleet_option_scope *scope, void *target, sleet_error *err);

/* The value of a key that must be there and be of that kind, or NULL with an error. */
const sleet_config *sleet_options_require(const sleet_config *map, const char *name, sleet_config_kind kind,
                                          sleet_error *err);

/* A whole number from `min` to `max`. */
bool sleet_options_integer(const sleet_config *node, int64_t min, int64_t max, int64_t *value,
                           sleet_error *err);

#endif
