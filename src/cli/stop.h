/* SIGTERM and SIGINT ask the process to finish its work and stop. */
#ifndef SLEET_CLI_STOP_H
#define SLEET_CLI_STOP_H

#include "runtime/broker.h"

extern _Atomic bool cli_stopping;

/* A second SIGINT, or a stop that takes too long, ends the process at once. */
void cli_stop_on_signals(void);

/* The broker to wake on a stop, or NULL. */
void cli_stop_wakes(sleet_broker *broker);

/* Safe from any thread. */
void cli_stop(void);

#endif
