/* The engine's metrics: sums over its workers. */
#include "engine/internal.h"

uint64_t sleet_engine_count(const sleet_engine *engine, size_t node, size_t kind)
{
    static const size_t offsets[SLEET_COUNTER_KINDS] = {
        [SLEET_COUNTER_EXECUTED] = offsetof(sleet_collector, executed),
        [SLEET_COUNTER_EMITTED] = offsetof(sleet_collector, emitted),
        [SLEET_COUNTER_FAILED] = offsetof(sleet_collector, failed),
        [SLEET_COUNTER_TIMED] = offsetof(sleet_collector, timed),
        [SLEET_COUNTER_TIMED_NS] = offsetof(sleet_collector, timed_ns),
    };
    uint64_t total = 0;
    for (size_t i = 0; i < engine->graph->workers; i++)
        total += *(sleet_counter *)((char *)&engine->workers[i].collectors[node] + offsets[kind]);
    return total;
}

static void write_components(const sleet_engine *engine, sleet_buf *page, const char *name, size_t kind,
                             double unit)
{
    for (size_t node = 0; node < engine->graph->node_count; node++)
        sleet_metric_sample(page, name, "component", engine->graph->nodes[node].id,
                            (double)sleet_engine_count(engine, node, kind) * unit);
}

static void write_rejects(const sleet_engine *engine, sleet_buf *page)
{
    struct {
        const char *reason;
        uint64_t count;
    } totals[REJECT_REASONS_MAX * SLEET_WORKERS_MAX];
    size_t count = 0;
    for (worker *each = engine->workers; each < engine->workers + engine->graph->workers; each++) {
        for (size_t i = 0; i < REJECT_REASONS_MAX && each->reasons[i]; i++) {
            size_t at = 0;
            while (at < count && strcmp(totals[at].reason, each->reasons[i]) != 0)
                at++;
            if (at == count) {
                totals[count].reason = each->reasons[i];
                totals[count++].count = 0;
            }
            totals[at].count += each->rejects[i];
        }
    }
    sleet_metric_family(page, "sleet_rejects_total", "counter", "Failed tuples, by reason.");
    for (size_t i = 0; i < count; i++)
        sleet_metric_sample(page, "sleet_rejects_total", "reason", totals[i].reason, (double)totals[i].count);
}

void sleet_engine_metrics(sleet_engine *engine, sleet_buf *page)
{
    static const struct {
        const char *name;
        const char *help;
        size_t kind;
    } counters[] = {
        {"sleet_component_executed_total", "Records or tuples taken in.", SLEET_COUNTER_EXECUTED},
        {"sleet_component_emitted_total", "Tuples or records put out.", SLEET_COUNTER_EMITTED},
        {"sleet_component_failed_total", "Tuples failed.", SLEET_COUNTER_FAILED},
    };
    for (size_t i = 0; i < SLEET_COUNT(counters); i++) {
        sleet_metric_family(page, counters[i].name, "counter", counters[i].help);
        write_components(engine, page, counters[i].name, counters[i].kind, 1);
    }
    sleet_metric_family(page, "sleet_component_latency_seconds", "summary",
                        "Time in the component's own code, for a sample of tuples.");
    write_components(engine, page, "sleet_component_latency_seconds_sum", SLEET_COUNTER_TIMED_NS, 1e-9);
    write_components(engine, page, "sleet_component_latency_seconds_count", SLEET_COUNTER_TIMED, 1);
    write_rejects(engine, page);

    uint64_t skipped = 0;
    uint64_t forwarded = 0;
    for (size_t i = 0; i < engine->graph->workers; i++) {
        skipped += engine->workers[i].skipped;
        forwarded += engine->workers[i].forwarded;
    }
    sleet_metric(page, "sleet_records_skipped_total", "counter", "Tombstones and blank records.",
                 (double)skipped);
    sleet_metric(page, "sleet_tuples_forwarded_total", "counter", "Tuples sent to another shard.",
                 (double)forwarded);
}
