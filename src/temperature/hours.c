#include "temperature/hours.h"

/* Past this many, spans are joined across gaps to keep the state small. Hours further apart than SPAN_GAP_MAX
 * never are, so a clock that jumps by years costs no more drops than that. */
#define EXACT_SPANS_MAX 64
#define SPAN_GAP_MAX 720

_Static_assert(sizeof(struct hours) + (size_t)SLOT_COUNT * READING_LOCATION_BYTES_MAX +
                       ((TIMESTAMP_MAX_MS - TIMESTAMP_MIN_MS) / HOUR_MS / SPAN_GAP_MAX + EXACT_SPANS_MAX +
                        2) *
                           sizeof(struct span) <=
                   SLEET_STATE_BYTES_MAX,
               "any set of hours must fit in the state");

/* Replaces `old`, a part of what follows the struct, with `new`. The caller then updates the lengths. */
static struct hours *splice(struct hours *hours, sleet_str old, sleet_str new, sleet_collector *out)
{
    sleet_str last = hours_location(hours, SLOT_CORRECTED);
    size_t start = (size_t)(old.data - (const char *)hours);
    size_t following = (size_t)(last.data + last.len - (old.data + old.len));
    size_t used = start + new.len + following;
    size_t size = used > sizeof *hours ? used : sizeof *hours;

    char *bytes = new.len > old.len ? sleet_state_resize(out, size) : (char *)hours;
    memmove(bytes + start + new.len, bytes + start + old.len, following);
    if (new.len)
        memcpy(bytes + start, new.data, new.len);
    return new.len < old.len ? sleet_state_resize(out, size) : (void *)bytes;
}

struct hours *sleet_hours_set_location(struct hours *hours, enum slot_name slot, sleet_str location,
                                       sleet_collector *out)
{
    hours = splice(hours, hours_location(hours, slot), location, out);
    hours->location_len[slot] = (uint16_t)location.len;
    return hours;
}

/* Replaces the spans from `start` up to `end` with `span`, or with none if that is NULL. */
static struct hours *replace_spans(struct hours *hours, uint32_t start, uint32_t end, const struct span *span,
                                   sleet_collector *out)
{
    sleet_str old = {(const char *)(hours->spans + start), (end - start) * sizeof *span};
    hours = splice(hours, old, (sleet_str){(const char *)span, span ? sizeof *span : 0}, out);
    hours->span_count = hours->span_count - (end - start) + (span != NULL);
    return hours;
}

static uint32_t first_span_reaching(const struct hours *hours, int32_t bucket)
{
    uint32_t at = 0;
    for (uint32_t end = hours->span_count; at < end;) {
        uint32_t middle = at + (end - at) / 2;
        if (hours->spans[middle].last < bucket)
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}

static bool is_tracked(const struct hours *hours, int32_t bucket)
{
    uint32_t at = first_span_reaching(hours, bucket);
    return at < hours->span_count && hours->spans[at].first <= bucket;
}

struct hours *sleet_hours_track(struct hours *hours, int32_t bucket, sleet_collector *out)
{
    if (is_tracked(hours, bucket))
        return hours;
    struct span joined = {bucket, bucket};
    uint32_t start = first_span_reaching(hours, bucket);
    uint32_t end = start;
    bool crowded = hours->span_count >= EXACT_SPANS_MAX;
    int32_t reach = crowded ? SPAN_GAP_MAX : 1;
    hours->spans_have_gaps |= crowded;
    if (start > 0 && bucket - hours->spans[start - 1].last <= reach)
        joined.first = hours->spans[--start].first;
    if (end < hours->span_count && hours->spans[end].first - bucket <= reach)
        joined.last = hours->spans[end++].last;
    return replace_spans(hours, start, end, &joined, out);
}

struct hours *sleet_hours_drop_below(struct hours *hours, int32_t floor, sleet_collector *out)
{
    uint32_t emptied = 0;
    for (; emptied < hours->span_count; emptied++) {
        struct span *span = &hours->spans[emptied];
        for (; span->first <= span->last && span->first < floor; span->first++)
            sleet_archive_drop(out, span->first);
        if (span->first <= span->last)
            break;
    }
    hours->floor = floor;
    return emptied ? replace_spans(hours, 0, emptied, NULL, out) : hours;
}

void sleet_hours_save(struct slot *slot, sleet_collector *out)
{
    if (slot->unsaved)
        sleet_archive_put(out, slot->bucket, (sleet_str){(const char *)&slot->totals, sizeof slot->totals});
    slot->unsaved = false;
}

bool sleet_hours_load(const struct hours *hours, int32_t bucket, sleet_totals *totals, sleet_collector *out,
                      sleet_error *err)
{
    sleet_str stored = {0};
    bool tracked = is_tracked(hours, bucket);
    if (tracked && !sleet_archive_get(out, bucket, &stored, err))
        return false;
    *totals = (sleet_totals){0};
    if (stored.len == 0 && (!tracked || hours->spans_have_gaps))
        return true;
    if (stored.len != sizeof *totals)
        return sleet_fail(err, SLEET_ERR_FATAL,
                          SLEET_DAMAGED("the totals of hour %d have %zu bytes, not %zu"), bucket, stored.len,
                          sizeof *totals);
    memcpy(totals, stored.data, sizeof *totals);
    return true;
}
