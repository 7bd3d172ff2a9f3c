/* The `where` option: tests on fields, joined by and, or and not. */
#ifndef SLEET_COMPONENTS_CONDITION_H
#define SLEET_COMPONENTS_CONDITION_H

#include <sleet/config.h>

/* As in SQL, a test on a missing value is neither true nor false. In this order, "and" is the least of its
 * parts and "or" the greatest. */
typedef enum sleet_truth {
    SLEET_FALSE,
    SLEET_UNKNOWN,
    SLEET_TRUE,
} sleet_truth;

typedef struct sleet_condition sleet_condition;

/* Borrows the node's texts. The result is for any number of threads. */
sleet_condition *sleet_condition_new(const sleet_config *node, const sleet_field *fields, sleet_error *err);
void sleet_condition_free(sleet_condition *condition);

/* One value per field. A value whose type is 0 is missing. */
sleet_truth sleet_condition_test(const sleet_condition *condition, const sleet_value *values);

#endif
