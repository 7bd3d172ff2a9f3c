/* Devices, and one device's history. */
#include "api/call.h"
#include "api/stored_hours.h"
#include "codec/members.h"

#define HISTORY_DAYS_MAX 366

const char *const sleet_status_names[] = {"retired", "offline", "fault", "high",
                                          "low",     "waiting", "ok",    NULL};

void sleet_write_device(sleet_buf *out, const struct mirror *mirror, sleet_entry *entry)
{
    const struct row *row = row_of(entry);
    const struct device_summary *device = &row->device;
    const struct limits *limits = &mirror->rules->limits[row->rule];
    struct reading names = sleet_row_names(entry);
    put_open(out, NULL, "{");
    put_str(out, "deviceId", names.device);
    put_str(out, "location", names.location);
    put_str(out, "sensorType", names.sensor_type);
    put_text(out, "status", sleet_status_names[row->status]);
    put_number(out, "temperature", device->has_reading ? device->celsius : NAN);
    put_integer_if(out, "readingAt", device->has_reading, device->reading_ms);
    put_bool(out, "late", device->late);
    put_integer_if(out, "lastSeen", device->heard, device->heard_ms);
    put_number(out, "low", limits->low);
    put_number(out, "high", limits->high);
    put_close(out, "}");
}

/* Locks the view, unless it fails. An empty list must never mean that the devices are not known yet. */
static const struct mirror *look_at_devices(struct call *call, const char **hours_bolt)
{
    const struct view *view = sleet_watcher_look(call->api->watcher);
    if (hours_bolt)
        *hours_bolt = view->bolts[SOURCE_HOURS];
    if (view->loaded)
        return &view->mirror;
    sleet_fail(&call->err, SLEET_ERR_RETRY, "%s", view->why_stale);
    sleet_watcher_release(call->api->watcher);
    return NULL;
}

struct filter {
    unsigned statuses;
    sleet_str location;
    sleet_str search;
    const sleet_entry *place; /* The last one searched, which the next row is likely to share. */
    bool place_matches;
};

static bool contains(sleet_str text, sleet_str part)
{
    for (size_t at = 0; at + part.len <= text.len; at++)
        if ((text.data[at] | ' ') == (part.data[0] | ' ') &&
            strncasecmp(text.data + at, part.data, part.len) == 0)
            return true;
    return false;
}

static bool passes(struct filter *filter, sleet_entry *entry)
{
    if (!(filter->statuses >> row_of(entry)->status & 1))
        return false;
    if (filter->search.len == 0)
        return true;
    if (filter->place != row_of(entry)->place) {
        filter->place = row_of(entry)->place;
        filter->place_matches = contains(sleet_row_names(entry).location, filter->search);
    }
    return filter->place_matches || contains(sleet_entry_key(entry), filter->search);
}

/* Nothing sorts between a text and that text with a zero after it. */
static size_t seek_after(const struct mirror *mirror, sleet_str location, sleet_str device)
{
    sleet_buf next = {0};
    sleet_str last = device.data ? device : location;
    sleet_buf_append(&next, last.data, last.len);
    sleet_buf_append(&next, "", 1);
    size_t at = device.data ? sleet_mirror_seek(mirror, location, sleet_buf_str(&next))
                            : sleet_mirror_seek(mirror, sleet_buf_str(&next), device);
    sleet_buf_free(&next);
    return at;
}

static void put_page(sleet_buf *out, const struct mirror *mirror, struct filter *filter, struct cursor cursor,
                     size_t limit)
{
    size_t at = cursor.second.data ? seek_after(mirror, cursor.first, cursor.second) : 0;
    size_t end = mirror->count;
    if (filter->location.data) {
        size_t first = sleet_mirror_seek(mirror, filter->location, (sleet_str){0});
        at = at > first ? at : first;
        end = seek_after(mirror, filter->location, (sleet_str){0});
    }
    put_open(out, "devices", "[");
    for (; at < end; at++) {
        if (!passes(filter, mirror->order[at]))
            continue;
        if (limit-- == 0)
            break;
        sleet_write_device(out, mirror, mirror->order[at]);
        struct reading names = sleet_row_names(mirror->order[at]);
        cursor = (struct cursor){.first = names.location, .second = names.device};
    }
    put_close(out, "]");
    put_integer(out, "total", (int64_t)(mirror->count - mirror->counts[STATUS_RETIRED]));
    sleet_put_next(out, at < end ? &cursor : NULL);
}

