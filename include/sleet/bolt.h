/* Bolts are pure: tuples, keyed state and timers in, tuples out. They know nothing of Kafka or Redis. */
#ifndef SLEET_BOLT_H
#define SLEET_BOLT_H

#include <sleet/component.h>
#include <sleet/shared.h>
#include <sleet/state.h>
#include <sleet/ticket.h>

typedef struct sleet_bolt_type {
    sleet_component_type component;

    /* Returning true acks the tuple. Returning sleet_reject(...) fails it: it goes to the rejects topic, and
     * no other bolt sees it again because of that. */
    bool (*execute)(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err);

    /* Above 0, the bolt keeps at least this many bytes per key, and its inputs need a grouping that gives
     * one. */
    size_t state_size;
    uint32_t state_version;

    /* The key's timer fired, and is now cleared. The input is complete up to `clock_ms`; a new timer must be
     * later than that. May be NULL. */
    bool (*on_timer)(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err);

    /* Runs for every key at the end of a file, of `--until-end` and of a rebuild: emit whatever is not yet
     * published. The input was caught up at `clock_ms`, which is INT64_MIN after a rebuild. More tuples may
     * follow. May be NULL. */
    bool (*flush)(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err);

    /* Everything below is optional too. */

    /* State from this version on opens as well, padded with zeros if it is shorter than `state_size`. Keys
     * are not rewritten, so the bolt must be able to tell their layouts apart for good. */
    uint32_t oldest_state_version;

    /* Without this, only the fields grouping may lead to state. With it so may those that give a key several
     * states, or give many keys one: partial key, all, global and direct. */
    bool any_grouping;

    /* Its inputs may differ in their fields. Field options refer to the first. */
    bool mixed_inputs;

    /* Runs before a checkpoint, for each key that had a tuple or a change since the last. A running figure
     * emitted here goes out once for many tuples. With no servers it runs when the clock is advanced. */
    bool (*on_checkpoint)(void *self, sleet_collector *out, sleet_error *err);

    /* Storm's tick tuple, every `tick` by the clock: for each key of a bolt with state, else once per
     * `self`. Without state there is no current tuple, and an emit must not lead to a grouping by key. */
    bool (*on_tick)(void *self, sleet_collector *out, sleet_error *err);

    /* Runs for every key when its state is loaded, and after each `reload` that changed something. It does
     * not run for a file. */
    bool (*on_refresh)(void *self, sleet_collector *out, sleet_error *err);

    /* Keys that exist before any tuple names them, by index from 0, until it returns false. Each is given
     * zeroed state, if it has none, just before `on_refresh`. */
    bool (*listed_key)(const void *config, size_t index, sleet_str *key);

    /* Makes this a bolt that acks later; see ticket.h. It may block for `wait_ms`. A failure must not be a
     * reject, as no tuple is current. */
    bool (*on_wait)(void *self, int64_t wait_ms, sleet_collector *out, sleet_error *err);
} sleet_bolt_type;

#endif
