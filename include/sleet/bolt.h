/* Bolts are pure: tuples, keyed state and timers in, tuples out. They know nothing of Kafka or Redis. */
#ifndef SLEET_BOLT_H
#define SLEET_BOLT_H

#include <sleet/component.h>
#include <sleet/state.h>

typedef struct sleet_bolt_type {
    sleet_component_type component;

    /* Returning true acks the tuple. Returning sleet_reject(...) fails it: it goes to the rejects topic, and
     * no other bolt sees it again because of that. */
    bool (*execute)(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err);

    /* Above 0, the bolt keeps at least this many bytes per key, and its inputs need a fields grouping. */
    size_t state_size;
    uint32_t state_version;

    /* The key's timer fired, and is now cleared. The input is complete up to `clock_ms`; a new timer must be
     * later than that. May be NULL. */
    bool (*on_timer)(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err);

    /* Runs for every key at the end of a file, of `--until-end` and of a rebuild: emit whatever is not yet
     * published. The input was caught up at `clock_ms`, which is INT64_MIN after a rebuild. More tuples may
     * follow. May be NULL. */
    bool (*flush)(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err);
} sleet_bolt_type;

#endif
