/*
 * Runs a topology inside a unit test: on the calling thread, with no servers, on a clock that the test moves.
 * Each call returns once its effects are complete, and they wait in queues for the test to take them.
 */
#ifndef SLEET_DRIVER_H
#define SLEET_DRIVER_H

#include <sleet/builder.h>
#include <sleet/local.h>
#include <sleet/plugin.h>

typedef struct sleet_driver sleet_driver;

/* Every member may be left out. */
typedef struct sleet_driver_options {
    sleet_registry types; /* Your own, as for sleet_builder_build. */
    /* With these the driver adds a spout whose id is "test", for sleet_driver_send. They are not copied. */
    const sleet_field *input;
    int64_t start_ms; /* The clock, since the epoch. */
} sleet_driver_options;

typedef struct sleet_rejection {
    const char *reason;
    const char *detail;
    sleet_str value;
} sleet_rejection;

/* The result does not depend on the builder. `options` may be NULL. */
sleet_driver *sleet_driver_new(const sleet_builder *topology, const sleet_driver_options *options,
                               sleet_error *err);
void sleet_driver_free(sleet_driver *driver);

/* Emits one tuple from the "test" spout. A rejected tuple does not fail these calls. */
bool sleet_driver_send(sleet_driver *driver, const sleet_value *values, size_t count, sleet_error *err);

/* Gives a spout one record. The first gives it no key, and the next offset. */
bool sleet_driver_feed(sleet_driver *driver, const char *spout, const char *value, sleet_error *err);
bool sleet_driver_feed_record(sleet_driver *driver, const char *spout, const sleet_record *record,
                              sleet_error *err);

/* Moves the clock on by `ms`, which may be 0: due timers and ticks fire, and `on_checkpoint` runs. */
bool sleet_driver_advance(sleet_driver *driver, int64_t ms, sleet_error *err);

/* Flushes every bolt, as the end of a file does. */
bool sleet_driver_finish(sleet_driver *driver, sleet_error *err);

/* Each takes the oldest item of its queue, or returns NULL when there is none. Items live as long as the
 * driver. A NULL `stream` is the default one. A name that the topology lacks ends the process, so that a
 * misspelling cannot pass for "nothing came out". */
const sleet_tuple *sleet_driver_emitted(sleet_driver *driver, const char *id, const char *stream);
const sleet_output *sleet_driver_published(sleet_driver *driver, const char *topic);
const sleet_rejection *sleet_driver_rejected(sleet_driver *driver);

#endif
