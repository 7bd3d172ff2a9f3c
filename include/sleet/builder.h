/*
 * Builds a topology in C. A builder holds what a topology file would, key for key, and passes the same
 * checks. Errors name the C file and line that added the faulty part.
 *
 * Texts are copied and stay as they are: neither YAML nor ${VAR} means anything in them.
 */
#ifndef SLEET_BUILDER_H
#define SLEET_BUILDER_H

#include <sleet/topology.h>

/* A mapping: the whole topology, or a part that lives as long as the whole. */
typedef struct sleet_builder sleet_builder;

typedef struct sleet_place {
    const char *file;
    size_t line;
} sleet_place;

#define SLEET_HERE ((sleet_place){__FILE__, __LINE__})

#define sleet_builder_new(name) sleet_builder_new_at(name, SLEET_HERE)

/* Starts from a topology file. */
sleet_builder *sleet_builder_load(const char *path, sleet_error *err);

/* Takes the whole, never a part. */
void sleet_builder_free(sleet_builder *topology);

/* These return the new part, for its options. */
#define sleet_builder_spout(topology, id, type)                                                              \
    sleet_builder_component_at(topology, "spouts", id, type, SLEET_HERE)
#define sleet_builder_bolt(topology, id, type)                                                               \
    sleet_builder_component_at(topology, "bolts", id, type, SLEET_HERE)
#define sleet_builder_input(bolt, from, grouping) sleet_builder_input_at(bolt, from, grouping, SLEET_HERE)

/* `key: text`, in place of what the key had. NULL, like empty text, leaves an option unset. */
#define sleet_builder_set(map, key, text) sleet_builder_set_at(map, key, text, SLEET_HERE)

/* The mapping under a key, made if there is none. */
#define sleet_builder_map(map, key) sleet_builder_map_at(map, key, SLEET_HERE)

/* These add a text, or a new mapping, to the list under a key. */
#define sleet_builder_append(map, key, text) sleet_builder_append_at(map, key, text, SLEET_HERE)
#define sleet_builder_append_map(map, key) sleet_builder_append_map_at(map, key, SLEET_HERE)

/* The topology may name the built-in types and those of `own`, which may be NULL, as may either of its lists.
 * The result does not depend on the builder. */
sleet_topology *sleet_builder_build(const sleet_builder *topology, const sleet_registry *own,
                                    sleet_error *err);

/* What the macros call. */
sleet_builder *sleet_builder_new_at(const char *name, sleet_place place);
sleet_builder *sleet_builder_component_at(sleet_builder *topology, const char *list, const char *id,
                                          const char *type, sleet_place place);
sleet_builder *sleet_builder_input_at(sleet_builder *bolt, const char *from, const char *grouping,
                                      sleet_place place);
void sleet_builder_set_at(sleet_builder *map, const char *key, const char *text, sleet_place place);
sleet_builder *sleet_builder_map_at(sleet_builder *map, const char *key, sleet_place place);
void sleet_builder_append_at(sleet_builder *map, const char *key, const char *text, sleet_place place);
sleet_builder *sleet_builder_append_map_at(sleet_builder *map, const char *key, sleet_place place);

#endif
