#include "report/report.h"

#include <stdlib.h>

#include "base/clock.h"
#include "report/excursions.h"
#include "report/page.h"
#include "report/stored.h"
#include "report/tables.h"
#include "temperature/bolts.h"

#define BOUNDED_MS 20000
#define RANGE_DAYS_MAX 3660
#define TEXT_BYTES_PER_BYTE 5 /* About what a diary grows by when it is written. */
#define DRAIN_FROM_BYTES (256 << 10)

enum format {
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_HTML,
};

struct sleet_report {
    struct evidence evidence;
    enum format format;
    enum table table;
};

static bool choose(const char *what, const char *given, const char *const *names, size_t *position,
                   sleet_error *err)
{
    return !given || sleet_choose(&(sleet_config){.name = what, .text = given}, names, position, err);
}

static bool choose_format(sleet_report *report, const sleet_report_request *request, sleet_error *err)
{
    static const char *const formats[] = {"json", "csv", "html", NULL};
    static const char *const tables[] = {"days", "excursions", NULL};
    size_t format = FORMAT_JSON;
    size_t of_excursions = 0;
    if (!choose("format", request->format, formats, &format, err) ||
        !choose("table", request->table, tables, &of_excursions, err))
        return false;
    report->format = (enum format)format;
    if (format == FORMAT_CSV)
        report->table = of_excursions ? TABLE_CSV_EXCURSIONS : TABLE_CSV_DAYS;
    return format == FORMAT_CSV || !of_excursions ||
           sleet_fail(err, SLEET_ERR_CONFIG, "a table of excursions is for csv; %s has them with the days",
                      formats[format]);
}

static bool choose_day(const char *what, const char *given, int64_t *day, sleet_error *err)
{
    return !given || sleet_day_parse(given, day) ||
           sleet_fail(err, SLEET_ERR_CONFIG, "%s must be a day such as 2026-03-01, not \"%.64s\"", what,
                      given);
}

static bool choose_days(struct evidence *evidence, const sleet_report_request *request, sleet_error *err)
{
    evidence->has_first_day = request->from;
    evidence->has_last_day = request->to;
    evidence->first_day = TIMESTAMP_MIN_MS / DAY_MS - 1;
    evidence->last_day = TIMESTAMP_MAX_MS / DAY_MS + 1;
    if (!choose_day("from", request->from, &evidence->first_day, err) ||
        !choose_day("to", request->to, &evidence->last_day, err))
        return false;
    if (evidence->first_day > evidence->last_day)
        return sleet_fail(err, SLEET_ERR_CONFIG, "from (%s) is after to (%s)", request->from, request->to);
    /* Days to come are not gaps. */
    evidence->last_day = sleet_earlier(
        evidence->last_day, sleet_day_of(evidence->zone, evidence->now_ms + (request->to ? 0 : HOUR_MS)));
    if (request->from && request->to && evidence->last_day - evidence->first_day >= RANGE_DAYS_MAX)
        return sleet_fail(err, SLEET_ERR_CONFIG, "from and to may span at most %d days", RANGE_DAYS_MAX);
    evidence->from_ms = sleet_day_start(evidence->zone, evidence->first_day);
    evidence->to_ms = sleet_day_start(evidence->zone, evidence->last_day + 1);
    return true;
}

static void choose_devices(struct evidence *evidence, const sleet_report_request *request)
{
    evidence->device = request->device;
    evidence->location = request->location;
    char *rest = request->devices ? sleet_arena_copy(&evidence->arena, sleet_str_of(request->devices)) : NULL;
    while (rest) {
        struct pattern pattern = sleet_pattern_compile(strsep(&rest, ","));
        sleet_buf_append(&evidence->patterns, &pattern, sizeof pattern);
    }
}

/* The limits are the alert bolt's, if there is one. */
static const char *rules_path(const struct evidence *evidence, const struct reading_config *readings)
{
    const sleet_node *alert = evidence_bolt(evidence, &sleet_temperature_alert_bolt);
    for (const sleet_option *option = alert ? alert->component->options : NULL; option && option->name;
         option++)
        if (strcmp(option->name, "rules") == 0)
            return *(const char *const *)((const char *)alert->config + option->offset);
    return readings->book.path;
}

