/* Rows on their way into one table. Every table has a key that comes from the data alone, so a batch may be
 * stored any number of times, by any replica. */
#ifndef SLEET_POSTGRES_BATCH_H
#define SLEET_POSTGRES_BATCH_H

#include "notify/alert.h"
#include "postgres/connection.h"
#include "temperature/reading.h"

typedef struct sleet_table_kind sleet_table_kind;

extern const sleet_table_kind sleet_readings_table, sleet_averages_table, sleet_alerts_table,
    sleet_acknowledgements_table;

typedef struct sleet_month {
    int64_t start_ms;
    int64_t end_ms;
} sleet_month;

/* Starts zeroed but for `table`. */
typedef struct sleet_batch {
    const sleet_table_kind *table;
    sleet_buf rows; /* In COPY's binary form. */
    size_t count;
    sleet_buf months; /* Of sleet_month: those that the rows fall in. */
    uint32_t *recent; /* By hash, where in `rows` a row starts, plus 1. */
    unsigned wary;    /* How many more batches to expect known rows in. */
} sleet_batch;

typedef struct sleet_hourly_average {
    sleet_str device;
    sleet_str location;
    int64_t hour_ms;
    int64_t count;
    double average;
    double min;
    double max;
    bool final;
} sleet_hourly_average;

/* Each is for the batch of its own table. */
void sleet_batch_add_reading(sleet_batch *batch, const struct reading *reading);
void sleet_batch_add_average(sleet_batch *batch, const sleet_hourly_average *average);
void sleet_batch_add_alert(sleet_batch *batch, const sleet_alert *alert, int64_t at_ms);
void sleet_batch_add_ack(sleet_batch *batch, sleet_str incident, int64_t at_ms, const char *severity,
                         sleet_str name);

bool sleet_batch_is_full(const sleet_batch *batch);

/* Stores it in one transaction, and empties it. `written` counts the rows that were new or changed. After a
 * failure the batch is as it was, and the caller disconnects. */
bool sleet_batch_store(sleet_batch *batch, sleet_pg *pg, uint64_t *written, sleet_error *err);

void sleet_batch_clear(sleet_batch *batch);
void sleet_batch_free(sleet_batch *batch);

#endif
