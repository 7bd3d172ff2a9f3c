/* Plain-text email through SendGrid's v3 Mail Send. */
#include "notify/service.h"

#define CAUSE_BYTES_MAX 300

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

static const char address_form[] = "an email address such as ops@example.com";

static bool is_address(const char *text)
{
    const char *at = strchr(text, '@');
    return at && at != text && at[1] && !strchr(at + 1, '@') && !strpbrk(text, " \t\r\n,;<>");
}

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    const struct sendgrid *self = settings;
    return is_address(self->from) ||
           sleet_config_fail(sleet_config_get(entry, "from"), err, "from is not %s", address_form);
}

static void prepare(const void *settings, sleet_buf *url, CURL *handle)
{
    const struct sendgrid *self = settings;
    sleet_buf_append_text(url, "/v3/mail/send");
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, self->channel.secret);
}

static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    const struct sendgrid *self = settings;
    sleet_buf text = {0};
    sleet_buf_append_text(body, "{\"personalizations\":[{\"to\":[{\"email\":");
    sleet_json_write_string(body, sleet_str_of(recipient));
    sleet_buf_append_text(body, "}]}],\"from\":{\"email\":");
    sleet_json_write_string(body, sleet_str_of(self->from));

    sleet_buf_append(&text, notice->subject.data, notice->subject.len);
    sleet_buf_append_text(body, "},\"subject\":");
    sleet_json_write_string(body, sleet_buf_str(&text));

    sleet_buf_append_text(&text, "\n\n");
    sleet_buf_append(&text, notice->text.data, notice->text.len);
    sleet_buf_append_text(body, ",\"content\":[{\"type\":\"text/plain\",\"value\":");
    sleet_json_write_string(body, sleet_buf_str(&text));
    sleet_buf_append_text(body, "}]}");
    sleet_buf_free(&text);
}

static bool explain(sleet_str response, sleet_buf *cause)
{
    static const char *const sources[] = {"/errors/0/message", "/errors/0/field"};
    sleet_json_reader *reader = sleet_json_reader_new(sources, SLEET_COUNT(sources));
    sleet_json_value values[SLEET_COUNT(sources)];
    sleet_error unreadable;
    bool blames_sender = false;
    if (sleet_json_read(reader, response, values, &unreadable)) {
        if (values[0].kind == SLEET_JSON_STRING)
            sleet_append_line(cause, values[0].text, CAUSE_BYTES_MAX);
        blames_sender = values[1].kind == SLEET_JSON_STRING && values[1].text.len >= 4 &&
                        memcmp(values[1].text.data, "from", 4) == 0;
    }
    sleet_json_reader_free(reader);
    return blames_sender;
}

const sleet_service sleet_sendgrid_service = {
    .name = "sendgrid",
    .medium = "email",
    .default_base_url = "https://api.sendgrid.com",
    .content_type = "application/json",
    .secret_option = "api_key",
    .settings_size = sizeof(struct sendgrid),
    .options = options,
    .check = check,
    .is_recipient = is_address,
    .recipient_form = address_form,
    .prepare = prepare,
    .compose = compose,
    .explain = explain,
};
