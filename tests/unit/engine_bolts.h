/*
 * Bolts for testing the engine. An input line is "NAME NUMBER [VERB]".
 *
 *   parse   emits (name, number, verb), and odd numbers on the stream `odd` too. It fails other lines.
 *   echo    publishes "LABEL NAME NUMBER".
 *   tally   counts and sums per key, publishes "LABEL NAME COUNT SUM", passes the tuple on and obeys VERB.
 *   tasks   counts per key under any grouping, and publishes "LABEL KEY task TASK has COUNT".
 *   meter   counts tuples in its `self`, with no lock, and publishes the count on a tick.
 *   dawdle  acks later, and passes the tuple on.
 */
#ifndef SLEET_TESTS_ENGINE_BOLTS_H
#define SLEET_TESTS_ENGINE_BOLTS_H

#include <sleet/topology.h>

extern const sleet_registry engine_test_registry;
extern const sleet_field engine_test_fields[];
extern const sleet_bolt_type engine_dawdle_bolt;

/* Whether `tasks` finds its configuration changed. */
extern bool engine_test_reloads;

#endif
