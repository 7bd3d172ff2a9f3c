#include "window/panes.h"

#include <inttypes.h>
#include <stdlib.h>

/* A backlog opens months of windows before any can close. Past WAITING_MAX panes, the latest go to the
 * archive in a batch, which is not read until one of them is due. */
#define WAITING_MAX 128
#define SPILL_PANES 64
#define SLOTS_MAX 8192
#define SPILLED_BYTES_MAX (32 << 20)

_Static_assert(sizeof(struct key_state) == SLEET_WINDOW_STATE_SIZE, "bolts declare this size");

static size_t pane_bytes(const sleet_windows *windows)
{
    return sizeof(struct pane) + (windows->summary_size + 7) / 8 * 8;
}

static size_t bytes_of(const struct panes *panes, size_t count)
{
    return count * pane_bytes(panes->windows);
}

static int64_t *slots_of(const struct panes *panes)
{
    return (int64_t *)(panes->state + 1);
}

static struct pane *pane_at(const struct panes *panes, uint32_t index)
{
    return (struct pane *)((char *)(slots_of(panes) + panes->state->slots) + bytes_of(panes, index));
}

static size_t state_bytes(const struct panes *panes, uint32_t slots, uint32_t pane_count)
{
    return sizeof(struct key_state) + slots * sizeof(int64_t) + bytes_of(panes, pane_count);
}

static bool is_session(const struct panes *panes)
{
    return panes->windows->shape.kind == SLEET_WINDOW_SESSION;
}

struct panes sleet_panes_open(const sleet_windows *windows, void *self, sleet_collector *out)
{
    struct key_state *state = sleet_state(out, NULL);
    if (!state->started)
        *state = (struct key_state){.closed_to = LONG_AGO,
                                    .spilled_from = SLEET_NEVER,
                                    .whole_after = sleet_rebuilding_in_part(out) ? SLEET_NEVER : LONG_AGO,
                                    .newest = windows->shape.kind == SLEET_WINDOW_COUNT ? 0 : LONG_AGO,
                                    .noted_ms = SLEET_NEVER,
                                    .head = 1,
                                    .plain = 1,
                                    .waiting = 1,
                                    .end = 1,
                                    .started = true};
    return (struct panes){.windows = windows, .self = self, .out = out, .state = state};
}

/* Windows that do not end where others start cut each slide in two. */
int64_t sleet_panes_overlap_max(const sleet_windows *windows)
{
    size_t room = SLEET_STATE_BYTES_MAX - sizeof(struct key_state) - SLOTS_MAX * sizeof(int64_t);
    int64_t sealed = (int64_t)(room / pane_bytes(windows)) * 4 / 5 - WAITING_MAX - 4;
    return windows->shape.size % windows->shape.slide ? sealed / 2 : sealed;
}

static void absorb(const struct panes *panes, struct pane *into, int64_t count, const void *summary)
{
    if (into->count)
        panes->windows->merge(panes->self, into + 1, summary);
    else if (panes->windows->summary_size)
        memcpy(into + 1, summary, panes->windows->summary_size);
    into->count += count;
}

static void move_tail(const struct panes *panes, uint32_t from, uint32_t to)
{
    memmove(pane_at(panes, to), pane_at(panes, from), bytes_of(panes, panes->state->end - from));
    panes->state->end = panes->state->end - from + to;
}

/* Leaves a quarter to spare, so that each pane is moved only a few times. */
static void make_room(struct panes *panes)
{
    size_t size = 0;
    struct key_state *state = sleet_state(panes->out, &size);
    if (state_bytes(panes, state->slots, state->end + 1) <= size)
        return;
    uint32_t dropped = state->head - 1;
    if (dropped)
        move_tail(panes, state->head, 1);
    state->head -= dropped;
    state->plain = state->plain > dropped ? state->plain - dropped : 1;
    state->waiting -= dropped;
    panes->state =
        sleet_state_resize(panes->out, state_bytes(panes, state->slots, state->end + state->end / 4 + 1));
}

/* Slots that are cut off must be free. */
static void resize_slots(struct panes *panes, uint32_t slots)
{
    uint32_t old_slots = panes->state->slots;
    uint32_t count = panes->state->end;
    if (slots > old_slots)
        panes->state = sleet_state_resize(panes->out, state_bytes(panes, slots, count));
    memmove(slots_of(panes) + slots, slots_of(panes) + old_slots, bytes_of(panes, count));
    for (uint32_t i = old_slots; i < slots; i++)
        slots_of(panes)[i] = SLEET_NEVER;
    panes->state->slots = slots;
    panes->state = sleet_state_resize(panes->out, state_bytes(panes, slots, count));
}

