/* Windows over each key's tuples, for a bolt that can sum a tuple up in a few bytes and merge two such
 * summaries. docs/windows.md says when a window closes, and has a whole bolt. */
#ifndef SLEET_WINDOW_H
#define SLEET_WINDOW_H

#include <sleet/setup.h>
#include <sleet/state.h>
#include <sleet/totals.h>

/* For the bolt's type. The functions below take over the key's state, timer and archive. */
#define SLEET_WINDOW_STATE_SIZE 80
#define SLEET_WINDOW_STATE_VERSION 1

#define SLEET_WINDOW_SUMMARY_BYTES_MAX 2048
#define SLEET_WINDOW_TIME_MAX (INT64_C(1) << 53)

typedef enum sleet_window_kind {
    SLEET_WINDOW_TIME,    /* `size` milliseconds of event time, starting every `slide`. */
    SLEET_WINDOW_SESSION, /* Tuples that follow one another by less than `size` milliseconds. */
    SLEET_WINDOW_COUNT,   /* The last `size` tuples, after every `slide` of them. */
} sleet_window_kind;

typedef struct sleet_window_shape {
    sleet_window_kind kind;
    int64_t size;
    int64_t slide;  /* Equal to `size` for tumbling windows, which sleet_windows_declare takes 0 to mean. */
    int64_t offset; /* Where time window 0 starts. */
    int64_t lag_ms; /* How long after its end a window waits for stragglers. */
} sleet_window_shape;

/* The first window that holds `at`. Not for sessions, and nor are the next three. */
static inline int64_t sleet_window_number(const sleet_window_shape *shape, int64_t at)
{
    int64_t past = at - shape->offset - (shape->size - shape->slide);
    return past / shape->slide - (past % shape->slide < 0);
}

static inline int64_t sleet_window_start(const sleet_window_shape *shape, int64_t number)
{
    return shape->offset + number * shape->slide;
}

static inline int64_t sleet_window_end(const sleet_window_shape *shape, int64_t number)
{
    return sleet_window_start(shape, number) + shape->size;
}

static inline int64_t sleet_window_closing_ms(const sleet_window_shape *shape, int64_t number)
{
    return sleet_window_end(shape, number) + shape->lag_ms;
}

/* When to set a timer that closes windows. One in the past would not wait for the rest of a backlog. */
static inline int64_t sleet_window_timer_ms(int64_t closing_ms, const sleet_collector *out)
{
    return sleet_later(closing_ms, sleet_now_ms(out));
}

/* Borrowed until `emit` returns. */
typedef struct sleet_window {
    int64_t start_ms; /* Included. Both times are 0 for a count window. */
    int64_t end_ms;   /* Left out. */
    int64_t count;    /* Of tuples; never 0. */
    const void *summary;
    bool final; /* Otherwise it may lack tuples. */
} sleet_window;

/* Keep it in the bolt's configuration. Both callbacks get the `self` that their caller was given. */
typedef struct sleet_windows {
    sleet_window_shape shape;
    int64_t max_age_ms; /* Above 0, older tuples are late, and an idle key leaves nothing in the archive. */

    size_t summary_size; /* Summaries are 8-aligned and stored as they are, so they hold no pointers. */

    /* The result must not depend on the order or grouping of merges. */
    void (*merge)(void *self, void *into, const void *from);

    /* It may emit and publish, but not reject. */
    bool (*emit)(void *self, const sleet_window *window, sleet_collector *out, sleet_error *err);

    /* Set by sleet_windows_declare. */
    size_t late_stream;
    bool late_is_read;
} sleet_windows;

/* Call it from `declare`. It checks `windows`, adds the stream `late` with the input's fields, and puts the
 * shape before whatever `state_meaning` already says of the summaries. */
bool sleet_windows_declare(sleet_windows *windows, sleet_setup *setup, sleet_error *err);

/* Each of these three is the whole of its callback: return what it returns.
 *
 * `summary` stands for this one tuple, and count windows ignore `at_ms`. A late tuple goes to the late
 * stream, or is rejected as `too_late` if nothing reads that. */
bool sleet_windows_execute(const sleet_windows *windows, void *self, const sleet_tuple *in, int64_t at_ms,
                           const void *summary, sleet_collector *out, sleet_error *err);
bool sleet_windows_on_timer(const sleet_windows *windows, void *self, int64_t clock_ms, sleet_collector *out,
                            sleet_error *err);
bool sleet_windows_flush(const sleet_windows *windows, void *self, int64_t clock_ms, sleet_collector *out,
                         sleet_error *err);

/* For an `execute` that fails a tuple itself, so that a new key does not stay. Returns false. */
bool sleet_windows_reject(sleet_collector *out);

#endif
