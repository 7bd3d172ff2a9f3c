/* SIGTERM and SIGINT ask the process to finish its work and stop. */
#ifndef SLEET_SERVICE_STOP_H
#define SLEET_SERVICE_STOP_H

#include <sleet/run.h>

#include "runtime/broker.h"

extern _Atomic bool sleet_stopping;

/* A second SIGINT, or a stop that takes too long, ends the process at once. */
void sleet_stop_on_signals(void);

/* The broker to wake on a stop, or NULL. */
void sleet_stop_wakes(sleet_broker *broker);

#endif
