#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/demo_history.h"
#include "cli/demo_sensors.h"
#include "cli/demo_servers.h"
#include "cli/demo_view.h"
#include "cli/fleet.h"
#include "service/stop.h"

enum {
    DURATION
};

static const char topology_text[] =
#include "temperature_topology.inc"
    ;

typedef struct part {
    const sleet_topology *topology;
    int64_t start_ms;
    int64_t duration_ms;
    bool (*run)(const struct part *self, sleet_error *err);
    bool ok;
    sleet_error error;
} part;

static bool run_sensors(const part *self, sleet_error *err)
{
    const cli_fleet fleet = {.devices = DEMO_SENSORS,
                             .rate = DEMO_SENSORS,
                             .count = INT64_MAX,
                             .duration_ms = self->duration_ms,
                             .script = demo_script};
    int64_t sent = 0;
    return demo_history_send(self->topology, self->start_ms, err) &&
           cli_fleet_run(&fleet, self->topology, &sent, err);
}

static bool run_view(const part *self, sleet_error *err)
{
    return demo_view_run(self->topology, self->start_ms, err);
}

static bool run_service(const part *self, sleet_error *err)
{
    return sleet_run(self->topology, NULL, err);
}

/* When one part ends, they all do. */
static void *run_part(void *argument)
{
    part *self = argument;
    self->ok = self->run(self, &self->error);
    sleet_stop();
    return NULL;
}

static bool run_parts(const sleet_topology *topology, int64_t duration_ms, sleet_error *err)
{
    part parts[] = {{.run = run_service}, {.run = run_sensors}, {.run = run_view}};
    pthread_t threads[SLEET_COUNT(parts)];
    int64_t start_ms = sleet_wall_ms();
    size_t started = 0;
    for (; started < SLEET_COUNT(parts); started++) {
        parts[started].topology = topology;
        parts[started].start_ms = start_ms;
        parts[started].duration_ms = duration_ms;
        if (pthread_create(&threads[started], NULL, run_part, &parts[started]) != 0)
            break;
    }
    bool ok = started == SLEET_COUNT(parts) || sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread");
    if (!ok)
        sleet_stop();
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
        if (ok && !parts[i].ok)
            *err = parts[i].error;
        ok &= parts[i].ok;
    }
    return ok;
}

static bool may_inherit(const char *name)
{
    /* The tokens let SLEET_HTTP be an address that others can reach. */
    return strcmp(name, "SLEET_HTTP") == 0 || strcmp(name, "SLEET_WORKERS") == 0 ||
           strcmp(name, "SLEET_API_READ_TOKEN") == 0 || strcmp(name, "SLEET_API_ACT_TOKEN") == 0;
}

/* The user's own servers, rules and accounts must stay out of it, whichever the topology names. */
static void clear_environment(void)
{
    for (const char *at = strstr(topology_text, "${"); at; at = strstr(at, "${")) {
        at += strlen("${");
        char *name = sleet_format("%.*s", (int)strcspn(at, ":}"), at);
        char *file = sleet_format("%s_FILE", name);
        if (!may_inherit(name)) {
            unsetenv(name);
            unsetenv(file);
        }
        free(file);
        free(name);
    }
}

static void set_environment(const demo_servers *servers)
{
    clear_environment();
    setenv("SLEET_RULES", servers->rules_path, 1);
    setenv("SLEET_BROKERS", rd_kafka_mock_cluster_bootstraps(servers->cluster), 1);
    setenv("SLEET_REDIS_URL", servers->redis_url, 1);
    setenv("SLEET_GUARANTEE", "at_least_once", 1); /* The in-process broker has no real transactions. */
    setenv("SLEET_HTTP", "127.0.0.1:0", 0);
}

static bool run(const cli_arguments *arguments, const sleet_topology *none, sleet_error *err)
{
    (void)none;
    int64_t duration_ms = 0;
    if (!cli_duration(arguments, DURATION, &duration_ms, err))
        return false;

    sleet_stop_on_signals();
    demo_servers servers = {0};
    sleet_topology *topology = NULL;
    bool ok = demo_servers_start(&servers, err) && demo_servers_put_rules(&servers, demo_rules, err);
    if (ok) {
        set_environment(&servers);
        topology = sleet_topology_parse("temperature.yaml", sleet_str_of(topology_text),
                                        &sleet_builtin_registry, NULL, 0, err);
        ok = topology != NULL;
    }
    if (ok) {
        topology->kafka.in_process = true;
        demo_servers_create_topics(&servers, &topology->graph);
        sleet_log(
            SLEET_LOG_INFO,
            "demo: %d sensors report every second for %s. A fridge door is left open, a freezer fails "
            "and a sensor goes silent. Averages are shown for the first two. Nothing leaves this machine; "
            "Ctrl-C stops",
            DEMO_SENSORS, arguments->values[DURATION]);
        ok = run_parts(topology, duration_ms, err);
    }
    sleet_topology_free(topology);
    demo_servers_stop(&servers);
    return ok;
}

const cli_command cli_demo = {
    .name = "demo",
    .summary = "Watch the temperature topology at work, with nothing to set up",
    .details =
        "Runs it on an in-process broker and a private redis-server, with 50 simulated sensors, and prints\n"
        "alerts, averages and the messages that would be sent. Its dashboard, whose address it prints, "
        "starts\n"
        "with a day of history. Nothing leaves this machine.",
    .flags = {[DURATION] = {"duration", "TIME", "2m", "How long to run"}},
    .run = run,
};
