/* Decides when a key's windows close, which tuples are late, and when a key is forgotten.
 *
 * Each key has its own time: that of its newest tuple, which runs on with the clock while the key is silent.
 * One partition may be months ahead of another, so that time only closes windows once a timer shows that all
 * the input held when it was noted has been processed. A single origin needs no such proof. */
#include <inttypes.h>

#include "window/panes.h"

/* A forgotten key leaves `closed_to` in the archive, or a straggler would open a closed window again. The key
 * stays long enough that a fresh tuple need not look there, even when replicas' clocks differ. */
#define FRESH_MS (10 * INT64_C(60000))
#define LINGER_MS (15 * INT64_C(60000))

static int64_t forgetting_ms(const struct panes *panes)
{
    int64_t max_age_ms = panes->windows->max_age_ms;
    return panes->state->closed_to + (max_age_ms ? max_age_ms : LINGER_MS);
}

static void forget(const struct panes *panes)
{
    const int64_t *mark = &panes->state->closed_to;
    if (!panes->windows->max_age_ms && *mark != LONG_AGO)
        sleet_archive_put(panes->out, CLOSED_MARK_INDEX, (sleet_str){(const char *)mark, sizeof *mark});
    sleet_state_forget(panes->out);
}

static bool read_mark(const struct panes *panes, sleet_error *err)
{
    sleet_str stored;
    int64_t mark = LONG_AGO;
    if (!sleet_archive_get(panes->out, CLOSED_MARK_INDEX, &stored, err))
        return false;
    if (stored.len == sizeof mark)
        memcpy(&mark, stored.data, sizeof mark);
    else if (stored.len)
        return sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("the end of a key's windows has %zu bytes"),
                          stored.len);
    panes->state->closed_to = sleet_later(panes->state->closed_to, mark);
    panes->state->mark_read = true;
    return true;
}

static void set_timer(const struct panes *panes, int64_t soonest_ms)
{
    struct key_state *state = panes->state;
    int64_t end = sleet_panes_next_end(panes);
    int64_t at_ms = forgetting_ms(panes);
    if (end != SLEET_NEVER) {
        int64_t left_ms = end + panes->windows->shape.lag_ms - state->newest;
        if (left_ms <= 0 && state->noted_ms == SLEET_NEVER) {
            state->noted_newest = state->newest;
            state->noted_ms = sleet_now_ms(panes->out);
        }
        at_ms = state->heard_ms + left_ms;
    }
    at_ms = sleet_earlier(state->noted_ms, sleet_window_timer_ms(at_ms, panes->out));
    sleet_timer_set(panes->out, sleet_later(at_ms, soonest_ms));
}

static bool close_at(struct panes *panes, int64_t key_time_ms, sleet_error *err)
{
    return sleet_panes_close(panes, key_time_ms - panes->windows->shape.lag_ms, err);
}

static bool pass_on_late(const struct panes *panes, const sleet_tuple *in, int64_t at_ms, int64_t oldest_ms,
                         sleet_error *err)
{
    if (panes->windows->late_is_read)
        return sleet_emit_to(panes->out, panes->windows->late_stream, in->values, in->count, err);
    return sleet_reject(err, "too_late",
                        "time %" PRId64 " is before %" PRId64 ", up to which this key's windows are closed",
                        at_ms, oldest_ms);
}

