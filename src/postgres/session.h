/* A thread with a connection, which waits out any failure. */
#ifndef SLEET_POSTGRES_SESSION_H
#define SLEET_POSTGRES_SESSION_H

#include <pthread.h>

#include "base/metrics.h"
#include "postgres/batch.h"

#define SLEET_SESSION_RETRY_MS 1000

/* Starts zeroed but for `pg.settings`, `batch.table` and `name`. */
typedef struct sleet_session {
    const char *name; /* For the log. */
    int wake_fd;
    _Atomic bool stopping;
    pthread_t thread;
    bool started;

    _Atomic bool up;
    sleet_counter rows;

    /* The thread's own. */
    sleet_pg pg;
    sleet_batch batch;
    bool failing;
    int64_t warn_at_ms;
} sleet_session;

/* Makes `wake_fd`. */
bool sleet_session_open(sleet_session *session, sleet_error *err);
bool sleet_session_start(sleet_session *session, void *(*run)(void *), void *argument, sleet_error *err);

/* Waits to be woken, or until a time on the steady clock. Returns false when it is time to stop. */
bool sleet_session_wait(sleet_session *session, int64_t until_ms);

/* Connects if need be, and stores the batch. */
bool sleet_session_store(sleet_session *session, sleet_error *err);

/* Takes note of a turn's outcome, logging failures now and then. Returns `ok`. */
bool sleet_session_note(sleet_session *session, bool ok, const sleet_error *err);

/* Asks the thread to end. */
void sleet_session_stop(sleet_session *session);

/* Stops it, and waits. */
void sleet_session_close(sleet_session *session);

#endif
