/* One request and its answer. */
#ifndef SLEET_HTTP_EXCHANGE_H
#define SLEET_HTTP_EXCHANGE_H

#include <sleet/buffer.h>

typedef struct sleet_socket sleet_socket;

typedef struct sleet_http_parameter {
    sleet_str name; /* Both are decoded, and followed by a zero. */
    sleet_str value;
} sleet_http_parameter;

typedef struct sleet_exchange {
    const char *method; /* HEAD comes as GET. */
    const char *path;   /* Still percent-encoded. */
    sleet_buf parameters;
    sleet_buf body;
    bool body_too_long;  /* It was not read. */
    bool on_loopback;    /* The server listens there alone. */
    size_t unsent_bytes; /* Of the answers that other clients have yet to take. */

    int status;
    const char *content_type;
    sleet_buf answer;

    /* See websocket.h. */
    void (*converse)(sleet_socket *socket, void *context);
    void *converse_context;

    /* The server's own. */
    struct MHD_Connection *connection;
    sleet_buf headers; /* Of the answer: a name, then a value, each followed by a zero. */
} sleet_exchange;

/* NULL when absent. */
const char *sleet_exchange_header(const sleet_exchange *exchange, const char *name);
const char *sleet_exchange_cookie(const sleet_exchange *exchange, const char *name);

/* Copies both. */
void sleet_exchange_add_header(sleet_exchange *exchange, const char *name, const char *value);

/* Percent-decodes into a new text, for free(), which may hold zeros. */
sleet_str sleet_http_decode(sleet_str encoded);

/* For the server. */
void sleet_exchange_read_query(sleet_exchange *exchange);
void sleet_exchange_release(sleet_exchange *exchange);

#endif
