/* Local days, numbered from 1970-01-01, and their spellings. */
#ifndef SLEET_REPORT_CALENDAR_H
#define SLEET_REPORT_CALENDAR_H

#include "temperature/timestamp.h"

#define CALENDAR_DATE "%Y-%m-%d"

/* The day's first moment, which is not midnight if the clocks skipped that. */
int64_t sleet_day_start(const struct zone *zone, int64_t day);
int64_t sleet_day_of(const struct zone *zone, int64_t at_ms);

/* Reads 2026-03-01. */
bool sleet_day_parse(const char *text, int64_t *day);

/* `format` is strftime's. */
void sleet_day_write(int64_t day, const char *format, sleet_buf *out);

/* The same for the local time, with `separator` and its offset from UTC after it unless that is NULL. */
void sleet_local_time_write(const struct zone *zone, int64_t at_ms, const char *format, const char *separator,
                            sleet_buf *out);

#endif
