/*
 * A plain COPY is the fastest way in, but one known key fails all of it. So it is tried only for large
 * batches of readings, and not for a while after known rows were met. All else is copied to a temporary table
 * and merged from there.
 */
#include "postgres/batch.h"

#include <stdlib.h>
#include <time.h>

#include "base/hash.h"
#include "postgres/schema.h"
#include "postgres/values.h"

#define ROWS_MAX 50000
#define BYTES_MAX (8 << 20)
#define DIRECT_ROWS_MIN 1000
#define WARY_BATCHES 4
#define RECENT_SLOTS (1 << 18)

struct sleet_table_kind {
    const char *name;
    const char *merge; /* From `staged`. Rows go in the key's order, so that replicas cannot deadlock. */
};

const sleet_table_kind sleet_readings_table = {
    "readings",
    "INSERT INTO readings SELECT * FROM staged ORDER BY device_id, at, temperature ON CONFLICT DO NOTHING",
};

/* An hour's count only grows, so the largest is the last, in whatever order the records come. */
const sleet_table_kind sleet_averages_table = {
    "averages",
    "INSERT INTO averages SELECT DISTINCT ON (device_id, hour) * FROM staged"
    " ORDER BY device_id, hour, count DESC, final DESC"
    " ON CONFLICT (device_id, hour) DO UPDATE SET count = excluded.count, average = excluded.average,"
    " min = excluded.min, max = excluded.max, final = excluded.final, location = excluded.location"
    " WHERE (excluded.count, excluded.final) > (averages.count, averages.final)",
};

/* A reading that is sent again can fire late under the same key, and must not displace the first record. */
const sleet_table_kind sleet_alerts_table = {
    "alerts",
    "INSERT INTO alerts SELECT * FROM staged ORDER BY alert_id, status, severity, late ON CONFLICT DO "
    "NOTHING",
};

const sleet_table_kind sleet_acknowledgements_table = {
    "acknowledgements",
    "INSERT INTO acknowledgements SELECT * FROM staged ORDER BY incident_id, at ON CONFLICT DO NOTHING",
};

/* As add_month in the schema has them. */
static sleet_month month_of(int64_t at_ms)
{
    static const sleet_month early = {TIMESTAMP_MIN_MS, INT64_C(946684800000)};
    static const sleet_month late = {INT64_C(4102444800000), INT64_MAX};
    if (at_ms < early.end_ms || at_ms >= late.start_ms)
        return at_ms < early.end_ms ? early : late;
    struct tm date;
    gmtime_r(&(time_t){at_ms / 1000}, &date);
    struct tm start = {.tm_year = date.tm_year, .tm_mon = date.tm_mon, .tm_mday = 1};
    struct tm end = {.tm_year = date.tm_year, .tm_mon = date.tm_mon + 1, .tm_mday = 1};
    return (sleet_month){timegm(&start) * 1000, timegm(&end) * 1000};
}

static void note_month(sleet_batch *batch, int64_t at_ms)
{
    const sleet_month *months = (const sleet_month *)batch->months.data;
    for (size_t i = batch->months.len / sizeof *months; i-- > 0;)
        if (at_ms >= months[i].start_ms && at_ms < months[i].end_ms)
            return;
    sleet_month month = month_of(at_ms);
    sleet_buf_append(&batch->months, &month, sizeof month);
}

static sleet_buf *start_row(sleet_batch *batch, uint16_t fields)
{
    batch->count++;
    sleet_pg_put_row(&batch->rows, fields);
    return &batch->rows;
}

/* Sensors resend readings, and each repeat that gets past this costs a batch its plain COPY. */
static void drop_if_repeat(sleet_batch *batch, size_t start)
{
    /* One record's list may hold more readings than there are slots. */
    if (batch->count > ROWS_MAX)
        return;
    if (!batch->recent)
        batch->recent = sleet_alloc(RECENT_SLOTS, sizeof *batch->recent);
    sleet_str row = {batch->rows.data + start, batch->rows.len - start};
    for (uint64_t slot = sleet_hash(row, 0);; slot++) {
        uint32_t *place = &batch->recent[slot % RECENT_SLOTS];
        if (*place == 0) {
            *place = (uint32_t)start + 1;
            return;
        }
        if (memcmp(row.data, batch->rows.data + *place - 1, row.len) == 0) {
            batch->rows.len = start;
            batch->count--;
            return;
        }
    }
}

void sleet_batch_add_reading(sleet_batch *batch, const struct reading *reading)
{
    size_t start = batch->rows.len;
    sleet_buf *out = start_row(batch, 5);
    sleet_pg_put_time(out, reading->at_ms);
    sleet_pg_put_f64(out, reading->celsius);
    sleet_pg_put_text(out, reading->device, SLEET_PG_ID_BYTES);
    sleet_pg_put_text(out, reading->location, SLEET_PG_TEXT_BYTES);
    sleet_pg_put_text(out, reading->sensor_type, SLEET_PG_TEXT_BYTES);
    note_month(batch, reading->at_ms);
    drop_if_repeat(batch, start);
}

