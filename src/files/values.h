/* Cuts JSON that is not one value a line into its values, without holding all of it. It only follows
 * brackets and quotes: whoever reads a value checks it. */
#ifndef SLEET_FILES_VALUES_H
#define SLEET_FILES_VALUES_H

#include "files/item.h"
#include "files/text.h"

/* Starts zeroed but for `opens_arrays`. */
struct values {
    bool opens_arrays; /* An outermost array gives its elements, rather than itself. */
    bool in_array;
    bool in_string;
    bool escaped;
    size_t depth;
    size_t len; /* Of the value so far. */
    int64_t first_line;
};

bool sleet_values_next(struct values *values, struct text *text, struct item *item, sleet_error *err);

#endif