static bool spill(struct panes *panes, sleet_error *err)
{
    uint32_t slot = 0;
    while (slot < panes->state->slots && slots_of(panes)[slot] != SLEET_NEVER)
        slot++;
    if (slot == SLOTS_MAX || slot * bytes_of(panes, SPILL_PANES) >= SPILLED_BYTES_MAX)
        return sleet_reject(err, "too_many_windows",
                            "this key has no room for more than its %" PRIu32 " open slides or sessions",
                            slot * SPILL_PANES + WAITING_MAX);
    if (slot == panes->state->slots)
        resize_slots(panes, slot ? 2 * slot : 1);

    panes->state->end -= SPILL_PANES;
    const struct pane *batch = pane_at(panes, panes->state->end);
    slots_of(panes)[slot] = batch->first;
    panes->state->spilled_from = sleet_earlier(panes->state->spilled_from, batch->first);
    sleet_archive_put(panes->out, slot, (sleet_str){(const char *)batch, bytes_of(panes, SPILL_PANES)});
    return true;
}

/* Panes that are closer than this are one. */
static int64_t reach(const struct panes *panes)
{
    return is_session(panes) ? panes->windows->shape.size : 1;
}

/* Finds where `piece` belongs among the waiting panes, and says whether it joins the pane there. */
static bool find(const struct panes *panes, const struct pane *piece, uint32_t *index)
{
    uint32_t at = panes->state->waiting;
    for (uint32_t end = panes->state->end; at < end;) {
        uint32_t middle = at + (end - at) / 2;
        if (pane_at(panes, middle)->last + reach(panes) <= piece->first)
            at = middle + 1;
        else
            end = middle;
    }
    *index = at;
    return at < panes->state->end && pane_at(panes, at)->first < piece->last + reach(panes);
}

static void join(const struct panes *panes, struct pane *into, const struct pane *piece, const void *summary)
{
    into->first = sleet_earlier(into->first, piece->first);
    into->last = sleet_later(into->last, piece->last);
    absorb(panes, into, piece->count, summary);
}

static bool insert(struct panes *panes, const struct pane *piece, const void *summary, sleet_error *err)
{
    uint32_t at = 0;
    if (find(panes, piece, &at)) {
        struct pane *pane = pane_at(panes, at);
        join(panes, pane, piece, summary);
        /* It may have bridged the gap to later sessions. */
        for (const struct pane *next = pane_at(panes, at + 1);
             at + 1 < panes->state->end && next->first < pane->last + reach(panes);) {
            join(panes, pane, next, next + 1);
            move_tail(panes, at + 2, at + 1);
        }
        return true;
    }
    if (panes->state->end - panes->state->waiting == WAITING_MAX && !spill(panes, err))
        return false;
    make_room(panes);
    find(panes, piece, &at);
    move_tail(panes, at, at + 1);
    *pane_at(panes, at) = (struct pane){.first = piece->first, .last = piece->last};
    absorb(panes, pane_at(panes, at), piece->count, summary);
    return true;
}

/* The last time up to `at` where a window starts or ends. */
static int64_t pane_start(const sleet_window_shape *shape, int64_t at)
{
    int64_t ended = sleet_window_end(shape, sleet_window_number(shape, at) - 1);
    int64_t started = ended + (shape->slide - shape->size % shape->slide);
    return started <= at ? started : ended;
}

bool sleet_panes_add(struct panes *panes, int64_t at, const void *summary, sleet_error *err)
{
    int64_t first = is_session(panes) ? at : pane_start(&panes->windows->shape, at);
    return insert(panes, &(struct pane){first, first, 1}, summary, err);
}

int64_t sleet_panes_next_end(const struct panes *panes)
{
    const sleet_window_shape *shape = &panes->windows->shape;
    const struct key_state *state = panes->state;
    if (state->head < state->waiting)
        return state->closed_to + shape->slide;
    int64_t earliest = state->spilled_from;
    if (state->waiting < state->end)
        earliest = sleet_earlier(earliest, pane_at(panes, state->waiting)->last);
    if (earliest == SLEET_NEVER)
        return SLEET_NEVER;
    return is_session(panes) ? earliest + shape->size
                             : sleet_window_end(shape, sleet_window_number(shape, earliest));
}

/* Merges the panes before `end` into `whole`, at a constant cost per pane: a queue made of two stacks. */
static void gather(const struct panes *panes, int64_t end, struct pane *whole)
{
    struct key_state *state = panes->state;
    struct pane *back = pane_at(panes, 0);
    for (; state->waiting < state->end && pane_at(panes, state->waiting)->first < end; state->waiting++) {
        const struct pane *pane = pane_at(panes, state->waiting);
        absorb(panes, back, pane->count, pane + 1);
    }
    if (state->head >= state->plain) {
        for (uint32_t i = state->waiting - 1; i > state->head; i--)
            absorb(panes, pane_at(panes, i - 1), pane_at(panes, i)->count, pane_at(panes, i) + 1);
        state->plain = state->waiting;
        back->count = 0;
    }
    memcpy(whole, pane_at(panes, state->head), bytes_of(panes, 1));
    if (back->count)
        absorb(panes, whole, back->count, back + 1);
}

