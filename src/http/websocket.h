/* WebSockets on which the server talks and the client listens. Nothing is queued: sending waits. */
#ifndef SLEET_HTTP_WEBSOCKET_H
#define SLEET_HTTP_WEBSOCKET_H

#include <stdint.h>

#include "http/exchange.h"

#define SLEET_SOCKETS_MAX 64

/* Agrees to a request for a WebSocket. `converse` will then run on the connection's thread, unless the client
 * has gone. Fails with SLEET_ERR_CONFIG for any other request, and SLEET_ERR_RETRY if there are too many. */
bool sleet_socket_accept(sleet_exchange *exchange, void (*converse)(sleet_socket *socket, void *context),
                         void *context, sleet_error *err);

/* The request that it began with. */
sleet_exchange *sleet_socket_exchange(const sleet_socket *socket);

/* Both answer pings, and are false once the client has left or stopped reading, or the server is stopping. */
bool sleet_socket_send(sleet_socket *socket, sleet_str text);
bool sleet_socket_wait(sleet_socket *socket, int64_t ms);

/* For the server. `early` is what the client sent ahead of the answer. */
void sleet_socket_run(sleet_exchange *exchange, int fd, sleet_str early, const _Atomic bool *stopping);

#endif
