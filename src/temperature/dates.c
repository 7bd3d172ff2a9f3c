/* Each spelling is rewritten as ISO 8601, so that one parser knows the calendar. */
#include "temperature/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"

#define DATE_BYTES_MAX 64
#define DATE_PARTS 3
#define CENTURY_FROM_YEAR 69 /* As in POSIX: 69 is 1969 and 68 is 2068. */

/* 1970 and 2100, in a spreadsheet's days. */
#define EXCEL_EPOCH_DAY 25569
#define EXCEL_LAST_DAY 73051

const char *const sleet_date_order_names[] = {"dmy", "mdy", "ymd", "excel", "epoch", NULL};

struct spelling {
    int numbers[DATE_PARTS];
    size_t widths[DATE_PARTS];
    size_t count;
    int named_month;
    char separator;    /* After the first number. */
    int hour;          /* On a clock of 24. */
    sleet_str minutes; /* From the colon or dot on. */
    bool has_offset;
    int64_t offset_ms;
};

static sleet_str take_while(sleet_str *rest, int (*fits)(int))
{
    size_t len = 0;
    while (len < rest->len && fits((unsigned char)rest->data[len]))
        len++;
    sleet_str taken = {rest->data, len};
    *rest = after(*rest, len);
    return taken;
}

static int is_clock_part(int byte)
{
    return isdigit(byte) || byte == ':' || byte == '.';
}

static int is_offset_part(int byte)
{
    return isalnum(byte) || byte == '+' || byte == '-' || byte == ':';
}

/* From 1, or 0. Three letters are enough. */
static int find_name(sleet_str word, const char *const *names)
{
    for (int i = 0; word.len >= 3 && names[i]; i++)
        if (strncasecmp(word.data, names[i], word.len) == 0)
            return i + 1;
    return 0;
}

bool sleet_date_offset(sleet_str text, int64_t *offset_ms)
{
    *offset_ms = 0;
    sleet_str rest = text;
    sleet_str word = take_while(&rest, isalpha);
    if (!spells(word, "GMT") && !spells(word, "UTC"))
        return sleet_timestamp_parse_offset(text, offset_ms);
    rest = trim(rest);
    if (rest.len < 2 || rest.len > strlen("+00:00"))
        return rest.len == 0;
    char padded[8];
    bool one_digit = rest.len == 2 || rest.data[2] == ':';
    snprintf(padded, sizeof padded, "%c%s%.*s", rest.data[0], one_digit ? "0" : "", (int)rest.len - 1,
             rest.data + 1);
    return sleet_timestamp_parse_offset(sleet_str_of(padded), offset_ms);
}

static bool is_complete(const struct spelling *date)
{
    return date->count + (date->named_month != 0) == DATE_PARTS;
}

static bool take_offset(sleet_str *rest, struct spelling *date)
{
    bool first = !date->has_offset;
    date->has_offset = true;
    return first && sleet_date_offset(take_while(rest, is_offset_part), &date->offset_ms);
}

static bool take_number(sleet_str *rest, struct spelling *date)
{
    sleet_str digits = take_while(rest, isdigit);
    if (digits.len > 4)
        return false;
    int number = 0;
    for (size_t i = 0; i < digits.len; i++)
        number = number * 10 + (digits.data[i] - '0');
    bool is_year = digits.len == 4 && take_prefix(rest, ":");
    if (!is_year && rest->len && (rest->data[0] == ':' || (rest->data[0] == '.' && is_complete(date)))) {
        bool first = date->minutes.len == 0;
        date->hour = number;
        date->minutes = take_while(rest, is_clock_part);
        return first && digits.len <= 2;
    }
    if (date->count == DATE_PARTS)
        return false;
    if (date->count == 0 && rest->len)
        date->separator = rest->data[0];
    date->widths[date->count] = digits.len;
    date->numbers[date->count++] = number;
    return true;
}

static bool take_word(sleet_str *rest, struct spelling *date)
{
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    static const char *const fillers[] = {"t", "at", "st", "nd", "rd", "th", "uhr"};
    sleet_str start = *rest;
    sleet_str word = take_while(rest, isalpha);
    bool dotted = (spells(word, "a") || spells(word, "p")) && take_prefix(rest, ".m");
    if (dotted || spells(word, "am") || spells(word, "pm")) {
        bool possible = date->minutes.len && date->hour <= 12;
        date->hour = date->hour % 12 + (tolower(word.data[0]) == 'p' ? 12 : 0);
        return possible;
    }
    if (!date->named_month && (date->named_month = find_name(word, months)))
        return true;
    for (size_t i = 0; i < SLEET_COUNT(fillers); i++)
        if (spells(word, fillers[i]))
            return true;
    if (find_name(word, weekdays))
        return true;
    *rest = start;
    return take_offset(rest, date);
}

static bool read_spelling(sleet_str rest, struct spelling *date)
{
    *date = (struct spelling){.minutes = {"", 0}};
    bool ok = rest.len <= DATE_BYTES_MAX;
    while (ok && rest.len) {
        unsigned char byte = (unsigned char)rest.data[0];
        if (isdigit(byte))
            ok = take_number(&rest, date);
        else if (isalpha(byte))
            ok = take_word(&rest, date);
        else if (date->minutes.len && (byte == '+' || (byte == '-' && is_complete(date))))
            ok = take_offset(&rest, date);
        else if (byte && strchr(" ,./-_", byte))
            rest = after(rest, 1);
        else /* The two no-break spaces. */
            ok = take_prefix(&rest, "\u00A0") || take_prefix(&rest, "\u202F");
    }
    return ok && is_complete(date);
}

