#include "notify/schedule.h"

#include <time.h>

/* Returns what follows the time and any spaces, or NULL. */
static const char *read_minute(const char *text, int *minute)
{
    struct tm parts = {0};
    const char *rest = strptime(text, " 24:00 ", &parts);
    if (!rest)
        rest = strptime(text, " %H:%M ", &parts);
    *minute = parts.tm_hour * 60 + parts.tm_min;
    return rest;
}

bool sleet_schedule_add(sleet_schedule *schedule, const sleet_config *span, sleet_error *err)
{
    int minute = 0;
    int end = 0;
    const char *rest = read_minute(span->text, &minute);
    rest = rest && *rest == '-' ? read_minute(rest + 1, &end) : NULL;
    if (!rest || *rest || (minute == end && !strstr(span->text, "24:00")))
        return sleet_config_fail(span, err, "\"%.40s\" is not a span of the day, such as 22:00-07:00",
                                 span->text);
    do {
        schedule->minutes[minute / 8] |= (uint8_t)(1U << minute % 8);
        minute = (minute + 1) % SLEET_DAY_MINUTES;
    } while (minute != end);
    return true;
}

static int64_t offset_ms(const struct zone *zone, int64_t at_ms)
{
    size_t passed = 0;
    for (size_t end = zone->change_count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (zone->changes[middle].at_ms <= at_ms)
            passed = middle + 1;
        else
            end = middle;
    }
    return passed ? zone->changes[passed - 1].offset_ms : zone->first_offset_ms;
}

bool sleet_schedule_covers(const sleet_schedule *schedule, int64_t at_ms)
{
    if (!schedule->zone)
        return false;
    int64_t minute = (at_ms + offset_ms(schedule->zone, at_ms)) / SLEET_MINUTE_MS % SLEET_DAY_MINUTES;
    return minute >= 0 && schedule->minutes[minute / 8] >> minute % 8 & 1;
}
