#include "postgres/schema.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/log.h"
#include "postgres/migrations.h"

#define VERSION ((long)SLEET_COUNT(migrations))

static long first_number(const sleet_pg *pg)
{
    return strtol(PQgetvalue(pg->result, 0, 0), NULL, 10);
}

/* 0 where there are no tables. */
static bool read_version(sleet_pg *pg, long *version, sleet_error *err)
{
    if (!sleet_pg_run(pg, err,
                      "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema"
                      " AND tablename = 'sleet_migrations'") ||
        (first_number(pg) && !sleet_pg_run(pg, err, "SELECT max(version) FROM sleet_migrations")))
        return false;
    *version = first_number(pg);
    return *version <= VERSION ||
           sleet_fail(err, SLEET_ERR_CONFIG,
                      "PostgreSQL: schema %s has version %ld, and this Sleet knows only %ld; upgrade Sleet",
                      pg->schema, *version, VERSION);
}

bool sleet_schema_require(sleet_pg *pg, sleet_error *err)
{
    long version = 0;
    return read_version(pg, &version, err) &&
           (version == VERSION ||
            sleet_fail(err, SLEET_ERR_CONFIG,
                       "PostgreSQL: schema %s is missing or out of date; `sleet run` sets it up",
                       pg->schema));
}

/* The schema may be there already, made for a user who has no right to make one. */
static bool create(sleet_pg *pg, sleet_error *err)
{
    return sleet_pg_run(pg, err, "SELECT count(current_schema)") &&
           (first_number(pg) || sleet_pg_run(pg, err, "CREATE SCHEMA %s", pg->schema)) &&
           sleet_pg_run(pg, err,
                        "CREATE TABLE sleet_migrations (version integer PRIMARY KEY,"
                        " applied_at timestamptz NOT NULL DEFAULT now())");
}

/* The lock is the session's, because only a transaction that starts after it is sure to see a new schema. */
static bool migrate(sleet_pg *pg, sleet_error *err)
{
    uint64_t lock = sleet_hash(sleet_str_of(pg->settings->schema), 0) >> 1;
    long version = 0;
    if (!sleet_pg_run(pg, err, "SELECT pg_advisory_lock(%" PRIu64 ")", lock) || !sleet_pg_begin(pg, err) ||
        !read_version(pg, &version, err) || (version == 0 && !create(pg, err)))
        return false;
    for (long step = version; step < VERSION; step++)
        if (!sleet_pg_run(pg, err, "%s; INSERT INTO sleet_migrations VALUES (%ld)", migrations[step],
                          step + 1))
            return false;
    if (!sleet_pg_run(pg, err, "COMMIT; SELECT pg_advisory_unlock(%" PRIu64 ")", lock))
        return false;
    if (version < VERSION)
        sleet_log(SLEET_LOG_INFO, "history: schema %s is now at version %ld", pg->schema, VERSION);
    return true;
}

static bool require_unicode(const sleet_pg *pg, sleet_error *err)
{
    const char *encoding = PQparameterStatus(pg->connection, "server_encoding");
    return !encoding || strcmp(encoding, "UTF8") == 0 || strcmp(encoding, "SQL_ASCII") == 0 ||
           sleet_fail(err, SLEET_ERR_CONFIG, "PostgreSQL: the database's encoding is %s; it must be UTF8",
                      encoding);
}

bool sleet_schema_open(sleet_pg *pg, sleet_error *err)
{
    long version = 0;
    return pg->connection || (sleet_pg_connect(pg, err) && require_unicode(pg, err) &&
                              sleet_pg_begin(pg, err) && read_version(pg, &version, err) &&
                              sleet_pg_run(pg, err, "COMMIT") && (version == VERSION || migrate(pg, err)));
}

bool sleet_schema_add_month(sleet_pg *pg, const char *table, int64_t at_ms, sleet_error *err)
{
    return sleet_pg_begin(pg, err) &&
           sleet_pg_run(pg, err, "SELECT add_month('%s', to_timestamp(%" PRId64 " / 1000.0)); COMMIT", table,
                        at_ms);
}

/* While a DROP waits for a long query, all writers wait behind it. So it gives way. */
bool sleet_schema_expire(sleet_pg *pg, int64_t before_ms, sleet_error *err)
{
    return sleet_pg_begin(pg, err) &&
           sleet_pg_run(pg, err,
                        "SET LOCAL lock_timeout = '2s'; SELECT expire(to_timestamp(%" PRId64 ")); COMMIT",
                        before_ms / 1000);
}
