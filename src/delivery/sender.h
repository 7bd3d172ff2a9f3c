/* Makes HTTP requests to one endpoint, several at a time, on libcurl's multi interface. For one thread. */
#ifndef SLEET_DELIVERY_SENDER_H
#define SLEET_DELIVERY_SENDER_H

#include "delivery/backlog.h"
#include "delivery/outcome.h"

#define SLEET_REQUESTS_MAX SLEET_LEDGER_BATCH

/* Comes empty, but that `body` is the message's. */
typedef struct sleet_request {
    CURL *handle; /* For credentials and the method. What is set on it stays for later requests. */
    sleet_buf url;
    struct curl_slist *headers;
    sleet_str body;    /* With no `data`, the request is a GET. */
    sleet_buf storage; /* For a body that is not the message's. */
    bool preliminary;  /* It only fetches a token. Once that is accepted, the message is prepared again. */
} sleet_request;

void sleet_request_header(sleet_request *request, const char *format, ...) SLEET_PRINTF(2, 3);

typedef struct sleet_endpoint {
    const void *context;
    int64_t timeout_ms;
    size_t concurrency; /* From 1 to SLEET_REQUESTS_MAX. */

    /* Runs before every attempt, so that a signature is fresh and no secret is kept in a message. */
    void (*prepare)(const void *context, const sleet_message *message, sleet_request *request);

    /* Amends the outcome of a response that has a status. May be NULL. */
    void (*judge)(const void *context, const sleet_response *response, sleet_outcome *outcome);
} sleet_endpoint;

typedef struct sleet_sender sleet_sender;

/* Copies the endpoint. */
sleet_sender *sleet_sender_new(const sleet_endpoint *endpoint, sleet_error *err);

/* Abandons requests in flight. */
void sleet_sender_free(sleet_sender *sender);

size_t sleet_sender_in_flight(const sleet_sender *sender);

/* Needs fewer than the endpoint's `concurrency` in flight. Borrows the message until it has finished. */
void sleet_sender_post(sleet_sender *sender, sleet_message *message);

/* Sleeps until a request can move on, `wake_fd` is readable (unless it is -1) or the time is up; then moves
 * the requests on. */
void sleet_sender_wait(sleet_sender *sender, int wake_fd, int timeout_ms);

/* A message whose request has finished, or NULL. */
sleet_message *sleet_sender_finished(sleet_sender *sender, sleet_outcome *outcome);

#endif
