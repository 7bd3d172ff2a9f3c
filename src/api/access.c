#include "api/access.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>

#include "base/clock.h"

#define TOKEN_BYTES_MIN 16
#define TOKEN_BYTES_MAX 1024
#define BEARER "Bearer "

static const sleet_option options[] = {
    {.name = "read_token",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct access, tokens[RIGHT_READ])},
    {.name = "act_token", .type = SLEET_OPTION_STRING, .offset = offsetof(struct access, tokens[RIGHT_ACT])},
    {0},
};

static bool check_token(const sleet_config *node, sleet_error *err)
{
    if (!node)
        return true;
    size_t len = 0;
    while (node->text[len] > ' ' && node->text[len] <= '~')
        len++;
    return (!node->text[len] && len >= TOKEN_BYTES_MIN && len <= TOKEN_BYTES_MAX) ||
           sleet_config_fail(
               node, err,
               "%s must be %d to %d ASCII characters with no spaces; `openssl rand -hex 24` makes one",
               node->name, TOKEN_BYTES_MIN, TOKEN_BYTES_MAX);
}

bool sleet_access_load(struct access *access, const sleet_config *section, sleet_error *err)
{
    *access = (struct access){0};
    if (!sleet_config_apply(section, options, NULL, access, err))
        return false;
    const sleet_config *read = sleet_config_get(section, "read_token");
    const sleet_config *act = sleet_config_get(section, "act_token");
    if (read && act && strcmp(read->text, act->text) == 0)
        return sleet_config_fail(act, err, "act_token must differ from read_token");
    return check_token(read, err) && check_token(act, err);
}

/* By digests, so that the time taken tells nothing of the secret. */
static bool is_secret(sleet_str given, sleet_str secret)
{
    unsigned char digests[2][SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)given.data, given.len, digests[0]);
    SHA256((const unsigned char *)secret.data, secret.len, digests[1]);
    return CRYPTO_memcmp(digests[0], digests[1], SHA256_DIGEST_LENGTH) == 0;
}

enum right sleet_access_of_token(const struct access *access, sleet_str token)
{
    enum right found = RIGHT_NONE;
    for (enum right right = RIGHT_READ; right < RIGHT_COUNT; right++)
        if (access->tokens[right] && is_secret(token, sleet_str_of(access->tokens[right])))
            found = right;
    return found;
}

void sleet_access_sign(const struct access *access, enum right right, int64_t until_ms, sleet_buf *cookie)
{
    const char *token = access->tokens[right];
    size_t start = cookie->len;
    sleet_buf_printf(cookie, "%" PRId64 ".v1.", until_ms);
    unsigned char seal[SHA256_DIGEST_LENGTH];
    HMAC(EVP_sha256(), token, (int)strlen(token), (unsigned char *)cookie->data + start, cookie->len - start,
         seal, NULL);
    for (size_t i = 0; i < sizeof seal; i++)
        sleet_buf_printf(cookie, "%02x", seal[i]);
}

static enum right right_of_cookie(const struct access *access, const char *cookie)
{
    enum right found = RIGHT_NONE;
    int64_t until_ms = strtoll(cookie, NULL, 10);
    for (enum right right = RIGHT_READ; right < RIGHT_COUNT && until_ms > sleet_wall_ms(); right++) {
        if (!access->tokens[right])
            continue;
        sleet_buf expected = {0};
        sleet_access_sign(access, right, until_ms, &expected);
        if (is_secret(sleet_str_of(cookie), sleet_buf_str(&expected)))
            found = right;
        sleet_buf_free(&expected);
    }
    return found;
}

enum right sleet_access_of_request(const struct access *access, const sleet_exchange *exchange)
{
    if (!access_uses_tokens(access))
        return exchange->on_loopback ? RIGHT_ACT : RIGHT_NONE;
    const char *credentials = sleet_exchange_header(exchange, "Authorization");
    if (credentials && strncasecmp(credentials, BEARER, strlen(BEARER)) == 0)
        return sleet_access_of_token(access, sleet_str_of(credentials + strlen(BEARER)));
    const char *cookie = sleet_exchange_cookie(exchange, SESSION_COOKIE);
    return cookie ? right_of_cookie(access, cookie) : RIGHT_NONE;
}

bool sleet_is_cross_origin(const sleet_exchange *exchange)
{
    const char *origin = sleet_exchange_header(exchange, "Origin");
    if (origin) {
        /* The scheme is left out, since a proxy may have added TLS. */
        const char *authority = strstr(origin, "://");
        const char *host = sleet_exchange_header(exchange, "Host");
        if (!authority || !host || strcasecmp(authority + 3, host) != 0)
            return true;
    }
    const char *site = sleet_exchange_header(exchange, "Sec-Fetch-Site");
    const char *purpose = sleet_exchange_header(exchange, "Sec-Fetch-Dest");
    bool is_link = purpose && strcmp(purpose, "document") == 0 && strcmp(exchange->method, "GET") == 0;
    return site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 && !is_link;
}

bool sleet_is_misdirected(const sleet_exchange *exchange)
{
    const char *host = sleet_exchange_header(exchange, "Host");
    if (!host || !exchange->on_loopback)
        return false;
    char *name = sleet_format("%.*s", (int)strcspn(host, host[0] == '[' ? "]" : ":"), host);
    unsigned char octets[4];
    bool is_local = strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1") == 0 ||
                    (inet_pton(AF_INET, name, octets) == 1 && octets[0] == IN_LOOPBACKNET);
    free(name);
    return !is_local;
}
