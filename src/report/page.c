#include "report/page.h"

#include <inttypes.h>

#include "report/chart.h"

#define DATE_AND_TIME CALENDAR_DATE " %H:%M"
#define UNKNOWN "–"
#define FIGURE_HEADINGS                                                                                      \
    "<th>Readings<th>Min °C<th>Max °C<th>Mean °C<th>MKT °C<th>Minutes above<th>Minutes below<th>Coverage"

/* Gaps past these are counted, and the chart shows them all. */
#define GAPS_LISTED_MAX 4
#define CHART_DAYS_MAX 31

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<title>Temperature compliance report</title>\n<style>\n"
    "@page{margin:14mm;@bottom-right{content:'Page ' counter(page) ' of ' counter(pages);font:8pt "
    "sans-serif}}\n"
    "body{font:10pt/1.4 system-ui,sans-serif;color:#16202a;background:#fff;max-width:62em;margin:auto;"
    "padding:1em;print-color-adjust:exact;-webkit-print-color-adjust:exact}\n"
    "h1,h2,h3{margin:1em 0 .3em;break-after:avoid}h2{border-bottom:2px solid}h2 small{font-weight:400}\n"
    "bdi{overflow-wrap:anywhere}dl{display:grid;grid-template-columns:8em 1fr;gap:.2em 1em}\n"
    "dt{font-weight:600}dd{margin:0}\n"
    "table{border-collapse:collapse;width:100%;font-size:8pt;line-height:1.3;font-variant-numeric:tabular-"
    "nums}\n"
    "th,td{padding:1px 5px;text-align:right;border-bottom:1px solid #d5dae0;white-space:nowrap}\n"
    "th{white-space:normal;vertical-align:bottom;border-color:#16202a}tr{break-inside:avoid}\n"
    ".text{text-align:left;white-space:normal}tr>:first-child{text-align:left}\n"
    ".period{text-align:left;white-space:normal;width:7.5em}.gaps{width:27%}\n"
    ".out{font-weight:700;color:#a4161a;background:#fdecec}\n"
    "svg{display:block;width:100%;break-after:avoid}text{font-size:10px;fill:#444}.y{text-anchor:end}\n"
    ".band{fill:#e2f3e4}.limit{stroke:#23702f;stroke-dasharray:5 3}.grid{stroke:#0002;stroke-width:.6}\n"
    ".gap{fill:url(#hatch)}.hour{fill:#7189a3}.warm{fill:#c1121f}.cold{fill:#1565c0}\n"
    ".readings{fill:none;stroke:#16202a;stroke-linejoin:round;stroke-linecap:round}\n"
    ".key{font-size:8pt;margin:.3em 0;break-after:avoid}\n"
    ".key svg{display:inline;width:20px;height:9px;margin:0 4px 0 8px}\n"
    "@media print{body{padding:0}section{break-before:page}}\n"
    "@media screen{.wide{overflow-x:auto}}\n"
    "</style></head><body>\n"
    "<svg height=\"0\" aria-hidden=\"true\"><pattern id=\"hatch\" width=\"5\" height=\"5\" "
    "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\"><path d=\"M0 0h5v5H0z\" "
    "fill=\"#f3f3f3\"/>"
    "<path d=\"M0 0h1.5v5H0z\" fill=\"#aaa\"/></pattern></svg>\n"
    "<h1>Temperature compliance report</h1>\n";

