#include <stdlib.h>

#include "api/call.h"
#include "base/clock.h"
#include "base/text.h"
#include "codec/members.h"

#define SHOWN_MAX 100
#define SUMMARY_KEPT_MS 500

static int compare_urgency(const void *first, const void *second)
{
    const sleet_incident *a = first;
    const sleet_incident *b = second;
    if (!a->acked_ms != !b->acked_ms)
        return a->acked_ms ? 1 : -1;
    if (a->worst != b->worst)
        return a->worst < b->worst ? 1 : -1;
    if (a->opened_at_ms != b->opened_at_ms)
        return a->opened_at_ms < b->opened_at_ms ? 1 : -1;
    return compare_texts(sleet_alert_incident(&a->latest), sleet_alert_incident(&b->latest));
}

static bool write_summary(struct desk *desk, sleet_buf *out, sleet_error *err)
{
    sleet_incident_page open;
    if (!sleet_incidents_controls(desk->incidents, &desk->controls, err) ||
        !sleet_incidents_list(desk->incidents, true, (sleet_str){0}, 0, SLEET_INCIDENTS_PAGE_MAX, &open, err))
        return false;
    sleet_incident *sorted = sleet_alloc(open.count, sizeof *sorted);
    for (size_t i = 0; i < open.count; i++)
        sorted[i] = open.items[i];
    qsort(sorted, open.count, sizeof *sorted, compare_urgency);
    put_open(out, "incidents", "[");
    for (size_t i = 0; i < open.count && i < SHOWN_MAX; i++) {
        sleet_incident_json(&sorted[i], out);
        put_comma(out);
    }
    put_close(out, "]");
    free(sorted);

    int64_t silences = 0;
    for (size_t i = 0; i < desk->controls.silence_count; i++)
        silences += desk->controls.silences[i].until_ms > sleet_wall_ms();
    put_integer(out, "openIncidents", (int64_t)open.total);
    put_integer(out, "silences", silences);
    return true;
}

static bool put_summary(struct call *call)
{
    sleet_api *api = call->api;
    bool ok = true;
    pthread_mutex_lock(&api->summary_lock);
    if (sleet_steady_ms() >= api->summary_expires_ms || api->summary_acts != api->acts) {
        api->summary_acts = api->acts;
        api->summary.len = 0;
        ok = write_summary(call->desk, &api->summary, &call->err);
        api->summary_expires_ms = ok ? sleet_steady_ms() + SUMMARY_KEPT_MS : 0;
    }
    sleet_buf_append(call->out, api->summary.data, api->summary.len);
    pthread_mutex_unlock(&api->summary_lock);
    return ok;
}

bool sleet_get_overview(struct call *call)
{
    sleet_buf *out = call->out;
    put_text(out, "name", call->api->topology->name);
    if (!put_summary(call))
        return false;
    const struct view *view = sleet_watcher_look(call->api->watcher);
    const struct mirror *mirror = &view->mirror;
    put_bool(out, "hasDevices", view->bolts[SOURCE_DEVICE] != NULL);
    put_open(out, "devices", "{");
    put_integer(out, "total", (int64_t)(mirror->count - mirror->counts[STATUS_RETIRED]));
    for (enum status status = 0; status < STATUS_COUNT; status++)
        put_integer(out, sleet_status_names[status], (int64_t)mirror->counts[status]);
    put_close(out, "}");
    sleet_watcher_release(call->api->watcher);
    return true;
}
