/* SMS through Twilio's Messages resource. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/url.h"
#include "notify/payload.h"
#include "notify/service.h"

/* It takes 1,600 characters, and none is shorter than a byte. */
#define BODY_BYTES_MAX 1600

struct twilio {
    sleet_channel_settings channel;
    const char *account_sid;
    const char *from;
};

static const sleet_option options[] = {
    {.name = "account_sid",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct twilio, account_sid),
     .help = "The account's identifier."},
    {.name = "from",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct twilio, from),
     .help = "The sending number or name, or a messaging service's identifier."},
    {0},
};

/* Twilio's error codes for a From that is invalid, cannot send, has a full queue or is not the account's. */
static const int64_t sender_errors[] = {21212, 21606, 21611, 21659, 21660};

static bool is_number(const char *text)
{
    return text[0] == '+' && isdigit((unsigned char)text[1]) && !text[1 + strspn(text + 1, "0123456789 -()")];
}

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    const struct twilio *self = settings;
    return sleet_is_identifier(self->account_sid) ||
           sleet_config_fail(sleet_config_get(entry, "account_sid"), err,
                             "account_sid is not an identifier such as AC0123...");
}

static void prepare(const void *settings, const sleet_message *message, sleet_request *request)
{
    (void)message;
    const struct twilio *self = settings;
    sleet_buf_printf(&request->url, "/2010-04-01/Accounts/%s/Messages.json", self->account_sid);
    curl_easy_setopt(request->handle, CURLOPT_HTTPAUTH, CURLAUTH_BASIC);
    curl_easy_setopt(request->handle, CURLOPT_USERNAME, self->account_sid);
    curl_easy_setopt(request->handle, CURLOPT_PASSWORD, self->channel.secret);
}

static void append_field(sleet_buf *body, const char *start, const char *value)
{
    sleet_buf_append_text(body, start);
    sleet_append_percent_encoded(body, sleet_str_of(value));
}

static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    const struct twilio *self = settings;
    bool from_service = strlen(self->from) == 34 && strncmp(self->from, "MG", 2) == 0;
    sleet_buf text = {0};
    sleet_append_cut(&text, notice->line, BODY_BYTES_MAX);
    append_field(body, "To=", recipient);
    append_field(body, from_service ? "&MessagingServiceSid=" : "&From=", self->from);
    append_field(body, "&Body=", sleet_buf_text(&text));
    sleet_buf_free(&text);
}

/* Only the code: the text could hold the Basic credentials, in an encoding that would not be masked. */
static void judge(const void *settings, const sleet_response *response, sleet_outcome *outcome)
{
    (void)settings;
    if (outcome->verdict == SLEET_ACCEPTED)
        return;
    static const char *const sources[] = {"code"};
    sleet_json_reader *reader = sleet_json_reader_new(sources, SLEET_COUNT(sources));
    sleet_json_value code;
    sleet_error unreadable;
    bool has_code =
        sleet_json_read(reader, response->body, &code, &unreadable) && code.kind == SLEET_JSON_I64;
    sleet_json_reader_free(reader);
    if (!has_code)
        return;

    char words[40];
    snprintf(words, sizeof words, "Twilio error %" PRId64, code.i64);
    sleet_outcome_quote(outcome, sleet_str_of(words), NULL);
    for (size_t i = 0; i < SLEET_COUNT(sender_errors); i++)
        if (code.i64 == sender_errors[i])
            sleet_outcome_blame_settings(outcome);
}

const sleet_service sleet_twilio_service = {
    .name = "twilio",
    .default_base_url = "https://api.twilio.com",
    .content_type = "application/x-www-form-urlencoded",
    .secret_option = "auth_token",
    .settings_size = sizeof(struct twilio),
    .options = options,
    .check = check,
    .is_recipient = is_number,
    .recipient_form = "a phone number with its country code, such as +15555550100",
    .prepare = prepare,
    .compose = compose,
    .judge = judge,
};