bool sleet_list_devices(struct call *call)
{
    struct filter filter = {.statuses = ~(1U << STATUS_RETIRED),
                            .location = sleet_parameter(call, "location"),
                            .search = sleet_parameter(call, "search")};
    struct cursor cursor = {0};
    sleet_buf storage = {0};
    size_t limit = 0;
    bool valid = sleet_parameter_choices(call, "status", sleet_status_names, &filter.statuses) &&
                 sleet_parameter_limit(call, &limit) && sleet_parameter_cursor(call, &cursor, &storage);
    const struct mirror *mirror = valid ? look_at_devices(call, NULL) : NULL;
    if (mirror) {
        put_page(call->out, mirror, &filter, cursor, limit);
        sleet_watcher_release(call->api->watcher);
    }
    sleet_buf_free(&storage);
    return mirror != NULL;
}

/* Also copies what is needed to read its hours. */
static bool put_device(struct call *call, sleet_hours_query *query, struct hours_summary *hours)
{
    sleet_str id = sleet_parameter(call, "id");
    query->device = id.data ? id : call->id;
    const struct mirror *mirror = look_at_devices(call, &query->bolt);
    if (!mirror)
        return false;
    sleet_entry *entry = sleet_mirror_find(mirror, query->device);
    if (entry) {
        put_name(call->out, "device");
        sleet_write_device(call->out, mirror, entry);
        query->shard = row_of(entry)->shard;
        *hours = row_of(entry)->hours;
    }
    sleet_watcher_release(call->api->watcher);
    return entry || sleet_reject(&call->err, "unknown", "there is no such device");
}

bool sleet_get_device(struct call *call)
{
    return put_device(call, &(sleet_hours_query){0}, &(struct hours_summary){0});
}

static bool put_hours(struct call *call, const sleet_hours_query *query)
{
    sleet_buf *out = call->out;
    sleet_buf found = {0};
    bool ok = query->summary->slots[SLOT_NEWEST].totals.count == 0;
    /* The first try may only find that Redis closed an idle connection. */
    for (int tries = 0; !ok && tries < 2; tries++) {
        found.len = 0;
        ok = sleet_read_hours(call->desk->follower, query, &found, &call->err);
    }
    put_open(out, "hours", "[");
    for (size_t i = 0; i < found.len / sizeof(struct slot); i++) {
        const struct slot *hour = (const struct slot *)found.data + i;
        put_open(out, NULL, "{");
        put_integer(out, "hourBucket", hour->bucket);
        put_integer(out, "start", hour->bucket * HOUR_MS);
        put_integer(out, "count", hour->totals.count);
        put_number(out, "min", hour->totals.min);
        put_number(out, "max", hour->totals.max);
        put_number(out, "average", sleet_totals_mean(&hour->totals));
        put_bool(out, "final", hour->closed);
        put_close(out, "}");
    }
    put_close(out, "]");
    sleet_buf_free(&found);
    return ok;
}

bool sleet_get_history(struct call *call)
{
    static const sleet_window_shape hourly = {.size = HOUR_MS, .slide = HOUR_MS};
    struct hours_summary hours = {0};
    sleet_hours_query query = {.summary = &hours};
    int64_t from_ms = 0;
    int64_t to_ms = 0;
    if (!sleet_parameter_period(call, &from_ms, &to_ms) || !put_device(call, &query, &hours))
        return false;

    query.first = sleet_later(sleet_window_number(&hourly, from_ms), hours.first);
    query.last = sleet_earlier(sleet_window_number(&hourly, to_ms - 1), hours.slots[SLOT_NEWEST].bucket);
    int64_t earliest = query.last - (int64_t)HISTORY_DAYS_MAX * 24 + 1;
    if (query.first < earliest && sleet_parameter(call, "from").data)
        return sleet_fail(&call->err, SLEET_ERR_CONFIG, "ask for at most %d days at a time",
                          HISTORY_DAYS_MAX);
    query.first = sleet_later(query.first, earliest);

    /* Incidents first: their connection gives up sooner when Redis hangs. */
    bool complete = false;
    bool ok =
        sleet_put_device_incidents(call, query.device, from_ms, to_ms, &complete) && put_hours(call, &query);
    put_bool(call->out, "incidentsComplete", complete);
    return ok;
}
