#include "report/chart.h"

#define WIDTH 760
#define HEIGHT 220
#define LEFT 44.0
#define RIGHT 750.0
#define TOP 18.0
#define BOTTOM 196.0
#define MARK_HEIGHT 7.0
#define GRID_LINES 6
#define DATE_LABELS_MAX 11
#define HOURS_BETWEEN_LABELS 3

struct chart {
    const struct diary *diary;
    const struct day *days;
    const struct day *days_end;
    int64_t start_ms;
    int64_t end_ms;
    double lowest;
    double highest;
    double step;
    sleet_buf *out;
};

static double x_of(const struct chart *chart, int64_t at_ms)
{
    double part =
        (double)(sleet_later(chart->start_ms, sleet_earlier(at_ms, chart->end_ms)) - chart->start_ms);
    return LEFT + (RIGHT - LEFT) * part / (double)(chart->end_ms - chart->start_ms);
}

static double y_of(const struct chart *chart, double celsius)
{
    double part = (celsius - chart->lowest) / (chart->highest - chart->lowest);
    return BOTTOM - (BOTTOM - TOP) * fmax(0, fmin(1, part));
}

/* Shows every reading and limit, between round numbers. */
static void choose_scale(struct chart *chart)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (const struct day *day = chart->days; day < chart->days_end; day++) {
        struct results results = sleet_figures_results(&day->figures);
        const struct limits *limits = day->placement->limits;
        const double values[] = {results.min, results.max, limits->low, limits->high};
        for (size_t i = 0; i < SLEET_COUNT(values); i++) {
            lowest = isfinite(values[i]) ? fmin(lowest, values[i]) : lowest;
            highest = isfinite(values[i]) ? fmax(highest, values[i]) : highest;
        }
    }
    if (lowest > highest)
        lowest = highest = 0;
    double least_step = fmax(highest - lowest, 2) / GRID_LINES;
    double power = pow(10, floor(log10(least_step)));
    chart->step = power * (least_step <= 2 * power ? 2 : 5) * (least_step <= 5 * power ? 1 : 2);
    chart->lowest = floor(lowest / chart->step - 0.1) * chart->step;
    chart->highest = ceil(highest / chart->step + 0.1) * chart->step;
}

/* At least wide and high enough to be seen. */
static void draw_box(const struct chart *chart, const char *style, int64_t from_ms, int64_t to_ms, double top,
                     double bottom)
{
    double left = x_of(chart, from_ms);
    sleet_buf_printf(chart->out, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
                     style, left, top, fmax(x_of(chart, to_ms) - left, 1), fmax(bottom - top, 1));
}

static void draw_bands(const struct chart *chart)
{
    for (const struct day *day = chart->days, *next = day; day < chart->days_end; day = next) {
        const struct limits *limits = day->placement->limits;
        while (next < chart->days_end && next->placement->limits == limits)
            next++;
        draw_box(chart, "band", day->start_ms, next[-1].end_ms, y_of(chart, limits->high),
                 y_of(chart, limits->low));
        const double edges[] = {limits->low, limits->high};
        for (size_t i = 0; i < SLEET_COUNT(edges); i++)
            if (isfinite(edges[i]))
                sleet_buf_printf(chart->out, "<path class=\"limit\" d=\"M%.1f %.1fH%.1f\"/>",
                                 x_of(chart, day->start_ms), y_of(chart, edges[i]),
                                 x_of(chart, next[-1].end_ms));
    }
}

static void start_time_label(const struct chart *chart, int64_t at_ms)
{
    double x = x_of(chart, at_ms);
    sleet_buf_printf(chart->out, "<path class=\"grid\" d=\"M%.1f %gV%g\"/><text x=\"%.1f\" y=\"%g\">", x, TOP,
                     BOTTOM + 14, x + 3, BOTTOM + 14);
}

static void draw_axes(const struct chart *chart, const struct zone *zone)
{
    for (long line = 0; line <= lround((chart->highest - chart->lowest) / chart->step); line++) {
        double celsius = round_to_millionths(chart->lowest + (double)line * chart->step) + 0.0;
        double y = y_of(chart, celsius);
        sleet_buf_printf(
            chart->out,
            "<path class=\"grid\" d=\"M%g %.1fH%g\"/><text class=\"y\" x=\"%g\" y=\"%.1f\">%g°C</text>", LEFT,
            y, RIGHT, LEFT - 4, y + 4, celsius);
    }
    size_t count = (size_t)(chart->days_end - chart->days);
    for (size_t i = 0; i < count; i += (count + DATE_LABELS_MAX - 1) / DATE_LABELS_MAX) {
        start_time_label(chart, chart->days[i].start_ms);
        sleet_day_write(chart->days[i].number, "%e %b</text>", chart->out);
    }
    int64_t step_ms = HOURS_BETWEEN_LABELS * HOUR_MS * (int64_t)count;
    for (const struct day *day = chart->days; count <= 2 && day < chart->days_end; day++) {
        for (int64_t at_ms = day->start_ms + step_ms; at_ms + step_ms / 2 < day->end_ms; at_ms += step_ms) {
            start_time_label(chart, at_ms);
            sleet_local_time_write(zone, at_ms, "%H:%M</text>", NULL, chart->out);
        }
    }
}