static bool close_next(const struct panes *panes, int64_t end, sleet_error *err)
{
    const sleet_window_shape *shape = &panes->windows->shape;
    struct key_state *state = panes->state;
    struct {
        struct pane pane;
        char summary[SLEET_WINDOW_SUMMARY_BYTES_MAX];
    } whole;
    gather(panes, end, &whole.pane);
    int64_t start = is_session(panes) ? whole.pane.first : end - shape->size;
    while (state->head < state->waiting && pane_at(panes, state->head)->first < start + shape->slide)
        state->head++;
    state->closed_to = end;

    sleet_window window = {.count = whole.pane.count, .summary = whole.summary, .final = !panes->preview};
    if (shape->kind != SLEET_WINDOW_COUNT) {
        window.start_ms = start;
        window.end_ms = end;
        window.final &= start > state->whole_after;
    }
    if (panes->windows->emit(panes->self, &window, panes->out, err))
        return true;
    if (err->kind == SLEET_ERR_INPUT)
        err->kind = SLEET_ERR_FATAL;
    return false;
}

/* Nothing before `until` may be in the archive. */
static bool close_in_memory(const struct panes *panes, int64_t until, sleet_error *err)
{
    for (int64_t end; (end = sleet_panes_next_end(panes)) <= until && end != SLEET_NEVER;)
        if (!close_next(panes, end, err))
            return false;
    return true;
}

/* Moves the waiting panes to `all`, with the archive's batches that start before `until`. */
static bool take_waiting(struct panes *panes, int64_t until, sleet_buf *all, sleet_error *err)
{
    struct key_state *state = panes->state;
    int64_t *slots = slots_of(panes);
    state->spilled_from = SLEET_NEVER;
    for (uint32_t i = 0; i < state->slots; i++) {
        if (slots[i] >= until) {
            state->spilled_from = sleet_earlier(state->spilled_from, slots[i]);
            continue;
        }
        slots[i] = SLEET_NEVER;
        sleet_str batch;
        if (!sleet_archive_get(panes->out, i, &batch, err))
            return false;
        if (batch.len != bytes_of(panes, SPILL_PANES))
            return sleet_fail(err, SLEET_ERR_FATAL,
                              SLEET_DAMAGED("batch %" PRIu32 " of a key's open windows has %zu bytes"), i,
                              batch.len);
        sleet_buf_append(all, batch.data, batch.len);
        if (!panes->preview)
            sleet_archive_drop(panes->out, i);
    }
    sleet_buf_append(all, pane_at(panes, state->waiting), bytes_of(panes, state->end - state->waiting));
    state->end = state->waiting;
    if (state->spilled_from == SLEET_NEVER)
        resize_slots(panes, 0);
    return true;
}

static int by_time(const void *left, const void *right)
{
    const struct pane *a = left;
    const struct pane *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* Puts the panes back in order, closing windows on the way, so that only those still open spill again. */
static bool close_spilled(struct panes *panes, int64_t until, sleet_error *err)
{
    sleet_buf all = {0};
    size_t step = bytes_of(panes, 1);
    bool ok = take_waiting(panes, until, &all, err);
    if (all.len)
        qsort(all.data, all.len / step, step, by_time);
    for (size_t at = 0; ok && at < all.len; at += step) {
        const struct pane *pane = (const struct pane *)(all.data + at);
        ok = close_in_memory(panes, sleet_earlier(until, pane->first), err) &&
             insert(panes, pane, pane + 1, err);
    }
    sleet_buf_free(&all);
    return ok;
}

bool sleet_panes_close(struct panes *panes, int64_t until, sleet_error *err)
{
    return (panes->state->spilled_from >= until || close_spilled(panes, until, err)) &&
           close_in_memory(panes, until, err);
}

bool sleet_panes_preview(struct panes *panes, int64_t until, sleet_error *err)
{
    size_t size = 0;
    const void *state = sleet_state(panes->out, &size);
    void *saved = memcpy(sleet_alloc(1, size), state, size);
    panes->preview = true;
    bool ok = sleet_panes_close(panes, until, err);
    panes->preview = false;
    panes->state = memcpy(sleet_state_resize(panes->out, size), saved, size);
    free(saved);
    return ok;
}
