/* A child process that exchanges multilang messages: JSON, then a line that says "end". Nothing here blocks
 * on a pipe. What the child writes to standard error is logged. */
#ifndef SLEET_SHELL_PROCESS_H
#define SLEET_SHELL_PROCESS_H

#include <stdint.h>
#include <sys/types.h>

#include <sleet/buffer.h>

#define SHELL_MESSAGE_BYTES_MAX (16 << 20)
#define SHELL_PIPES 3

typedef struct shell_command {
    const char **arguments; /* Both lists end with NULL. */
    const char **environment;
    const char *directory;
} shell_command;

/* Starts zeroed. */
typedef struct shell_process {
    const char *name;       /* For the log. */
    pid_t pid;              /* 0 when it is not running. */
    int pipes[SHELL_PIPES]; /* By the child's descriptor, and -1 once closed. */

    sleet_buf unsent;
    size_t sent;
    sleet_buf received;
    size_t taken;
    size_t searched; /* No message ends before this. */

    sleet_buf error_line;
    char last_error_line[300];
} shell_process;

/* A command that cannot be run shows as a child that says so and exits. */
bool shell_process_start(shell_process *process, const char *name, const shell_command *command,
                         sleet_error *err);

/* Closes its input, gives it `grace_ms` to end, then kills its process group. Returns the wait status. */
int shell_process_stop(shell_process *process, int64_t grace_ms);

void shell_process_queue(shell_process *process, sleet_str json);

/* Waits up to `wait_ms` for a pipe, then writes and reads what it can. Returns false once the child's output
 * has ended. */
bool shell_process_transfer(shell_process *process, int64_t wait_ms);

/* The next whole message, valid until the next transfer. */
bool shell_process_take(shell_process *process, sleet_str *json);

#endif
