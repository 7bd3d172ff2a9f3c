/* Plain-text email through SendGrid's v3 Mail Send. */
#include "notify/payload.h"
#include "notify/service.h"

struct sendgrid {
    sleet_channel_settings channel;
    const char *from;
};

static const sleet_option options[] = {
    {.name = "from",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct sendgrid, from),
     .help = "The sender's address, verified with SendGrid."},
    {0},
};

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    const struct sendgrid *self = settings;
    return sleet_check_from_address(self->from, entry, err);
}

static void prepare(const void *settings, const sleet_message *message, sleet_request *request)
{
    (void)message;
    const struct sendgrid *self = settings;
    sleet_buf_append_text(&request->url, "/v3/mail/send");
    sleet_request_header(request, "Authorization: Bearer %s", self->channel.secret);
}

static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    const struct sendgrid *self = settings;
    sleet_add_string(body, "{\"personalizations\":[{\"to\":[{\"email\":", sleet_str_of(recipient));
    sleet_add_string(body, "}]}],\"from\":{\"email\":", sleet_str_of(self->from));
    sleet_add_line(body, "},\"subject\":", notice->subject, SLEET_SUBJECT_BYTES_MAX);
    sleet_add_letter(body, ",\"content\":[{\"type\":\"text/plain\",\"value\":", notice);
    sleet_buf_append_text(body, "}]}");
}

static void judge(const void *settings, const sleet_response *response, sleet_outcome *outcome)
{
    const struct sendgrid *self = settings;
    if (outcome->verdict == SLEET_ACCEPTED)
        return;
    sleet_buf text = {0};
    sleet_outcome_quote(outcome, sleet_string_at(response->body, "/errors/0/message", &text),
                        self->channel.secret);
    if (strncmp(sleet_string_at(response->body, "/errors/0/field", &text).data, "from", 4) == 0)
        sleet_outcome_blame_settings(outcome);
    sleet_buf_free(&text);
}

const sleet_service sleet_sendgrid_service = {
    .name = "sendgrid",
    .default_base_url = "https://api.sendgrid.com",
    .content_type = "application/json",
    .secret_option = "api_key",
    .settings_size = sizeof(struct sendgrid),
    .options = options,
    .check = check,
    .is_recipient = sleet_is_address,
    .recipient_form = SLEET_ADDRESS_FORM,
    .prepare = prepare,
    .compose = compose,
    .judge = judge,
};
