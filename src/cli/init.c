#include "base/log.h"
#include "cli/command.h"
#include "engine/engine.h"
#include "kafka/admin.h"

enum {
    PARTITIONS
};

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    const sleet_graph *graph = &topology->graph;
    int64_t wanted = SLEET_DEFAULT_PARTITIONS;
    if (!cli_integer(arguments, PARTITIONS, 1, SLEET_SHARDS_MAX / (int64_t)graph->input_count, &wanted, err))
        return false;
    if (sleet_topology_is_local(topology)) {
        sleet_log(SLEET_LOG_INFO, "%s needs no topics", topology->name);
        return true;
    }

    int32_t actual = 0;
    rd_kafka_t *admin = sleet_admin_open(topology, err);
    bool ok = admin && sleet_admin_create_topics(admin, graph, (int32_t)wanted, err) &&
              sleet_admin_count_partitions(admin, graph->input_topic, SLEET_KAFKA_TIMEOUT_MS, &actual, err);
    sleet_kafka_close(admin);
    if (ok && arguments->values[PARTITIONS] && actual != wanted)
        sleet_log(SLEET_LOG_WARN, "%s already has %d partitions, and keeps them", graph->input_topic, actual);
    if (ok)
        sleet_log(SLEET_LOG_INFO, "all topics of %s exist", topology->name);
    return ok;
}

const cli_command cli_init = {
    .name = "init",
    .operands = {"TOPOLOGY"},
    .summary = "Create the topics that a topology needs",
    .details = "Topics that exist are left as they are. New ones get the input's number of partitions and\n"
               "replication factor. Replicas of Sleet beyond the number of partitions are standbys.",
    .flags = {[PARTITIONS] = {"partitions", "N", .help = "Partitions of a new input topic (default 8)"}},
    .run = run,
};
