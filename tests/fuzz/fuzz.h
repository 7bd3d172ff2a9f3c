/* The shipped temperature topology, and the checks that the fuzz targets share. */
#ifndef SLEET_FUZZ_H
#define SLEET_FUZZ_H

#include <stdlib.h>

#include <sleet/local.h>

#include "engine/engine.h"

#define FUZZ_NOW_MS INT64_C(1800000000000)
#define FUZZ_LATER_MS (FUZZ_NOW_MS + 86400000)

/* The first byte of an input for fuzz_stored. */
typedef enum stored_kind {
    STORED_CURSOR,
    STORED_CHANGES,
    STORED_OUTBOX,
    STORED_NOTE,
    STORED_TICK,
    STORED_SEALED,
    STORED_KINDS,
} stored_kind;

#define require(condition) ((condition) ? (void)0 : abort())

const sleet_topology *fuzz_topology(void);

/* It has two homes, and lasts as long as the process. */
sleet_engine *fuzz_engine(void);

/* Whatever went in, an alert or an average is JSON, and its figures are numbers. */
void check_output(void *unused, const sleet_output *output);

#endif
