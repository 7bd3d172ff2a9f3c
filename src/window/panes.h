/* One key's open windows, stored as panes. A pane sums up the tuples that are in just the same windows, or a
 * session so far, so a tuple changes one pane however many windows overlap. */
#ifndef SLEET_WINDOW_PANES_H
#define SLEET_WINDOW_PANES_H

#include <sleet/window.h>

#define LONG_AGO (-4 * SLEET_WINDOW_TIME_MAX)
#define CLOSED_MARK_INDEX (-1) /* In the archive. Spilled panes count from 0. */

/* The summary follows. Only a session's `last` differs from its `first`. */
struct pane {
    int64_t first;
    int64_t last;
    int64_t count;
};

/* The state. It is followed by `slots` times, each the earliest in a batch of panes that the archive holds at
 * that index, or SLEET_NEVER. Then come panes, in order of time:
 *
 *   0                the merge of all from `plain` to `waiting`
 *   head..plain      each merged with those after it in this range, so that dropping the first is free
 *   plain..waiting   with the range before, those that a closed window had and an open one still has
 *   waiting..end     those that can still change. */
struct key_state {
    int64_t closed_to;    /* The end of the last closed window. */
    int64_t spilled_from; /* The earliest of the slots. */
    int64_t whole_after;  /* A window that starts by then may have lost tuples to a rebuild. */

    int64_t newest; /* Event time, never ahead of the clock; or the number of tuples. */
    int64_t heard_ms;
    int64_t noted_newest; /* What `newest` was at `noted_ms`, which is SLEET_NEVER when nothing is noted. */
    int64_t noted_ms;

    uint32_t head, plain, waiting, end, slots;
    bool started;
    bool mark_read;
    bool unpublished;
};

/* What one callback works on. The functions below may move `state`. */
struct panes {
    const sleet_windows *windows;
    void *self;
    sleet_collector *out;
    struct key_state *state;
    bool preview;
};

struct panes sleet_panes_open(const sleet_windows *windows, void *self, sleet_collector *out);

/* The largest size over slide whose panes fit in a key's state. */
int64_t sleet_panes_overlap_max(const sleet_windows *windows);

/* `at` is not before `closed_to`. Rejects the tuple when the key can hold no more. */
bool sleet_panes_add(struct panes *panes, int64_t at, const void *summary, sleet_error *err);

/* No open window ends earlier. SLEET_NEVER when none is open. */
int64_t sleet_panes_next_end(const struct panes *panes);

/* Both emit the windows that end by `until`, in order. A preview leaves them open. */
bool sleet_panes_close(struct panes *panes, int64_t until, sleet_error *err);
bool sleet_panes_preview(struct panes *panes, int64_t until, sleet_error *err);

#endif
