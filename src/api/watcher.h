/* A thread that keeps a view of the whole group up to date from Redis. With no client it works seldom, and
 * not at all behind a backlog. */
#ifndef SLEET_API_WATCHER_H
#define SLEET_API_WATCHER_H

#include "api/mirror.h"
#include "api/tally.h"
#include "redis/control.h"

struct view {
    struct mirror mirror;
    const char *bolts[SOURCE_COUNT]; /* Their ids; NULL if the topology lacks one. */
    sleet_control_facts group;
    struct group_figures *figures; /* By node. */
    int64_t as_of_ms;              /* 0 if unknown. */
    int64_t lag;                   /* -1 if unknown. */
    bool loaded;
    const char *why_stale; /* NULL if it is not. */
};

typedef struct sleet_watcher sleet_watcher;

sleet_watcher *sleet_watcher_start(const sleet_topology *topology, sleet_runtime *runtime, sleet_error *err);

/* Waits a moment at most. Neither the topology nor the runtime is used after it. */
void sleet_watcher_stop(sleet_watcher *watcher);

/* Locks the view, after waiting a little for a newer one if it is old. Release it soon, and before any I/O.
 */
const struct view *sleet_watcher_look(sleet_watcher *watcher);
void sleet_watcher_release(sleet_watcher *watcher);

/* Lowers this thread's priority, so that processing comes first. */
void sleet_give_way(void);

#endif
