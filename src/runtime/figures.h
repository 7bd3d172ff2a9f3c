/* A replica's metrics as numbers. */
#ifndef SLEET_RUNTIME_FIGURES_H
#define SLEET_RUNTIME_FIGURES_H

#include "engine/engine.h"
#include "runtime/runtime.h"

typedef struct sleet_figures {
    uint64_t counts[SLEET_COUNTER_KINDS];
    int64_t lag; /* -1 for a bolt, and while a spout's is unknown. */
} sleet_figures;

/* Fills one for each node. Safe from any thread. */
void sleet_runtime_figures(sleet_runtime *runtime, sleet_figures *figures);

#endif
