/* Tuples to and from multilang's JSON. */
#ifndef SLEET_SHELL_VALUES_H
#define SLEET_SHELL_VALUES_H

#include <jansson.h>

#include <sleet/tuple.h>

void shell_write_tuple(sleet_buf *out, int64_t id, const sleet_tuple *tuple, int64_t source_task);

/* Fills one value per field from an emitted array, or rejects. A string or bytes field takes any value but
 * null, as its JSON text, which replaces it in the array. The values borrow from the array. */
bool shell_read_values(json_t *array, const sleet_field *fields, sleet_value *values, sleet_error *err);

#endif
