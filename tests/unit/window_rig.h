/* A window bolt on a simulated clock, fed with tuples (name, group, at, value), with its outputs decoded. */
#ifndef SLEET_TESTS_WINDOW_RIG_H
#define SLEET_TESTS_WINDOW_RIG_H

#include <sleet/local.h>

#include "unit.h"

#define WINDOW_NOW_MS INT64_C(1700000000000)

struct seen_window {
    int64_t group, start, end, count;
    double sum, min, max, mean;
    bool final;
};

struct window_setup {
    const char *options;  /* Of the bolt, as entries of a flow mapping. */
    const char *grouping; /* By name and group, if left out. */
    const char *settings; /* Top-level keys. */
    const sleet_bolt_type *type;
    bool file;
    bool read_late;
};

struct window_rig {
    int64_t now_ms;
    int32_t partition; /* Once it has been other than 0, there are many origins. */
    struct seen_window *windows;
    size_t window_count, late_count, reject_count;
    char reason[32]; /* Of the last reject. */
    sleet_buf last;  /* The last window or late tuple, as published. */
    sleet_topology *topology;
    sleet_local *local;
};

/* There is one at a time: starting another frees the last. */
extern struct window_rig window_rig;

bool window_rig_try(struct window_setup setup, sleet_error *err);
void window_rig_start(struct window_setup setup);
int window_rig_stop(void **unused);

void window_send(int64_t group, int64_t at_ms, double value);
void window_advance(int64_t now_ms);
void window_finish(void);

/* Repeats tuples of these times as a rebuild that lacks the input's start, and lets every window close. */
void window_rebuild_in_part(const int64_t *times_ms, size_t count);

#endif
