/* One list of cells gives a JSON object, a CSV row and the CSV's header. */
#include "report/tables.h"

#include "base/text.h"

#define ISO_TIME CALENDAR_DATE "T%H:%M:%S"

enum notation {
    AS_JSON,
    AS_CSV,
    AS_HEADER,
};

struct row {
    enum notation notation;
    const struct evidence *evidence;
    sleet_buf *out;
    bool begun;
};

/* Returns whether the cell's value is still to be written. */
static bool start_cell(struct row *row, const char *name, bool known)
{
    bool json = row->notation == AS_JSON;
    const char *opening = json ? "{" : "";
    sleet_buf_append_text(row->out, row->begun ? "," : opening);
    row->begun = true;
    if (json) {
        sleet_json_write_string(row->out, sleet_str_of(name));
        sleet_buf_append_text(row->out, known ? ":" : ":null");
    }
    if (row->notation == AS_HEADER)
        sleet_buf_append_text(row->out, name);
    return known && row->notation != AS_HEADER;
}

static void write_csv_text(sleet_str text, sleet_buf *out)
{
    sleet_str start = trim(text);
    bool formula = text.len && (is_space(text.data[0]) || strchr("=+-@", start.data[0]));
    sleet_buf_append_text(out, formula ? "\"'" : "\"");
    for (const char *byte = text.data; text.len && byte < text.data + text.len; byte++)
        sleet_buf_append(out, *byte == '"' ? "\"\"" : byte, *byte == '"' ? 2 : 1);
    sleet_buf_append_text(out, "\"");
}

/* NULL is unknown. */
static void put_text(struct row *row, const char *name, sleet_str text)
{
    if (!start_cell(row, name, text.data))
        return;
    if (row->notation == AS_JSON)
        sleet_json_write_string(row->out, text);
    else
        write_csv_text(text, row->out);
}

static void put_number(struct row *row, const char *name, double value)
{
    if (start_cell(row, name, isfinite(value)))
        sleet_json_write_f64(row->out, value);
}

static void put_integer(struct row *row, const char *name, int64_t value)
{
    if (start_cell(row, name, true))
        sleet_json_write_i64(row->out, value);
}

static void put_flag(struct row *row, const char *name, bool value)
{
    if (start_cell(row, name, true))
        sleet_buf_append_text(row->out, value ? "true" : "false");
}

static void put_time(struct row *row, const char *name, int64_t at_ms)
{
    if (!start_cell(row, name, at_ms != SLEET_NEVER))
        return;
    if (row->notation == AS_JSON)
        sleet_json_write_i64(row->out, at_ms);
    else
        sleet_local_time_write(row->evidence->zone, at_ms, ISO_TIME, "", row->out);
}

static void put_excursion(struct row *row, const struct excursion *excursion)
{
    bool open = excursion->end_ms == SLEET_NEVER;
    put_text(row, "type", sleet_str_of(excursion->low ? "LOW_TEMPERATURE" : "HIGH_TEMPERATURE"));
    put_time(row, "start", excursion->start_ms);
    put_time(row, "end", excursion->end_ms);
    put_number(row, "minutes",
               open || excursion->late
                   ? NAN
                   : round_to_millionths((double)(excursion->end_ms - excursion->start_ms) / MINUTE_MS));
    put_number(row, "threshold", excursion->limit);
    put_number(row, "peak", excursion->peak);
    put_text(row, "severity", sleet_str_of(sleet_severity_names[excursion->severity - 1]));
    put_flag(row, "late", excursion->late);
    put_flag(row, "recorded", excursion->recorded);
    put_text(row, "acknowledgedBy", excursion->acked_by);
    put_time(row, "acknowledgedAt", excursion->acked_ms ? excursion->acked_ms : SLEET_NEVER);
}

static void put_gaps(struct row *row, const struct diary *diary, const struct day *day)
{
    if (!start_cell(row, "gaps", day->figures.basis == BASIS_READINGS))
        return;
    bool json = row->notation == AS_JSON;
    sleet_buf_append_text(row->out, json ? "[" : "");
    for (size_t i = 0; i < day->gap_count; i++) {
        const struct gap *gap = &ITEMS(struct gap, diary->gaps)[day->first_gap + i];
        sleet_buf_append(row->out, json ? "," : " ", i > 0);
        if (json) {
            struct row item = {AS_JSON, row->evidence, row->out, false};
            put_time(&item, "start", gap->start_ms);
            put_time(&item, "end", gap->end_ms);
            sleet_buf_append_text(row->out, "}");
        } else {
            sleet_local_time_write(row->evidence->zone, gap->start_ms, ISO_TIME, "", row->out);
            sleet_buf_append_text(row->out, "/");
            sleet_local_time_write(row->evidence->zone, gap->end_ms, ISO_TIME, "", row->out);
        }
    }
    sleet_buf_append_text(row->out, json ? "]" : "");
}

