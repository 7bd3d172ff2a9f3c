#include "redis/node.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/time.h>

#include "base/secret.h"
#include "redis/tls.h"

#define TIMEOUT_SECONDS 5
#define WORDS_MAX 4
#define HEADER_BYTES_MAX 24
#define TLS_RECORD_BYTES 16384

struct sleet_redis_node {
    const sleet_redis_url *url;
    const sleet_redis_login *login;
    char *host;
    int port;
    redisContext *context;
    SSL *tls;
    sleet_buf unsent; /* Under TLS, where hiredis only parses. */
};

sleet_redis_node *sleet_node_new(const sleet_redis_url *url, const sleet_redis_login *login, const char *host,
                                 int port)
{
    sleet_redis_node *node = sleet_alloc(1, sizeof *node);
    *node = (sleet_redis_node){.url = url, .login = login, .host = sleet_format("%s", host), .port = port};
    return node;
}

void sleet_node_close(sleet_redis_node *node)
{
    SSL_free(node->tls);
    redisFree(node->context);
    sleet_buf_free(&node->unsent);
    node->tls = NULL;
    node->context = NULL;
}

void sleet_node_free(sleet_redis_node *node)
{
    if (!node)
        return;
    sleet_node_close(node);
    free(node->host);
    free(node);
}

const char *sleet_node_host(const sleet_redis_node *node)
{
    return node->host;
}

bool sleet_node_is_at(const sleet_redis_node *node, const char *host, int port)
{
    return node->port == port && strcmp(node->host, host) == 0;
}

bool sleet_node_is_open(const sleet_redis_node *node)
{
    return node->context != NULL;
}

/* For an error that is already filled. */
static bool give_up(sleet_redis_node *node, sleet_error *err)
{
    const char *kind = node->login == &node->url->sentinel_login ? "Redis Sentinel" : "Redis";
    sleet_node_close(node);
    if (!node->port)
        return sleet_error_prefix(err, "%s at %s", kind, node->host);
    return sleet_error_prefix(err, strchr(node->host, ':') ? "%s at [%s]:%d" : "%s at %s:%d", kind,
                              node->host, node->port);
}

bool sleet_node_fail(sleet_redis_node *node, sleet_error_kind kind, const char *cause, sleet_error *err)
{
    sleet_fail(err, kind, "%s", cause);
    return give_up(node, err);
}

/* By hand, as printf would be most of the cost of a command with thousands of arguments. */
static void put_header(sleet_buf *command, char kind, size_t number)
{
    char text[HEADER_BYTES_MAX];
    char *start = text + sizeof text;
    *--start = '\n';
    *--start = '\r';
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    *--start = kind;
    sleet_buf_append(command, start, (size_t)(text + sizeof text - start));
}

sleet_buf sleet_node_encode(const sleet_str *arguments, size_t count)
{
    sleet_buf command = {0};
    size_t bytes = HEADER_BYTES_MAX;
    for (size_t i = 0; i < count; i++)
        bytes += HEADER_BYTES_MAX + arguments[i].len;
    sleet_buf_reserve(&command, bytes);
    put_header(&command, '*', count);
    for (size_t i = 0; i < count; i++) {
        put_header(&command, '$', arguments[i].len);
        sleet_buf_append(&command, arguments[i].data, arguments[i].len);
        sleet_buf_append_text(&command, "\r\n");
    }
    return command;
}

static bool queue(sleet_redis_node *node, sleet_str command, sleet_error *err)
{
    if (node->tls)
        sleet_buf_append(&node->unsent, command.data, command.len);
    else if (redisAppendFormattedCommand(node->context, command.data, command.len) != REDIS_OK)
        return sleet_node_fail(node, SLEET_ERR_RETRY, node->context->errstr, err);
    return true;
}

static bool read_plain(sleet_redis_node *node, void **reply, sleet_error *err)
{
    if (redisGetReply(node->context, reply) == REDIS_OK)
        return true;
    bool timed_out = node->context->err == REDIS_ERR_IO && errno == EAGAIN;
    return sleet_fail(err, SLEET_ERR_RETRY, "%s", timed_out ? "no answer in time" : node->context->errstr);
}

static bool read_encrypted(sleet_redis_node *node, void **reply, sleet_error *err)
{
    if (node->unsent.len && !sleet_tls_write(node->tls, sleet_buf_str(&node->unsent), err))
        return false;
    sleet_buf_free(&node->unsent);
    redisReader *reader = node->context->reader;
    while (redisReaderGetReply(reader, reply) == REDIS_OK) {
        if (*reply)
            return true;
        char bytes[TLS_RECORD_BYTES];
        size_t len = sleet_tls_read(node->tls, bytes, sizeof bytes, err);
        if (!len)
            return false;
        redisReaderFeed(reader, bytes, len);
    }
    return sleet_fail(err, SLEET_ERR_RETRY, "%s", reader->errstr);
}

