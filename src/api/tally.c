#include "api/tally.h"

#include <stdlib.h>

void sleet_tally_pack(struct tally *tally, const sleet_graph *graph, sleet_figures *figures,
                      int64_t steady_ms, sleet_buf *packed)
{
    size_t oldest = tally->samples[tally->next] ? tally->next : 0;
    const sleet_figures *before = tally->samples[oldest] ? tally->samples[oldest] : figures;
    wire_put_varint(packed, (uint64_t)(steady_ms - tally->sampled_ms[oldest]));
    for (size_t node = 0; node < graph->node_count; node++) {
        wire_put_str(packed, sleet_str_of(graph->nodes[node].id));
        wire_put_signed(packed, figures[node].lag);
        for (size_t kind = 0; kind < SLEET_COUNTER_KINDS; kind++) {
            wire_put_varint(packed, figures[node].counts[kind]);
            wire_put_varint(packed, figures[node].counts[kind] - before[node].counts[kind]);
        }
    }
    free(tally->samples[tally->next]);
    tally->samples[tally->next] = figures;
    tally->sampled_ms[tally->next] = steady_ms;
    tally->next = (tally->next + 1) % TALLY_SAMPLES;
}

void sleet_tally_release(struct tally *tally)
{
    for (size_t i = 0; i < TALLY_SAMPLES; i++)
        free(tally->samples[i]);
}

static void add_replica(const sleet_graph *graph, wire_reader packed, struct group_figures *figures)
{
    uint64_t window_ms = wire_get_varint(&packed);
    while (packed.left) {
        sleet_str id = wire_get_str(&packed);
        struct group_figures unknown = {0};
        struct group_figures *into = &unknown;
        for (size_t node = 0; node < graph->node_count; node++)
            if (sleet_str_equal(id, sleet_str_of(graph->nodes[node].id)))
                into = &figures[node];

        int64_t lag = wire_get_signed(&packed);
        if (lag >= 0)
            into->sum.lag = sleet_later(into->sum.lag, 0) + lag;
        for (size_t kind = 0; kind < SLEET_COUNTER_KINDS; kind++) {
            into->sum.counts[kind] += wire_get_varint(&packed);
            double growth = (double)wire_get_varint(&packed);
            into->per_second[kind] += window_ms ? growth * 1000 / (double)window_ms : 0;
        }
    }
}

void sleet_tally_add_up(const sleet_graph *graph, sleet_str replicas, struct group_figures *figures)
{
    for (size_t node = 0; node < graph->node_count; node++)
        figures[node] = (struct group_figures){.sum.lag = -1};
    for (wire_reader all = wire_read(replicas); all.left;)
        add_replica(graph, wire_read(wire_get_str(&all)), figures);
}
