/* `activate` and `deactivate`. */
#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "redis/control.h"

#define POLL_MS 50

/* A replica finishes its round first, which may wait for late acks. */
#define PATIENCE_MS 15000

static bool await_replicas(sleet_redis *redis, const sleet_topology *topology, bool active, sleet_error *err)
{
    int64_t deadline_ms = sleet_steady_ms() + PATIENCE_MS + topology->graph.message_timeout_ms;
    for (sleet_control_facts facts; sleet_control_describe(redis, topology->name, &facts, err);
         poll(NULL, 0, POLL_MS)) {
        int64_t behind = active ? facts.replicas - facts.reading : facts.reading;
        if (behind == 0) {
            sleet_log(SLEET_LOG_INFO, "%s is %s, with %" PRId64 " replica%s running", topology->name,
                      active ? "active" : "inactive", facts.replicas, facts.replicas == 1 ? "" : "s");
            return true;
        }
        if (sleet_steady_ms() >= deadline_ms)
            return sleet_fail(err, SLEET_ERR_FATAL,
                              "the switch is set, but %" PRId64 " of %" PRId64
                              " replicas have not followed it yet",
                              behind, facts.replicas);
    }
    return false;
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    bool active = arguments->command == &cli_activate;
    if (!cli_require_servers(topology, err))
        return false;
    sleet_redis *redis = sleet_redis_new(topology->redis_url, err);
    bool ok = redis && sleet_control_set_active(redis, topology->name, active, err) &&
              await_replicas(redis, topology, active, err);
    sleet_redis_free(redis);
    return ok;
}

const cli_command cli_activate = {
    .name = "activate",
    .operands = {"TOPOLOGY"},
    .summary = "Let every replica read its input again",
    .details = "Undoes `sleet deactivate`. Reading goes on where it stopped.",
    .run = run,
};

const cli_command cli_deactivate = {
    .name = "deactivate",
    .operands = {"TOPOLOGY"},
    .summary = "Stop every replica from reading its input",
    .details = "Returns once they all have. What they have read is still processed, published and sent.\n"
               "No alert is raised meanwhile. It holds through restarts, until `sleet activate`.",
    .run = run,
};
