#include "notify/schedule.h"

#include <time.h>

#include "base/time_units.h"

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

bool sleet_schedule_covers(const sleet_schedule *schedule, int64_t at_ms)
{
    if (!schedule->zone)
        return false;
    int64_t minute = (at_ms + sleet_zone_offset_ms(schedule->zone, at_ms)) / MINUTE_MS % SLEET_DAY_MINUTES;
    return minute >= 0 && schedule->minutes[minute / 8] >> minute % 8 & 1;
}