static bool add_by_time(struct panes *panes, const sleet_tuple *in, int64_t at_ms, const void *summary,
                        sleet_error *err)
{
    const sleet_windows *windows = panes->windows;
    int64_t now_ms = sleet_now_ms(panes->out);
    bool live = !sleet_input_is_finite(panes->out);
    if (at_ms < -SLEET_WINDOW_TIME_MAX || at_ms > SLEET_WINDOW_TIME_MAX)
        return sleet_reject(err, "out_of_range", "%" PRId64 " is no time in milliseconds", at_ms);
    if (!windows->max_age_ms && !panes->state->mark_read && at_ms < now_ms - FRESH_MS &&
        !read_mark(panes, err))
        return false;
    int64_t oldest_ms = panes->state->closed_to;
    if (windows->max_age_ms && live && !sleet_is_rebuilt(panes->out))
        oldest_ms = sleet_later(oldest_ms, now_ms - windows->max_age_ms);
    if (at_ms < oldest_ms)
        return pass_on_late(panes, in, at_ms, oldest_ms, err);
    if (!sleet_panes_add(panes, at_ms, summary, err))
        return false;

    struct key_state *state = panes->state;
    state->unpublished = true;
    state->heard_ms = now_ms;
    /* A wrong clock must not close the windows that the key's other tuples need. */
    if (live || at_ms <= now_ms)
        state->newest = sleet_later(state->newest, sleet_earlier(at_ms, now_ms));
    if (state->whole_after != LONG_AGO)
        state->whole_after = sleet_earlier(state->whole_after, at_ms);
    return !sleet_single_origin(panes->out) || close_at(panes, state->newest, err);
}

static bool add_by_count(struct panes *panes, const void *summary, sleet_error *err)
{
    if (!sleet_panes_add(panes, panes->state->newest++, summary, err) ||
        !sleet_panes_close(panes, panes->state->newest, err))
        return false;
    panes->state->unpublished = panes->state->closed_to < panes->state->newest;
    if (sleet_panes_next_end(panes) == SLEET_NEVER)
        sleet_state_forget(panes->out);
    return true;
}

bool sleet_windows_execute(const sleet_windows *windows, void *self, const sleet_tuple *in, int64_t at_ms,
                           const void *summary, sleet_collector *out, sleet_error *err)
{
    struct panes panes = sleet_panes_open(windows, self, out);
    if (windows->shape.kind == SLEET_WINDOW_COUNT)
        return add_by_count(&panes, summary, err);
    bool ok = add_by_time(&panes, in, at_ms, summary, err);
    set_timer(&panes, LONG_AGO);
    return ok;
}

bool sleet_windows_reject(sleet_collector *out)
{
    const struct key_state *state = sleet_state(out, NULL);
    if (!state->started)
        sleet_state_forget(out);
    return false;
}

bool sleet_windows_on_timer(const sleet_windows *windows, void *self, int64_t clock_ms, sleet_collector *out,
                            sleet_error *err)
{
    struct panes panes = sleet_panes_open(windows, self, out);
    struct key_state *state = panes.state;
    int64_t key_time_ms = state->noted_ms <= clock_ms ? state->noted_newest : LONG_AGO;
    if (state->heard_ms <= clock_ms)
        key_time_ms = state->newest + (clock_ms - state->heard_ms);
    state->noted_ms = SLEET_NEVER;
    if (!close_at(&panes, key_time_ms, err))
        return false;
    if (sleet_panes_next_end(&panes) == SLEET_NEVER && forgetting_ms(&panes) <= clock_ms)
        forget(&panes);
    else
        set_timer(&panes, clock_ms + 1);
    return true;
}

bool sleet_windows_flush(const sleet_windows *windows, void *self, int64_t clock_ms, sleet_collector *out,
                         sleet_error *err)
{
    /* The end of a rebuild is not the end of the input. */
    if (clock_ms == INT64_MIN)
        return true;
    struct panes panes = sleet_panes_open(windows, self, out);
    bool by_count = windows->shape.kind == SLEET_WINDOW_COUNT;
    /* A file has ended for good, whereas a topic may go on. */
    bool ended = sleet_input_is_finite(out) || sleet_single_origin(out);
    if (!by_count && !close_at(&panes, ended ? SLEET_NEVER : panes.state->newest, err))
        return false;
    if (!panes.state->unpublished)
        return true;
    panes.state->unpublished = false;
    return sleet_panes_preview(&panes, by_count ? sleet_panes_next_end(&panes) : SLEET_NEVER, err);
}
