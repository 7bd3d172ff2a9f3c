#include "delivery/heartbeat.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/url.h"
#include "delivery/sender.h"

#define EVERY_MS_MIN 100
#define TIMEOUT_MS 10000
#define RETRY_MS 5000

/* How soon it notices that the replica works again, or is stopping. */
#define LOOK_EVERY_MS 100

struct sleet_heartbeat {
    const char *url;
    int64_t every_ms;

    sleet_is_working *is_working;
    void *context;
    sleet_sender *sender;
    pthread_t thread;
    bool started;
    _Atomic bool stopping;
    sleet_counter sent;
    sleet_counter failed;
    _Atomic bool withheld;

    /* The thread's own. */
    sleet_message message;
    int64_t due_ms;
    bool failing;
};

static const sleet_option options[] = {
    {.name = "url",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(sleet_heartbeat, url),
     .help = "What to GET. It may hold a credential. Without it the heartbeat is off."},
    {.name = "every",
     .type = SLEET_OPTION_DURATION,
     .default_text = "1m",
     .offset = offsetof(sleet_heartbeat, every_ms),
     .help = "The time between two beats."},
    {0},
};

static bool read_section(sleet_heartbeat *heartbeat, const sleet_config *section, sleet_error *err)
{
    if (!sleet_config_expect(section, SLEET_CONFIG_MAP, err) ||
        !sleet_config_apply(section, options, NULL, heartbeat, err))
        return false;
    if (heartbeat->every_ms < EVERY_MS_MIN)
        return sleet_config_fail(sleet_config_get(section, "every"), err, "every must be at least %dms",
                                 EVERY_MS_MIN);
    return !heartbeat->url || sleet_is_http_url(heartbeat->url) ||
           sleet_config_fail(sleet_config_get(section, "url"), err, "url must be an http:// or https:// URL");
}

sleet_heartbeat *sleet_heartbeat_new(const sleet_config *section, sleet_error *err)
{
    sleet_heartbeat *heartbeat = sleet_alloc(1, sizeof *heartbeat);
    if (!section || read_section(heartbeat, section, err))
        return heartbeat;
    free(heartbeat);
    return NULL;
}

static void prepare(const void *context, const sleet_message *message, sleet_request *request)
{
    (void)message;
    const sleet_heartbeat *heartbeat = context;
    sleet_buf_append_text(&request->url, heartbeat->url);
}

static void beat_if_working(sleet_heartbeat *heartbeat)
{
    sleet_buf why = {0};
    bool working = heartbeat->is_working(heartbeat->context, &why);
    /* No replica works from its first moment, so that is no news. */
    if (!working && !heartbeat->withheld && heartbeat->due_ms)
        sleet_log(SLEET_LOG_WARN, "heartbeat: withheld: %s", sleet_buf_text(&why));
    sleet_buf_free(&why);
    heartbeat->withheld = !working;
    if (!working)
        return;
    heartbeat->due_ms = sleet_steady_ms() + heartbeat->every_ms;
    sleet_sender_post(heartbeat->sender, &heartbeat->message);
}

static void note_outcome(sleet_heartbeat *heartbeat, const sleet_outcome *outcome)
{
    bool failed = outcome->verdict != SLEET_ACCEPTED;
    if (failed && !heartbeat->failing)
        sleet_log(SLEET_LOG_WARN, "heartbeat: the request failed: %s", outcome->cause);
    heartbeat->failing = failed;
    sleet_count(failed ? &heartbeat->failed : &heartbeat->sent, 1);
    if (failed && heartbeat->every_ms > RETRY_MS)
        heartbeat->due_ms = sleet_steady_ms() + RETRY_MS + outcome->retry_after_ms;
}

static void *run(void *argument)
{
    sleet_heartbeat *heartbeat = argument;
    while (!heartbeat->stopping) {
        if (sleet_sender_in_flight(heartbeat->sender) == 0 && sleet_steady_ms() >= heartbeat->due_ms)
            beat_if_working(heartbeat);
        sleet_sender_wait(heartbeat->sender, -1, LOOK_EVERY_MS);
        sleet_outcome outcome;
        if (sleet_sender_finished(heartbeat->sender, &outcome))
            note_outcome(heartbeat, &outcome);
    }
    return NULL;
}

bool sleet_heartbeat_start(sleet_heartbeat *heartbeat, sleet_is_working *is_working, void *context,
                           sleet_error *err)
{
    if (!heartbeat->url)
        return true;
    const sleet_endpoint endpoint = {
        .context = heartbeat, .timeout_ms = TIMEOUT_MS, .concurrency = 1, .prepare = prepare};
    heartbeat->is_working = is_working;
    heartbeat->context = context;
    heartbeat->sender = sleet_sender_new(&endpoint, err);
    if (!heartbeat->sender)
        return false;
    heartbeat->started = pthread_create(&heartbeat->thread, NULL, run, heartbeat) == 0;
    return heartbeat->started || sleet_fail(err, SLEET_ERR_FATAL, "cannot start the heartbeat's thread");
}

void sleet_heartbeat_metrics(const sleet_heartbeat *heartbeat, sleet_buf *page)
{
    if (!heartbeat->url)
        return;
    sleet_metric(page, "sleet_heartbeats_sent_total", "counter", "Heartbeats that the service accepted.",
                 (double)heartbeat->sent);
    sleet_metric(page, "sleet_heartbeats_failed_total", "counter", "Heartbeats whose request failed.",
                 (double)heartbeat->failed);
    sleet_metric(page, "sleet_heartbeat_withheld", "gauge",
                 "1 while this replica does not work, and so sends none.", heartbeat->withheld);
}

void sleet_heartbeat_free(sleet_heartbeat *heartbeat)
{
    if (!heartbeat)
        return;
    heartbeat->stopping = true;
    if (heartbeat->started)
        pthread_join(heartbeat->thread, NULL);
    sleet_sender_free(heartbeat->sender);
    free(heartbeat);
}
