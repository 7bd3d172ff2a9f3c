/* Tuple values from JSON and from text, and back to text. No conversion loses anything: it fails instead. */
#ifndef SLEET_COMPONENTS_VALUE_H
#define SLEET_COMPONENTS_VALUE_H

#include <sleet/config.h>
#include <sleet/json.h>

/* Room for a 64-bit integer in decimal. */
typedef struct sleet_digits {
    char text[24];
} sleet_digits;

/* A number or a boolean may come quoted. A whole number or a boolean may stand for a string, and is then
 * written to `digits`. */
bool sleet_value_from_json(const sleet_json_value *json, sleet_type type, sleet_digits *digits,
                           sleet_value *value);

/* Borrows the text. Spaces may surround a number or a boolean. */
bool sleet_value_from_text(sleet_str text, sleet_type type, sleet_value *value);

/* The same for a value in a topology file, which is meant for `field`. */
bool sleet_value_from_config(const sleet_config *node, const sleet_field *field, sleet_value *value,
                             sleet_error *err);

/* Strings and bytes as they are, the rest as in JSON. */
void sleet_value_write(sleet_buf *out, const sleet_value *value);

/* What a type accepts, for messages: "a whole number" and so on. */
const char *sleet_type_expectation(sleet_type type);

#endif
