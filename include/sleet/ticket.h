/*
 * Acking later, for a bolt whose type has `on_wait`.
 *
 * The engine hands such a bolt a batch of tuples, then calls `on_wait` until the bolt has settled them all.
 * What is emitted for a held tuple goes on once that tuple is acked, in the order of the input, so the
 * results are the same in whatever order the acks come. If the bolt settles nothing for the topology's
 * `message_timeout`, every tuple that it holds fails as `timeout`.
 */
#ifndef SLEET_TICKET_H
#define SLEET_TICKET_H

#include <sleet/collector.h>

/* Never 0, and never used twice in a process. */
typedef uint64_t sleet_ticket;

/* In `execute`: returning true then no longer acks the tuple. Copy what you need of it. */
sleet_ticket sleet_hold(sleet_collector *out);

/* Makes a held tuple the current one, for emits, sleet_key and state, until the callback returns or resumes
 * another. Returns false, and leaves no tuple current, if it was settled or timed out. */
bool sleet_resume(sleet_collector *out, sleet_ticket ticket);

/* These do nothing for a ticket that was settled or timed out. A failed tuple goes to the rejects topic, with
 * `why` as filled by sleet_reject, and what was emitted for it is dropped. */
void sleet_ack(sleet_collector *out, sleet_ticket ticket);
void sleet_ack_failed(sleet_collector *out, sleet_ticket ticket, const sleet_error *why);

/* Drops what was emitted for a held tuple, before another try at it. This restarts the time-out too, so the
 * bolt must limit its tries. */
void sleet_start_over(sleet_collector *out, sleet_ticket ticket);

#endif