static const char definitions[] =
    "</table></div>\n<h2>Definitions</h2>\n<dl>"
    "<dt>Time<dd>A reading stands until the next one. Before a gap, and at the end, it stands for the "
    "device's "
    "usual interval.\n"
    "<dt>Gap<dd>Time for which no reading stands. A silence makes one if it is longer than both 5 minutes "
    "and "
    "twice the usual interval, or than the device's <code>offline_after</code>. It counts neither as in "
    "range "
    "nor as out of it. A slower pace that the device keeps for four intervals makes none.\n"
    "<dt>Coverage<dd>The part of the whole day that is not a gap.\n"
    "<dt>Mean<dd>The plain mean of the readings. Repeats count once.\n"
    "<dt>MKT<dd>Mean kinetic temperature, weighted by time, with ΔH/R = 10,000 K.\n"
    "<dt>Minutes<dd>Time for which a reading beyond a limit stands, by the rules as they are now. A reading "
    "at "
    "the limit is within it.\n"
    "<dt>Excursion<dd>From the reading that raises an alert to the one that resolves it, with the limit that "
    "was in force. One that has no record was found in the readings, by the rules as they are now.\n"
    "<dt>" UNKNOWN "<dd>Not known. Where only hourly figures are left, nothing that depends on time is.\n"
    "</dl>\n";

#define SWATCH(style, name) "<svg><rect class=\"" style "\" width=\"20\" height=\"9\"/></svg>" name
static const char key[] =
    "<p class=\"key\">" SWATCH("band", "Allowed band") SWATCH("gap", "Gap") SWATCH("warm", "Too warm (top)")
        SWATCH("cold", "Too cold (bottom)") SWATCH("hour", "Hourly min to max only") "</p>\n";

/* Isolated, so that right-to-left marks in it cannot turn the figures round. */
static void write_text(sleet_str text, sleet_buf *out)
{
    sleet_buf_append_text(out, "<bdi>");
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || strchr("&<>\"'", byte))
            sleet_buf_printf(out, "&#%d;", byte);
        else
            sleet_buf_append(out, &byte, 1);
    }
    sleet_buf_append_text(out, "</bdi>");
}

static void start_cell(bool out_of_range, sleet_buf *out)
{
    sleet_buf_append_text(out, out_of_range ? "<td class=\"out\">" : "<td>");
}

static void write_degrees(double celsius, bool out_of_range, sleet_buf *out)
{
    start_cell(out_of_range, out);
    if (isfinite(celsius))
        sleet_buf_printf(out, "%.2f", nearbyint(celsius * 100) / 100 + 0.0);
    else
        sleet_buf_append_text(out, UNKNOWN);
}

/* Time out of range rounds up and coverage down, so that neither looks perfect when it is not. */
static void write_minutes(double minutes, sleet_buf *out)
{
    start_cell(minutes > 0, out);
    if (isnan(minutes))
        sleet_buf_append_text(out, UNKNOWN);
    else
        sleet_buf_printf(out, "%.0f", ceil(minutes));
}

static void write_figures(const struct figures *figures, const struct limits *limits, sleet_buf *out)
{
    struct results results = sleet_figures_results(figures);
    sleet_buf_printf(out, "<td>%" PRId64, figures->totals.count);
    write_degrees(results.min, results.min < limits->low, out);
    write_degrees(results.max, results.max > limits->high, out);
    write_degrees(results.average, false, out);
    write_degrees(results.mkt, false, out);
    write_minutes(results.minutes_above, out);
    write_minutes(results.minutes_below, out);
    if (isnan(results.coverage))
        sleet_buf_append_text(out, "<td>" UNKNOWN);
    else
        sleet_buf_printf(out, "<td>%.1f%%", floor(results.coverage * 1000 + 1e-6) / 10);
}

static void write_band(const struct limits *limits, sleet_buf *out)
{
    if (isfinite(limits->low))
        sleet_buf_printf(out, "%g to %g °C", limits->low, limits->high);
    else
        sleet_buf_printf(out, "up to %g °C", limits->high);
}

static void write_period(const struct day *first, const struct day *last, sleet_buf *out)
{
    sleet_day_write(first->number, CALENDAR_DATE, out);
    if (last != first)
        sleet_day_write(last->number, " to " CALENDAR_DATE, out);
}

static const struct day *last_day(const struct diary *diary)
{
    return &ITEMS(struct day, diary->days)[ITEM_COUNT(struct day, diary->days) - 1];
}

