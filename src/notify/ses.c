/* Plain-text email through AWS SES v2. libcurl signs the requests. */
#include <stdlib.h>

#include "notify/payload.h"
#include "notify/service.h"

/* `check` puts the region in. */
#define ANY_REGION_URL "https://email.region.amazonaws.com"

struct ses {
    sleet_channel_settings channel;
    const char *access_key_id;
    const char *session_token;
    const char *region;
    const char *from;
    char *regional_url;
    char *signing_scope;
};

static const sleet_option options[] = {
    {.name = "access_key_id",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct ses, access_key_id),
     .help = "Of a user or role that may call ses:SendEmail."},
    {.name = "session_token",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct ses, session_token),
     .help = "For temporary credentials."},
    {.name = "region",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct ses, region),
     .help = "Such as eu-west-1."},
    {.name = "from",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct ses, from),
     .help = "The sender's address, verified with SES."},
    {0},
};

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    struct ses *self = settings;
    if (!sleet_is_identifier(self->region))
        return sleet_config_fail(sleet_config_get(entry, "region"), err,
                                 "region is not a name such as eu-west-1");
    if (!sleet_is_identifier(self->access_key_id))
        return sleet_config_fail(sleet_config_get(entry, "access_key_id"), err,
                                 "access_key_id is not an identifier such as AKIA0123...");
    if (self->session_token && strpbrk(self->session_token, " \t\r\n"))
        return sleet_config_fail(sleet_config_get(entry, "session_token"), err,
                                 "session_token holds a space or a line break");

    if (!sleet_config_get(entry, "base_url"))
        self->channel.base_url = self->regional_url =
            sleet_format("https://email.%s.amazonaws.com", self->region);
    /* Left to itself, libcurl would take "email" in the host for the service's name. */
    self->signing_scope = sleet_format("aws:amz:%s:ses", self->region);
    return sleet_check_from_address(self->from, entry, err);
}

static void release(void *settings)
{
    struct ses *self = settings;
    free(self->regional_url);
    free(self->signing_scope);
}

static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    const struct ses *self = settings;
    sleet_add_string(body, "{\"FromEmailAddress\":", sleet_str_of(self->from));
    sleet_add_string(body, ",\"Destination\":{\"ToAddresses\":[", sleet_str_of(recipient));
    sleet_add_line(body, "]},\"Content\":{\"Simple\":{\"Subject\":{\"Charset\":\"UTF-8\",\"Data\":",
                   notice->subject, SLEET_SUBJECT_BYTES_MAX);
    sleet_add_letter(body, "},\"Body\":{\"Text\":{\"Charset\":\"UTF-8\",\"Data\":", notice);
    sleet_buf_append_text(body, "}}}}}");
}

static void prepare(const void *settings, const sleet_message *message, sleet_request *request)
{
    (void)message;
    const struct ses *self = settings;
    sleet_buf_append_text(&request->url, "/v2/email/outbound-emails");
    curl_easy_setopt(request->handle, CURLOPT_AWS_SIGV4, self->signing_scope);
    curl_easy_setopt(request->handle, CURLOPT_USERNAME, self->access_key_id);
    curl_easy_setopt(request->handle, CURLOPT_PASSWORD, self->channel.secret);
    if (self->session_token)
        sleet_request_header(request, "X-Amz-Security-Token: %s", self->session_token);
}

static void judge(const void *settings, const sleet_response *response, sleet_outcome *outcome)
{
    const struct ses *self = settings;
    struct curl_header *header = NULL;
    if (curl_easy_header(response->handle, "X-Amzn-ErrorType", 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return;
    sleet_str type = {header->value, strcspn(header->value, ":")};
    sleet_outcome_quote(outcome, type, self->channel.secret);

    /* Other errors speak of the whole account, and one about the signature quotes the session token. */
    if (!sleet_mentions(type, "MessageRejected") && !sleet_mentions(type, "BadRequest")) {
        sleet_outcome_blame_settings(outcome);
        return;
    }
    sleet_buf storage = {0};
    sleet_str words = sleet_string_at(response->body, "message", &storage);
    sleet_outcome_quote(outcome, words, self->channel.secret);
    /* It lists the addresses that are not verified, each after a space. */
    char *listed_sender = sleet_format(" %s", self->from);
    if (sleet_mentions(words, listed_sender))
        sleet_outcome_blame_settings(outcome);
    free(listed_sender);
    sleet_buf_free(&storage);
}

const sleet_service sleet_ses_service = {
    .name = "ses",
    .default_base_url = ANY_REGION_URL,
    .content_type = "application/json",
    .secret_option = "secret_access_key",
    .settings_size = sizeof(struct ses),
    .options = options,
    .check = check,
    .release = release,
    .is_recipient = sleet_is_address,
    .recipient_form = SLEET_ADDRESS_FORM,
    .compose = compose,
    .prepare = prepare,
    .judge = judge,
};