static bool from_text(const char *iso, const struct zone *zone, int64_t now_ms, int64_t *ms)
{
    return sleet_timestamp_parse_iso(sleet_str_of(iso), zone, now_ms, ms);
}

static bool from_spelling(const struct spelling *date, enum date_order order, const struct zone *zone,
                          int64_t now_ms, int64_t *ms)
{
    bool year_first = date->widths[0] == 4 || (order == DATES_YMD && date->widths[date->count - 1] != 4);
    bool month_first = year_first || order == DATES_MDY;
    size_t year_at = year_first ? 0 : date->count - 1;
    const int *others = date->numbers + year_first;
    int year = date->numbers[year_at];
    if (date->widths[year_at] == 2)
        year += year < CENTURY_FROM_YEAR ? 2000 : 1900;
    else if (date->widths[year_at] != 4)
        return false;
    if (!date->named_month && !month_first && order != DATES_DMY)
        return false;

    char iso[2 * DATE_BYTES_MAX];
    sleet_str minutes = date->minutes.len ? date->minutes : sleet_str_of(":00");
    snprintf(iso, sizeof iso, "%04d-%02d-%02dT%02d%.*s", year,
             date->named_month ? date->named_month : others[!month_first],
             others[!date->named_month && month_first], date->hour, (int)minutes.len, minutes.data);
    /* 21.05.30 is 21:05:30. */
    for (size_t at = strlen("2026-04-03T21");
         minutes.data[0] == '.' && at < strlen("2026-04-03T21:05:") && iso[at]; at++)
        if (iso[at] == '.')
            iso[at] = ':';
    struct zone fixed = {.first_offset_ms = date->offset_ms};
    return from_text(iso, date->has_offset ? &fixed : zone, now_ms, ms);
}

/* 20260403, 202604032105 or 20260403210500. */
static bool from_digits(sleet_str text, const struct zone *zone, int64_t now_ms, int64_t *ms)
{
    sleet_str century = text;
    if ((text.len != 8 && text.len != 12 && text.len != 14) || !take_prefix(&century, "20"))
        return false;
    char iso[24];
    snprintf(iso, sizeof iso, "%.8sT%.*s", text.data, text.len > 8 ? (int)text.len - 8 : 4,
             text.len > 8 ? text.data + 8 : "0000");
    return from_text(iso, zone, now_ms, ms);
}

/* With a decimal point or comma. */
static bool read_number(sleet_str text, sleet_json_value *number)
{
    char pointed[DATE_BYTES_MAX];
    if (text.len == 0 || text.len > sizeof pointed)
        return false;
    memcpy(pointed, text.data, text.len);
    char *comma = memchr(pointed, ',', text.len);
    if (comma)
        *comma = '.';
    return sleet_json_parse_number((sleet_str){pointed, text.len}, number);
}

static bool is_excel_day(const sleet_json_value *number, double *day)
{
    *day = number->kind == SLEET_JSON_F64 ? number->f64 : (double)number->i64;
    return *day >= EXCEL_EPOCH_DAY && *day < EXCEL_LAST_DAY;
}

bool sleet_date_parse(sleet_str text, enum date_order order, const struct zone *zone, int64_t now_ms,
                      int64_t *ms)
{
    if (sleet_timestamp_parse_iso(text, zone, now_ms, ms))
        return true;
    sleet_json_value number;
    struct spelling date;
    if (!read_number(text, &number))
        return read_spelling(text, &date) && from_spelling(&date, order, zone, now_ms, ms);
    if (order != DATES_EXCEL)
        return (order != DATES_EPOCH && from_digits(text, zone, now_ms, ms)) ||
               sleet_timestamp_parse(&number, zone, now_ms, ms);
    double day = 0;
    if (!is_excel_day(&number, &day))
        return false;
    /* To the second, or 10:00 could come out as 09:59:59.999. */
    *ms = sleet_zone_to_utc(zone, llrint((day - EXCEL_EPOCH_DAY) * 86400) * 1000, now_ms);
    return true;
}

bool sleet_date_parse_clear(sleet_str text, const struct zone *zone, int64_t now_ms, int64_t *ms)
{
    struct spelling date;
    return read_spelling(text, &date) &&
           from_spelling(&date, date.separator == '.' ? DATES_DMY : DATES_UNSET, zone, now_ms, ms);
}

unsigned sleet_date_orders(sleet_str text)
{
    static const struct zone utc;
    sleet_json_value number;
    double day = 0;
    if (text.len > 4 && text.data[4] == '-' && isdigit((unsigned char)text.data[1]) &&
        isdigit((unsigned char)text.data[2]))
        return 0;
    if (read_number(text, &number))
        return is_excel_day(&number, &day) ? 1U << DATES_EXCEL | 1U << DATES_EPOCH : 0;
    struct spelling date;
    if (!read_spelling(text, &date) || date.named_month || date.widths[0] == 4)
        return 0;

    unsigned orders = 0;
    int64_t times[DATES_YMD + 1] = {0};
    /* A short year comes first only with dashes. */
    for (unsigned order = DATES_DMY; order <= (date.separator == '-' ? DATES_YMD : DATES_MDY); order++)
        if (from_spelling(&date, (enum date_order)order, &utc, 0, &times[order]) &&
            (order != DATES_YMD || date.widths[2] != 4))
            orders |= 1U << order;
    if (orders == (1U << DATES_DMY | 1U << DATES_MDY) && times[DATES_DMY] == times[DATES_MDY])
        return 0;
    /* Where dots are used, the day comes first. */
    return date.separator == '.' && orders >> DATES_DMY & 1 ? 1U << DATES_DMY : orders;
}
