#include "http/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/log.h"
#include "http/websocket.h"

#define IDLE_SECONDS 15U

typedef struct client {
    int fd;
    bool listed;
    TAILQ_ENTRY(client) by_age;
    sleet_exchange exchange;
} client;

struct sleet_http {
    struct MHD_Daemon *daemon;
    sleet_http_handler *handle;
    void *context;
    bool on_loopback;
    _Atomic bool stopping;
    _Atomic size_t unsent_bytes;

    pthread_mutex_t lock;
    TAILQ_HEAD(, client) clients; /* Those that may be cut off. */
    size_t client_count;
};

static void unlist(sleet_http *http, client *one)
{
    if (one->listed) {
        TAILQ_REMOVE(&http->clients, one, by_age);
        http->client_count--;
    }
    one->listed = false;
}

static void finish(sleet_http *http, sleet_exchange *exchange)
{
    http->unsent_bytes -= exchange->answer.len;
    sleet_exchange_release(exchange);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event)
{
    sleet_http *http = context;
    client *one = *slot;
    pthread_mutex_lock(&http->lock);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        if (http->client_count == SLEET_HTTP_CONNECTIONS_MAX) {
            client *oldest = TAILQ_FIRST(&http->clients);
            shutdown(oldest->fd, SHUT_RDWR);
            unlist(http, oldest);
        }
        *slot = one = sleet_alloc(1, sizeof *one);
        one->fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        one->listed = true;
        TAILQ_INSERT_TAIL(&http->clients, one, by_age);
        http->client_count++;
    } else {
        unlist(http, one);
        finish(http, &one->exchange);
        free(one);
    }
    pthread_mutex_unlock(&http->lock);
}

static client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_upgrade(void *context, struct MHD_Connection *connection, void *request, const char *early,
                       size_t early_len, MHD_socket fd, struct MHD_UpgradeResponseHandle *upgrade)
{
    sleet_http *http = context;
    pthread_mutex_lock(&http->lock);
    unlist(http, client_of(connection));
    pthread_mutex_unlock(&http->lock);
    sleet_socket_run(request, fd, (sleet_str){early, early_len}, &http->stopping);
    MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

static enum MHD_Result answer(sleet_http *http, sleet_exchange *exchange)
{
    exchange->unsent_bytes = http->unsent_bytes;
    http->handle(http->context, exchange);
    http->unsent_bytes += exchange->answer.len;
    struct MHD_Response *response =
        exchange->converse ? MHD_create_response_for_upgrade(on_upgrade, http)
                           : MHD_create_response_from_buffer(exchange->answer.len, exchange->answer.data,
                                                             MHD_RESPMEM_PERSISTENT);
    if (exchange->content_type)
        MHD_add_response_header(response, "Content-Type", exchange->content_type);
    for (size_t at = 0; at < exchange->headers.len;) {
        const char *name = exchange->headers.data + at;
        const char *value = name + strlen(name) + 1;
        MHD_add_response_header(response, name, value);
        at += strlen(name) + strlen(value) + 2;
    }
    enum MHD_Result queued = MHD_queue_response(exchange->connection, (unsigned)exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Called for the headers, for each part of the body, and at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *part, size_t *part_len,
                                  void **request)
{
    (void)version;
    sleet_http *http = context;
    sleet_exchange *exchange = *request;
    if (!exchange) {
        *request = exchange = &client_of(connection)->exchange;
        *exchange = (sleet_exchange){.method = strcmp(method, "HEAD") == 0 ? "GET" : method,
                                     .path = path,
                                     .on_loopback = http->on_loopback,
                                     .connection = connection};
        sleet_exchange_read_query(exchange);
        const char *length = sleet_exchange_header(exchange, "Content-Length");
        exchange->body_too_long = length && strtoull(length, NULL, 10) > SLEET_HTTP_BODY_BYTES_MAX;
        return exchange->body_too_long ? answer(http, exchange) : MHD_YES;
    }
    if (*part_len == 0)
        return answer(http, exchange);
    /* No answer can be given in the middle of a chunked body. */
    if (exchange->body.len + *part_len > SLEET_HTTP_BODY_BYTES_MAX)
        return MHD_NO;
    sleet_buf_append(&exchange->body, part, *part_len);
    *part_len = 0;
    return MHD_YES;
}

static void on_answered(void *context, struct MHD_Connection *connection, void **request,
                        enum MHD_RequestTerminationCode how)
{
    (void)connection, (void)how;
    if (*request)
        finish(context, *request);
}

/* A path must be split before it is decoded, as an id may hold a slash. */
static size_t leave_encoded(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context, (void)connection;
    return strlen(text);
}

static bool is_loopback(const struct addrinfo *place)
{
    if (place->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)place->ai_addr)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)place->ai_addr)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

/* Returns the socket, or -1 and the problem. A name stands for its IPv4 address. */
static int listen_on(const char *address, bool *on_loopback, const char **problem)
{
    const char *colon = strrchr(address, ':');
    int bracket = address[0] == '[';
    char *host = sleet_format("%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    const struct addrinfo wanted = {.ai_family = bracket ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *place = NULL;
    int failure = getaddrinfo(host, colon + 1, &wanted, &place);
    free(host);
    if (failure) {
        *problem = gai_strerror(failure);
        return -1;
    }
    *on_loopback = is_loopback(place);
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, place->ai_addr, place->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0) {
        *problem = strerror(errno);
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(place);
    return fd;
}

static void announce(const char *address, int port)
{
    char *host = sleet_format("%.*s", (int)(strrchr(address, ':') - address), address);
    bool is_any = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "[::]") == 0;
    sleet_log(SLEET_LOG_INFO, "http: listening on %s:%d", host, port);
    sleet_log(SLEET_LOG_INFO, "dashboard: http://%s:%d/", is_any ? "127.0.0.1" : host, port);
    free(host);
}

sleet_http *sleet_http_start(const char *address, sleet_http_handler *handle, void *context, sleet_error *err)
{
    sleet_http *http = sleet_alloc(1, sizeof *http);
    http->handle = handle;
    http->context = context;
    pthread_mutex_init(&http->lock, NULL);
    TAILQ_INIT(&http->clients);

    const char *problem = "the server did not start";
    int fd = listen_on(address, &http->on_loopback, &problem);
    /* The library's own limit leaves room for WebSockets, and for connections that are being cut off. */
    if (fd >= 0)
        http->daemon = MHD_start_daemon(
            MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_ALLOW_UPGRADE, 0,
            NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
            2U * SLEET_HTTP_CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
            MHD_OPTION_NOTIFY_CONNECTION, on_connection, http, MHD_OPTION_NOTIFY_COMPLETED, on_answered, http,
            MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL, MHD_OPTION_END);
    if (!http->daemon) {
        sleet_fail(err, SLEET_ERR_CONFIG,
                   "cannot serve HTTP on %s (%s); choose another address with SLEET_HTTP or `http`", address,
                   problem);
        sleet_http_stop(http);
        return NULL;
    }
    announce(address, sleet_http_port(http));
    return http;
}

int sleet_http_port(const sleet_http *http)
{
    return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void sleet_http_stop(sleet_http *http)
{
    if (!http)
        return;
    http->stopping = true;
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    pthread_mutex_destroy(&http->lock);
    free(http);
}