static bool prepare(sleet_report *report, const sleet_report_request *request, sleet_error *err)
{
    struct evidence *evidence = &report->evidence;
    const sleet_node *node = evidence_bolt(evidence, &sleet_temperature_reading_bolt);
    if (!node)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "a report is of readings, and %s has no temperature_reading bolt",
                          evidence->topology->name);
    const struct reading_config *readings = node->config;
    evidence->zone_name = request->timezone ? request->timezone : readings->options.timezone;
    evidence->zone = request->timezone ? &evidence->own_zone : &readings->shape.zone;
    evidence->book.path = rules_path(evidence, readings);
    choose_devices(evidence, request);
    return choose_format(report, request, err) &&
           (!request->timezone || sleet_zone_load(&evidence->own_zone, request->timezone, err)) &&
           choose_days(evidence, request, err) && sleet_rulebook_open(&evidence->book, err);
}

sleet_report *sleet_report_new(const sleet_topology *topology, const sleet_report_request *request,
                               sleet_error *err)
{
    sleet_report *report = sleet_alloc(1, sizeof *report);
    report->evidence.topology = topology;
    report->evidence.now_ms = sleet_wall_ms();
    report->evidence.deadline_ms = request->bounded ? sleet_steady_ms() + BOUNDED_MS : SLEET_NEVER;
    if (prepare(report, request, err))
        return report;
    sleet_report_free(report);
    return NULL;
}

void sleet_report_free(sleet_report *report)
{
    if (report)
        sleet_evidence_release(&report->evidence);
    free(report);
}

struct evidence *sleet_report_evidence(sleet_report *report)
{
    return &report->evidence;
}

static bool write_devices(const sleet_report *report, bool summary, sleet_buf *out, sleet_drain_fn *drain,
                          sleet_error *err)
{
    const struct evidence *evidence = &report->evidence;
    struct diary diary = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < ITEM_COUNT(struct dossier *, evidence->chosen); i++) {
        sleet_diary_fill(&diary, evidence, ITEMS(struct dossier *, evidence->chosen)[i]);
        size_t held = diary.days.len + diary.gaps.len + diary.dossier->excursions.len;
        ok = sleet_evidence_within_bounds(evidence, out->len + TEXT_BYTES_PER_BYTE * held, err);
        if (!ok || diary.days.len == 0)
            continue;
        if (report->format != FORMAT_HTML)
            sleet_table_write_device(report->table, evidence, &diary, out);
        else if (summary)
            sleet_page_write_summary(&diary, out);
        else
            sleet_page_write_device(evidence, &diary, out);
        ok = !drain || out->len < DRAIN_FROM_BYTES || drain(out, err);
    }
    sleet_diary_release(&diary);
    return ok;
}

bool sleet_report_write(sleet_report *report, sleet_buf *out, sleet_drain_fn *drain, sleet_error *err)
{
    struct evidence *evidence = &report->evidence;
    if (!sleet_evidence_settle(evidence, err) || !sleet_excursions_settle(evidence, err))
        return false;
    if (report->format == FORMAT_HTML) {
        sleet_page_write_head(evidence, out);
        if (!write_devices(report, true, out, drain, err))
            return false;
        sleet_page_write_definitions(out);
    } else {
        sleet_table_write_head(report->table, evidence, out);
    }
    if (!write_devices(report, false, out, drain, err))
        return false;
    if (report->format == FORMAT_HTML)
        sleet_page_write_end(out);
    return !drain || drain(out, err);
}

bool sleet_report_stored(const sleet_topology *topology, const sleet_report_request *request, sleet_buf *out,
                         const char **content_type, sleet_error *err)
{
    static const char *const types[] = {[FORMAT_JSON] = "application/x-ndjson",
                                        [FORMAT_CSV] = "text/csv; charset=utf-8",
                                        [FORMAT_HTML] = "text/html; charset=utf-8"};
    sleet_report *report = sleet_report_new(topology, request, err);
    bool ok = report && sleet_evidence_read_stored(&report->evidence, err) &&
              sleet_report_write(report, out, NULL, err);
    if (ok)
        *content_type = types[report->format];
    sleet_report_free(report);
    return ok;
}
