/* The grouping fields' values, for callbacks that have a key but no tuple. */
#ifndef SLEET_COMPONENTS_KEY_H
#define SLEET_COMPONENTS_KEY_H

#include <sleet/tuple.h>

/* `key` is sleet_key's, and `fields` are the grouping's, in its order. Strings point into the key. */
void sleet_key_split(sleet_str key, const sleet_field *fields, size_t count, sleet_value *values);

#endif