/* Each column of the chart goes to its lowest and its highest reading, so no peak is smoothed away. */
static void draw_stretch(const struct chart *chart, int64_t from_ms, int64_t to_ms)
{
    const struct point *point = sleet_dossier_point_from(chart->diary->dossier, from_ms);
    const struct point *end = sleet_dossier_point_from(chart->diary->dossier, to_ms);
    int64_t column_ms = (chart->end_ms - chart->start_ms) / WIDTH;
    for (bool joined = false; point < end; joined = true) {
        const struct point *lowest = point;
        const struct point *highest = point;
        for (int64_t end_ms = point->at_ms + column_ms; point < end && point->at_ms < end_ms; point++) {
            lowest = point->celsius < lowest->celsius ? point : lowest;
            highest = point->celsius > highest->celsius ? point : highest;
        }
        const struct point *first = lowest < highest ? lowest : highest;
        const struct point *second = lowest < highest ? highest : lowest;
        sleet_buf_printf(chart->out, "%c%.1f %.1fV%.1f", joined ? 'L' : 'M', x_of(chart, first->at_ms),
                         y_of(chart, first->celsius), y_of(chart, second->celsius));
    }
}

static void draw_readings(const struct chart *chart)
{
    sleet_buf_append_text(chart->out, "<path class=\"readings\" d=\"");
    int64_t from_ms = chart->start_ms;
    const struct day *last = chart->days_end - 1;
    for (size_t i = chart->days->first_gap; i < last->first_gap + last->gap_count; i++) {
        const struct gap *gap = &ITEMS(struct gap, chart->diary->gaps)[i];
        draw_stretch(chart, from_ms, gap->start_ms);
        from_ms = gap->end_ms;
    }
    draw_stretch(chart, from_ms, chart->end_ms);
    sleet_buf_append_text(chart->out, "\"/>");
}

static void draw_gaps(const struct chart *chart)
{
    for (const struct day *day = chart->days; day < chart->days_end; day++) {
        for (size_t i = 0; day->figures.basis == BASIS_READINGS && i < day->gap_count; i++) {
            const struct gap *gap = &ITEMS(struct gap, chart->diary->gaps)[day->first_gap + i];
            draw_box(chart, "gap", gap->start_ms, gap->end_ms, TOP, BOTTOM);
        }
    }
}

static void draw_hours_and_excursions(const struct chart *chart)
{
    const struct dossier *dossier = chart->diary->dossier;
    for (size_t i = 0; i < ITEM_COUNT(struct slot, dossier->hours); i++) {
        const struct slot *hour = &ITEMS(struct slot, dossier->hours)[i];
        int64_t at_ms = hour->bucket * HOUR_MS;
        if (at_ms >= chart->start_ms && at_ms < chart->end_ms)
            draw_box(chart, "hour", at_ms, at_ms + HOUR_MS, y_of(chart, hour->totals.max),
                     y_of(chart, hour->totals.min));
    }
    const struct day *last = chart->days_end - 1;
    for (size_t i = 0; i < last->first_excursion + last->excursion_count; i++) {
        const struct excursion *excursion = &ITEMS(struct excursion, dossier->excursions)[i];
        double top = excursion->low ? BOTTOM - MARK_HEIGHT : TOP - MARK_HEIGHT;
        if (excursion->end_ms >= chart->start_ms)
            draw_box(chart, excursion->low ? "cold" : "warm", excursion->start_ms, excursion->end_ms, top,
                     top + MARK_HEIGHT);
    }
}

void sleet_chart_write(const struct diary *diary, const struct day *days, size_t count,
                       const struct zone *zone, sleet_buf *out)
{
    struct chart chart = {.diary = diary,
                          .days = days,
                          .days_end = days + count,
                          .start_ms = days->start_ms,
                          .end_ms = days[count - 1].end_ms,
                          .out = out};
    choose_scale(&chart);
    sleet_buf_printf(out,
                     "<svg viewBox=\"0 0 %d %d\" role=\"img\" "
                     "aria-label=\"Temperature over time; the table below has the figures\">",
                     WIDTH, HEIGHT);
    draw_bands(&chart);
    draw_gaps(&chart);
    draw_axes(&chart, zone);
    draw_hours_and_excursions(&chart);
    draw_readings(&chart);
    sleet_buf_append_text(out, "</svg>\n");
}
