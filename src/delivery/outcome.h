/* What a request's result means for its message. */
#ifndef SLEET_DELIVERY_OUTCOME_H
#define SLEET_DELIVERY_OUTCOME_H

#include <stdint.h>

#include <curl/curl.h>

#include <sleet/buffer.h>

typedef struct sleet_response {
    CURLcode error;
    long status; /* 0 if no final one arrived. */
    int64_t retry_after_s;
    sleet_str body;
    CURL *handle;     /* For its headers. */
    bool preliminary; /* As its request was. */
} sleet_response;

typedef enum sleet_verdict {
    SLEET_ACCEPTED,
    SLEET_REFUSED,       /* This message can never be sent, but others can. */
    SLEET_FAILED,        /* Try this message again. */
    SLEET_UNAVAILABLE,   /* Any message would fare the same for now: all of them wait. */
    SLEET_MISCONFIGURED, /* The same, until somebody repairs the settings or the account. */
} sleet_verdict;

typedef struct sleet_outcome {
    sleet_verdict verdict;
    int64_t retry_after_ms; /* 0 unless the service asked for a wait. */
    char cause[384];        /* Safe to log. */
} sleet_outcome;

/* By the status alone. */
sleet_outcome sleet_outcome_of(const sleet_response *response);

/* Adds the service's own words to the cause. Any piece of `secret` is masked, but not other encodings of it.
 * `secret` may be NULL. */
void sleet_outcome_quote(sleet_outcome *outcome, sleet_str words, const char *secret);

/* Turns what looked like a refusal of one message into a fault of the settings, which keeps the message. */
void sleet_outcome_blame_settings(sleet_outcome *outcome);

#endif
