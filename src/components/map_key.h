/* Where the Redis bolts find a tuple's entry: a hash, and a key in it made of the tuple's fields. */
#ifndef SLEET_COMPONENTS_MAP_KEY_H
#define SLEET_COMPONENTS_MAP_KEY_H

#include <sleet/setup.h>

typedef struct sleet_map_key {
    const char *map;           /* The `hash` option. */
    const sleet_config *names; /* The `key` option. */
    sleet_field_ref fields[SLEET_GROUPING_FIELDS_MAX];
    size_t count;
} sleet_map_key;

/* Binds the fields, and says that the component uses shared maps. */
bool sleet_map_key_declare(sleet_map_key *key, sleet_setup *setup, sleet_error *err);

/* One field's text, or the texts of several joined by ':', with a backslash before their own colons and
 * backslashes. Replaces the contents of `space`. */
sleet_str sleet_map_key_of(const sleet_map_key *key, const sleet_tuple *in, sleet_buf *space);

#endif
