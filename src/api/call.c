#include "api/call.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/wait.h"
#include "codec/members.h"

#define DESK_WITHIN_MS 10000

static bool take_desk(struct call *call)
{
    sleet_api *api = call->api;
    int64_t deadline_ms = sleet_steady_ms() + DESK_WITHIN_MS;
    pthread_mutex_lock(&api->desks_lock);
    do {
        for (size_t i = 0; i < API_DESKS && !call->desk; i++)
            if (!api->desks[i].taken)
                call->desk = &api->desks[i];
    } while (!call->desk && sleet_wait_until(&api->desk_freed, &api->desks_lock, deadline_ms));
    if (call->desk)
        call->desk->taken = true;
    pthread_mutex_unlock(&api->desks_lock);
    return call->desk || sleet_fail(&call->err, SLEET_ERR_RETRY, "this replica has too many requests");
}

static void leave_desk(struct call *call)
{
    pthread_mutex_lock(&call->api->desks_lock);
    call->desk->taken = false;
    call->desk = NULL;
    pthread_cond_signal(&call->api->desk_freed);
    pthread_mutex_unlock(&call->api->desks_lock);
}

/* Returns whether it is stale. */
static bool put_freshness(sleet_watcher *watcher, sleet_buf *out)
{
    const struct view *view = sleet_watcher_look(watcher);
    bool stale = view->why_stale != NULL;
    put_open(out, "freshness", "{");
    put_integer(out, "now", sleet_wall_ms());
    put_integer_if(out, "asOf", view->as_of_ms != 0, view->as_of_ms);
    put_integer_if(out, "lag", view->lag >= 0, view->lag);
    put_bool(out, "stale", stale);
    put_text(out, "reason", view->why_stale);
    put_close(out, "}");
    sleet_watcher_release(watcher);
    return stale;
}

bool sleet_call_document(struct call *call, endpoint *write_members, uint64_t *digest)
{
    /* Freshness is read first, so the answer is never older than it says. */
    sleet_buf freshness = {0};
    bool stale = put_freshness(call->api->watcher, &freshness);
    bool ok = take_desk(call);
    if (ok) {
        put_open(call->out, NULL, "{");
        ok = write_members(call);
        leave_desk(call);
    }
    if (ok && digest)
        *digest = sleet_hash(sleet_buf_str(call->out), stale);
    sleet_buf_append(call->out, freshness.data, freshness.len);
    put_end(call->out, "}");
    sleet_buf_free(&freshness);
    return ok;
}

void sleet_write_error(sleet_buf *out, const char *message)
{
    put_open(out, NULL, "{");
    put_text(out, "error", message);
    put_end(out, "}");
}
