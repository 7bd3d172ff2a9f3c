/* A Slack incoming webhook. Its URL is the credential. */
#include "base/url.h"
#include "notify/payload.h"
#include "notify/service.h"

#define TEXT_BYTES_MAX 40000
#define ERROR_WORD_BYTES_MAX 60

static const sleet_option options[] = {{0}};

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    const sleet_channel_settings *self = settings;
    return sleet_is_http_url(self->secret) ||
           sleet_config_fail(sleet_config_get(entry, "webhook_url"), err,
                             "webhook_url must be an http:// or https:// URL");
}

/* Mentions and links need '<', and all other markup is switched off. */
static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    (void)settings;
    (void)recipient;
    sleet_buf letter = {0}, escaped = {0};
    sleet_append_letter(&letter, notice);
    for (const char *at = letter.data; at < letter.data + letter.len; at++) {
        const char *entity = *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : NULL;
        sleet_buf_append(&escaped, entity ? entity : at, entity ? strlen(entity) : 1);
    }
    sleet_add_cut(body, "{\"text\":", sleet_buf_str(&escaped), TEXT_BYTES_MAX);
    sleet_buf_append_text(
        body, ",\"mrkdwn\":false,\"parse\":\"none\",\"unfurl_links\":false,\"unfurl_media\":false}");
    sleet_buf_free(&letter);
    sleet_buf_free(&escaped);
}

static void prepare(const void *settings, const sleet_message *message, sleet_request *request)
{
    (void)message;
    const sleet_channel_settings *self = settings;
    sleet_buf_append_text(&request->url, self->secret);
}

/* Slack's errors are words such as channel_not_found. Anything else could be a proxy's page that quotes the
 * URL. */
static bool is_error_word(sleet_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((text.data[i] < 'a' || text.data[i] > 'z') && text.data[i] != '_')
            return false;
    return text.len <= ERROR_WORD_BYTES_MAX;
}

static void judge(const void *settings, const sleet_response *response, sleet_outcome *outcome)
{
    const sleet_channel_settings *self = settings;
    if (outcome->verdict != SLEET_ACCEPTED && is_error_word(response->body))
        sleet_outcome_quote(outcome, response->body, strrchr(self->secret, '/'));
    if (sleet_mentions(response->body, "invalid_token"))
        sleet_outcome_blame_settings(outcome);
}

const sleet_service sleet_slack_service = {
    .name = "slack",
    .content_type = "application/json",
    .secret_option = "webhook_url",
    .pace = {.rate = 1, .burst = 3},
    .settings_size = sizeof(sleet_channel_settings),
    .options = options,
    .check = check,
    .compose = compose,
    .prepare = prepare,
    .judge = judge,
};
