#include "shell/pending.h"

#include <stdio.h>
#include <stdlib.h>

#include "shell/values.h"

static shell_tuple *tuple_at(const shell_pending *pending, size_t position)
{
    return (shell_tuple *)pending->tuples.data + position;
}

static size_t tuple_count(const shell_pending *pending)
{
    return pending->tuples.len / sizeof(shell_tuple);
}

static size_t answer_count(const shell_pending *pending)
{
    return pending->answered.len / sizeof(size_t);
}

static shell_tuple *answer_at(const shell_pending *pending, size_t index)
{
    return tuple_at(pending, ((const size_t *)pending->answered.data)[index]);
}

static void move(shell_pending *pending, shell_tuple *tuple, shell_stage stage)
{
    pending->counts[tuple->stage]--;
    pending->counts[stage]++;
    pending->sharing -= tuple->shares_emit;
    tuple->shares_emit = false;
    tuple->stage = stage;
    if (stage != SHELL_ANSWERED) {
        free(tuple->fault);
        tuple->fault = NULL;
    }
}

static void clear_if_done(shell_pending *pending)
{
    if (pending->counts[SHELL_SETTLED] < tuple_count(pending))
        return;
    *pending = (shell_pending){.tuples = pending->tuples,
                               .texts = pending->texts,
                               .answered = pending->answered,
                               .ids_used = pending->ids_used + (int64_t)tuple_count(pending)};
    pending->tuples.len = pending->texts.len = pending->answered.len = 0;
}

void shell_pending_free(shell_pending *pending)
{
    for (size_t i = 0; i < tuple_count(pending); i++)
        free(tuple_at(pending, i)->fault);
    sleet_buf_free(&pending->tuples);
    sleet_buf_free(&pending->texts);
    sleet_buf_free(&pending->answered);
}

void shell_pending_add(shell_pending *pending, sleet_ticket ticket, const sleet_tuple *in,
                       int64_t source_task)
{
    shell_tuple tuple = {.ticket = ticket, .text_at = pending->texts.len};
    shell_write_tuple(&pending->texts, pending->ids_used + (int64_t)tuple_count(pending) + 1, in,
                      source_task);
    tuple.text_len = pending->texts.len - tuple.text_at;
    sleet_buf_append(&pending->tuples, &tuple, sizeof tuple);
    pending->counts[SHELL_WAITING]++;
}

static shell_tuple *first_unsettled(shell_pending *pending)
{
    for (; pending->first_unsettled < tuple_count(pending); pending->first_unsettled++)
        if (tuple_at(pending, pending->first_unsettled)->stage != SHELL_SETTLED)
            return tuple_at(pending, pending->first_unsettled);
    return NULL;
}

/* The engine lets go of all its tuples at once, so the stale ones come first. */
void shell_pending_drop_stale(shell_pending *pending, sleet_collector *out)
{
    for (shell_tuple *tuple; (tuple = first_unsettled(pending)) && !sleet_resume(out, tuple->ticket);) {
        move(pending, tuple, SHELL_SETTLED);
        pending->answered.len = 0;
    }
    clear_if_done(pending);
}

bool shell_pending_next(shell_pending *pending, sleet_str *json)
{
    if (!pending->counts[SHELL_WAITING] ||
        (pending->window && pending->counts[SHELL_SENT] >= pending->window))
        return false;
    while (tuple_at(pending, pending->first_waiting)->stage != SHELL_WAITING)
        pending->first_waiting++;
    shell_tuple *tuple = tuple_at(pending, pending->first_waiting);
    move(pending, tuple, SHELL_SENT);
    *json = (sleet_str){pending->texts.data + tuple->text_at, tuple->text_len};
    return true;
}

shell_tuple *shell_pending_find(const shell_pending *pending, int64_t id)
{
    if (id <= pending->ids_used || id > pending->ids_used + (int64_t)tuple_count(pending))
        return NULL;
    shell_tuple *tuple = tuple_at(pending, (size_t)(id - pending->ids_used - 1));
    return tuple->stage == SHELL_SENT || tuple->stage == SHELL_ANSWERED ? tuple : NULL;
}

