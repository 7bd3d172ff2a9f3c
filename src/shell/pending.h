/*
 * The tuples that one child has been given, or is yet to be.
 *
 * An answer is not passed to the engine at once. The child may still emit for a tuple that it has just acked,
 * and if it dies, some answers must be taken back: the acks of a group that shares an emit, and the fails
 * with which a crashing batch bolt answers all that it held.
 *
 * After an unexplained death the tuples go again, one at first and more with each answer. So the tuple that
 * kills the child is soon alone with it, and only a tuple that is alone is ever rejected for a death.
 */
#ifndef SLEET_SHELL_PENDING_H
#define SLEET_SHELL_PENDING_H

#include <sleet/ticket.h>

typedef enum shell_stage {
    SHELL_WAITING,
    SHELL_SENT,
    SHELL_ANSWERED,
    SHELL_SETTLED,
} shell_stage;

typedef struct shell_tuple {
    sleet_ticket ticket;
    size_t text_at, text_len;
    shell_stage stage;
    bool shares_emit;
    int64_t deaths;
    sleet_error *fault; /* Set if it is to be rejected. */
} shell_tuple;

/* Starts zeroed. */
typedef struct shell_pending {
    sleet_buf tuples;                                        /* Of shell_tuple. */
    sleet_buf texts;                                         /* Their messages. */
    sleet_buf answered;                                      /* Of positions. */
    int64_t ids_used;                                        /* Before those of `tuples`. */
    size_t first_unsettled, first_unanswered, first_waiting; /* None lies before these. */
    size_t counts[SHELL_SETTLED + 1];
    size_t sharing; /* Sent tuples that share an emit. */
    size_t window;  /* The most that may be sent and unanswered, or 0 for any number. */

    char complaint[sizeof((sleet_error){0}).message]; /* The child's last error, until the next ack. */
    bool complaint_shared;                            /* It then had several tuples. */
} shell_pending;

void shell_pending_free(shell_pending *pending);

void shell_pending_add(shell_pending *pending, sleet_ticket ticket, const sleet_tuple *in,
                       int64_t source_task);

static inline bool shell_pending_any(const shell_pending *pending)
{
    return pending->tuples.len > 0;
}

/* Lets go of tuples that the engine no longer holds, as after a time-out. */
void shell_pending_drop_stale(shell_pending *pending, sleet_collector *out);

/* The next message to send, if the window allows one. */
bool shell_pending_next(shell_pending *pending, sleet_str *json);

/* NULL unless the child has the tuple and it is not settled. */
shell_tuple *shell_pending_find(const shell_pending *pending, int64_t id);

/* The tuple that the child is likely at: its oldest unanswered, else its last answered, else NULL. */
shell_tuple *shell_pending_current(shell_pending *pending);

/* Two unanswered tuples have an emit in common. */
void shell_pending_share(shell_pending *pending, sleet_collector *out, shell_tuple *one, shell_tuple *other);

/* The tuple will be rejected however the child answers. Its first fault counts. */
void shell_tuple_spoil(shell_tuple *tuple, const sleet_error *why);

void shell_pending_answer(shell_pending *pending, sleet_collector *out, shell_tuple *tuple, bool acked);
void shell_pending_complain(shell_pending *pending, sleet_collector *out, const char *complaint);

/* Passes on the answers so far, unless a shared emit still awaits one. */
void shell_pending_settle(shell_pending *pending, sleet_collector *out);

/* Keeps the engine from timing tuples out while the child starts. */
void shell_pending_keep_alive(shell_pending *pending, sleet_collector *out);

/* The child is gone. `why` is for the tuple that has now killed it `attempts` times, if one has. */
void shell_pending_take_back(shell_pending *pending, sleet_collector *out, int64_t attempts,
                             const sleet_error *why);

#endif