void sleet_page_write_head(const struct evidence *evidence, sleet_buf *out)
{
    sleet_buf_append_text(out, head);
    sleet_buf_append_text(out, "<dl><dt>Topology<dd>");
    write_text(sleet_str_of(evidence->topology->name), out);
    sleet_buf_append_text(out, "<dt>Source<dd>");
    write_text(sleet_str_of(evidence->source), out);
    if (evidence->rejects)
        sleet_buf_printf(out, "<dt>Left out<dd>%" PRIu64 " records that are not valid readings",
                         evidence->rejects);
    sleet_buf_append_text(out, "<dt>Time zone<dd>");
    write_text(sleet_str_of(evidence->zone_name), out);
    sleet_buf_append_text(out, "<dt>Made<dd>");
    sleet_local_time_write(evidence->zone, evidence->now_ms, DATE_AND_TIME, " UTC", out);
    sleet_buf_append_text(out, "</dl>\n<h2>Summary</h2>\n<div class=\"wide\"><table><thead><tr><th>Device"
                               "<th class=\"text\">Period" FIGURE_HEADINGS "<th>Excursions<tbody>\n");
}

void sleet_page_write_summary(const struct diary *diary, sleet_buf *out)
{
    const struct day *last = last_day(diary);
    size_t excursions = last->first_excursion + last->excursion_count;
    sleet_buf_printf(out, "<tr><td class=\"text\"><a href=\"#device-%" PRIu32 "\">", diary->dossier->rank);
    write_text(diary->dossier->id, out);
    sleet_buf_append_text(out, "</a><br>");
    write_text(last->placement->location, out);
    sleet_buf_append_text(out, "<td class=\"period\">");
    write_period(ITEMS(struct day, diary->days), last, out);
    write_figures(&diary->whole, last->placement->limits, out);
    start_cell(excursions > 0, out);
    sleet_buf_printf(out, "%zu\n", excursions);
}

void sleet_page_write_definitions(sleet_buf *out)
{
    sleet_buf_append_text(out, definitions);
}

static void write_gaps(const struct evidence *evidence, const struct diary *diary, const struct day *day,
                       sleet_buf *out)
{
    for (size_t i = 0; i < day->gap_count && i < GAPS_LISTED_MAX; i++) {
        const struct gap *gap = &ITEMS(struct gap, diary->gaps)[day->first_gap + i];
        sleet_local_time_write(evidence->zone, gap->start_ms, i ? ", %H:%M–" : "%H:%M–", NULL, out);
        sleet_local_time_write(evidence->zone, gap->end_ms, gap->end_ms == day->end_ms ? "24:00" : "%H:%M",
                               NULL, out);
    }
    if (day->gap_count > GAPS_LISTED_MAX)
        sleet_buf_printf(out, " and %zu more", day->gap_count - GAPS_LISTED_MAX);
}

static void write_day(const struct evidence *evidence, const struct diary *diary, const struct day *day,
                      sleet_buf *out)
{
    sleet_day_write(day->number, "<tr><td>" CALENDAR_DATE, out);
    write_figures(&day->figures, day->placement->limits, out);
    sleet_buf_append_text(out, "<td class=\"text\">");
    if (day->figures.basis == BASIS_READINGS)
        write_gaps(evidence, diary, day, out);
    else
        sleet_buf_append_text(out, day->figures.basis == BASIS_HOURLY
                                       ? "From hourly figures"
                                       : "From hourly figures, which do not split at midnight");
    if (day->figures.length_ms != DAY_MS)
        sleet_buf_printf(out, " (a day of %g hours)", (double)day->figures.length_ms / HOUR_MS);
    if (day->end_ms > evidence->now_ms)
        sleet_buf_append_text(out, " (the day is not over)");
    sleet_buf_append_text(out, "\n");
}

