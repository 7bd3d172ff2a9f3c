/* Recursion here is bounded by SLEET_CONFIG_DEPTH_MAX. */
#include "components/condition.h"

#include <math.h>
#include <stdlib.h>

#include "base/pattern.h"
#include "components/fields.h"
#include "components/value.h"
#include "topology/choices.h"

enum operation {
    AND,
    OR,
    NOT,
    EQUALS,
    NOT_EQUALS,
    ABOVE,
    AT_LEAST,
    BELOW,
    AT_MOST,
    IN,
    NOT_IN,
    MATCHES,
    FIELD, /* Only a key, beside the tests on that field. */
};

/* By operation. */
static const char *const keys[] = {"and",   "or",      "not", "equals", "not_equals", "above", "at_least",
                                   "below", "at_most", "in",  "not_in", "matches",    "field", NULL};

struct sleet_condition {
    enum operation operation;
    sleet_field_ref field;
    sleet_field_ref other_field; /* Of a comparison that has no `values`. */

    /* At most one of these is set, and has `count` items. */
    sleet_condition *parts;
    sleet_value *values; /* Sorted. */
    struct pattern *patterns;
    size_t count;
};

/* Both are texts, or numbers that are not NaN. */
static inline int compare(const sleet_value *a, const sleet_value *b)
{
    if (a->type >= SLEET_STRING) {
        size_t common = a->len < b->len ? a->len : b->len;
        int order = common ? memcmp(a->data, b->data, common) : 0;
        return order ? order : (a->len > b->len) - (a->len < b->len);
    }
    /* A long double holds any value of either type exactly. */
    long double x = a->type == SLEET_F64 ? (long double)a->f64 : (long double)a->i64;
    long double y = b->type == SLEET_F64 ? (long double)b->f64 : (long double)b->i64;
    return (x > y) - (x < y);
}

static int compare_items(const void *a, const void *b)
{
    return compare(a, b);
}

static bool is_number(sleet_type type)
{
    return type == SLEET_I64 || type == SLEET_F64;
}

static bool read_other_field(sleet_condition *test, const sleet_config *node, const sleet_field *fields,
                             sleet_error *err)
{
    if (!sleet_config_apply(node, NULL, &keys[FIELD], NULL, err))
        return false;
    const sleet_config *name = sleet_config_get(node, "field");
    if (!name)
        return sleet_config_fail(node, err, "%s needs a value, or {field: NAME}", node->name);
    if (!sleet_choose_field(name, fields, &test->other_field, err))
        return false;
    const sleet_field *a = &fields[test->field];
    const sleet_field *b = &fields[test->other_field];
    return a->type == b->type || (is_number(a->type) && is_number(b->type)) ||
           (a->type >= SLEET_STRING && b->type >= SLEET_STRING) ||
           sleet_config_fail(name, err, "cannot compare \"%s\" (%s) with \"%s\" (%s)", a->name,
                             sleet_type_name(a->type), b->name, sleet_type_name(b->type));
}

static bool read_values(sleet_condition *test, const sleet_config *node, const sleet_field *field,
                        sleet_error *err)
{
    const sleet_config *items = sleet_items_of(node, &test->count);
    test->values = sleet_alloc(test->count, sizeof *test->values);
    for (size_t i = 0; i < test->count; i++) {
        if (!sleet_value_from_config(&items[i], field, &test->values[i], err))
            return false;
    }
    qsort(test->values, test->count, sizeof *test->values, compare_items);
    return true;
}

static bool read_patterns(sleet_condition *test, const sleet_config *node, const sleet_field *field,
                          sleet_error *err)
{
    if (field->type < SLEET_STRING)
        return sleet_config_fail(node, err, "matches needs a field of type string or bytes, but \"%s\" is %s",
                                 field->name, sleet_type_name(field->type));
    const sleet_config *items = sleet_items_of(node, &test->count);
    test->patterns = sleet_alloc(test->count, sizeof *test->patterns);
    for (size_t i = 0; i < test->count; i++) {
        if (!sleet_config_expect(&items[i], SLEET_CONFIG_TEXT, err))
            return false;
        test->patterns[i] = sleet_pattern_compile(items[i].text);
    }
    return true;
}

static bool read_test(sleet_condition *test, const sleet_config *node, const sleet_config *field,
                      const sleet_field *fields, sleet_error *err)
{
    if (!field)
        return sleet_config_fail(node, err, "%s needs \"field\" beside it", node->name);
    if (!sleet_choose_field(field, fields, &test->field, err))
        return false;
    if (test->operation == MATCHES)
        return read_patterns(test, node, &fields[test->field], err);
    bool is_comparison = test->operation < IN;
    if (is_comparison && node->kind == SLEET_CONFIG_MAP)
        return read_other_field(test, node, fields, err);
    return sleet_config_expect(node, is_comparison ? SLEET_CONFIG_TEXT : SLEET_CONFIG_LIST, err) &&
           read_values(test, node, &fields[test->field], err);
}

static bool read_all(sleet_condition *all, const sleet_config *node, const sleet_field *fields,
                     sleet_error *err);

