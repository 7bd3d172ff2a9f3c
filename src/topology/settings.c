/* The keys of a topology file outside its spouts and bolts. */
#include <stdlib.h>

#include "topology/choices.h"
#include "topology/cpus.h"
#include "topology/loader.h"
#include "topology/options.h"
#include "topology/topics.h"

#define AUTO_WORKERS_MAX 8
#define RECORD_BYTES_MAX (1 << 30)

/* A replica that waits for five minutes is put out of its consumer group. */
#define MESSAGE_TIMEOUT_MS_MAX 240000

static const sleet_option top_options[] = {
    {.name = "http",
     .type = SLEET_OPTION_STRING,
     .default_text = "127.0.0.1:8080",
     .offset = offsetof(sleet_topology, http_address)},
    {.name = "checkpoint_interval",
     .type = SLEET_OPTION_DURATION,
     .default_text = "1s",
     .offset = offsetof(sleet_topology, checkpoint_interval_ms)},
    {.name = "message_timeout",
     .type = SLEET_OPTION_DURATION,
     .default_text = "30s",
     .offset = offsetof(sleet_topology, graph.message_timeout_ms)},
    {0},
};

static const char *const top_keys[] = {
    "name",      "guarantee", "workers",  "rejects", "max_pending", "max_record_bytes",
    "max_keys",  "kafka",     "redis",    "spouts",  "bolts",       "notify",
    "heartbeat", "api",       "postgres", "plugins", NULL,
};

static const sleet_option kafka_options[] = {
    {.name = "brokers",
     .type = SLEET_OPTION_STRING,
     .default_text = "localhost:9092",
     .offset = offsetof(sleet_kafka_settings, brokers)},
    {.name = "properties", .type = SLEET_OPTION_PAIRS, .offset = offsetof(sleet_kafka_settings, properties)},
    {.name = "consumer", .type = SLEET_OPTION_PAIRS, .offset = offsetof(sleet_kafka_settings, consumer)},
    {.name = "producer", .type = SLEET_OPTION_PAIRS, .offset = offsetof(sleet_kafka_settings, producer)},
    {0},
};

static const sleet_option redis_options[] = {
    {.name = "url",
     .type = SLEET_OPTION_STRING,
     .default_text = SLEET_DEFAULT_REDIS_URL,
     .offset = offsetof(sleet_topology, redis_url)},
    {0},
};

static bool read_count(const sleet_config *node, int64_t fallback, int64_t max, size_t *count,
                       sleet_error *err)
{
    int64_t value = fallback;
    if (node && !sleet_options_integer(node, 1, max, &value, err))
        return false;
    *count = (size_t)value;
    return true;
}

static bool read_limits(sleet_topology *topology, sleet_error *err)
{
    const sleet_config *file = topology->file;
    sleet_graph *graph = &topology->graph;
    if (topology->checkpoint_interval_ms == 0)
        return sleet_config_fail(sleet_config_get(file, "checkpoint_interval"), err,
                                 "checkpoint_interval must be above 0");
    if (graph->message_timeout_ms == 0 || graph->message_timeout_ms > MESSAGE_TIMEOUT_MS_MAX)
        return sleet_config_fail(sleet_config_get(file, "message_timeout"), err,
                                 "message_timeout must be above 0, and at most 4m");
    return read_count(sleet_config_get(file, "max_pending"), 10000000, INT32_MAX, &topology->max_pending,
                      err) &&
           read_count(sleet_config_get(file, "max_keys"), 5000000, INT32_MAX, &graph->max_keys, err) &&
           read_count(sleet_config_get(file, "max_record_bytes"), 1048576, RECORD_BYTES_MAX,
                      &graph->max_record_bytes, err);
}

static bool read_workers(const sleet_config *node, size_t *workers, sleet_error *err)
{
    return !node || strcmp(node->text, "auto") == 0 || read_count(node, 0, SLEET_WORKERS_MAX, workers, err) ||
           sleet_config_fail(node, err, "workers must be auto, or a number from 1 to %d, not \"%s\"",
                             SLEET_WORKERS_MAX, node->text);
}

void sleet_settle_workers(sleet_topology *topology)
{
    sleet_graph *graph = &topology->graph;
    if (graph->acks_later)
        graph->workers = 1;
    if (graph->workers)
        return;
    /* One CPU is left for reading and committing. */
    size_t cpus = sleet_usable_cpus();
    size_t spare = cpus > 1 ? cpus - 1 : 1;
    graph->workers = spare < AUTO_WORKERS_MAX ? spare : AUTO_WORKERS_MAX;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        bool counts_tasks = node->bolt && sleet_grouping_has_tasks(node->inputs[0].grouping);
        if (!counts_tasks && node->parallelism > graph->workers)
            graph->workers = node->parallelism;
    }
}

static bool read_guarantee(const sleet_config *node, bool *exactly_once, sleet_error *err)
{
    static const char *const names[] = {"exactly_once", "at_least_once", NULL};
    size_t chosen = 0;
    if (node && !sleet_choose(node, names, &chosen, err))
        return false;
    *exactly_once = chosen == 0;
    return true;
}

static bool is_host_and_port(const char *address)
{
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address)
        return false;
    const char *port = colon + 1;
    if (!port[0] || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX)
        return false;
    if (address[0] == '[')
        return colon - address > 2 && colon[-1] == ']' && address + strcspn(address, "],/ ") == colon - 1;
    return address + strcspn(address, ":,/@ ") == colon;
}

static bool check_http(sleet_topology *topology, sleet_error *err)
{
    if (strcmp(topology->http_address, "off") == 0)
        topology->http_address = NULL;
    else if (!is_host_and_port(topology->http_address))
        return sleet_config_fail(sleet_config_get(topology->file, "http"), err,
                                 "http must be off or HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080");
    return true;
}

bool sleet_load_settings(sleet_topology *topology, sleet_error *err)
{
    const sleet_config *file = topology->file;
    return sleet_config_apply(file, top_options, top_keys, topology, err) &&
           sleet_topics_bind_own(topology, err) &&
           read_guarantee(sleet_config_get(file, "guarantee"), &topology->exactly_once, err) &&
           read_workers(sleet_config_get(file, "workers"), &topology->graph.workers, err) &&
           check_http(topology, err) && read_limits(topology, err) &&
           sleet_config_apply(sleet_config_get(file, "kafka"), kafka_options, NULL, &topology->kafka, err) &&
           sleet_config_apply(sleet_config_get(file, "redis"), redis_options, NULL, topology, err);
}
