/* One connection to PostgreSQL, whose waits end whatever the server does. For one thread at a time.
 * Failures are SLEET_ERR_RETRY unless said otherwise. */
#ifndef SLEET_POSTGRES_CONNECTION_H
#define SLEET_POSTGRES_CONNECTION_H

#include <libpq-fe.h>

#include "postgres/settings.h"

/* Starts zeroed but for the first two members. */
typedef struct sleet_pg {
    const sleet_pg_settings *settings;
    const _Atomic bool *stop; /* May be NULL. Once it is set, a silent server is soon given up on. */

    PGconn *connection; /* NULL while disconnected. */
    char *schema;       /* Quoted. */
    PGresult *result;   /* Of the last statement, in text unless it was a query. */
} sleet_pg;

bool sleet_pg_connect(sleet_pg *pg, sleet_error *err);

/* Also rolls back. */
void sleet_pg_disconnect(sleet_pg *pg);

/* Starts a transaction in which plain names are those of the topology's schema. */
bool sleet_pg_begin(sleet_pg *pg, sleet_error *err);

/* One or more statements. Never put users' text in them. */
bool sleet_pg_run(sleet_pg *pg, sleet_error *err, const char *format, ...) SLEET_PRINTF(3, 4);

/* One statement, with parameters in text and a result in binary. */
bool sleet_pg_query(sleet_pg *pg, const char *statement, const char *const *parameters, int count,
                    sleet_error *err);

/* Copies rows in COPY's binary form into a table. A key that exists already is SLEET_ERR_INPUT. */
bool sleet_pg_copy(sleet_pg *pg, const char *table, sleet_str rows, sleet_error *err);

#endif
