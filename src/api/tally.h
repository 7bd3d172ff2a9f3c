/* How replicas share their components' metrics: each packs its own, and a reader adds them all up. */
#ifndef SLEET_API_TALLY_H
#define SLEET_API_TALLY_H

#include "runtime/figures.h"

/* Rates are taken over this many reports. */
#define TALLY_SAMPLES 5

/* Starts zeroed. */
struct tally {
    sleet_figures *samples[TALLY_SAMPLES];
    int64_t sampled_ms[TALLY_SAMPLES];
    size_t next;
};

/* Takes `figures`, one for each node, to free later. */
void sleet_tally_pack(struct tally *tally, const sleet_graph *graph, sleet_figures *figures,
                      int64_t steady_ms, sleet_buf *packed);
void sleet_tally_release(struct tally *tally);

struct group_figures {
    sleet_figures sum;
    double per_second[SLEET_COUNTER_KINDS];
};

/* Fills one for each node from sized texts, each packed by one replica. Nodes are matched by id, as replicas
 * may run different files during an upgrade. */
void sleet_tally_add_up(const sleet_graph *graph, sleet_str replicas, struct group_figures *figures);

#endif
