/* The topology in Storm's terms. Every component has a run of task ids, one per unit of its parallelism. The
 * run starts at a multiple of its length, so a direct emit to an id reaches the task that has it. */
#ifndef SLEET_SHELL_CONTEXT_H
#define SLEET_SHELL_CONTEXT_H

#include "shell/settings.h"

/* The first message for one of the bolt's children. */
json_t *shell_handshake(const shell_settings *settings, size_t child, const char *pid_directory);

json_int_t shell_first_task(const shell_settings *settings, const char *component);

/* The answer to an emit: the first task of each bolt that reads the stream, or all under the all grouping. */
json_t *shell_receivers(const shell_settings *settings, const char *stream);

#endif
