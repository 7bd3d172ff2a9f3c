/* Runs a topology as `sleet run` does. A process runs one at a time. */
#ifndef SLEET_RUN_H
#define SLEET_RUN_H

#include <sleet/topology.h>

typedef struct sleet_run_options {
    bool until_end;       /* Returns once the group has published all that the input held at the start. */
    bool stop_on_signals; /* Takes over SIGTERM, SIGINT and SIGALRM. */
} sleet_run_options;

/* Checks what loading leaves out: the settings for Kafka, Redis and notifications. It connects to nothing. */
bool sleet_check(const sleet_topology *topology, sleet_error *err);

/* Runs one replica until it is stopped, and waits out outages. A topology that reads and writes no topic runs
 * without Kafka, until its spouts end. `options` may be NULL. The process ignores SIGPIPE from then on. */
bool sleet_run(const sleet_topology *topology, const sleet_run_options *options, sleet_error *err);

/* Makes sleet_run checkpoint and return, now and whenever it is called again. Safe from any thread, and from
 * a signal handler. */
void sleet_stop(void);

#endif
