/* An HTTP server with a thread for each connection. When there are too many, the oldest that is not a
 * WebSocket is cut off, so no number of slow clients can keep a new one out. */
#ifndef SLEET_HTTP_SERVER_H
#define SLEET_HTTP_SERVER_H

#include "http/exchange.h"

#define SLEET_HTTP_CONNECTIONS_MAX 256
#define SLEET_HTTP_BODY_BYTES_MAX 16384

typedef struct sleet_http sleet_http;

/* Runs on the connection's thread, and fills in the answer. */
typedef void sleet_http_handler(void *context, sleet_exchange *exchange);

/* `address` is host:port; port 0 takes a free one, which is logged. */
sleet_http *sleet_http_start(const char *address, sleet_http_handler *handle, void *context,
                             sleet_error *err);

int sleet_http_port(const sleet_http *http);

/* Cuts every connection off, and waits for the handlers. */
void sleet_http_stop(sleet_http *http);

#endif
