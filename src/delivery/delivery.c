#include "delivery/delivery.h"

#include <stdlib.h>

#include "components/registry.h"
#include "delivery/drain.h"
#include "delivery/sink.h"
#include "postgres/history.h"

struct sleet_delivery {
    sleet_sink *sinks[SLEET_NODES_MAX];
    sleet_courier *couriers[SLEET_NODES_MAX];
    size_t count;
    sleet_heartbeat *heartbeat;
    sleet_history *history;
    sleet_is_working *is_working;
    void *context;
};

static const sleet_figure_family families[SLEET_FIGURE_COUNT] = {
    [SLEET_FIGURE_SENT] = {"sleet_http_sink_sent_total", "Requests that the endpoint accepted."},
    [SLEET_FIGURE_RETRIES] = {"sleet_http_sink_retries_total", "Requests that failed and will be repeated."},
    [SLEET_FIGURE_REFUSED] = {"sleet_http_sink_refused_total", "Requests that went to the rejects topic."},
    [SLEET_FIGURE_SKIPPED] = {"sleet_http_sink_skipped_total",
                              "Requests left out as sent before, or as rebuilt."},
    [SLEET_FIGURE_UNREADABLE] = {"sleet_http_sink_unreadable_total", "Records that were not requests."},
    [SLEET_FIGURE_PENDING] = {"sleet_http_sink_pending", "Requests in memory or in flight."},
    [SLEET_FIGURE_MISCONFIGURED] = {"sleet_http_sink_misconfigured",
                                    "1 while the endpoint refuses the credentials or the URL."},
};

sleet_delivery *sleet_delivery_new(const sleet_topology *topology, sleet_error *err)
{
    sleet_heartbeat *heartbeat = sleet_heartbeat_new(sleet_config_get(topology->file, "heartbeat"), err);
    sleet_history *history = heartbeat ? sleet_history_new(topology, err) : NULL;
    if (!history) {
        sleet_heartbeat_free(heartbeat);
        return NULL;
    }
    sleet_delivery *delivery = sleet_alloc(1, sizeof *delivery);
    delivery->heartbeat = heartbeat;
    delivery->history = history;
    for (size_t i = 0; i < topology->graph.node_count; i++) {
        if (topology->graph.nodes[i].bolt != &sleet_http_sink_bolt)
            continue;
        sleet_sink *sink = sleet_sink_new(topology, &topology->graph.nodes[i]);
        delivery->couriers[delivery->count] = sleet_sink_courier(sink);
        delivery->sinks[delivery->count++] = sink;
    }
    return delivery;
}

static bool all_is_working(void *context, sleet_buf *why)
{
    const sleet_delivery *delivery = context;
    for (size_t i = 0; i < delivery->count; i++)
        if (!sleet_courier_working(delivery->couriers[i], why))
            return false;
    return delivery->is_working(delivery->context, why);
}

bool sleet_delivery_start(sleet_delivery *delivery, sleet_is_working *is_working, void *context,
                          sleet_error *err)
{
    delivery->is_working = is_working;
    delivery->context = context;
    for (size_t i = 0; i < delivery->count; i++)
        if (!sleet_sink_start(delivery->sinks[i], err))
            return false;
    return sleet_history_start(delivery->history, err) &&
           sleet_heartbeat_start(delivery->heartbeat, all_is_working, delivery, err);
}

bool sleet_delivery_drain(sleet_delivery *delivery, const _Atomic bool *stop, sleet_error *err)
{
    bool sent = !delivery->count || sleet_drain_couriers(delivery->couriers, delivery->count, stop);
    sleet_history_drain(delivery->history, stop);
    return sent ||
           sleet_fail(err, SLEET_ERR_FATAL, "some HTTP requests are still unsent; the next run sends them");
}

void sleet_delivery_metrics(const sleet_delivery *delivery, sleet_buf *page)
{
    sleet_courier_metrics(delivery->couriers, delivery->count, "sink", families, page);
    sleet_heartbeat_metrics(delivery->heartbeat, page);
    sleet_history_metrics(delivery->history, page);
}

void sleet_delivery_free(sleet_delivery *delivery)
{
    if (!delivery)
        return;
    for (size_t i = 0; i < delivery->count; i++)
        sleet_courier_stop(delivery->couriers[i]);
    sleet_heartbeat_free(delivery->heartbeat);
    sleet_history_free(delivery->history);
    for (size_t i = 0; i < delivery->count; i++)
        sleet_sink_free(delivery->sinks[i]);
    free(delivery);
}
