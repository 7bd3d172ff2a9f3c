#include "report/days.h"

#include "report/holding.h"

#define ACTIVATION_KELVIN 10000.0 /* ΔH/R */
#define ZERO_CELSIUS 273.15
#define KELVIN_MIN 0.001 /* A wide valid range lets impossible readings in. */

/* One stray timestamp must not bring decades of empty days. */
#define SILENT_DAYS_MAX 92

/* A device's evidence, read once from start to end. Each count is of what is behind. */
struct walk {
    const struct evidence *evidence;
    const struct dossier *dossier;
    const struct point *points;
    size_t point_count;
    const struct slot *hours;
    size_t hour_count;

    size_t points_counted;
    size_t hours_counted;
    size_t excursions_given;

    /* The points of one timestamp, and the end of the time that they share. */
    size_t held;
    size_t held_end;
    int64_t held_until_ms;
};

static void add_kinetic(struct figures *figures, double amount, double exponent)
{
    if (figures->kinetic == 0 || exponent > figures->exponent) {
        figures->kinetic *= figures->kinetic == 0 ? 0 : exp(figures->exponent - exponent);
        figures->exponent = exponent;
    }
    figures->kinetic += amount * exp(exponent - figures->exponent);
}

static void weigh(struct figures *figures, double celsius, const struct limits *limits, double ms)
{
    figures->covered_ms += ms;
    figures->degree_ms += celsius * ms;
    figures->above_ms += celsius > limits->high ? ms : 0;
    figures->below_ms += celsius < limits->low ? ms : 0;
    add_kinetic(figures, ms, -ACTIVATION_KELVIN / fmax(celsius + ZERO_CELSIUS, KELVIN_MIN));
}

static void merge(struct figures *into, const struct figures *from)
{
    sleet_totals_merge(&into->totals, &from->totals);
    into->basis = from->basis > into->basis ? from->basis : into->basis;
    into->length_ms += from->length_ms;
    into->covered_ms += from->covered_ms;
    into->above_ms += from->above_ms;
    into->below_ms += from->below_ms;
    into->degree_ms += from->degree_ms;
    if (from->kinetic > 0)
        add_kinetic(into, from->kinetic, from->exponent);
}

static void hold_next(struct walk *walk)
{
    walk->held = walk->held_end;
    while (walk->held_end < walk->point_count &&
           walk->points[walk->held_end].at_ms == walk->points[walk->held].at_ms)
        walk->held_end++;
    if (walk->held < walk->point_count)
        walk->held_until_ms = sleet_held_until(walk->evidence, walk->dossier, walk->held_end - 1);
}

static void note_gap(sleet_buf *gaps, struct day *day, int64_t start_ms, int64_t end_ms)
{
    if (start_ms >= end_ms)
        return;
    sleet_buf_append(gaps, &(struct gap){start_ms, end_ms}, sizeof(struct gap));
    day->gap_count++;
}

static void weigh_day(struct walk *walk, struct day *day, sleet_buf *gaps)
{
    int64_t covered_to_ms = day->start_ms;
    for (; walk->held < walk->point_count && walk->points[walk->held].at_ms < day->end_ms; hold_next(walk)) {
        int64_t from_ms = sleet_later(walk->points[walk->held].at_ms, day->start_ms);
        int64_t to_ms = sleet_earlier(walk->held_until_ms, day->end_ms);
        if (from_ms >= to_ms)
            continue;
        note_gap(gaps, day, covered_to_ms, from_ms);
        covered_to_ms = to_ms;
        double share_ms = (double)(to_ms - from_ms) / (double)(walk->held_end - walk->held);
        for (const struct point *point = walk->points + walk->held; point < walk->points + walk->held_end;
             point++)
            weigh(&day->figures, point->celsius, point_placement(walk->evidence, point)->limits, share_ms);
        if (walk->held_until_ms > day->end_ms)
            break;
    }
    note_gap(gaps, day, covered_to_ms, day->end_ms);
}

static void count_points(struct walk *walk, struct day *day, int64_t end_ms, bool counted)
{
    for (; walk->points_counted < walk->point_count; walk->points_counted++) {
        const struct point *point = &walk->points[walk->points_counted];
        if (point->at_ms >= end_ms)
            break;
        if (counted && point->at_ms >= day->start_ms)
            sleet_totals_add(&day->figures.totals, point->celsius);
    }
}

/* An hour's totals stand in for whatever readings are left of it. */
static void count_day(struct walk *walk, struct day *day)
{
    for (; walk->hours_counted < walk->hour_count; walk->hours_counted++) {
        const struct slot *hour = &walk->hours[walk->hours_counted];
        int64_t start_ms = hour->bucket * HOUR_MS;
        int64_t end_ms = start_ms + HOUR_MS;
        if (start_ms >= day->end_ms)
            break;
        count_points(walk, day, start_ms, true);
        count_points(walk, day, end_ms, false);
        if (end_ms <= day->start_ms)
            continue;
        bool straddles = start_ms < day->start_ms || end_ms > day->end_ms;
        merge(&day->figures,
              &(struct figures){.totals = start_ms < day->start_ms ? (sleet_totals){0} : hour->totals,
                                .basis = straddles ? BASIS_SHIFTED : BASIS_HOURLY});
        if (end_ms > day->end_ms)
            break;
    }
    count_points(walk, day, day->end_ms, true);
}

