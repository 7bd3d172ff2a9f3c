/* The one error convention: the failing function fills the caller's sleet_error and returns false or NULL,
 * callers add context, and whoever handles it logs once. Running out of memory ends the process instead. */
#ifndef SLEET_ERROR_H
#define SLEET_ERROR_H

#include <stdbool.h>

#define SLEET_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum sleet_error_kind {
    SLEET_ERR_INPUT = 1, /* This tuple is bad: it goes to the rejects topic and work goes on. */
    SLEET_ERR_RETRY,     /* An outside system failed: recover and try again. */
    SLEET_ERR_CONFIG,    /* Wrong usage or configuration: exit status 2. */
    SLEET_ERR_FATAL,     /* Going on could give wrong results: exit status 1. */
} sleet_error_kind;

typedef struct sleet_error {
    sleet_error_kind kind;
    const char *reason; /* With SLEET_ERR_INPUT: a static word such as "malformed". */
    char message[768];
} sleet_error;

/* The message for stored state that cannot be trusted. */
#define SLEET_DAMAGED(cause)                                                                                 \
    "stored state is damaged: " cause "; `sleet reset --rebuild` rebuilds it from Kafka"

/* Both return false, so that `return sleet_fail(...)` reads well. */
bool sleet_fail(sleet_error *err, sleet_error_kind kind, const char *format, ...) SLEET_PRINTF(3, 4);
bool sleet_reject(sleet_error *err, const char *reason, const char *format, ...) SLEET_PRINTF(3, 4);

/* Puts "context: " before the message. Returns false. */
bool sleet_error_prefix(sleet_error *err, const char *format, ...) SLEET_PRINTF(2, 3);

#endif
