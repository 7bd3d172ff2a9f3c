/* A device's figures for each local day. */
#ifndef SLEET_REPORT_DAYS_H
#define SLEET_REPORT_DAYS_H

#include "report/evidence.h"

/* From the most exact to the least. */
enum basis {
    BASIS_READINGS,
    BASIS_HOURLY,  /* Some hours have only their totals left, so nothing that depends on time is known. */
    BASIS_SHIFTED, /* And one of those spans a midnight. It counts for the day in which it starts. */
};

struct gap {
    int64_t start_ms;
    int64_t end_ms;
};

/* What can be added up over days. */
struct figures {
    sleet_totals totals;
    enum basis basis;
    int64_t length_ms;
    double covered_ms;
    double above_ms;
    double below_ms;
    double degree_ms;

    /* The sum of ms * exp(-ΔH/RT), as `kinetic` * exp(`exponent`), which cannot underflow. */
    double kinetic;
    double exponent;
};

struct day {
    int64_t number;
    int64_t start_ms;
    int64_t end_ms;
    const struct placement *placement; /* At its end. */
    struct figures figures;
    size_t first_gap;
    size_t gap_count;
    size_t first_excursion; /* Those that began by its end, and that no earlier day has. */
    size_t excursion_count;
};

/* Starts zeroed, and serves one device after another. */
struct diary {
    const struct dossier *dossier;
    sleet_buf days;
    sleet_buf gaps;
    struct figures whole;
};

void sleet_diary_fill(struct diary *diary, const struct evidence *evidence, const struct dossier *dossier);
void sleet_diary_release(struct diary *diary);

/* Each is NaN when it cannot be known. */
struct results {
    double min;
    double max;
    double average;
    double weighted_average;
    double mkt;
    double minutes_above;
    double minutes_below;
    double coverage;
};

struct results sleet_figures_results(const struct figures *figures);

#endif
