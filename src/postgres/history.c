#include "postgres/history.h"

#include <stdlib.h>

#include "base/clock.h"
#include "delivery/drain.h"
#include "postgres/steward.h"
#include "postgres/writer.h"

struct sleet_history {
    const sleet_topology *topology;
    sleet_pg_settings settings;
    sleet_history_writer *writers[SLEET_NODES_MAX];
    size_t count; /* 0 when history is off. */
    sleet_steward steward;
};

static bool add_writers(sleet_history *history, sleet_error *err)
{
    const sleet_topology *topology = history->topology;
    for (size_t i = 0; i < topology->graph.node_count; i++) {
        const sleet_node *node = &topology->graph.nodes[i];
        sleet_history_source *source = NULL;
        if (!sleet_history_source_of(topology, node, &source, err))
            return false;
        if (source)
            history->writers[history->count++] =
                sleet_history_writer_new(topology, node, &history->settings, source);
    }
    return history->count > 0 ||
           sleet_config_fail(sleet_config_get(topology->file, "postgres"), err,
                             "this topology has no temperature readings, averages or alerts to store");
}

sleet_history *sleet_history_new(const sleet_topology *topology, sleet_error *err)
{
    sleet_history *history = sleet_alloc(1, sizeof *history);
    history->topology = topology;
    if (sleet_pg_settings_load(&history->settings, topology, err) &&
        (!history->settings.url || add_writers(history, err)))
        return history;
    sleet_history_free(history);
    return NULL;
}

bool sleet_history_start(sleet_history *history, sleet_error *err)
{
    for (size_t i = 0; i < history->count; i++)
        if (!sleet_history_writer_start(history->writers[i], err))
            return false;
    return history->count == 0 ||
           sleet_steward_start(&history->steward, history->topology, &history->settings, err);
}

void sleet_history_drain(sleet_history *history, const _Atomic bool *stop)
{
    if (history->count == 0)
        return;
    const sleet_subscription_source *sources[SLEET_NODES_MAX];
    for (size_t i = 0; i < history->count; i++)
        sources[i] = &history->writers[i]->subscription_source;
    sleet_drain_sources(sources, history->count, stop);
    sleet_steward_drain(&history->steward, stop);
}

static double rows_of(const sleet_history_writer *writer)
{
    return (double)writer->session.rows;
}

static double skipped_of(const sleet_history_writer *writer)
{
    return (double)writer->skipped;
}

static double lag_of(const sleet_history_writer *writer)
{
    int64_t oldest_ms = writer->oldest_ms;
    return oldest_ms ? (double)sleet_later(sleet_wall_ms() - oldest_ms, 0) / 1000 : 0;
}

void sleet_history_metrics(const sleet_history *history, sleet_buf *page)
{
    static const struct {
        const char *name;
        const char *type;
        const char *help;
        double (*read)(const sleet_history_writer *writer);
    } families[] = {
        {"sleet_history_rows_total", "counter", "Rows added or changed in PostgreSQL.", rows_of},
        {"sleet_history_skipped_total", "counter", "Records that were rejects or unreadable.", skipped_of},
        {"sleet_history_lag_seconds", "gauge", "Age of the first record that waits to be stored.", lag_of},
    };
    if (history->count == 0)
        return;
    bool up = true;
    for (size_t i = 0; i < history->count; i++)
        up = up && history->writers[i]->session.up;
    sleet_metric(page, "sleet_history_up", "gauge", "1 while PostgreSQL answers and takes rows.", up);
    for (size_t family = 0; family < SLEET_COUNT(families); family++) {
        sleet_metric_family(page, families[family].name, families[family].type, families[family].help);
        for (size_t i = 0; i < history->count; i++)
            sleet_metric_sample(page, families[family].name, "bolt", history->writers[i]->bolt,
                                families[family].read(history->writers[i]));
    }
}

void sleet_history_free(sleet_history *history)
{
    if (!history)
        return;
    for (size_t i = 0; i < history->count; i++)
        sleet_session_stop(&history->writers[i]->session);
    sleet_steward_close(&history->steward);
    for (size_t i = 0; i < history->count; i++)
        sleet_history_writer_free(history->writers[i]);
    free(history);
}
