/* Values in PostgreSQL's binary form: written as the fields of a COPY, and read from a query's result. */
#ifndef SLEET_POSTGRES_VALUES_H
#define SLEET_POSTGRES_VALUES_H

#include <stdint.h>

#include <libpq-fe.h>

#include <sleet/buffer.h>

void sleet_pg_put_row(sleet_buf *out, uint16_t fields);
void sleet_pg_put_bool(sleet_buf *out, bool value);
void sleet_pg_put_i64(sleet_buf *out, int64_t value);

/* NaN is NULL. */
void sleet_pg_put_f64(sleet_buf *out, double value);

/* A time outside the years 1 to 9999 becomes the nearest within them. */
void sleet_pg_put_time(sleet_buf *out, int64_t at_ms);

/* As sleet_pg_append_text. */
void sleet_pg_put_text(sleet_buf *out, sleet_str text, size_t max_bytes);

/* Appends text that PostgreSQL can hold: NUL and invalid bytes become U+FFFD. Past `max_bytes` it is cut, and
 * ends with a hash of the whole, so that keys fit an index and stay distinct. */
void sleet_pg_append_text(sleet_buf *out, sleet_str text, size_t max_bytes);

/* Takes a row's fields in turn. NULL reads as empty text, NaN, false or the time 0. */
typedef struct sleet_pg_row {
    const PGresult *result;
    int row;
    int column;
} sleet_pg_row;

sleet_str sleet_pg_get_text(sleet_pg_row *row);
bool sleet_pg_get_bool(sleet_pg_row *row);
double sleet_pg_get_f64(sleet_pg_row *row);
int64_t sleet_pg_get_time(sleet_pg_row *row);

#endif