redisReply *sleet_node_read(sleet_redis_node *node, sleet_error *err)
{
    void *reply = NULL;
    if (!node->context)
        sleet_node_fail(node, SLEET_ERR_RETRY, "the connection was lost", err);
    else if (!(node->tls ? read_encrypted : read_plain)(node, &reply, err))
        give_up(node, err);
    return reply;
}

static sleet_error_kind kind_of(const char *reply)
{
    static const char *const misconfigured[] = {"NOAUTH",
                                                "WRONGPASS",
                                                "NOPERM",
                                                "ERR invalid password",
                                                "ERR AUTH",
                                                "ERR DB index",
                                                "ERR ACL failure",
                                                "ERR The user executing the script",
                                                "ERR This instance has cluster support disabled",
                                                "ERR unknown command 'SENTINEL'"};
    for (size_t i = 0; i < SLEET_COUNT(misconfigured); i++)
        if (strncmp(reply, misconfigured[i], strlen(misconfigured[i])) == 0)
            return SLEET_ERR_CONFIG;
    return strstr(reply, "WRONGTYPE") ? SLEET_ERR_FATAL : SLEET_ERR_RETRY;
}

redisReply *sleet_node_accept(sleet_redis_node *node, redisReply *reply, sleet_error *err)
{
    if (!reply || reply->type != REDIS_REPLY_ERROR)
        return reply;
    if (node->url->form != SLEET_REDIS_CLUSTER && strncmp(reply->str, "MOVED", strlen("MOVED")) == 0)
        sleet_node_fail(node, SLEET_ERR_CONFIG, "it is part of a cluster, which needs redis+cluster://", err);
    else
        sleet_node_fail(node, kind_of(reply->str), reply->str, err);
    freeReplyObject(reply);
    return NULL;
}

static redisReply *ask_open(sleet_redis_node *node, const char *const *words, sleet_error *err)
{
    sleet_str arguments[WORDS_MAX];
    size_t count = 0;
    for (; count < WORDS_MAX && words[count]; count++)
        arguments[count] = sleet_str_of(words[count]);
    sleet_buf command = sleet_node_encode(arguments, count);
    bool ok = queue(node, sleet_buf_str(&command), err);
    sleet_buf_free(&command);
    return ok ? sleet_node_accept(node, sleet_node_read(node, err), err) : NULL;
}

static bool greet(sleet_redis_node *node, const char *const *words, sleet_error *err)
{
    redisReply *reply = ask_open(node, words, err);
    bool ok = reply != NULL;
    freeReplyObject(reply);
    return ok;
}

static bool authenticate(sleet_redis_node *node, const char *user, const char *password, sleet_error *err)
{
    if ((!user && !password) ||
        greet(node, (const char *[]){"AUTH", user ? user : password, user ? password : NULL, NULL}, err))
        return true;
    /* That answer goes on to quote the password. */
    if (strstr(err->message, "unknown command"))
        sleet_node_fail(node, SLEET_ERR_CONFIG, "authentication failed: the server does not know AUTH", err);
    return false;
}

bool sleet_login_read_file(const sleet_redis_login *login, sleet_buf *password, sleet_error *err)
{
    return !login->password_file || sleet_read_secret(login->password_file, password, err) ||
           sleet_error_prefix(err, "the password file");
}

/* The file is read for each connection, so that a password can change under a running process. */
static bool log_in(sleet_redis_node *node, sleet_error *err)
{
    const sleet_redis_login *login = node->login;
    sleet_buf secret = {0};
    bool ok = sleet_login_read_file(login, &secret, err) || give_up(node, err);
    ok = ok && authenticate(node, login->user, secret.len ? sleet_buf_text(&secret) : login->password, err);
    sleet_buf_free(&secret);
    return ok && (!login->database || greet(node, (const char *[]){"SELECT", login->database, NULL}, err));
}

static bool ensure_open(sleet_redis_node *node, sleet_error *err)
{
    if (node->context)
        return true;
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    node->context = node->port ? redisConnectWithTimeout(node->host, node->port, timeout)
                               : redisConnectUnixWithTimeout(node->host, timeout);
    if (!node->context)
        return sleet_node_fail(node, SLEET_ERR_RETRY, "out of memory", err);
    if (node->context->err || redisSetTimeout(node->context, timeout) != REDIS_OK)
        return sleet_node_fail(node, SLEET_ERR_RETRY, node->context->errstr, err);
    if (node->url->tls && !(node->tls = sleet_tls_connect(node->url, node->context->fd, node->host, err)))
        return give_up(node, err);
    return log_in(node, err);
}

bool sleet_node_send(sleet_redis_node *node, sleet_str command, sleet_error *err)
{
    return ensure_open(node, err) && queue(node, command, err);
}

redisReply *sleet_node_ask(sleet_redis_node *node, const char *const *words, sleet_error *err)
{
    return ensure_open(node, err) ? ask_open(node, words, err) : NULL;
}
