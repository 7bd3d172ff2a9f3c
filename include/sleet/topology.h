/* A topology: spouts and bolts wired together by a YAML file. */
#ifndef SLEET_TOPOLOGY_H
#define SLEET_TOPOLOGY_H

#include <sleet/bolt.h>
#include <sleet/spout.h>

typedef struct sleet_topology sleet_topology;

/* The types that a file may name. Both lists end with NULL. */
typedef struct sleet_registry {
    const sleet_spout_type *const *spouts;
    const sleet_bolt_type *const *bolts;
} sleet_registry;

/* The types that ship with Sleet. */
extern const sleet_registry sleet_builtin_registry;

/* Sets one entry of a SLEET_OPTION_PAIRS option, over the file's, in every component that has the option. */
typedef struct sleet_override {
    const char *option;
    sleet_pair pair;
} sleet_override;

/* Loads and validates. Errors are SLEET_ERR_CONFIG and name file, line and cause. The overrides are copied.
 */
sleet_topology *sleet_topology_load(const char *path, const sleet_registry *registry,
                                    const sleet_override *overrides, size_t override_count, sleet_error *err);

/* The same from memory; `file_name` is for messages. */
sleet_topology *sleet_topology_parse(const char *file_name, sleet_str text, const sleet_registry *registry,
                                     const sleet_override *overrides, size_t override_count,
                                     sleet_error *err);

void sleet_topology_free(sleet_topology *topology);

#endif
