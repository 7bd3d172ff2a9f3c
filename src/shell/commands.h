/* What a child's messages ask for. */
#ifndef SLEET_SHELL_COMMANDS_H
#define SLEET_SHELL_COMMANDS_H

#include "shell/child.h"

/* Fails with SLEET_ERR_INPUT if the message breaks the protocol. Any other failure is the engine's. */
bool shell_obey(shell_child *child, sleet_str message, sleet_collector *out, sleet_error *err);

/* Queues the message, and takes it over. */
void shell_send(shell_child *child, json_t *message);

void shell_log_metrics(shell_child *child);

#endif
