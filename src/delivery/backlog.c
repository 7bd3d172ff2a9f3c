#include "delivery/backlog.h"

#include <math.h>
#include <stdlib.h>

#include <sleet/state.h>

#define BACKOFF_MS_FIRST 500

/* From half to all of a ceiling that doubles with each failure. */
static int64_t backoff_ms(sleet_backlog *backlog, unsigned failures)
{
    int64_t ceiling = BACKOFF_MS_FIRST;
    while (failures-- > 0 && ceiling < SLEET_BACKOFF_MS_MAX)
        ceiling *= 2;
    if (ceiling > SLEET_BACKOFF_MS_MAX)
        ceiling = SLEET_BACKOFF_MS_MAX;
    return ceiling / 2 + rand_r(&backlog->seed) % (ceiling / 2);
}

void sleet_backlog_add(sleet_backlog *backlog, const sleet_message *message, int64_t now_ms)
{
    sleet_message *added = sleet_alloc(1, sizeof *added);
    *added = *message;
    added->due_ms = now_ms;

    sleet_message **link = &backlog->first;
    for (; *link; link = &(*link)->next) {
        if (!(*link)->next_in_lane && sleet_digest_equal((*link)->lane, added->lane)) {
            (*link)->next_in_lane = added;
            added->behind_another = true;
        }
    }
    *link = added;
    backlog->count++;
}

/* By due time rather than by age, so that messages which always fail cannot starve the rest. */
static sleet_message *next_to_go(const sleet_backlog *backlog)
{
    sleet_message *best = NULL;
    for (sleet_message *at = backlog->first; at; at = at->next) {
        if (at->in_flight || at->behind_another)
            continue;
        if (!best || at->due_ms < best->due_ms)
            best = at;
        /* It has been due since it was added, which was before all that follow. */
        if (at->failures == 0)
            break;
    }
    return best;
}

static double gap_ms(const sleet_backlog *backlog)
{
    return backlog->pace.rate > 0 ? 1000 / backlog->pace.rate : 0;
}

static int64_t due_ms(const sleet_backlog *backlog, const sleet_message *message)
{
    double paced_ms = ceil(backlog->paid_until_ms - (backlog->pace.burst - 1) * gap_ms(backlog));
    return sleet_later(sleet_later(message->due_ms, backlog->held_until_ms), (int64_t)paced_ms);
}

int64_t sleet_backlog_due_ms(const sleet_backlog *backlog)
{
    const sleet_message *message = next_to_go(backlog);
    return message ? due_ms(backlog, message) : INT64_MAX;
}

sleet_message *sleet_backlog_take(sleet_backlog *backlog, int64_t now_ms)
{
    sleet_message *message = next_to_go(backlog);
    if (!message || due_ms(backlog, message) > now_ms)
        return NULL;
    message->in_flight = true;
    backlog->paid_until_ms = fmax(backlog->paid_until_ms, (double)now_ms) + gap_ms(backlog);
    return message;
}

void sleet_backlog_remove(sleet_backlog *backlog, sleet_message *message)
{
    sleet_message **link = &backlog->first;
    while (*link != message)
        link = &(*link)->next;
    *link = message->next;
    backlog->count--;
    if (message->next_in_lane)
        message->next_in_lane->behind_another = false;
    sleet_buf_free(&message->body);
    sleet_buf_free(&message->note);
    free(message);
}

void sleet_backlog_skip(sleet_backlog *backlog, sleet_message *message)
{
    backlog->paid_until_ms -= gap_ms(backlog);
    sleet_backlog_remove(backlog, message);
}

void sleet_backlog_retry(sleet_backlog *backlog, sleet_message *message, int64_t now_ms)
{
    message->in_flight = false;
    message->due_ms = now_ms + backoff_ms(backlog, message->failures++);
}

unsigned sleet_message_strike(sleet_message *message, uint64_t sent)
{
    if (message->has_failed && sent != message->sent_at_failure)
        message->strikes++;
    message->has_failed = true;
    message->sent_at_failure = sent;
    return message->strikes;
}

void sleet_backlog_hold(sleet_backlog *backlog, int64_t at_least_ms, int64_t now_ms)
{
    /* Requests that were in flight together fail together, and count as one. */
    if (backlog->held_until_ms <= now_ms)
        backlog->held_until_ms = now_ms + backoff_ms(backlog, backlog->holds++);
    backlog->held_until_ms = sleet_later(backlog->held_until_ms, now_ms + at_least_ms);
}

int64_t sleet_backlog_oldest(const sleet_backlog *backlog, int32_t partition)
{
    int64_t oldest = INT64_MAX;
    for (const sleet_message *at = backlog->first; at; at = at->next)
        if (at->partition == partition && at->offset < oldest)
            oldest = at->offset;
    return oldest;
}

void sleet_backlog_clear(sleet_backlog *backlog)
{
    while (backlog->first)
        sleet_backlog_remove(backlog, backlog->first);
}
