/* PagerDuty's Events API v2: one of its alerts for each incident, triggered and then resolved. */
#include <inttypes.h>

#include "notify/payload.h"
#include "notify/service.h"

#define DEDUP_KEY_BYTES_MAX 255
#define SUMMARY_BYTES_MAX 1024
#define NAME_BYTES_MAX 255

static const sleet_option options[] = {{0}};

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    const sleet_channel_settings *self = settings;
    return sleet_is_identifier(self->secret) ||
           sleet_config_fail(sleet_config_get(entry, "routing_key"), err,
                             "routing_key is not an integration key of letters and digits");
}

static const char *const severities[] = {
    [SLEET_SEVERITY_NONE] = "info",
    [SLEET_SEVERITY_MEDIUM] = "warning",
    [SLEET_SEVERITY_HIGH] = "error",
    [SLEET_SEVERITY_CRITICAL] = "critical",
};

static void add_dedup_key(sleet_buf *body, const sleet_alert *alert)
{
    sleet_str incident = sleet_alert_incident(alert);
    if (incident.len <= DEDUP_KEY_BYTES_MAX) {
        sleet_add_string(body, ",\"dedup_key\":", incident);
        return;
    }
    /* Cutting it would merge the incidents of a device with a long name. */
    sleet_digest digest = sleet_digest_of(&incident, 1);
    sleet_buf_printf(body, ",\"dedup_key\":\"%016" PRIx64 "%016" PRIx64 "\"", digest.high, digest.low);
}

static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    (void)settings;
    (void)recipient;
    const sleet_alert *alert = notice->alerts;
    sleet_buf_printf(body, "{\"event_action\":\"%s\"", notice->resolved ? "resolve" : "trigger");
    add_dedup_key(body, alert);
    if (!notice->resolved) {
        sleet_add_line(body, ",\"client\":\"Sleet\",\"payload\":{\"summary\":", notice->subject,
                       SUMMARY_BYTES_MAX);
        sleet_add_line(body, ",\"source\":", alert->device, NAME_BYTES_MAX);
        sleet_add_string(body, ",\"severity\":", sleet_str_of(severities[sleet_alert_severity(alert)]));
        if (alert->location.len)
            sleet_add_line(body, ",\"group\":", alert->location, NAME_BYTES_MAX);
        if (alert->type.len)
            sleet_add_line(body, ",\"class\":", alert->type, NAME_BYTES_MAX);
        sleet_add_alert(body, ",\"custom_details\":", alert);
        sleet_buf_append_text(body, "}");
    }
    sleet_buf_append_text(body, "}");
}

static void prepare(const void *settings, const sleet_message *message, sleet_request *request)
{
    const sleet_channel_settings *self = settings;
    sleet_buf_append_text(&request->url, "/v2/enqueue");
    sleet_buf_printf(&request->storage, "{\"routing_key\":\"%s\",", self->secret);
    sleet_buf_append(&request->storage, message->body.data + 1, message->body.len - 1);
    request->body = sleet_buf_str(&request->storage);
}

static void judge(const void *settings, const sleet_response *response, sleet_outcome *outcome)
{
    const sleet_channel_settings *self = settings;
    if (outcome->verdict == SLEET_ACCEPTED)
        return;
    /* A bad key gets 400 too, in plain text or in JSON. */
    if (sleet_mentions(response->body, "routing key") || sleet_mentions(response->body, "routing_key")) {
        sleet_outcome_quote(outcome, sleet_str_of("invalid routing key"), NULL);
        sleet_outcome_blame_settings(outcome);
        return;
    }
    sleet_buf storage = {0};
    sleet_outcome_quote(outcome, sleet_string_at(response->body, "/errors/0", &storage), self->secret);
    sleet_buf_free(&storage);
}

const sleet_service sleet_pagerduty_service = {
    .name = "pagerduty",
    .default_base_url = "https://events.pagerduty.com",
    .content_type = "application/json",
    .secret_option = "routing_key",
    .per_incident = true,
    .pace = {.rate = 1, .burst = 60}, /* It takes 120 a minute. */
    .settings_size = sizeof(sleet_channel_settings),
    .options = options,
    .check = check,
    .compose = compose,
    .prepare = prepare,
    .judge = judge,
};
