#include "cli/service.h"

#include "base/log.h"
#include "cli/stop.h"
#include "http/server.h"
#include "kafka/broker.h"
#include "notify/notifier.h"
#include "redis/store.h"
#include "runtime/runtime.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

typedef struct service {
    sleet_runtime *runtime;
    sleet_notifier *notifier;
} service;

/* Stays 200 through an outage: restarting this process would not mend Kafka or Redis. */
static int write_health(void *context, sleet_buf *body)
{
    (void)context;
    sleet_buf_append_text(body, "ok\n");
    return 200;
}

static int write_readiness(void *context, sleet_buf *body)
{
    bool ready = sleet_runtime_ready(((service *)context)->runtime, body);
    sleet_buf_append_text(body, ready ? "ready\n" : "\n");
    return ready ? 200 : 503;
}

static int write_metrics(void *context, sleet_buf *body)
{
    service *self = context;
    sleet_runtime_metrics(self->runtime, body);
    sleet_notifier_metrics(self->notifier, body);
    return 200;
}

static const sleet_page pages[] = {
    {"/healthz", PLAIN_TEXT, write_health},
    {"/readyz", PLAIN_TEXT, write_readiness},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics},
    {0},
};

static void close_broker(sleet_broker **broker)
{
    cli_stop_wakes(NULL);
    sleet_kafka_broker_free(*broker);
    *broker = NULL;
}

bool cli_serve(const sleet_topology *topology, bool until_end, sleet_error *err)
{
    sleet_runtime_options options = {
        .topology = topology, .host = &sleet_system_host, .until_end = until_end, .stop = &cli_stopping};
    service self = {0};
    sleet_http *http = NULL;
    bool ok = false;

    self.notifier = sleet_notifier_new(topology, err);
    options.store = self.notifier ? sleet_redis_store_new(topology->redis_url, topology->name, err) : NULL;
    options.broker = options.store ? sleet_kafka_broker_new(topology, err) : NULL;
    if (!options.broker)
        goto done;
    self.runtime = sleet_runtime_new(&options);
    if (topology->http_address && !(http = sleet_http_start(topology->http_address, pages, &self, err)))
        goto done;

    sleet_log(SLEET_LOG_INFO, "starting %s: %s, %zu worker%s", topology->name,
              topology->exactly_once ? "exactly_once" : "at_least_once", topology->graph.workers,
              topology->graph.workers == 1 ? "" : "s");
    cli_stop_wakes(options.broker);
    ok = sleet_notifier_start(self.notifier, err) && sleet_runtime_run(self.runtime, err);

    /* The other replicas should not have to wait for this one's email. */
    close_broker(&options.broker);
    if (ok && until_end) {
        ok = !cli_stopping || sleet_fail(err, SLEET_ERR_FATAL, "stopped before the end of the input");
        sleet_notifier_drain(self.notifier, &cli_stopping);
    }
done:
    close_broker(&options.broker);
    sleet_http_retire(http);
    sleet_notifier_free(self.notifier);
    sleet_runtime_free(self.runtime);
    sleet_redis_store_free(options.store);
    if (ok)
        sleet_log(SLEET_LOG_INFO, "stopped");
    return ok;
}
