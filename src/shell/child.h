/* One task of a shell bolt: a process that is started when there is work, and again when it dies or hangs.
 * A child reads in order, so its answer to a heartbeat shows that all before it is done. */
#ifndef SLEET_SHELL_CHILD_H
#define SLEET_SHELL_CHILD_H

#include "shell/pending.h"
#include "shell/settings.h"

typedef struct shell_child {
    const shell_settings *settings;
    size_t index;
    char *name;
    shell_process process;
    shell_pending pending;

    char *pid_directory; /* Only while it starts. */
    bool ready;          /* This process has answered a heartbeat. */
    bool was_ready;      /* Some process has. */

    bool tick_due;
    bool in_tick;     /* Sleet is in `on_tick`, where an emit needs no tuple. */
    bool unconfirmed; /* Something happened that no answered heartbeat has followed. */
    bool beat_out;
    bool beat_confirms;
    int64_t heard_ms; /* When it last answered, or was last sent a heartbeat. */
    int64_t system_ids;

    json_t *metrics; /* The last value of each, until they are logged. */
    int64_t metrics_logged_ms;
} shell_child;

shell_child *shell_child_new(const shell_settings *settings, size_t index);
void shell_child_free(shell_child *child);

/* Starts the process if need be, exchanges what the pipes allow within `wait_ms`, and deals with a death or a
 * hang. `out` may be NULL if there is no tuple and no tick. */
bool shell_child_exchange(shell_child *child, int64_t wait_ms, sleet_collector *out, sleet_error *err);

#endif
