/* Runs built-in components with no servers, and shows what they publish as text. */
#ifndef SLEET_TESTS_PARTS_RIG_H
#define SLEET_TESTS_PARTS_RIG_H

#include <sleet/local.h>

#include "unit.h"

/* Publishes the tuples of a component whose id is "it". */
#define PARTS_SINK "- {id: sink, type: kafka_sink, topic: out, inputs: [{from: it}]}\n"

typedef struct parts_rig {
    sleet_topology *topology;
    sleet_local *local;
    const sleet_shared_maps *shared; /* Set it before opening. */
    int64_t now_ms;
    int64_t offset;
    sleet_buf published;
} parts_rig;

/* `spout` is a YAML mapping, on line 3 of parts.yaml; NULL gives a Kafka spout whose id is "in". `bolts` is a
 * YAML list that starts on line 5. */
void parts_open(parts_rig *rig, const char *spout, const char *bolts);
void parts_close(parts_rig *rig);

/* Loading must fail at that line, with that text in the error. */
void parts_assert_refused(const char *spout, const char *bolts, int line, const char *cause);

void parts_feed(parts_rig *rig, const char *value);
void parts_feed_bytes(parts_rig *rig, sleet_str value);

/* What came out since the last call, joined by spaces: each value with its double quotes made single, or
 * !REASON for a reject. */
void parts_assert_published(parts_rig *rig, const char *expected);

/* Feeds JSON that is written with single quotes, and checks what comes out. */
void parts_assert_gives(parts_rig *rig, const char *json, const char *expected);

#endif
