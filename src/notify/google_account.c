#include "notify/google_account.h"

#include <inttypes.h>
#include <stdlib.h>

#include <openssl/pem.h>

#include "base/clock.h"
#include "base/small_file.h"
#include "base/url.h"
#include "notify/payload.h"

#define FILE_BYTES_MAX 65536
#define SCOPE "https://www.googleapis.com/auth/cloud-platform"
#define LIFETIME_S 3600

enum {
    PROJECT,
    EMAIL,
    TOKEN_URI,
    PRIVATE_KEY,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {[PROJECT] = "project_id",
                                                     [EMAIL] = "client_email",
                                                     [TOKEN_URI] = "token_uri",
                                                     [PRIVATE_KEY] = "private_key"};

struct sleet_google_account {
    char *fields[FIELD_COUNT];
    EVP_PKEY *key;
    sleet_buf token;
    int64_t renew_at_ms;
};

static bool read_fields(sleet_google_account *account, sleet_str text, sleet_error *err)
{
    if (text.len > FILE_BYTES_MAX)
        return sleet_fail(err, SLEET_ERR_CONFIG, "the file is over %d bytes", FILE_BYTES_MAX);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        sleet_buf value = {0};
        sleet_string_at(text, field_names[i], &value);
        account->fields[i] = value.data;
        if (value.len == 0)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "the file is not a service account's key, in JSON and UTF-8, with a %s",
                              field_names[i]);
    }
    if (!sleet_is_identifier(account->fields[PROJECT]))
        return sleet_fail(err, SLEET_ERR_CONFIG, "project_id is not an identifier");
    return sleet_is_http_url(account->fields[TOKEN_URI]) ||
           sleet_fail(err, SLEET_ERR_CONFIG, "token_uri is not an http:// or https:// URL");
}

/* A JWT's parts are in base64url with no padding. */
static void append_part(sleet_buf *jwt, sleet_str bytes)
{
    size_t start = jwt->len;
    sleet_append_base64(jwt, bytes);
    while (jwt->data[jwt->len - 1] == '=')
        jwt->len--;
    for (char *at = jwt->data + start; at < jwt->data + jwt->len; at++)
        if (*at == '+' || *at == '/')
            *at = *at == '+' ? '-' : '_';
}

static bool append_jwt(const sleet_google_account *account, sleet_buf *out)
{
    int64_t now_s = sleet_wall_ms() / 1000;
    sleet_buf part = {0};
    sleet_add_string(&part, "{\"iss\":", sleet_str_of(account->fields[EMAIL]));
    sleet_add_string(&part, ",\"aud\":", sleet_str_of(account->fields[TOKEN_URI]));
    sleet_buf_printf(&part, ",\"scope\":\"%s\",\"iat\":%" PRId64 ",\"exp\":%" PRId64 "}", SCOPE, now_s,
                     now_s + LIFETIME_S);
    size_t start = out->len;
    append_part(out, sleet_str_of("{\"alg\":\"RS256\",\"typ\":\"JWT\"}"));
    sleet_buf_append_text(out, ".");
    append_part(out, sleet_buf_str(&part));

    part.len = 0;
    size_t size = (size_t)EVP_PKEY_size(account->key);
    unsigned char *signature = (unsigned char *)sleet_buf_reserve(&part, size);
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    bool ok =
        signer && EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, account->key) == 1 &&
        EVP_DigestSign(signer, signature, &size, (unsigned char *)out->data + start, out->len - start) == 1;
    EVP_MD_CTX_free(signer);
    sleet_buf_append_text(out, ".");
    if (ok)
        append_part(out, (sleet_str){part.data, size});
    sleet_buf_free(&part);
    return ok;
}

