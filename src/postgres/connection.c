#include "postgres/connection.h"

#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"

#define SILENCE_MS_MAX 40000 /* Past the statement time-out below, which gives the better message. */
#define SILENCE_MS_STOPPING 2000
#define LOOK_EVERY_MS 100
#define UNIQUE_VIOLATION "23505"

/* libpq spreads a message over lines, of which the first has the cause. */
static bool fail(const char *message, sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_RETRY, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

bool sleet_pg_connect(sleet_pg *pg, sleet_error *err)
{
    /* The URL overrides what comes before it. */
    const char *const keys[] = {"connect_timeout", "application_name", "dbname", "client_encoding", NULL};
    const char *const values[] = {"5", "sleet", pg->settings->url, "UTF8", NULL};
    const char *schema = pg->settings->schema;
    pg->connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(pg->connection) == CONNECTION_OK && PQsetnonblocking(pg->connection, true) == 0)
        pg->schema = PQescapeIdentifier(pg->connection, schema, strlen(schema));
    if (pg->schema) {
        PQsetNoticeProcessor(pg->connection, ignore_notice, NULL);
        return true;
    }
    fail(PQerrorMessage(pg->connection), err);
    sleet_pg_disconnect(pg);
    return false;
}

void sleet_pg_disconnect(sleet_pg *pg)
{
    PQclear(pg->result);
    PQfreemem(pg->schema);
    PQfinish(pg->connection);
    *pg = (sleet_pg){.settings = pg->settings, .stop = pg->stop};
}

/* Sends what is queued, until a result can be taken without blocking. */
static bool await_result(sleet_pg *pg, sleet_error *err)
{
    for (int64_t heard_ms = sleet_steady_ms();;) {
        int unsent = PQflush(pg->connection);
        if (unsent == 0 && !PQisBusy(pg->connection))
            return true;
        struct pollfd socket = {.fd = PQsocket(pg->connection), .events = unsent ? POLLIN | POLLOUT : POLLIN};
        if (poll(&socket, 1, LOOK_EVERY_MS) > 0)
            heard_ms = sleet_steady_ms();
        if (unsent < 0 || !PQconsumeInput(pg->connection))
            return fail(PQerrorMessage(pg->connection), err);
        if (sleet_steady_ms() - heard_ms > (pg->stop && *pg->stop ? SILENCE_MS_STOPPING : SILENCE_MS_MAX))
            return fail("the server does not answer", err);
    }
}

static bool judge(const PGresult *result, sleet_error *err)
{
    if (PQresultStatus(result) != PGRES_FATAL_ERROR)
        return true;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    fail(PQresultErrorMessage(result), err);
    if (state && strcmp(state, UNIQUE_VIOLATION) == 0)
        err->kind = SLEET_ERR_INPUT;
    return false;
}

/* Keeps the last result. `sent` is what libpq said to the request. */
static bool finish(sleet_pg *pg, bool sent, sleet_error *err)
{
    if (!sent)
        return fail(PQerrorMessage(pg->connection), err);
    while (await_result(pg, err)) {
        PGresult *next = PQgetResult(pg->connection);
        if (!next)
            return judge(pg->result, err);
        PQclear(pg->result);
        pg->result = next;
        if (PQresultStatus(next) == PGRES_COPY_IN)
            return true;
    }
    return false;
}

bool sleet_pg_run(sleet_pg *pg, sleet_error *err, const char *format, ...)
{
    sleet_buf statements = {0};
    va_list arguments;
    va_start(arguments, format);
    sleet_buf_vprintf(&statements, format, arguments);
    va_end(arguments);
    bool sent = PQsendQuery(pg->connection, sleet_buf_text(&statements));
    sleet_buf_free(&statements);
    return finish(pg, sent, err);
}

/* Nothing is set for the session, which a pooler may share. The time-outs free a frozen replica's locks. */
bool sleet_pg_begin(sleet_pg *pg, sleet_error *err)
{
    return sleet_pg_run(pg, err,
                        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = %s;"
                        "SET LOCAL TimeZone = 'UTC'; SET LOCAL statement_timeout = '30s';"
                        "SET LOCAL idle_in_transaction_session_timeout = '30s'",
                        pg->schema);
}

bool sleet_pg_query(sleet_pg *pg, const char *statement, const char *const *parameters, int count,
                    sleet_error *err)
{
    return finish(pg, PQsendQueryParams(pg->connection, statement, count, NULL, parameters, NULL, NULL, 1),
                  err);
}

bool sleet_pg_copy(sleet_pg *pg, const char *table, sleet_str rows, sleet_error *err)
{
    static const char header[19] = "PGCOPY\n\377\r\n"; /* Then no flags and no extension. */
    static const char trailer[] = {'\377', '\377'};
    if (!sleet_pg_run(pg, err, "COPY %s FROM STDIN (FORMAT binary)", table))
        return false;
    bool sent = PQputCopyData(pg->connection, header, sizeof header) == 1 &&
                PQputCopyData(pg->connection, rows.data, (int)rows.len) == 1 &&
                PQputCopyData(pg->connection, trailer, sizeof trailer) == 1 &&
                PQputCopyEnd(pg->connection, NULL) == 1;
    return finish(pg, sent, err);
}
