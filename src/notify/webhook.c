/* JSON to any URL, signed as the Standard Webhooks specification says. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <openssl/hmac.h>

#include "base/clock.h"
#include "base/url.h"
#include "notify/payload.h"
#include "notify/service.h"

#define ENCODED_SECRET_PREFIX "whsec_"
#define KEY_BYTES_MIN 16

struct webhook {
    sleet_channel_settings channel;
    const char *url;
    sleet_buf key;
};

static const sleet_option options[] = {
    {.name = "url",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct webhook, url),
     .help = "Where to post. It may hold a credential."},
    {0},
};

/* Leaves the key empty if the text is not base64. */
static void decode_key(sleet_buf *key, sleet_str text)
{
    unsigned char *bytes = (unsigned char *)sleet_buf_reserve(key, text.len + 1);
    int count = EVP_DecodeBlock(bytes, (const unsigned char *)text.data, (int)text.len);
    /* OpenSSL counts a byte for each '='. */
    if (count > 0)
        key->len = (size_t)count - (text.data[text.len - 1] == '=') - (text.data[text.len - 2] == '=');
}

static bool check(void *settings, const sleet_config *entry, sleet_error *err)
{
    struct webhook *self = settings;
    const char *secret = self->channel.secret;
    if (strncmp(secret, ENCODED_SECRET_PREFIX, strlen(ENCODED_SECRET_PREFIX)) == 0)
        decode_key(&self->key, sleet_str_of(secret + strlen(ENCODED_SECRET_PREFIX)));
    else
        sleet_buf_append_text(&self->key, secret);
    if (self->key.len < KEY_BYTES_MIN)
        return sleet_config_fail(sleet_config_get(entry, "secret"), err,
                                 "secret must be %d bytes or more, as text or as " ENCODED_SECRET_PREFIX
                                 " and base64",
                                 KEY_BYTES_MIN);
    return sleet_is_http_url(self->url) ||
           sleet_config_fail(sleet_config_get(entry, "url"), err, "url must be an http:// or https:// URL");
}

static void release(void *settings)
{
    struct webhook *self = settings;
    sleet_buf_free(&self->key);
}

static void compose(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body)
{
    (void)settings;
    (void)recipient;
    sleet_buf_printf(body, "{\"version\":1,\"type\":\"alert.%s\"", notice->resolved ? "resolved" : "firing");
    sleet_add_string(body, ",\"summary\":", notice->subject);
    sleet_add_alert(body, ",\"data\":", notice->alerts);
    sleet_buf_append_text(body, "}");
}

static void prepare(const void *settings, const sleet_message *message, sleet_request *request)
{
    const struct webhook *self = settings;
    char id[40];
    snprintf(id, sizeof id, "msg_%016" PRIx64 "%016" PRIx64, message->identity.high, message->identity.low);
    int64_t now_s = sleet_wall_ms() / 1000;

    sleet_buf *text = &request->storage;
    sleet_buf_printf(text, "%s.%" PRId64 ".", id, now_s);
    sleet_buf_append(text, message->body.data, message->body.len);
    unsigned char mac[EVP_MAX_MD_SIZE];
    unsigned mac_len = 0;
    if (!HMAC(EVP_sha256(), self->key.data, (int)self->key.len, (unsigned char *)text->data, text->len, mac,
              &mac_len))
        abort();
    text->len = 0;
    sleet_append_base64(text, (sleet_str){(const char *)mac, mac_len});

    sleet_buf_append_text(&request->url, self->url);
    sleet_request_header(request, "Webhook-Id: %s", id);
    sleet_request_header(request, "Webhook-Timestamp: %" PRId64, now_s);
    sleet_request_header(request, "Webhook-Signature: v1,%s", sleet_buf_text(text));
}

const sleet_service sleet_webhook_service = {
    .name = "webhook",
    .content_type = "application/json",
    .secret_option = "secret",
    .per_incident = true,
    .settings_size = sizeof(struct webhook),
    .options = options,
    .check = check,
    .release = release,
    .compose = compose,
    .prepare = prepare,
};
