#include "report/calendar.h"

#include <stdlib.h>
#include <time.h>

#define SPELLING_BYTES_MAX 64

int64_t sleet_day_start(const struct zone *zone, int64_t day)
{
    /* With a clock far from every change, a midnight that comes twice is the first. */
    return sleet_zone_to_utc(zone, day * DAY_MS, TIMESTAMP_MIN_MS);
}

int64_t sleet_day_of(const struct zone *zone, int64_t at_ms)
{
    int64_t day = floor_divide(at_ms, DAY_MS) + 1;
    while (sleet_day_start(zone, day) > at_ms)
        day--;
    return day;
}

bool sleet_day_parse(const char *text, int64_t *day)
{
    char *midnight = sleet_format("%sT00:00:00Z", text);
    int64_t at_ms = 0;
    bool ok = sleet_timestamp_parse_iso(sleet_str_of(midnight), &(struct zone){0}, 0, &at_ms);
    free(midnight);
    *day = at_ms / DAY_MS;
    return ok;
}

static void write_time(int64_t local_ms, const char *format, sleet_buf *out)
{
    struct tm parts;
    gmtime_r(&(time_t){floor_divide(local_ms, 1000)}, &parts);
    char *room = sleet_buf_reserve(out, SPELLING_BYTES_MAX);
    out->len += strftime(room, SPELLING_BYTES_MAX, format, &parts);
}

void sleet_day_write(int64_t day, const char *format, sleet_buf *out)
{
    write_time(day * DAY_MS, format, out);
}

void sleet_local_time_write(const struct zone *zone, int64_t at_ms, const char *format, const char *separator,
                            sleet_buf *out)
{
    int64_t offset_ms = sleet_zone_offset_ms(zone, at_ms);
    write_time(at_ms + offset_ms, format, out);
    if (!separator)
        return;
    sleet_buf_append_text(out, separator);
    write_time(llabs(offset_ms), offset_ms < 0 ? "-%H:%M" : "+%H:%M", out);
}
