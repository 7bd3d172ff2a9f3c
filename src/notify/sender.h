/* Posts one channel's requests, several at a time, on libcurl's multi interface. For one thread. */
#ifndef SLEET_NOTIFY_SENDER_H
#define SLEET_NOTIFY_SENDER_H

#include "notify/backlog.h"
#include "notify/outcome.h"

#define SLEET_REQUESTS_MAX 8

typedef struct sleet_sender sleet_sender;

/* The settings must outlive the result. */
sleet_sender *sleet_sender_new(const sleet_channel_settings *settings, sleet_error *err);

/* Abandons requests in flight. */
void sleet_sender_free(sleet_sender *sender);

size_t sleet_sender_in_flight(const sleet_sender *sender);

/* Needs fewer than SLEET_REQUESTS_MAX in flight. Borrows the message until it has finished. */
void sleet_sender_post(sleet_sender *sender, sleet_message *message);

/* Sleeps until a request can move on, `wake_fd` is readable (unless it is -1) or the time is up; then moves
 * the requests on. */
void sleet_sender_wait(sleet_sender *sender, int wake_fd, int timeout_ms);

/* A message whose request has finished, or NULL. */
sleet_message *sleet_sender_finished(sleet_sender *sender, sleet_outcome *outcome);

#endif
