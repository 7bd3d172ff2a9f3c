#include "postgres/steward.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/wire.h"
#include "postgres/schema.h"

#define TURN_EVERY_MS 2000
#define REDIS_PATIENCE_MS 1000
#define EXPIRE_EVERY_MS HOUR_MS
#define DRAIN_MS_MAX 5000
#define LOOK_EVERY_MS 10

static void add_ack(sleet_batch *batch, sleet_str incident, sleet_str stored)
{
    wire_reader ack = wire_read(stored);
    uint64_t severity = wire_get_bounded(&ack, SLEET_SEVERITY_CRITICAL);
    int64_t at_ms = (int64_t)wire_get_word(&ack);
    if (severity && at_ms)
        sleet_batch_add_ack(batch, incident, at_ms, sleet_severity_names[severity - 1],
                            wire_get_bytes(&ack, ack.left));
}

/* People make them, so they are few, and all are read whenever the controls change. */
static bool gather_acks(sleet_steward *steward, sleet_error *err)
{
    if (!sleet_incidents_controls(steward->incidents, &steward->controls, err))
        return false;
    if (steward->controls.revision == steward->gathered_revision)
        return true;
    sleet_command command = {0};
    sleet_command_add_words(&command, "HGETALL");
    sleet_command_addf(&command, SLEET_NOTIFY_KEY "acks", steward->topology->name);
    redisReply *reply = sleet_link_call(sleet_incidents_link(steward->incidents), &command, err);
    if (!reply)
        return false;
    /* Redis keeps only an incident's latest, so those that an outage has left unstored stay in the batch. */
    if (sleet_batch_is_full(&steward->session.batch))
        sleet_batch_clear(&steward->session.batch);
    for (size_t i = 0; i + 1 < reply->elements; i += 2)
        add_ack(&steward->session.batch, sleet_reply_str(reply->element[i]),
                sleet_reply_str(reply->element[i + 1]));
    freeReplyObject(reply);
    steward->gathered_revision = steward->controls.revision;
    return true;
}

static bool expire(sleet_steward *steward, sleet_error *err)
{
    sleet_pg *pg = &steward->session.pg;
    int64_t retention_ms = pg->settings->retention_ms;
    if (!retention_ms || sleet_steady_ms() < steward->expire_at_ms)
        return true;
    bool ok = sleet_schema_expire(pg, sleet_later(sleet_wall_ms() - retention_ms, TIMESTAMP_MIN_MS), err);
    steward->expire_at_ms = sleet_steady_ms() + (ok ? EXPIRE_EVERY_MS : MINUTE_MS);
    if (!ok)
        sleet_pg_disconnect(pg);
    return ok || sleet_error_prefix(err, "applying the retention");
}

static void *run(void *argument)
{
    sleet_steward *steward = argument;
    sleet_session *session = &steward->session;
    for (int64_t due_ms = 0; sleet_session_wait(session, due_ms);
         due_ms = sleet_steady_ms() + TURN_EVERY_MS) {
        sleet_error err;
        bool gathered = gather_acks(steward, &err);
        sleet_session_note(session, sleet_session_store(session, &err) && expire(steward, &err) && gathered,
                           &err);
        steward->turns++;
    }
    return NULL;
}

bool sleet_steward_start(sleet_steward *steward, const sleet_topology *topology,
                         const sleet_pg_settings *settings, sleet_error *err)
{
    steward->topology = topology;
    steward->session.name = "history of acknowledgements";
    steward->session.pg.settings = settings;
    steward->session.batch.table = &sleet_acknowledgements_table;
    steward->incidents = sleet_incidents_new(topology, REDIS_PATIENCE_MS, err);
    return steward->incidents && sleet_session_open(&steward->session, err) &&
           sleet_session_start(&steward->session, run, steward, err);
}

/* The turn under way may have begun too early, so it takes two. */
void sleet_steward_drain(sleet_steward *steward, const _Atomic bool *stop)
{
    uint64_t enough = steward->turns + 2;
    int64_t deadline_ms = sleet_steady_ms() + DRAIN_MS_MAX;
    while (steward->turns < enough && sleet_steady_ms() < deadline_ms && !*stop) {
        eventfd_write(steward->session.wake_fd, 1);
        poll(NULL, 0, LOOK_EVERY_MS);
    }
}

void sleet_steward_close(sleet_steward *steward)
{
    sleet_session_close(&steward->session);
    sleet_controls_clear(&steward->controls);
    sleet_incidents_free(steward->incidents);
}
