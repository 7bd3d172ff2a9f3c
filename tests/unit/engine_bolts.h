/*
 * Bolts for testing the engine. An input line is "NAME NUMBER [VERB]".
 *
 *   parse   emits (name, number, verb), and odd numbers on the stream `odd` too. It fails other lines.
 *   echo    publishes "LABEL NAME NUMBER".
 *   tally   counts and sums per key, publishes "LABEL NAME COUNT SUM", passes the tuple on, and obeys the
 * verb.
 */
#ifndef SLEET_TESTS_ENGINE_BOLTS_H
#define SLEET_TESTS_ENGINE_BOLTS_H

#include <sleet/topology.h>

extern const sleet_registry engine_test_registry;

#endif
