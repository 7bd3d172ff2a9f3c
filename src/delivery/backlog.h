/* The messages that one courier has read and not yet settled: which goes next, and when. It does no I/O and
 * reads no clock. Operations walk the list, which is short. */
#ifndef SLEET_DELIVERY_BACKLOG_H
#define SLEET_DELIVERY_BACKLOG_H

#include <stdint.h>

#include <sleet/buffer.h>

#include "delivery/ledger.h"

#define SLEET_BACKLOG_MESSAGES 1024
#define SLEET_BACKOFF_MS_MAX 30000

typedef struct sleet_message {
    sleet_digest identity;
    sleet_digest lane; /* Messages of one lane go one at a time, in order. */
    int32_t partition;
    int64_t offset;
    const char *recipient;
    sleet_buf body;

    /* For whoever made the message. The note is freed with it. */
    sleet_buf note;
    void *context;

    /* The backlog's own. */
    struct sleet_message *next;
    struct sleet_message *next_in_lane;
    int64_t due_ms;
    unsigned failures;
    unsigned strikes;
    uint64_t sent_at_failure;
    bool has_failed;
    bool behind_another;
    bool in_flight;
} sleet_message;

/* No span of time has more than `rate` messages a second, plus `burst`. A rate of 0 is no limit. */
typedef struct sleet_pace {
    double rate;
    double burst; /* At least 1. */
} sleet_pace;

/* Starts zeroed but for `seed`, which spreads the retries, and `pace`. */
typedef struct sleet_backlog {
    sleet_message *first;
    size_t count;
    int64_t held_until_ms;
    unsigned holds;
    unsigned seed;
    sleet_pace pace;
    double paid_until_ms; /* When the messages taken so far would have gone, evenly spaced. */
} sleet_backlog;

/* Copies `message` and takes its buffers. The caller stops adding records at SLEET_BACKLOG_MESSAGES. */
void sleet_backlog_add(sleet_backlog *backlog, const sleet_message *message, int64_t now_ms);

/* When sleet_backlog_take will next have a message, or INT64_MAX. */
int64_t sleet_backlog_due_ms(const sleet_backlog *backlog);

/* The message that has been due longest, now in flight, or NULL. */
sleet_message *sleet_backlog_take(sleet_backlog *backlog, int64_t now_ms);

/* Each ends a flight. A skipped message was not sent, and does not count against the pace. */
void sleet_backlog_remove(sleet_backlog *backlog, sleet_message *message);
void sleet_backlog_skip(sleet_backlog *backlog, sleet_message *message);
void sleet_backlog_retry(sleet_backlog *backlog, sleet_message *message, int64_t now_ms);

/* Notes a failure, given how many messages were ever sent. Returns how many of this message's failures came
 * after others had got through, which an outage does not raise. */
unsigned sleet_message_strike(sleet_message *message, uint64_t sent);

/* Holds every message back for `at_least_ms` or a back-off, whichever is longer. The back-off grows from one
 * hold to the next, until the caller zeroes `holds`. */
void sleet_backlog_hold(sleet_backlog *backlog, int64_t at_least_ms, int64_t now_ms);

/* The lowest offset of a partition that still has a message here, or INT64_MAX. */
int64_t sleet_backlog_oldest(const sleet_backlog *backlog, int32_t partition);

/* Drops all messages. A hold stays. */
void sleet_backlog_clear(sleet_backlog *backlog);

#endif
