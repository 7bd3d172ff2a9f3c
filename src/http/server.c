#include "http/server.h"

#include <civetweb.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"

struct sleet_http {
    struct mg_context *server;
    const sleet_page *pages;
    void *context;
    pthread_rwlock_t lock;
    bool retired;
    char start_problem[256];
};

static int write_page(sleet_http *http, const sleet_page *page, sleet_buf *body)
{
    pthread_rwlock_rdlock(&http->lock);
    int status = http->retired ? 503 : page->write(http->context, body);
    pthread_rwlock_unlock(&http->lock);
    return status;
}

static int on_request(struct mg_connection *connection)
{
    const struct mg_request_info *request = mg_get_request_info(connection);
    sleet_http *http = request->user_data;
    const sleet_page *page = http->pages;
    while (page->path && (!request->local_uri || strcmp(page->path, request->local_uri) != 0))
        page++;

    bool head = strcmp(request->request_method, "HEAD") == 0;
    sleet_buf body = {0};
    int status = 404;
    if (page->path)
        status = head || strcmp(request->request_method, "GET") == 0 ? write_page(http, page, &body) : 405;
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nAllow: GET, HEAD\r\n"
              "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n",
              status, mg_get_response_code_text(connection, status),
              page->path ? page->content_type : "text/plain", body.len);
    if (!head && body.len)
        mg_write(connection, body.data, body.len);
    sleet_buf_free(&body);
    return status;
}

/* Only the first complaint of start-up is kept: later ones are about clients, and are theirs to see. */
static int on_log(const struct mg_connection *connection, const char *message)
{
    sleet_http *http = mg_get_user_data(mg_get_context(connection));
    if (!mg_get_request_info(connection)->remote_port && !http->start_problem[0])
        snprintf(http->start_problem, sizeof http->start_problem, "%s", message);
    return 1;
}

sleet_http *sleet_http_start(const char *address, const sleet_page *pages, void *context, sleet_error *err)
{
    sleet_http *http = sleet_alloc(1, sizeof *http);
    http->pages = pages;
    http->context = context;
    pthread_rwlock_init(&http->lock, NULL);
    const char *options[] = {"listening_ports",    address, "num_threads", "8",
                             "request_timeout_ms", "2000",  NULL};
    const struct mg_callbacks callbacks = {.begin_request = on_request, .log_message = on_log};
    http->server = mg_start(&callbacks, http, options);
    if (!http->server) {
        sleet_fail(err, SLEET_ERR_CONFIG,
                   "cannot serve HTTP on %s (%s); choose another address with SLEET_HTTP or `http`", address,
                   http->start_problem);
        free(http);
        return NULL;
    }
    struct mg_server_port port = {0};
    mg_get_server_ports(http->server, 1, &port);
    sleet_log(SLEET_LOG_INFO, "http: listening on %.*s:%d", (int)(strrchr(address, ':') - address), address,
              port.port);
    return http;
}

void sleet_http_retire(sleet_http *http)
{
    if (!http)
        return;
    pthread_rwlock_wrlock(&http->lock);
    http->retired = true;
    pthread_rwlock_unlock(&http->lock);
}
