#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/demo_servers.h"
#include "cli/demo_view.h"
#include "cli/fleet.h"
#include "cli/service.h"
#include "cli/stop.h"
#include "components/registry.h"

#define SENSORS 50

enum {
    DURATION
};

static const char topology_text[] =
#include "temperature_topology.inc"
    ;

typedef struct part {
    const sleet_topology *topology;
    int64_t duration_ms;
    bool (*run)(const struct part *self, sleet_error *err);
    bool ok;
    sleet_error error;
} part;

static bool run_sensors(const part *self, sleet_error *err)
{
    const cli_fleet fleet = {
        .devices = SENSORS, .rate = SENSORS, .count = INT64_MAX, .duration_ms = self->duration_ms};
    int64_t sent = 0;
    return cli_fleet_run(&fleet, self->topology, &sent, err);
}

static bool run_view(const part *self, sleet_error *err)
{
    return demo_view_run(self->topology, err);
}

static bool run_service(const part *self, sleet_error *err)
{
    return cli_serve(self->topology, false, err);
}

/* When one part ends, they all do. */
static void *run_part(void *argument)
{
    part *self = argument;
    self->ok = self->run(self, &self->error);
    cli_stop();
    return NULL;
}

static bool run_parts(const sleet_topology *topology, int64_t duration_ms, sleet_error *err)
{
    part parts[] = {{.run = run_service}, {.run = run_sensors}, {.run = run_view}};
    pthread_t threads[SLEET_COUNT(parts)];
    size_t started = 0;
    for (; started < SLEET_COUNT(parts); started++) {
        parts[started].topology = topology;
        parts[started].duration_ms = duration_ms;
        if (pthread_create(&threads[started], NULL, run_part, &parts[started]) != 0)
            break;
    }
    bool ok = started == SLEET_COUNT(parts) || sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread");
    if (!ok)
        cli_stop();
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
        if (ok && !parts[i].ok)
            *err = parts[i].error;
        ok &= parts[i].ok;
    }
    return ok;
}

/* The user's own servers, rules and accounts must stay out of it. */
static void set_environment(const demo_servers *servers)
{
    static const char *const unwanted[] = {"SLEET_PREFIX",     "SLEET_INPUT_TOPIC", "SLEET_RULES",
                                           "SENDGRID_API_KEY", "SENDGRID_BASE_URL", "TWILIO_AUTH_TOKEN",
                                           "TWILIO_BASE_URL"};
    for (size_t i = 0; i < SLEET_COUNT(unwanted); i++)
        unsetenv(unwanted[i]);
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

    cli_stop_on_signals();
    demo_servers servers = {0};
    sleet_topology *topology = NULL;
    bool ok = demo_servers_start(&servers, err);
    if (ok) {
        set_environment(&servers);
        topology = sleet_topology_parse("temperature.yaml", sleet_str_of(topology_text),
                                        &sleet_builtin_registry, NULL, 0, err);
        ok = topology != NULL;
    }
    if (ok) {
        topology->kafka.in_process = true;
        demo_servers_create_topics(&servers, &topology->graph);
        sleet_log(SLEET_LOG_INFO,
                  "demo: %d sensors report every second for %s, and some overheat. Averages are shown for "
                  "the first "
                  "nine. Nothing leaves this machine; Ctrl-C stops",
                  SENSORS, arguments->values[DURATION]);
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
        "alerts, averages and the messages that would be sent. Nothing leaves this machine.",
    .flags = {[DURATION] = {"duration", "TIME", "2m", "How long to run"}},
    .run = run,
};