shell_tuple *shell_pending_current(shell_pending *pending)
{
    if (!pending->counts[SHELL_SENT])
        return answer_count(pending) ? answer_at(pending, answer_count(pending) - 1) : NULL;
    while (tuple_at(pending, pending->first_unanswered)->stage != SHELL_SENT)
        pending->first_unanswered++;
    return tuple_at(pending, pending->first_unanswered);
}

void shell_pending_share(shell_pending *pending, sleet_collector *out, shell_tuple *one, shell_tuple *other)
{
    shell_pending_settle(pending, out); /* Or earlier answers would wait on this group too. */
    pending->sharing += !one->shares_emit;
    one->shares_emit = true;
    pending->sharing += !other->shares_emit;
    other->shares_emit = true;
}

void shell_tuple_spoil(shell_tuple *tuple, const sleet_error *why)
{
    if (!tuple->fault)
        tuple->fault = memcpy(sleet_alloc(1, sizeof *why), why, sizeof *why);
}

static void settle(shell_pending *pending, sleet_collector *out, shell_tuple *tuple)
{
    if (tuple->fault)
        sleet_ack_failed(out, tuple->ticket, tuple->fault);
    else
        sleet_ack(out, tuple->ticket);
    move(pending, tuple, SHELL_SETTLED);
}

void shell_pending_settle(shell_pending *pending, sleet_collector *out)
{
    if (pending->sharing)
        return;
    for (size_t i = 0; i < answer_count(pending); i++)
        settle(pending, out, answer_at(pending, i));
    pending->answered.len = 0;
    clear_if_done(pending);
}

void shell_pending_answer(shell_pending *pending, sleet_collector *out, shell_tuple *tuple, bool acked)
{
    if (tuple->stage != SHELL_SENT)
        return;
    if (acked) {
        pending->complaint[0] = '\0';
        pending->complaint_shared = false;
    } else {
        sleet_error why;
        sleet_reject(&why, "failed", "%s",
                     pending->complaint[0] ? pending->complaint : "the child failed the tuple");
        shell_tuple_spoil(tuple, &why);
    }
    if (!pending->complaint_shared)
        shell_pending_settle(pending, out);
    move(pending, tuple, SHELL_ANSWERED);
    size_t position = (size_t)(tuple - tuple_at(pending, 0));
    sleet_buf_append(&pending->answered, &position, sizeof position);
    pending->window += pending->window > 0;
}

void shell_pending_complain(shell_pending *pending, sleet_collector *out, const char *complaint)
{
    shell_pending_settle(pending, out);
    snprintf(pending->complaint, sizeof pending->complaint, "%s", complaint);
    pending->complaint_shared = pending->counts[SHELL_SENT] > 1;
}

void shell_pending_keep_alive(shell_pending *pending, sleet_collector *out)
{
    const shell_tuple *tuple = first_unsettled(pending);
    if (tuple)
        sleet_start_over(out, tuple->ticket);
}

void shell_pending_take_back(shell_pending *pending, sleet_collector *out, int64_t attempts,
                             const sleet_error *why)
{
    /* An error and then one fail: the child has named the tuple that it died of. */
    bool explained = pending->complaint[0] && !pending->sharing && answer_count(pending) == 1 &&
                     answer_at(pending, 0)->fault;
    bool failed_together = pending->complaint_shared && answer_count(pending) > 1;
    if (!failed_together)
        shell_pending_settle(pending, out);

    if (!explained && pending->counts[SHELL_SENT]) {
        shell_tuple *suspect = shell_pending_current(pending);
        if (++suspect->deaths >= attempts && pending->counts[SHELL_SENT] == 1 && !answer_count(pending)) {
            shell_tuple_spoil(suspect, why);
            settle(pending, out, suspect);
        }
    }
    for (size_t i = pending->first_unsettled; i < tuple_count(pending); i++) {
        shell_tuple *tuple = tuple_at(pending, i);
        if (tuple->stage == SHELL_SENT || tuple->stage == SHELL_ANSWERED) {
            sleet_start_over(out, tuple->ticket);
            move(pending, tuple, SHELL_WAITING);
        }
    }
    pending->answered.len = 0;
    pending->first_waiting = pending->first_unanswered = pending->first_unsettled;
    pending->complaint[0] = '\0';
    pending->complaint_shared = false;
    if (!explained)
        pending->window = 1;
    clear_if_done(pending);
}
