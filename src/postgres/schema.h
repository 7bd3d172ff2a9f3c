/* The tables: their versions, their monthly partitions, and retention. */
#ifndef SLEET_POSTGRES_SCHEMA_H
#define SLEET_POSTGRES_SCHEMA_H

#include "postgres/connection.h"

/* Of texts. The keys' limits are above any that Sleet makes, and together fit an index entry. */
#define SLEET_PG_ID_BYTES 1024
#define SLEET_PG_WORD_BYTES 128
#define SLEET_PG_TEXT_BYTES 8192

/* Connects if need be, and then brings the schema up to date. Replicas may do so together. A schema from a
 * newer Sleet is SLEET_ERR_CONFIG. Disconnect after any failure. */
bool sleet_schema_open(sleet_pg *pg, sleet_error *err);

/* In a transaction: fails with SLEET_ERR_CONFIG unless the schema is there and of this version. */
bool sleet_schema_require(sleet_pg *pg, sleet_error *err);

/* Makes sure that a partitioned table can take a row of this time. */
bool sleet_schema_add_month(sleet_pg *pg, const char *table, int64_t at_ms, sleet_error *err);

/* Deletes the months that ended before `before_ms`. */
bool sleet_schema_expire(sleet_pg *pg, int64_t before_ms, sleet_error *err);

#endif
