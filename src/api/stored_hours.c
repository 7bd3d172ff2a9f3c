#include "api/stored_hours.h"

struct gathering {
    sleet_buf *slots;
    size_t start;
    bool damaged;
};

static void add_archived(void *context, int64_t bucket, sleet_str value)
{
    struct gathering *gathering = context;
    struct slot slot = {.bucket = (int32_t)bucket, .closed = true};
    if (value.len != sizeof slot.totals) {
        gathering->damaged = true;
        return;
    }
    memcpy(&slot.totals, value.data, value.len);
    sleet_buf_append(gathering->slots, &slot, sizeof slot);
}

/* The state and the archive are read at different moments. An hour only grows, so the fuller one is newer. */
static void add_unarchived(struct gathering *gathering, const struct slot *slot)
{
    sleet_buf *slots = gathering->slots;
    struct slot *end = (struct slot *)sleet_buf_reserve(slots, sizeof *slot);
    struct slot *at = (struct slot *)(slots->data + gathering->start);
    while (at < end && at->bucket < slot->bucket)
        at++;
    if (at == end || at->bucket > slot->bucket) {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        slots->len += sizeof *at;
        *at = *slot;
    } else if (slot->totals.count > at->totals.count) {
        *at = *slot;
    }
}

bool sleet_read_hours(sleet_follower *follower, const sleet_hours_query *query, sleet_buf *slots,
                      sleet_error *err)
{
    const struct slot *held = query->summary->slots;
    int64_t first = sleet_later(query->first, query->summary->first);
    int64_t last = sleet_earlier(query->last, held[SLOT_NEWEST].bucket);
    struct gathering gathering = {.slots = slots, .start = slots->len};
    if (!sleet_follower_read_archive(follower, query->shard, query->bolt, query->device, first, last,
                                     add_archived, &gathering, err))
        return false;
    for (const struct slot *slot = held; slot < held + SLOT_COUNT; slot++)
        if (slot->totals.count && slot->bucket >= first && slot->bucket <= last)
            add_unarchived(&gathering, slot);
    return !gathering.damaged ||
           sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("an hour's totals have the wrong size"));
}