static bool read_key(sleet_google_account *account, sleet_error *err)
{
    /* An empty pass phrase, so that OpenSSL never asks for one. */
    static char no_pass_phrase[] = "";
    BIO *pem = BIO_new_mem_buf(account->fields[PRIVATE_KEY], -1);
    account->key = pem ? PEM_read_bio_PrivateKey(pem, NULL, NULL, no_pass_phrase) : NULL;
    BIO_free(pem);
    sleet_buf trial = {0};
    bool ok = account->key && EVP_PKEY_base_id(account->key) == EVP_PKEY_RSA && append_jwt(account, &trial);
    sleet_buf_free(&trial);
    return ok || sleet_fail(err, SLEET_ERR_CONFIG, "private_key is not an RSA key in PEM form");
}

sleet_google_account *sleet_google_account_load(const char *path, sleet_error *err)
{
    sleet_google_account *account = sleet_alloc(1, sizeof *account);
    sleet_buf text = {0};
    bool ok = sleet_read_small_file(path, FILE_BYTES_MAX + 1, &text, err) &&
              read_fields(account, sleet_buf_str(&text), err) && read_key(account, err);
    sleet_buf_free(&text);
    if (ok)
        return account;
    sleet_google_account_free(account);
    return NULL;
}

void sleet_google_account_free(sleet_google_account *account)
{
    if (!account)
        return;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        free(account->fields[i]);
    EVP_PKEY_free(account->key);
    sleet_buf_free(&account->token);
    free(account);
}

const char *sleet_google_project(const sleet_google_account *account)
{
    return account->fields[PROJECT];
}

void sleet_google_authorise(sleet_google_account *account, sleet_request *request)
{
    if (sleet_steady_ms() < account->renew_at_ms) {
        sleet_request_header(request, "Authorization: Bearer %s", sleet_buf_text(&account->token));
        return;
    }
    request->preliminary = true;
    request->url.len = 0;
    sleet_buf_append_text(&request->url, account->fields[TOKEN_URI]);
    sleet_buf_append_text(&request->storage,
                          "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=");
    /* The key signed when it was loaded, so only a lack of memory fails this. */
    if (!append_jwt(account, &request->storage))
        abort();
    request->body = sleet_buf_str(&request->storage);
    sleet_request_header(request, "Content-Type: application/x-www-form-urlencoded");
}

static bool read_token(sleet_google_account *account, sleet_str response)
{
    static const char *const sources[] = {"access_token", "expires_in"};
    sleet_json_reader *reader = sleet_json_reader_new(sources, SLEET_COUNT(sources));
    sleet_json_value values[SLEET_COUNT(sources)];
    sleet_error unreadable;
    bool ok = sleet_json_read(reader, response, values, &unreadable) && values[0].kind == SLEET_JSON_STRING &&
              values[1].kind == SLEET_JSON_I64 && values[1].i64 > 0;
    if (ok) {
        account->token.len = 0;
        sleet_append_line(&account->token, values[0].text, SIZE_MAX);
        /* After nine tenths of its life, so that it never expires on the way. */
        account->renew_at_ms =
            sleet_steady_ms() + 900 * (values[1].i64 < LIFETIME_S ? values[1].i64 : LIFETIME_S);
    }
    sleet_json_reader_free(reader);
    return ok;
}

void sleet_google_take_token(sleet_google_account *account, const sleet_response *response,
                             sleet_outcome *outcome)
{
    if (outcome->verdict == SLEET_ACCEPTED && read_token(account, response->body))
        return;
    /* No message can go without a token, and none is to blame. */
    sleet_outcome_blame_settings(outcome);
    if (outcome->verdict != SLEET_MISCONFIGURED)
        outcome->verdict = SLEET_UNAVAILABLE;
    sleet_outcome_quote(outcome, sleet_str_of("token_uri gave no access token"), NULL);

    /* Only the code, such as invalid_grant: the description could quote the JWT. */
    sleet_buf storage = {0};
    sleet_str code = sleet_string_at(response->body, "error", &storage);
    if (sleet_is_identifier(code.data))
        sleet_outcome_quote(outcome, code, NULL);
    sleet_buf_free(&storage);
}

void sleet_google_drop_token(sleet_google_account *account)
{
    account->renew_at_ms = 0;
}