void sleet_batch_add_average(sleet_batch *batch, const sleet_hourly_average *average)
{
    sleet_buf *out = start_row(batch, 8);
    sleet_pg_put_time(out, average->hour_ms);
    sleet_pg_put_i64(out, average->count);
    sleet_pg_put_f64(out, average->average);
    sleet_pg_put_f64(out, average->min);
    sleet_pg_put_f64(out, average->max);
    sleet_pg_put_bool(out, average->final);
    sleet_pg_put_text(out, average->device, SLEET_PG_ID_BYTES);
    sleet_pg_put_text(out, average->location, SLEET_PG_TEXT_BYTES);
    note_month(batch, average->hour_ms);
}

void sleet_batch_add_alert(sleet_batch *batch, const sleet_alert *alert, int64_t at_ms)
{
    sleet_buf *out = start_row(batch, 12);
    sleet_pg_put_text(out, alert->id, SLEET_PG_ID_BYTES);
    sleet_pg_put_text(out, alert->status, SLEET_PG_WORD_BYTES);
    sleet_pg_put_text(out, alert->severity, SLEET_PG_WORD_BYTES);
    sleet_pg_put_text(out, alert->device, SLEET_PG_ID_BYTES);
    sleet_pg_put_text(out, sleet_alert_incident(alert), SLEET_PG_ID_BYTES);
    sleet_pg_put_text(out, alert->type, SLEET_PG_WORD_BYTES);
    sleet_pg_put_text(out, alert->location, SLEET_PG_TEXT_BYTES);
    sleet_pg_put_text(out, alert->message, SLEET_PG_TEXT_BYTES);
    sleet_pg_put_f64(out, alert->temperature);
    sleet_pg_put_f64(out, alert->threshold);
    sleet_pg_put_time(out, at_ms);
    sleet_pg_put_bool(out, alert->late);
}

void sleet_batch_add_ack(sleet_batch *batch, sleet_str incident, int64_t at_ms, const char *severity,
                         sleet_str name)
{
    size_t start = batch->rows.len;
    sleet_buf *out = start_row(batch, 4);
    sleet_pg_put_text(out, incident, SLEET_PG_ID_BYTES);
    sleet_pg_put_time(out, at_ms);
    sleet_pg_put_text(out, sleet_str_of(severity), SLEET_PG_WORD_BYTES);
    sleet_pg_put_text(out, name, SLEET_PG_TEXT_BYTES);
    drop_if_repeat(batch, start);
}

bool sleet_batch_is_full(const sleet_batch *batch)
{
    return batch->count >= ROWS_MAX || batch->rows.len >= BYTES_MAX;
}

/* The version is checked each time, since a newer replica may have migrated the schema meanwhile. */
static bool write_rows(const sleet_batch *batch, sleet_pg *pg, bool direct, uint64_t *written,
                       sleet_error *err)
{
    const sleet_table_kind *table = batch->table;
    sleet_str rows = sleet_buf_str(&batch->rows);
    if (!sleet_pg_begin(pg, err) || !sleet_schema_require(pg, err))
        return false;
    bool ok = direct
                  ? sleet_pg_copy(pg, table->name, rows, err)
                  : sleet_pg_run(pg, err,
                                 "SET LOCAL work_mem = '32MB';"
                                 "CREATE TEMP TABLE IF NOT EXISTS staged (LIKE %s) ON COMMIT DELETE ROWS",
                                 table->name) &&
                        sleet_pg_copy(pg, "staged", rows, err) && sleet_pg_run(pg, err, "%s", table->merge);
    if (ok)
        *written = strtoull(PQcmdTuples(pg->result), NULL, 10);
    return ok && sleet_pg_run(pg, err, "COMMIT");
}

bool sleet_batch_store(sleet_batch *batch, sleet_pg *pg, uint64_t *written, sleet_error *err)
{
    *written = 0;
    if (batch->count == 0)
        return true;
    const sleet_month *months = (const sleet_month *)batch->months.data;
    for (size_t i = 0; i < batch->months.len / sizeof *months; i++)
        if (!sleet_schema_add_month(pg, batch->table->name, months[i].start_ms, err))
            return false;

    bool direct = batch->table == &sleet_readings_table && batch->count >= DIRECT_ROWS_MIN && !batch->wary;
    bool ok = write_rows(batch, pg, direct, written, err);
    if (!ok && direct && err->kind == SLEET_ERR_INPUT)
        ok = sleet_pg_run(pg, err, "ROLLBACK") && write_rows(batch, pg, false, written, err);
    if (!ok)
        return false;
    if (*written < batch->count)
        batch->wary = WARY_BATCHES;
    else if (batch->wary)
        batch->wary--;
    sleet_batch_clear(batch);
    return true;
}

void sleet_batch_clear(sleet_batch *batch)
{
    batch->rows.len = batch->months.len = batch->count = 0;
    free(batch->recent);
    batch->recent = NULL;
}

void sleet_batch_free(sleet_batch *batch)
{
    sleet_batch_clear(batch);
    sleet_buf_free(&batch->rows);
    sleet_buf_free(&batch->months);
}