static bool read_list(sleet_condition *joined, const sleet_config *list, const sleet_field *fields,
                      sleet_error *err)
{
    if (!sleet_config_expect(list, SLEET_CONFIG_LIST, err))
        return false;
    if (list->count == 0)
        return sleet_config_fail(list, err, "this list of conditions is empty");
    joined->count = list->count;
    joined->parts = sleet_alloc(list->count, sizeof *joined->parts);
    for (size_t i = 0; i < list->count; i++) {
        if (!read_all(&joined->parts[i], &list->items[i], fields, err))
            return false;
    }
    return true;
}

/* Everything in a list or a mapping must hold. `all` is an AND or a NOT. */
static bool read_all(sleet_condition *all, const sleet_config *node, const sleet_field *fields,
                     sleet_error *err)
{
    if (node->kind == SLEET_CONFIG_LIST)
        return read_list(all, node, fields, err);
    if (node->kind == SLEET_CONFIG_TEXT || node->count == 0)
        return sleet_config_fail(node, err, "expected a condition such as {field: amount, above: 10}");
    if (!sleet_config_apply(node, NULL, keys, NULL, err))
        return false;

    const sleet_config *field = sleet_config_get(node, "field");
    bool tested = false;
    all->parts = sleet_alloc(node->count, sizeof *all->parts);
    for (const sleet_config *item = node->items; item < node->items + node->count; item++) {
        enum operation operation = AND;
        while (operation < FIELD && strcmp(keys[operation], item->name) != 0)
            operation++;
        if (operation == FIELD)
            continue;
        sleet_condition *part = &all->parts[all->count++];
        part->operation = operation;
        tested |= operation > NOT;
        if (!(operation > NOT    ? read_test(part, item, field, fields, err)
              : operation == NOT ? read_all(part, item, fields, err)
                                 : read_list(part, item, fields, err)))
            return false;
    }
    return tested || all->count == node->count ||
           sleet_config_fail(node, err, "field needs a test beside it, such as equals, above, in or matches");
}

sleet_condition *sleet_condition_new(const sleet_config *node, const sleet_field *fields, sleet_error *err)
{
    sleet_condition *condition = sleet_alloc(1, sizeof *condition);
    if (read_all(condition, node, fields, err))
        return condition;
    sleet_condition_free(condition);
    return NULL;
}

static void release(sleet_condition *condition)
{
    for (size_t i = 0; i < condition->count; i++) {
        if (condition->parts)
            release(&condition->parts[i]);
        if (condition->patterns)
            sleet_pattern_release(&condition->patterns[i]);
    }
    free(condition->parts);
    free(condition->values);
    free(condition->patterns);
}

void sleet_condition_free(sleet_condition *condition)
{
    if (condition)
        release(condition);
    free(condition);
}

static bool is_missing(const sleet_value *value)
{
    return !value->type || (value->type == SLEET_F64 && isnan(value->f64));
}

static bool matches_any(const sleet_condition *test, const sleet_value *value)
{
    for (size_t i = 0; i < test->count; i++) {
        if (sleet_pattern_matches(&test->patterns[i], (sleet_str){value->data, value->len}))
            return true;
    }
    return false;
}

static bool is_among(const sleet_condition *test, const sleet_value *value)
{
    return bsearch(value, test->values, test->count, sizeof *value, compare_items) != NULL;
}

static bool has_order(enum operation operation, int order)
{
    if (order == 0)
        return operation == EQUALS || operation == AT_LEAST || operation == AT_MOST;
    if (order > 0)
        return operation == NOT_EQUALS || operation == AT_LEAST || operation == ABOVE;
    return operation == NOT_EQUALS || operation == AT_MOST || operation == BELOW;
}

static sleet_truth test_field(const sleet_condition *test, const sleet_value *values)
{
    const sleet_value *value = &values[test->field];
    if (is_missing(value))
        return SLEET_UNKNOWN;
    if (test->operation == MATCHES)
        return matches_any(test, value) ? SLEET_TRUE : SLEET_FALSE;
    if (test->operation >= IN)
        return is_among(test, value) == (test->operation == IN) ? SLEET_TRUE : SLEET_FALSE;
    const sleet_value *other = test->values ? test->values : &values[test->other_field];
    if (is_missing(other))
        return SLEET_UNKNOWN;
    return has_order(test->operation, compare(value, other)) ? SLEET_TRUE : SLEET_FALSE;
}

sleet_truth sleet_condition_test(const sleet_condition *condition, const sleet_value *values)
{
    if (condition->operation > NOT)
        return test_field(condition, values);
    sleet_truth decisive = condition->operation == OR ? SLEET_TRUE : SLEET_FALSE;
    sleet_truth result = SLEET_TRUE - decisive;
    for (size_t i = 0; i < condition->count && result != decisive; i++) {
        sleet_truth part = sleet_condition_test(&condition->parts[i], values);
        if (part == decisive || part == SLEET_UNKNOWN)
            result = part;
    }
    return condition->operation == NOT ? SLEET_TRUE - result : result;
}
