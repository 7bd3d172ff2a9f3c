#include "postgres/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "postgres/schema.h"

#define WARN_EVERY_MS 60000

bool sleet_session_open(sleet_session *session, sleet_error *err)
{
    session->pg.stop = &session->stopping;
    session->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    return session->wake_fd >= 0 ||
           sleet_fail(err, SLEET_ERR_FATAL, "cannot make an eventfd: %s", strerror(errno));
}

bool sleet_session_start(sleet_session *session, void *(*run)(void *), void *argument, sleet_error *err)
{
    session->started = pthread_create(&session->thread, NULL, run, argument) == 0;
    return session->started || sleet_fail(err, SLEET_ERR_FATAL, "%s: cannot start a thread", session->name);
}

bool sleet_session_wait(sleet_session *session, int64_t until_ms)
{
    eventfd_t wakes = 0;
    poll(&(struct pollfd){.fd = session->wake_fd, .events = POLLIN}, 1,
         (int)sleet_later(until_ms - sleet_steady_ms(), 0));
    eventfd_read(session->wake_fd, &wakes);
    return !session->stopping;
}

bool sleet_session_store(sleet_session *session, sleet_error *err)
{
    uint64_t written = 0;
    session->up = sleet_schema_open(&session->pg, err) &&
                  (session->batch.count ? sleet_batch_store(&session->batch, &session->pg, &written, err)
                                        : sleet_pg_run(&session->pg, err, "SELECT"));
    if (session->up)
        sleet_count(&session->rows, written);
    else
        sleet_pg_disconnect(&session->pg);
    return session->up;
}

bool sleet_session_note(sleet_session *session, bool ok, const sleet_error *err)
{
    int64_t now_ms = sleet_steady_ms();
    if (ok && session->failing)
        sleet_log(SLEET_LOG_INFO, "%s: storing again", session->name);
    if (!ok && (!session->failing || now_ms >= session->warn_at_ms)) {
        sleet_log(err->kind == SLEET_ERR_CONFIG ? SLEET_LOG_ERROR : SLEET_LOG_WARN,
                  "%s: cannot store for now: %s", session->name, err->message);
        session->warn_at_ms = now_ms + WARN_EVERY_MS;
    }
    session->failing = !ok;
    return ok;
}

void sleet_session_stop(sleet_session *session)
{
    session->stopping = true;
    if (session->started)
        eventfd_write(session->wake_fd, 1);
}

void sleet_session_close(sleet_session *session)
{
    sleet_session_stop(session);
    if (session->started)
        pthread_join(session->thread, NULL);
    if (session->pg.stop && session->wake_fd >= 0)
        close(session->wake_fd);
    sleet_pg_disconnect(&session->pg);
    sleet_batch_free(&session->batch);
}