static void write_days(const struct evidence *evidence, const struct diary *diary, const struct day *days,
                       size_t count, sleet_buf *out)
{
    sleet_buf_append_text(out, "<h3>");
    write_period(days, days + count - 1, out);
    sleet_buf_append_text(out, ", allowed ");
    write_band(days->placement->limits, out);
    sleet_buf_append_text(out, "</h3>\n");
    sleet_chart_write(diary, days, count, evidence->zone, out);
    sleet_buf_append_text(out, key);
    sleet_buf_append_text(out, "<div class=\"wide\"><table><thead><tr><th>Day" FIGURE_HEADINGS
                               "<th class=\"text gaps\">Gaps<tbody>\n");
    for (const struct day *day = days; day < days + count; day++)
        write_day(evidence, diary, day, out);
    sleet_buf_append_text(out, "</table></div>\n");
}

static void write_acknowledgement(const struct evidence *evidence, const struct excursion *excursion,
                                  sleet_buf *out)
{
    sleet_buf_append_text(out, "<td class=\"text\">");
    if (excursion->acked_ms) {
        write_text(excursion->acked_by, out);
        sleet_local_time_write(evidence->zone, excursion->acked_ms, ", " DATE_AND_TIME, NULL, out);
    } else {
        sleet_buf_append_text(out, excursion->recorded ? "Nobody" : "No record");
    }
}

static void write_excursion(const struct evidence *evidence, const struct excursion *excursion,
                            sleet_buf *out)
{
    sleet_local_time_write(evidence->zone, excursion->start_ms, "<tr><td>" DATE_AND_TIME, " ", out);
    if (excursion->late || excursion->end_ms == SLEET_NEVER) {
        sleet_buf_printf(out, "<td>%s<td>" UNKNOWN, excursion->late ? "One late reading" : "Not resolved");
    } else {
        sleet_local_time_write(evidence->zone, excursion->end_ms, "<td>" DATE_AND_TIME, " ", out);
        sleet_buf_printf(out, "<td>%.0f",
                         ceil((double)(excursion->end_ms - excursion->start_ms) / MINUTE_MS));
    }
    sleet_buf_printf(out, "<td>%s %g °C", excursion->low ? "below" : "above", excursion->limit);
    write_degrees(excursion->peak, false, out);
    sleet_buf_printf(out, "<td class=\"text\">%s", sleet_severity_names[excursion->severity - 1]);
    write_acknowledgement(evidence, excursion, out);
    sleet_buf_append_text(out, "\n");
}

/* One chart's days follow each other, and have the same limits. */
static size_t days_in_chart(const struct day *days, const struct day *end)
{
    size_t count = 1;
    while (count < CHART_DAYS_MAX && days + count < end && days[count].start_ms == days[count - 1].end_ms &&
           days[count].placement->limits == days->placement->limits)
        count++;
    return count;
}

void sleet_page_write_device(const struct evidence *evidence, const struct diary *diary, sleet_buf *out)
{
    const struct day *last = last_day(diary);
    sleet_buf_printf(out, "<section id=\"device-%" PRIu32 "\"><h2>", diary->dossier->rank);
    write_text(diary->dossier->id, out);
    sleet_buf_append_text(out, " <small>");
    write_text(last->placement->location, out);
    sleet_buf_append_text(out, "</small></h2>\n");
    for (const struct day *days = ITEMS(struct day, diary->days); days <= last;) {
        size_t count = days_in_chart(days, last + 1);
        write_days(evidence, diary, days, count, out);
        days += count;
    }

    size_t excursions = last->first_excursion + last->excursion_count;
    sleet_buf_append_text(out, "<h3>Excursions</h3>\n");
    sleet_buf_append_text(out, excursions
                                   ? "<div class=\"wide\"><table><thead><tr><th>Start<th>End<th>Minutes"
                                     "<th>Limit<th>Peak °C<th class=\"text\">Severity"
                                     "<th class=\"text\">Acknowledged by<tbody>\n"
                                   : "<p>None.</p>\n");
    for (size_t i = 0; i < excursions; i++)
        write_excursion(evidence, &ITEMS(struct excursion, diary->dossier->excursions)[i], out);
    sleet_buf_append_text(out, excursions ? "</table></div></section>\n" : "</section>\n");
}

void sleet_page_write_end(sleet_buf *out)
{
    sleet_buf_append_text(out, "</body></html>\n");
}
