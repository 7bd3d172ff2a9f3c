#include <ctype.h>
#include <stdlib.h>

#include <sleet/config.h>

#include "base/time_units.h"

/* Far from overflow when added to any timestamp. */
#define DAYS_MAX 36500

static const struct unit {
    const char *name;
    int64_t ms;
} units[] = {{"d", DAY_MS}, {"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}};

bool sleet_parse_duration(const char *text, int64_t *ms, sleet_error *err)
{
    int64_t total = 0;
    const char *at = text;
    for (size_t i = 0; i < SLEET_COUNT(units) && isdigit((unsigned char)*at); i++) {
        char *end = NULL;
        int64_t count = strtoll(at, &end, 10);
        sleet_str unit = {end, strcspn(end, "0123456789")};
        if (!sleet_str_equal(unit, sleet_str_of(units[i].name)))
            continue;
        if (count > (DAYS_MAX * DAY_MS - total) / units[i].ms)
            return sleet_fail(err, SLEET_ERR_CONFIG, "\"%.40s\" is longer than %dd", text, DAYS_MAX);
        total += count * units[i].ms;
        at = end + unit.len;
    }
    if ((at == text || *at) && strcmp(text, "0") != 0)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "\"%.40s\" is not a duration: write whole numbers, each with its unit, such as "
                          "250ms, 30s, 5m, 1h30m or 30d",
                          text);
    *ms = total;
    return true;
}
