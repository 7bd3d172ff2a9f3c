#include "service/service.h"

#include <curl/curl.h>
#include <signal.h>

#include "api/api.h"
#include "base/log.h"
#include "delivery/delivery.h"
#include "http/server.h"
#include "kafka/broker.h"
#include "kafka/client.h"
#include "notify/notifier.h"
#include "redis/connection.h"
#include "redis/store.h"
#include "runtime/runtime.h"
#include "service/local_mode.h"
#include "service/stop.h"
#include "service/switch.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

typedef struct service {
    sleet_runtime *runtime;
    sleet_notifier *notifier;
    sleet_delivery *delivery;
    sleet_switch *activity;
    sleet_api *api;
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
    sleet_delivery_metrics(self->delivery, body);
    return 200;
}

static bool is_working(void *context, sleet_buf *why)
{
    service *self = context;
    return sleet_runtime_working(self->runtime, why) && sleet_notifier_working(self->notifier, why);
}

/* These need no token, and wait for nothing that the API uses. */
static const struct page {
    const char *path;
    const char *content_type;
    int (*write)(void *context, sleet_buf *body);
} pages[] = {
    {"/healthz", PLAIN_TEXT, write_health},
    {"/readyz", PLAIN_TEXT, write_readiness},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics},
};

static void answer(void *context, sleet_exchange *exchange)
{
    service *self = context;
    const struct page *page = pages;
    while (page < pages + SLEET_COUNT(pages) && strcmp(page->path, exchange->path) != 0)
        page++;
    sleet_exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    sleet_exchange_add_header(exchange, "Cross-Origin-Resource-Policy", "same-origin");
    if (page == pages + SLEET_COUNT(pages)) {
        sleet_api_answer(self->api, exchange);
        return;
    }
    sleet_exchange_add_header(exchange, "Allow", "GET, HEAD");
    sleet_exchange_add_header(exchange, "Cache-Control", "no-store");
    exchange->content_type = page->content_type;
    if (sleet_api_is_foreign_browser(exchange))
        exchange->status = 403;
    else
        exchange->status = strcmp(exchange->method, "GET") == 0 ? page->write(self, &exchange->answer) : 405;
}

static sleet_http *start_http(service *self, const sleet_topology *topology, sleet_error *err)
{
    self->api = sleet_api_new(topology, self->runtime, err);
    return self->api ? sleet_http_start(topology->http_address, answer, self, err) : NULL;
}

static void close_broker(service *self, sleet_broker **broker)
{
    sleet_switch_free(self->activity);
    self->activity = NULL;
    sleet_stop_wakes(NULL);
    sleet_kafka_broker_free(*broker);
    *broker = NULL;
}

static bool serve(const sleet_topology *topology, bool until_end, sleet_error *err)
{
    sleet_runtime_options options = {
        .topology = topology, .host = &sleet_system_host, .until_end = until_end, .stop = &sleet_stopping};
    service self = {0};
    sleet_http *http = NULL;
    bool ok = false;

    self.notifier = sleet_notifier_new(topology, err);
    self.delivery = self.notifier ? sleet_delivery_new(topology, err) : NULL;
    options.store = self.delivery ? sleet_redis_store_new(topology->redis_url, topology->name, err) : NULL;
    options.broker = options.store ? sleet_kafka_broker_new(topology, err) : NULL;
    self.activity = options.broker ? sleet_switch_new(topology, err) : NULL;
    if (!self.activity)
        goto done;
    options.paused = sleet_switch_paused(self.activity);
    self.runtime = sleet_runtime_new(&options);
    if (topology->http_address && !(http = start_http(&self, topology, err)))
        goto done;

    sleet_log(SLEET_LOG_INFO, "starting %s: %s, %zu worker%s", topology->name,
              topology->exactly_once ? "exactly_once" : "at_least_once", topology->graph.workers,
              topology->graph.workers == 1 ? "" : "s");
    sleet_stop_wakes(options.broker);
    ok = sleet_delivery_start(self.delivery, is_working, &self, err) &&
         sleet_switch_start(self.activity, self.runtime, options.broker, err) &&
         sleet_notifier_start(self.notifier, err) && sleet_runtime_run(self.runtime, err);

    /* The other replicas should not have to wait for this one's email. */
    close_broker(&self, &options.broker);
    if (ok && until_end) {
        ok = !sleet_stopping || sleet_fail(err, SLEET_ERR_FATAL, "stopped before the end of the input");
        sleet_notifier_drain(self.notifier, &sleet_stopping);
        ok = ok && sleet_delivery_drain(self.delivery, &sleet_stopping, err);
    }
done:
    close_broker(&self, &options.broker);
    sleet_http_stop(http);
    sleet_api_free(self.api);
    sleet_delivery_free(self.delivery);
    sleet_notifier_free(self.notifier);
    sleet_runtime_free(self.runtime);
    sleet_redis_store_free(options.store);
    if (ok)
        sleet_log(SLEET_LOG_INFO, "stopped");
    return ok;
}

bool sleet_check_servers(const sleet_topology *topology, sleet_error *err)
{
    return sleet_kafka_check(sleet_config_get(topology->file, "kafka"), err) &&
           (topology->kafka.in_process || sleet_kafka_check_file(err)) &&
           (sleet_redis_check(topology->redis_url, topology->graph.uses_shared, err) ||
            sleet_config_locate(sleet_config_get(sleet_config_get(topology->file, "redis"), "url"), err));
}

bool sleet_check(const sleet_topology *topology, sleet_error *err)
{
    sleet_notifier *notifier = sleet_check_servers(topology, err) && sleet_api_check(topology, err)
                                   ? sleet_notifier_new(topology, err)
                                   : NULL;
    sleet_delivery *delivery = notifier ? sleet_delivery_new(topology, err) : NULL;
    bool ok = delivery != NULL;
    sleet_delivery_free(delivery);
    sleet_notifier_free(notifier);
    return ok;
}

bool sleet_run(const sleet_topology *topology, const sleet_run_options *options, sleet_error *err)
{
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    if (options && options->stop_on_signals)
        sleet_stop_on_signals();
    if (!sleet_check_servers(topology, err))
        return false;
    return sleet_topology_is_local(topology) ? sleet_run_locally(topology, err)
                                             : serve(topology, options && options->until_end, err);
}
