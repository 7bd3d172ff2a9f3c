#include "temperature/timestamp.h"

#include <math.h>

#define SECONDS_BELOW INT64_C(100000000000)
#define MILLISECONDS_BELOW (SECONDS_BELOW * 1000)
#define MICROSECONDS_BELOW (MILLISECONDS_BELOW * 1000)

static int64_t from_integer(int64_t value)
{
    if (value < TIMESTAMP_MIN_MS / 1000)
        return TIMESTAMP_MIN_MS - 1;
    if (value < SECONDS_BELOW)
        return value * 1000;
    if (value < MILLISECONDS_BELOW)
        return value;
    return value < MICROSECONDS_BELOW ? value / 1000 : value / 1000000;
}

static int64_t from_real(double value)
{
    double to_microseconds = 1e-3;
    if (value < (double)SECONDS_BELOW)
        to_microseconds = 1e6;
    else if (value < (double)MILLISECONDS_BELOW)
        to_microseconds = 1e3;
    else if (value < (double)MICROSECONDS_BELOW)
        to_microseconds = 1;

    double microseconds = value * to_microseconds;
    if (microseconds < (double)TIMESTAMP_MIN_MS * 1e3)
        return TIMESTAMP_MIN_MS - 1;
    if (microseconds > (double)TIMESTAMP_MAX_MS * 1e3)
        return TIMESTAMP_MAX_MS + 1;
    /* Rounded first, because 1700000000.123 is stored as a little less. */
    return floor_divide(llrint(microseconds), 1000);
}

static bool from_number(const sleet_json_value *value, int64_t *ms)
{
    if (value->kind == SLEET_JSON_I64)
        *ms = from_integer(value->i64);
    else if (value->kind == SLEET_JSON_F64)
        *ms = from_real(value->f64);
    else if (value->kind == SLEET_JSON_U64)
        *ms = (int64_t)(value->u64 / 1000000);
    else
        return false;
    return true;
}

/* The take_ functions consume the start of `rest` when it fits. */
static inline bool take_char(sleet_str *rest, char wanted)
{
    if (rest->len == 0 || rest->data[0] != wanted)
        return false;
    *rest = (sleet_str){rest->data + 1, rest->len - 1};
    return true;
}

static inline bool take_digits(sleet_str *rest, size_t count, int64_t max, int64_t *value)
{
    if (rest->len < count)
        return false;
    int64_t number = 0;
    for (size_t i = 0; i < count; i++) {
        if (rest->data[i] < '0' || rest->data[i] > '9')
            return false;
        number = number * 10 + (rest->data[i] - '0');
    }
    if (number > max)
        return false;
    *rest = (sleet_str){rest->data + count, rest->len - count};
    *value = number;
    return true;
}

/* A minute or a second, with or without its colon. */
static inline bool take_sixtieths(sleet_str *rest, int64_t max, int64_t *value)
{
    sleet_str after = *rest;
    take_char(&after, ':');
    if (!take_digits(&after, 2, max, value))
        return false;
    *rest = after;
    return true;
}

static bool take_date(sleet_str *rest, int64_t *ms)
{
    static const int64_t days_before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int64_t year = 0;
    int64_t month = 0;
    int64_t day = 0;
    if (!take_digits(rest, 4, 9999, &year))
        return false;
    bool dashes = take_char(rest, '-');
    if (!take_digits(rest, 2, 12, &month) || dashes != take_char(rest, '-') ||
        !take_digits(rest, 2, 31, &day))
        return false;
    /* Eight digits alone are a number. */
    if (!year || !month || !day || (!dashes && rest->len == 0))
        return false;

    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day > days_before_month[month] - days_before_month[month - 1] + (leap && month == 2))
        return false;
    int64_t years = year - 1;
    int64_t days = years * 365 + years / 4 - years / 100 + years / 400;
    days += days_before_month[month - 1] + (leap && month > 2) + day - 1;
    *ms = TIMESTAMP_MIN_MS + days * 24 * HOUR_MS;
    return true;
}

static bool take_time_of_day(sleet_str *rest, int64_t *ms)
{
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    if (!take_digits(rest, 2, 24, &hour) || !take_sixtieths(rest, 59, &minute))
        return false;
    *ms = hour * HOUR_MS + minute * MINUTE_MS;
    if (take_sixtieths(rest, 60, &second) && (take_char(rest, '.') || take_char(rest, ','))) {
        size_t len_before = rest->len;
        for (int64_t digit = 0, weight = 100; take_digits(rest, 1, 9, &digit); weight /= 10)
            *ms += digit * weight;
        if (rest->len == len_before)
            return false;
    }
    *ms += second * 1000;
    return hour < 24 || *ms == 24 * HOUR_MS;
}

bool sleet_timestamp_parse_offset(sleet_str text, int64_t *offset_ms)
{
    *offset_ms = 0;
    if (take_char(&text, 'Z') || take_char(&text, 'z'))
        return text.len == 0;
    bool west = take_char(&text, '-');
    if (!west && !take_char(&text, '+'))
        return sleet_str_equal(text, sleet_str_of("UTC"));

    int64_t hours = 0;
    int64_t minutes = 0;
    if (!take_digits(&text, 2, 23, &hours))
        return false;
    take_sixtieths(&text, 59, &minutes);
    *offset_ms = (west ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    return text.len == 0;
}

bool sleet_timestamp_parse_iso(sleet_str rest, const struct zone *zone, int64_t now_ms, int64_t *ms)
{
    int64_t date_ms = 0;
    int64_t time_ms = 0;
    if (!take_date(&rest, &date_ms))
        return false;
    if (rest.len) {
        bool separated = take_char(&rest, 'T') || take_char(&rest, ' ') || take_char(&rest, 't');
        if (!separated || !take_time_of_day(&rest, &time_ms))
            return false;
    }
    if (rest.len == 0) {
        *ms = sleet_zone_to_utc(zone, date_ms + time_ms, now_ms);
        return true;
    }

    int64_t offset_ms = 0;
    take_char(&rest, ' ');
    if (!sleet_timestamp_parse_offset(rest, &offset_ms))
        return false;
    *ms = date_ms + time_ms - offset_ms;
    return true;
}

bool sleet_timestamp_parse(const sleet_json_value *value, const struct zone *zone, int64_t now_ms,
                           int64_t *ms)
{
    if (value->kind != SLEET_JSON_STRING)
        return from_number(value, ms);
    sleet_json_value number;
    return sleet_timestamp_parse_iso(value->text, zone, now_ms, ms) ||
           (sleet_json_parse_number(value->text, &number) && from_number(&number, ms));
}

sleet_json_value sleet_timestamp_value(int64_t ms)
{
    if (ms < SECONDS_BELOW)
        return (sleet_json_value){.kind = SLEET_JSON_F64, .f64 = (double)ms / 1000};
    return (sleet_json_value){.kind = SLEET_JSON_I64, .i64 = ms < MILLISECONDS_BELOW ? ms : ms * 1000};
}