static void put_excursions(struct row *row, const struct diary *diary, const struct day *day)
{
    if (row->notation != AS_JSON) {
        put_integer(row, "excursions", (int64_t)day->excursion_count);
        return;
    }
    start_cell(row, "excursions", true);
    sleet_buf_append_text(row->out, "[");
    for (size_t i = 0; i < day->excursion_count; i++) {
        sleet_buf_append(row->out, ",", i > 0);
        put_excursion(&(struct row){AS_JSON, row->evidence, row->out, false},
                      &ITEMS(struct excursion, diary->dossier->excursions)[day->first_excursion + i]);
        sleet_buf_append_text(row->out, "}");
    }
    sleet_buf_append_text(row->out, "]");
}

static void write_day(struct row row, const struct diary *diary, const struct day *day)
{
    static const char *const bases[] = {
        [BASIS_READINGS] = "readings", [BASIS_HOURLY] = "hourly", [BASIS_SHIFTED] = "hourly-shifted"};
    struct results results = sleet_figures_results(&day->figures);
    put_text(&row, "deviceId", diary->dossier->id);
    if (start_cell(&row, "day", true))
        sleet_day_write(day->number, row.notation == AS_JSON ? "\"" CALENDAR_DATE "\"" : CALENDAR_DATE,
                        row.out);
    put_integer(&row, "count", day->figures.totals.count);
    put_number(&row, "min", results.min);
    put_number(&row, "max", results.max);
    put_number(&row, "average", results.average);
    put_number(&row, "mkt", results.mkt);
    put_number(&row, "minutesAbove", results.minutes_above);
    put_number(&row, "minutesBelow", results.minutes_below);
    put_number(&row, "coverage", results.coverage);
    put_number(&row, "timeWeightedAverage", results.weighted_average);
    put_text(&row, "basis", sleet_str_of(bases[day->figures.basis]));
    put_text(&row, "location", day->placement->location);
    put_number(&row, "low", day->placement->limits->low);
    put_number(&row, "high", day->placement->limits->high);
    put_time(&row, "start", day->start_ms);
    put_time(&row, "end", day->end_ms);
    put_flag(&row, "final", day->end_ms <= row.evidence->now_ms);
    put_gaps(&row, diary, day);
    put_excursions(&row, diary, day);
    sleet_buf_append_text(row.out, row.notation == AS_JSON ? "}\n" : "\r\n");
}

static void write_excursion(struct row row, const struct diary *diary, const struct day *day,
                            const struct excursion *excursion)
{
    put_text(&row, "deviceId", diary->dossier->id);
    put_text(&row, "location", day->placement->location);
    put_excursion(&row, excursion);
    sleet_buf_append_text(row.out, "\r\n");
}

void sleet_table_write_head(enum table table, const struct evidence *evidence, sleet_buf *out)
{
    const struct row row = {AS_HEADER, evidence, out, false};
    const struct diary diary = {.dossier = &(struct dossier){.wanted = true}};
    const struct day day = {.placement = &(struct placement){.limits = &sleet_built_in_limits},
                            .figures = {.basis = BASIS_HOURLY}};
    if (table == TABLE_CSV_DAYS)
        write_day(row, &diary, &day);
    if (table == TABLE_CSV_EXCURSIONS)
        write_excursion(row, &diary, &day, &(struct excursion){.severity = SLEET_SEVERITY_MEDIUM});
}

void sleet_table_write_device(enum table table, const struct evidence *evidence, const struct diary *diary,
                              sleet_buf *out)
{
    const struct row row = {table == TABLE_JSON ? AS_JSON : AS_CSV, evidence, out, false};
    for (size_t i = 0; i < ITEM_COUNT(struct day, diary->days); i++) {
        const struct day *day = &ITEMS(struct day, diary->days)[i];
        if (table != TABLE_CSV_EXCURSIONS)
            write_day(row, diary, day);
        for (size_t n = 0; table == TABLE_CSV_EXCURSIONS && n < day->excursion_count; n++)
            write_excursion(row, diary, day,
                            &ITEMS(struct excursion, diary->dossier->excursions)[day->first_excursion + n]);
    }
}