static void add_day(struct diary *diary, struct walk *walk, struct day day)
{
    day.figures.length_ms = day.end_ms - day.start_ms;
    day.first_gap = ITEM_COUNT(struct gap, diary->gaps);
    count_day(walk, &day);
    weigh_day(walk, &day, &diary->gaps);
    day.placement = walk->point_count
                        ? point_placement(walk->evidence,
                                          &walk->points[walk->points_counted ? walk->points_counted - 1 : 0])
                        : walk->dossier->placement;

    const sleet_buf *excursions = &walk->dossier->excursions;
    day.first_excursion = walk->excursions_given;
    while (walk->excursions_given < ITEM_COUNT(struct excursion, *excursions) &&
           ITEMS(struct excursion, *excursions)[walk->excursions_given].start_ms < day.end_ms)
        walk->excursions_given++;
    day.excursion_count = walk->excursions_given - day.first_excursion;

    merge(&diary->whole, &day.figures);
    sleet_buf_append(&diary->days, &day, sizeof day);
}

/* When the first of what is not yet in a day happened, or SLEET_NEVER. */
static int64_t next_evidence_ms(const struct walk *walk)
{
    const sleet_buf *excursions = &walk->dossier->excursions;
    int64_t next_ms = SLEET_NEVER;
    if (walk->points_counted < walk->point_count)
        next_ms = walk->points[walk->points_counted].at_ms;
    if (walk->hours_counted < walk->hour_count)
        next_ms = sleet_earlier(next_ms, walk->hours[walk->hours_counted].bucket * HOUR_MS);
    if (walk->excursions_given < ITEM_COUNT(struct excursion, *excursions))
        next_ms =
            sleet_earlier(next_ms, ITEMS(struct excursion, *excursions)[walk->excursions_given].start_ms);
    return next_ms;
}

/* The first day from `number` on that is listed, or SLEET_NEVER. */
static int64_t next_listed(const struct walk *walk, int64_t number, bool begun)
{
    const struct evidence *evidence = walk->evidence;
    if (evidence->has_first_day && evidence->has_last_day)
        return number;
    int64_t next_ms = next_evidence_ms(walk);
    if (next_ms == SLEET_NEVER)
        return begun && evidence->has_last_day && evidence->last_day - number < SILENT_DAYS_MAX ? number
                                                                                                : SLEET_NEVER;
    int64_t next = sleet_day_of(evidence->zone, next_ms);
    return begun && next - number <= SILENT_DAYS_MAX ? number : next;
}

void sleet_diary_fill(struct diary *diary, const struct evidence *evidence, const struct dossier *dossier)
{
    diary->dossier = dossier;
    diary->days.len = diary->gaps.len = 0;
    diary->whole = (struct figures){0};
    struct walk walk = {.evidence = evidence,
                        .dossier = dossier,
                        .points = ITEMS(struct point, dossier->points),
                        .point_count = ITEM_COUNT(struct point, dossier->points),
                        .hours = ITEMS(struct slot, dossier->hours),
                        .hour_count = ITEM_COUNT(struct slot, dossier->hours)};
    count_points(&walk, &(struct day){0}, evidence->from_ms, false);
    hold_next(&walk);
    for (int64_t number = next_listed(&walk, evidence->first_day, evidence->has_first_day);
         number <= evidence->last_day; number = next_listed(&walk, number + 1, true)) {
        struct day day = {.number = number,
                          .start_ms = sleet_day_start(evidence->zone, number),
                          .end_ms = sleet_day_start(evidence->zone, number + 1)};
        /* A country that crosses the date line can skip a day. */
        if (day.start_ms < day.end_ms)
            add_day(diary, &walk, day);
    }
}

void sleet_diary_release(struct diary *diary)
{
    sleet_buf_free(&diary->days);
    sleet_buf_free(&diary->gaps);
}

struct results sleet_figures_results(const struct figures *figures)
{
    struct results results = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (figures->totals.count) {
        results.min = figures->totals.min;
        results.max = figures->totals.max;
        results.average = sleet_totals_mean(&figures->totals);
    }
    if (figures->basis != BASIS_READINGS)
        return results;
    results.minutes_above = round_to_millionths(figures->above_ms / MINUTE_MS);
    results.minutes_below = round_to_millionths(figures->below_ms / MINUTE_MS);
    results.coverage = round_to_millionths(figures->covered_ms / (double)figures->length_ms);
    if (figures->covered_ms > 0) {
        double exponent = log(figures->kinetic / figures->covered_ms) + figures->exponent;
        results.mkt = round_to_millionths(-ACTIVATION_KELVIN / exponent - ZERO_CELSIUS) + 0.0;
        results.weighted_average = round_to_millionths(figures->degree_ms / figures->covered_ms) + 0.0;
    }
    return results;
}
