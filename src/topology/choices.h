/* Matches what the user wrote against the known names, and suggests the nearest when none is equal. */
#ifndef SLEET_TOPOLOGY_CHOICES_H
#define SLEET_TOPOLOGY_CHOICES_H

#include <sleet/config.h>

#include "engine/graph.h"

/* Start with `given` alone, then offer every known name. */
typedef struct sleet_choices {
    const char *given;
    const char *names[SLEET_NODES_MAX]; /* The first ones offered. */
    size_t count;
} sleet_choices;

/* True when `name` is the given one. */
bool sleet_choices_offer(sleet_choices *choices, const char *name);

/* Fails with: unknown WHAT "given", and what would be right. Returns false. */
bool sleet_choices_fail(const sleet_choices *choices, const sleet_config *node, const char *what,
                        sleet_error *err);

/* The position of the field that a node's text names. `fields` may be NULL. */
bool sleet_choose_field(const sleet_config *node, const sleet_field *fields, sleet_field_ref *position,
                        sleet_error *err);

#endif
