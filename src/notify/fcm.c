/* Push notifications through Firebase Cloud Messaging's HTTP v1 API. */
#include "notify/google_account.h"
#include "notify/payload.h"
#include "notify/service.h"

#define TOPIC_PREFIX "topic:"
#define QUOTA_WAIT_MS 60000

/* Together these stay below the 2,048 bytes of a message to a topic. */
#define TITLE_BYTES_MAX 200
#define BODY_BYTES_MAX 1000
#define DATUM_BYTES_MAX 200
#define SEVERITY_BYTES_MAX 40

struct fcm {
    sleet_channel_settings channel;
    sleet_google_account *account;
};

static const sleet_option options[] = {{0}};

static const char *topic_of(const char *recipient)
{
    return strncmp(recipient, TOPIC_PREFIX, strlen(TOPIC_PREFIX)) == 0 ? recipient + strlen(TOPIC_PREFIX)
                                                                       : NULL;
}

static bool is_target(const char *text)
{
    static const char allowed[] = ":abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~%";
    const char *topic = topic_of(text);
    const char *name = topic ? topic : text;
    return *name && !name[strspn(name, topic ? allowed + 1 : allowed)];
}

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    struct fcm *self = settings;
    self->account = sleet_google_account_load(self->channel.secret, err);
    if (self->account)
        return true;
    sleet_error_prefix(err, "credentials_file");
    return sleet_config_locate(sleet_config_get(entry, "credentials_file"), err);
}

static void release(void *settings)
{
    struct fcm *self = settings;
    sleet_google_account_free(self->account);
}

static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    (void)settings;
    const char *topic = topic_of(recipient);
    sleet_add_string(body, topic ? "{\"message\":{\"topic\":" : "{\"message\":{\"token\":",
                     sleet_str_of(topic ? topic : recipient));
    sleet_add_line(body, ",\"notification\":{\"title\":", notice->subject, TITLE_BYTES_MAX);
    sleet_add_cut(body, ",\"body\":", notice->text, BODY_BYTES_MAX);
    sleet_add_string(body, "},\"data\":{\"status\":", sleet_str_of(notice->resolved ? "RESOLVED" : "FIRING"));
    sleet_add_cut(body, ",\"severity\":", notice->severity, SEVERITY_BYTES_MAX);
    if (notice->alert_count == 1) {
        sleet_add_cut(body, ",\"deviceId\":", notice->alerts->device, DATUM_BYTES_MAX);
        sleet_add_cut(body, ",\"incidentId\":", notice->alerts->incident, DATUM_BYTES_MAX);
    }
    /* At normal priority, a sleeping Android phone would get it late. */
    sleet_buf_append_text(body, "},\"android\":{\"priority\":\"HIGH\"}}}");
}

static void prepare(const void *settings, const sleet_message *message, sleet_request *request)
{
    (void)message;
    const struct fcm *self = settings;
    sleet_buf_printf(&request->url, "/v1/projects/%s/messages:send", sleet_google_project(self->account));
    sleet_google_authorise(self->account, request);
}

static void judge(const void *settings, const sleet_response *response, sleet_outcome *outcome)
{
    const struct fcm *self = settings;
    if (response->preliminary) {
        sleet_google_take_token(self->account, response, outcome);
        return;
    }
    if (outcome->verdict == SLEET_ACCEPTED)
        return;

    sleet_buf storage = {0};
    sleet_str code = sleet_string_at(response->body, "/error/details/0/errorCode", &storage);
    if (code.len == 0)
        code = sleet_string_at(response->body, "/error/status", &storage);
    if (sleet_is_identifier(code.data))
        sleet_outcome_quote(outcome, code, NULL);

    /* These come with 404, 403 and 401, yet concern some phones only, and must not hold up the others. */
    if (sleet_mentions(code, "UNREGISTERED") || sleet_mentions(code, "SENDER_ID_MISMATCH") ||
        sleet_mentions(code, "THIRD_PARTY_AUTH_ERROR"))
        outcome->verdict = SLEET_REFUSED;
    else if (response->status == 401)
        sleet_google_drop_token(self->account);
    else if (response->status == 429 && outcome->retry_after_ms < QUOTA_WAIT_MS)
        outcome->retry_after_ms = QUOTA_WAIT_MS;
    sleet_buf_free(&storage);
}

const sleet_service sleet_fcm_service = {
    .name = "fcm",
    .default_base_url = "https://fcm.googleapis.com",
    .content_type = "application/json",
    .secret_option = "credentials_file",
    .secret_is_path = true,
    .settings_size = sizeof(struct fcm),
    .options = options,
    .check = check,
    .release = release,
    .is_recipient = is_target,
    .recipient_form = "a device's registration token, or " TOPIC_PREFIX "NAME",
    .compose = compose,
    .prepare = prepare,
    .judge = judge,
};
