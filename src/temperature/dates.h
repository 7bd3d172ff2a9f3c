/* Dates as people and loggers spell them: 03/04/2026 9:05 PM, 3.4.26 21:05, Fri, 3 Apr 2026 21:05 GMT. */
#ifndef SLEET_TEMPERATURE_DATES_H
#define SLEET_TEMPERATURE_DATES_H

#include "temperature/timestamp.h"

/* Settles what a date alone leaves open. */
enum date_order {
    DATES_DMY,
    DATES_MDY,
    DATES_YMD,
    DATES_EXCEL, /* Numbers count days as spreadsheets do. */
    DATES_EPOCH, /* Numbers count from the epoch, whatever they look like. */
    DATES_UNSET,
};

/* By date_order. Ends with NULL. */
extern const char *const sleet_date_order_names[];

/* Takes all that sleet_timestamp_parse does, too. */
bool sleet_date_parse(sleet_str text, enum date_order order, const struct zone *zone, int64_t now_ms,
                      int64_t *ms);

/* A bit for each order in which `text` is a date. 0 when it is none, or the same one in all. */
unsigned sleet_date_orders(sleet_str text);

/* Reads all of `text` as an offset, in ISO's spellings or as GMT, GMT+2 or UTC-03:30. */
bool sleet_date_offset(sleet_str text, int64_t *offset_ms);

/* Only the spellings that need no order: the year first, a month's name, or dots. */
bool sleet_date_parse_clear(sleet_str text, const struct zone *zone, int64_t now_ms, int64_t *ms);

#endif
