/* Lists of fields, for components whose outputs follow from their options. */
#ifndef SLEET_COMPONENTS_FIELDS_H
#define SLEET_COMPONENTS_FIELDS_H

#include <sleet/setup.h>

/* Starts zeroed, and always ends with {0}. */
typedef struct sleet_fields {
    sleet_field items[SLEET_FIELDS_MAX + 1];
    size_t count;
} sleet_fields;

/* A repeated name, or one field too many, is an error at `node`. */
bool sleet_fields_add(sleet_fields *fields, sleet_field field, const sleet_config *node, sleet_error *err);

/* Input fields that a bolt passes on, after its own. */
typedef struct sleet_kept {
    const sleet_config *names; /* The `keep` option. */
    sleet_field_ref fields[SLEET_FIELDS_MAX];
    size_t count;
} sleet_kept;

/* Adds the kept fields to `outputs`, and declares those as the default stream's. */
bool sleet_kept_declare(sleet_kept *kept, sleet_fields *outputs, sleet_setup *setup, sleet_error *err);

static inline void sleet_kept_copy(const sleet_kept *kept, const sleet_tuple *in, sleet_value *values)
{
    for (size_t i = 0; i < kept->count; i++)
        values[i] = in->values[kept->fields[i]];
}

/* The items of a list, or else the node itself, so that one item needs no brackets. None for NULL. */
const sleet_config *sleet_items_of(const sleet_config *node, size_t *count);

/* A mapping's `default`, or NULL. Unlike other keys it counts when empty, since "" is a useful default. */
const sleet_config *sleet_default_of(const sleet_config *map);

/* Checks that a field option, which the user may have left at its default, names a string or bytes. */
bool sleet_expect_text_field(const sleet_setup *setup, sleet_field_ref field, sleet_error *err);

/* Whether the grouping gives a key, or the whole stream, to several tasks, each with a state of its own. */
static inline bool sleet_has_parts(sleet_grouping grouping)
{
    return grouping == SLEET_GROUPING_PARTIAL_KEY || grouping == SLEET_GROUPING_ALL ||
           grouping == SLEET_GROUPING_DIRECT;
}

/* The field that tells those tasks' outputs apart. */
#define SLEET_PART_FIELD "part"

/* Says that the output field of this name is not the input's. */
void sleet_note_new_field(sleet_setup *setup, const char *name);

/* Checks that tuples which agree in these input fields all come from one place, and so have an order. `node`
 * is the option that names the fields. */
bool sleet_check_placement(const sleet_setup *setup, const sleet_config *node, const sleet_field_ref *fields,
                           size_t count, sleet_error *err);

#endif
