#include "redis/url.h"

#include <curl/curl.h>
#include <stdlib.h>

#define UNIX_SCHEME "unix://"
#define REDIS_PORT 6379
#define SENTINEL_PORT 26379

static const struct {
    const char *prefix;
    sleet_redis_form form;
    bool tls;
} schemes[] = {
    {"redis://", SLEET_REDIS_SINGLE, false},
    {"rediss://", SLEET_REDIS_SINGLE, true},
    {"redis+sentinel://", SLEET_REDIS_SENTINEL, false},
    {"rediss+sentinel://", SLEET_REDIS_SENTINEL, true},
    {"redis+cluster://", SLEET_REDIS_CLUSTER, false},
    {"rediss+cluster://", SLEET_REDIS_CLUSTER, true},
};

static const char *const forms[] = {
    [SLEET_REDIS_SINGLE] = ("redis://[[user]:password@]host[:port][/database] (or start with rediss://, "
                            "redis+sentinel://, redis+cluster:// or unix:///)"),
    [SLEET_REDIS_SENTINEL] = "redis+sentinel://[[user]:password@]host[:port],.../master[/database]",
    [SLEET_REDIS_CLUSTER] = "redis+cluster://[[user]:password@]host[:port],...",
};

/* NULL if empty. */
static const char *keep(sleet_redis_url *url, const char *text, size_t len)
{
    return len ? sleet_arena_copy(&url->memory, (sleet_str){text, len}) : NULL;
}

static const char *part_of(sleet_redis_url *url, CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *found = NULL;
    if (curl_url_get(parsed, part, &found, flags) != CURLUE_OK)
        return NULL;
    const char *copy = keep(url, found, strlen(found));
    curl_free(found);
    return copy;
}

static bool add_host(sleet_redis_url *url, CURLU *parsed)
{
    const char *name = part_of(url, parsed, CURLUPART_HOST, CURLU_URLDECODE);
    const char *port = part_of(url, parsed, CURLUPART_PORT, 0);
    if (!name || url->host_count == (url->form == SLEET_REDIS_SINGLE ? 1 : SLEET_REDIS_HOSTS_MAX))
        return false;
    int usual = url->form == SLEET_REDIS_SENTINEL ? SENTINEL_PORT : REDIS_PORT;
    url->hosts[url->host_count].name = name[0] == '[' ? keep(url, name + 1, strlen(name) - 2) : name;
    url->hosts[url->host_count].port = port ? (int)strtol(port, NULL, 10) : usual;
    return url->hosts[url->host_count++].port > 0;
}

/* curl takes one host, so it is given the URL once with each. `text` follows the scheme. */
static bool parse_hosts(sleet_redis_url *url, const char *text, CURLU *parsed)
{
    const char *end = text + strcspn(text, "/?#");
    const char *at_sign = memrchr(text, '@', (size_t)(end - text));
    const char *first = at_sign ? at_sign + 1 : text;
    bool ok = true;
    for (const char *host = first; ok && host <= end;) {
        size_t len = strcspn(host, ",/?#");
        char *single = sleet_format("redis://%.*s%.*s%s", (int)(first - text), text, (int)len, host, end);
        ok = len && curl_url_set(parsed, CURLUPART_URL, single, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
             add_host(url, parsed);
        free(single);
        host += len + 1;
    }
    return ok;
}

static bool parse_path(sleet_redis_url *url, const char *path)
{
    const char *rest = path ? path + 1 : "";
    if (url->form == SLEET_REDIS_SENTINEL) {
        size_t len = strcspn(rest, "/");
        if (!(url->master = keep(url, rest, len)))
            return false;
        rest += len + (rest[len] == '/');
    }
    if (url->form == SLEET_REDIS_CLUSTER)
        return !rest[0] || strcmp(rest, "0") == 0;
    url->login.database = keep(url, rest, strlen(rest));
    return !rest[strspn(rest, "0123456789")];
}

static bool parse_option(sleet_redis_url *url, const char *text, size_t len, sleet_error *err)
{
    bool sentinel = url->form == SLEET_REDIS_SENTINEL;
    const struct {
        const char *name;
        const char **value;
        const char *lacking;
    } options[] = {
        {"password_file", &url->login.password_file, url->login.password ? "no password beside it" : NULL},
        {"ca_file", &url->ca_file, url->tls ? NULL : "rediss"},
        {"cert_file", &url->cert_file, url->tls ? NULL : "rediss"},
        {"key_file", &url->key_file, url->tls ? NULL : "rediss"},
        {"sentinel_user", &url->sentinel_login.user, sentinel ? NULL : "+sentinel"},
        {"sentinel_password_file", &url->sentinel_login.password_file, sentinel ? NULL : "+sentinel"},
    };
    sleet_str name = {text, strcspn(text, "=&")};
    for (size_t i = 0; i < SLEET_COUNT(options) && name.len + 1 < len; i++) {
        if (!sleet_str_equal(name, sleet_str_of(options[i].name)))
            continue;
        char *value = curl_easy_unescape(NULL, text + name.len + 1, (int)(len - name.len - 1), NULL);
        *options[i].value = keep(url, value, strlen(value));
        curl_free(value);
        return !options[i].lacking || sleet_fail(err, SLEET_ERR_CONFIG, "%s needs a Redis URL with %s",
                                                 options[i].name, options[i].lacking);
    }
    return sleet_fail(
        err, SLEET_ERR_CONFIG,
        "the Redis URL's options are password_file, ca_file, cert_file, key_file, sentinel_user "
        "and sentinel_password_file, written ?name=value&name=value");
}

static bool parse_query(sleet_redis_url *url, const char *query, sleet_error *err)
{
    while (query && *query) {
        size_t len = strcspn(query, "&");
        if (!parse_option(url, query, len, err))
            return false;
        query += len + (query[len] == '&');
    }
    return !url->key_file || url->cert_file ||
           sleet_fail(err, SLEET_ERR_CONFIG, "key_file needs a Redis URL with cert_file");
}

bool sleet_redis_url_parse(sleet_redis_url *url, const char *text, sleet_error *err)
{
    if (strncmp(text, UNIX_SCHEME "/", strlen(UNIX_SCHEME "/")) == 0) {
        url->hosts[url->host_count++].name =
            sleet_arena_copy(&url->memory, sleet_str_of(text + strlen(UNIX_SCHEME)));
        return true;
    }
    const char *rest = NULL;
    for (size_t i = 0; i < SLEET_COUNT(schemes); i++) {
        if (strncmp(text, schemes[i].prefix, strlen(schemes[i].prefix)) != 0)
            continue;
        rest = text + strlen(schemes[i].prefix);
        url->form = schemes[i].form;
        url->tls = schemes[i].tls;
    }
    CURLU *parsed = curl_url();
    bool ok = rest && parse_hosts(url, rest, parsed) && !part_of(url, parsed, CURLUPART_FRAGMENT, 0) &&
              parse_path(url, part_of(url, parsed, CURLUPART_PATH, CURLU_URLDECODE));
    url->login.user = part_of(url, parsed, CURLUPART_USER, CURLU_URLDECODE);
    url->login.password = part_of(url, parsed, CURLUPART_PASSWORD, CURLU_URLDECODE);
    const char *query = part_of(url, parsed, CURLUPART_QUERY, 0);
    curl_url_cleanup(parsed);
    return ok ? parse_query(url, query, err)
              : sleet_fail(
                    err, SLEET_ERR_CONFIG,
                    "the Redis URL must read %s, with special characters in the password percent-encoded",
                    forms[url->form]);
}
