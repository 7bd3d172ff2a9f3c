#include "postgres/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "postgres/schema.h"
#include "postgres/values.h"

#define FETCH_ROWS 10000

struct sleet_history_reader {
    sleet_pg_settings settings;
    sleet_pg pg;
};

struct visit {
    sleet_reading_visitor *reading; /* One of these two is set. */
    sleet_alert_visitor *alert;
    void *context;
};

bool sleet_history_is_on(const sleet_topology *topology)
{
    return sleet_config_get(sleet_config_get(topology->file, "postgres"), "url") != NULL;
}

sleet_history_reader *sleet_history_reader_open(const sleet_topology *topology, sleet_error *err)
{
    sleet_history_reader *reader = sleet_alloc(1, sizeof *reader);
    sleet_pg *pg = &reader->pg;
    pg->settings = &reader->settings;
    /* One transaction serves all calls, and a visitor may be slow. */
    if (sleet_pg_settings_load(&reader->settings, topology, err) &&
        (reader->settings.url || sleet_fail(err, SLEET_ERR_CONFIG, "the topology has no PostgreSQL URL")) &&
        sleet_pg_connect(pg, err) && sleet_pg_begin(pg, err) && sleet_schema_require(pg, err) &&
        sleet_pg_run(pg, err, "SET LOCAL idle_in_transaction_session_timeout = '10min'"))
        return reader;
    sleet_history_reader_close(reader);
    return NULL;
}

void sleet_history_reader_close(sleet_history_reader *reader)
{
    if (!reader)
        return;
    sleet_pg_disconnect(&reader->pg);
    free(reader);
}

static bool visit_reading(const struct visit *visit, sleet_pg_row *row, sleet_error *err)
{
    struct reading reading;
    reading.at_ms = sleet_pg_get_time(row);
    reading.celsius = sleet_pg_get_f64(row);
    reading.device = sleet_pg_get_text(row);
    reading.location = sleet_pg_get_text(row);
    reading.sensor_type = sleet_pg_get_text(row);
    return visit->reading(visit->context, &reading, err);
}

static bool visit_alert(const struct visit *visit, sleet_pg_row *row, sleet_error *err)
{
    sleet_stored_alert stored;
    sleet_alert *alert = &stored.alert;
    sleet_str *texts[] = {&alert->id,       &alert->status, &alert->severity, &alert->device,
                          &alert->incident, &alert->type,   &alert->location, &alert->message};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        *texts[i] = sleet_pg_get_text(row);
    alert->temperature = sleet_pg_get_f64(row);
    alert->threshold = sleet_pg_get_f64(row);
    alert->triggered_at_ms = (double)sleet_pg_get_time(row);
    alert->late = sleet_pg_get_bool(row);
    stored.acked_ms = sleet_pg_get_time(row);
    stored.acked_by = sleet_pg_get_text(row);
    return visit->alert(visit->context, &stored, err);
}

/* Seconds and milliseconds go apart, because a double cannot hold every time to the microsecond. */
static void append_time(sleet_buf *out, int64_t at_ms)
{
    at_ms = sleet_earlier(sleet_later(at_ms, TIMESTAMP_MIN_MS), TIMESTAMP_MAX_MS + 1);
    sleet_buf_printf(out, "to_timestamp(%" PRId64 ") + interval '%" PRId64 " ms'", at_ms / 1000,
                     at_ms % 1000);
}

static bool declare(sleet_pg *pg, const char *select, const char *time, const char *then_by,
                    const sleet_history_range *range, sleet_error *err)
{
    sleet_buf statement = {0};
    sleet_buf device = {0};
    sleet_buf_printf(&statement, "DECLARE found NO SCROLL CURSOR FOR %s WHERE %s >= ", select, time);
    append_time(&statement, range->from_ms);
    sleet_buf_printf(&statement, " AND %s < ", time);
    append_time(&statement, range->to_ms);
    if (range->device) {
        sleet_buf_append_text(&statement, " AND device_id = $1");
        sleet_pg_append_text(&device, sleet_str_of(range->device), SLEET_PG_ID_BYTES);
    }
    sleet_buf_printf(&statement, " ORDER BY device_id, %s, %s", time, then_by);
    const char *parameter = sleet_buf_text(&device);
    bool ok = sleet_pg_query(pg, sleet_buf_text(&statement), &parameter, range->device != NULL, err);
    sleet_buf_free(&statement);
    sleet_buf_free(&device);
    return ok;
}

static bool fetch_all(sleet_pg *pg, const struct visit *visit, sleet_error *err)
{
    char *fetch = sleet_format("FETCH %d FROM found", FETCH_ROWS);
    bool ok = true;
    for (int count = FETCH_ROWS; ok && count == FETCH_ROWS;) {
        ok = sleet_pg_query(pg, fetch, NULL, 0, err);
        count = PQntuples(pg->result);
        for (int i = 0; ok && i < count; i++) {
            sleet_pg_row row = {.result = pg->result, .row = i};
            ok = visit->reading ? visit_reading(visit, &row, err) : visit_alert(visit, &row, err);
        }
    }
    free(fetch);
    return ok && sleet_pg_run(pg, err, "CLOSE found");
}

bool sleet_history_readings(sleet_history_reader *reader, const sleet_history_range *range,
                            sleet_reading_visitor *visit, void *context, sleet_error *err)
{
    static const char select[] = "SELECT at, temperature, device_id, location, sensor_type FROM readings";
    return declare(&reader->pg, select, "at", "temperature", range, err) &&
           fetch_all(&reader->pg, &(struct visit){.reading = visit, .context = context}, err);
}

bool sleet_history_alerts(sleet_history_reader *reader, const sleet_history_range *range,
                          sleet_alert_visitor *visit, void *context, sleet_error *err)
{
    static const char select[] =
        "SELECT alerts.*, ack.* FROM alerts LEFT JOIN LATERAL (SELECT at, name FROM acknowledgements"
        " WHERE incident_id = alerts.incident_id ORDER BY at DESC LIMIT 1) ack ON true";
    return declare(&reader->pg, select, "triggered_at", "status", range, err) &&
           fetch_all(&reader->pg, &(struct visit){.alert = visit, .context = context}, err);
}
