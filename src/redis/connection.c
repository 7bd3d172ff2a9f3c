#include "redis/connection.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/time.h>

#define TIMEOUT_SECONDS 5
#define UNIX_SCHEME "unix://"

struct sleet_redis {
    char *host; /* Or the socket's path, when `port` is 0. */
    int port;
    char *user;
    char *password;
    char *database;
    char *address; /* For messages. */
    redisContext *context;
};

static char *url_part(CURLU *url, CURLUPart part)
{
    char *found = NULL;
    if (curl_url_get(url, part, &found, CURLU_URLDECODE) != CURLUE_OK)
        return NULL;
    char *copy = found[0] ? sleet_format("%s", found) : NULL;
    curl_free(found);
    return copy;
}

static bool parse_tcp_url(sleet_redis *redis, const char *text)
{
    CURLU *url = curl_url();
    bool ok = strncmp(text, "redis://", strlen("redis://")) == 0 &&
              curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    char *host = url_part(url, CURLUPART_HOST);
    char *port = url_part(url, CURLUPART_PORT);
    char *path = url_part(url, CURLUPART_PATH);
    char *query = url_part(url, CURLUPART_QUERY);
    char *fragment = url_part(url, CURLUPART_FRAGMENT);
    redis->user = url_part(url, CURLUPART_USER);
    redis->password = url_part(url, CURLUPART_PASSWORD);
    redis->port = port ? (int)strtol(port, NULL, 10) : 6379;

    const char *database = path ? path + 1 : "";
    ok = ok && host && redis->port > 0 && !query && !fragment &&
         database[strspn(database, "0123456789")] == '\0';
    if (ok) {
        bool bracketed = host[0] == '[';
        redis->host = sleet_format("%.*s", (int)strlen(host) - 2 * bracketed, host + bracketed);
        redis->address = sleet_format("%s:%d", host, redis->port);
        redis->database = database[0] ? sleet_format("%s", database) : NULL;
    }
    free(host);
    free(port);
    free(path);
    free(query);
    free(fragment);
    curl_url_cleanup(url);
    return ok;
}

sleet_redis *sleet_redis_new(const char *url, sleet_error *err)
{
    sleet_redis *redis = sleet_alloc(1, sizeof *redis);
    if (strncmp(url, UNIX_SCHEME "/", strlen(UNIX_SCHEME "/")) == 0) {
        redis->host = sleet_format("%s", url + strlen(UNIX_SCHEME));
        redis->address = sleet_format("%s", redis->host);
        return redis;
    }
    if (parse_tcp_url(redis, url))
        return redis;

    sleet_redis_free(redis);
    if (strncmp(url, "rediss:", strlen("rediss:")) == 0)
        sleet_fail(err, SLEET_ERR_CONFIG,
                   "the Redis URL asks for TLS (rediss://), which Sleet does not support");
    else
        sleet_fail(err, SLEET_ERR_CONFIG,
                   "the Redis URL must read redis://[[user]:password@]host[:port][/database], with special "
                   "characters in the password percent-encoded, or unix:///path");
    return NULL;
}

static void disconnect(sleet_redis *redis)
{
    if (redis->context)
        redisFree(redis->context);
    redis->context = NULL;
}

void sleet_redis_free(sleet_redis *redis)
{
    if (!redis)
        return;
    disconnect(redis);
    free(redis->host);
    free(redis->user);
    free(redis->password);
    free(redis->database);
    free(redis->address);
    free(redis);
}

static bool fail(sleet_redis *redis, sleet_error_kind kind, const char *cause, sleet_error *err)
{
    sleet_fail(err, kind, "Redis at %s: %s", redis->address, cause);
    disconnect(redis);
    return false;
}

static bool append(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err)
{
    const char **data = sleet_alloc(count, sizeof *data);
    size_t *lengths = sleet_alloc(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        data[i] = arguments[i].data ? arguments[i].data : "";
        lengths[i] = arguments[i].len;
    }
    int status = redisAppendCommandArgv(redis->context, (int)count, data, lengths);
    free(data);
    free(lengths);
    return status == REDIS_OK || fail(redis, SLEET_ERR_RETRY, redis->context->errstr, err);
}

static bool greet(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err)
{
    redisReply *reply = append(redis, arguments, count, err) ? sleet_redis_receive(redis, err) : NULL;
    bool ok = reply != NULL;
    freeReplyObject(reply);
    return ok;
}

static bool authenticate(sleet_redis *redis, sleet_error *err)
{
    sleet_str command[3] = {sleet_str_of("AUTH")};
    size_t count = 1;
    if (redis->user)
        command[count++] = sleet_str_of(redis->user);
    if (redis->password)
        command[count++] = sleet_str_of(redis->password);
    if (count == 1 || greet(redis, command, count, err))
        return true;
    /* That answer goes on to quote the password. */
    if (strstr(err->message, "unknown command"))
        fail(redis, SLEET_ERR_CONFIG, "authentication failed: the server does not know AUTH", err);
    return false;
}

static bool connect_once(sleet_redis *redis, sleet_error *err)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    redis->context = redis->port ? redisConnectWithTimeout(redis->host, redis->port, timeout)
                                 : redisConnectUnixWithTimeout(redis->host, timeout);
    if (!redis->context)
        return fail(redis, SLEET_ERR_RETRY, "out of memory", err);
    if (redis->context->err || redisSetTimeout(redis->context, timeout) != REDIS_OK)
        return fail(redis, SLEET_ERR_RETRY, redis->context->errstr, err);
    return authenticate(redis, err) &&
           (!redis->database ||
            greet(redis, (sleet_str[]){sleet_str_of("SELECT"), sleet_str_of(redis->database)}, 2, err));
}

bool sleet_redis_send(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err)
{
    return (redis->context || connect_once(redis, err)) && append(redis, arguments, count, err);
}

static sleet_error_kind kind_of(const char *reply)
{
    static const char *const misconfigured[] = {"NOAUTH",   "WRONGPASS",    "NOPERM", "ERR invalid password",
                                                "ERR AUTH", "ERR DB index", "MOVED"};
    for (size_t i = 0; i < SLEET_COUNT(misconfigured); i++)
        if (strncmp(reply, misconfigured[i], strlen(misconfigured[i])) == 0)
            return SLEET_ERR_CONFIG;
    return strstr(reply, "WRONGTYPE") ? SLEET_ERR_FATAL : SLEET_ERR_RETRY;
}

redisReply *sleet_redis_receive(sleet_redis *redis, sleet_error *err)
{
    void *answer = NULL;
    if (!redis->context) {
        fail(redis, SLEET_ERR_RETRY, "the connection was lost", err);
        return NULL;
    }
    if (redisGetReply(redis->context, &answer) != REDIS_OK) {
        bool timed_out = redis->context->err == REDIS_ERR_IO && errno == EAGAIN;
        fail(redis, SLEET_ERR_RETRY, timed_out ? "no answer in time" : redis->context->errstr, err);
        return NULL;
    }
    redisReply *reply = answer;
    if (reply->type != REDIS_REPLY_ERROR)
        return reply;
    fail(redis, kind_of(reply->str), reply->str, err);
    freeReplyObject(reply);
    return NULL;
}

redisReply *sleet_redis_call(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err)
{
    return sleet_redis_send(redis, arguments, count, err) ? sleet_redis_receive(redis, err) : NULL;
}
