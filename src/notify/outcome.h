/* What a request's result means for its message. */
#ifndef SLEET_NOTIFY_OUTCOME_H
#define SLEET_NOTIFY_OUTCOME_H

#include "notify/service.h"

typedef struct sleet_response {
    CURLcode error;
    long status; /* 0 if no final one arrived. */
    int64_t retry_after_s;
    sleet_str body;
} sleet_response;

typedef enum sleet_verdict {
    SLEET_ACCEPTED,
    SLEET_REFUSED,       /* This message can never be sent, but others can. */
    SLEET_FAILED,        /* Try this message again. */
    SLEET_UNAVAILABLE,   /* Any message would fare the same for now: the whole channel waits. */
    SLEET_MISCONFIGURED, /* The same, until somebody repairs the settings or the account. */
} sleet_verdict;

typedef struct sleet_outcome {
    sleet_verdict verdict;
    int64_t retry_after_ms; /* 0 unless the service asked for a wait. */
    char cause[384];        /* Safe to log. */
} sleet_outcome;

sleet_outcome sleet_outcome_of(const sleet_channel_settings *settings, const sleet_response *response);

#endif
