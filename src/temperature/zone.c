#include "temperature/zone.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "temperature/timestamp.h"

/* The years 1900 to 2199, in steps shorter than the time between any two changes. */
#define SURVEY_START_S INT64_C(-2208988800)
#define SURVEY_END_S INT64_C(7258118400)
#define SURVEY_STEP_S INT64_C(172800)

/* libc takes a name that it does not know for UTC, so the file has to be checked first. */
static bool is_zone_file(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char magic[4];
    bool found = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", sizeof magic) == 0;
    fclose(file);
    return found;
}

static void select_zone(const char *setting)
{
    if (setting)
        setenv("TZ", setting, 1);
    else
        unsetenv("TZ");
    tzset();
}

static int64_t offset_ms_at(time_t second)
{
    struct tm local = {0};
    localtime_r(&second, &local);
    return local.tm_gmtoff * 1000;
}

static time_t first_changed_second(time_t unchanged, time_t changed)
{
    int64_t old_offset_ms = offset_ms_at(unchanged);
    while (changed - unchanged > 1) {
        time_t middle = unchanged + (changed - unchanged) / 2;
        if (offset_ms_at(middle) == old_offset_ms)
            unchanged = middle;
        else
            changed = middle;
    }
    return changed;
}

static void survey_selected_zone(struct zone *zone)
{
    sleet_buf changes = {0};
    struct clock_change last = {.offset_ms = offset_ms_at(SURVEY_START_S)};
    zone->first_offset_ms = last.offset_ms;
    for (time_t second = SURVEY_START_S; second < SURVEY_END_S; second += SURVEY_STEP_S) {
        if (offset_ms_at(second) == last.offset_ms)
            continue;
        second = first_changed_second(second - SURVEY_STEP_S, second);
        last = (struct clock_change){.at_ms = second * 1000, .offset_ms = offset_ms_at(second)};
        sleet_buf_append(&changes, &last, sizeof last);
    }
    zone->changes = (void *)changes.data;
    zone->change_count = changes.len / sizeof last;
}

bool sleet_zone_load(struct zone *zone, const char *name, sleet_error *err)
{
    *zone = (struct zone){0};
    if (sleet_timestamp_parse_offset(sleet_str_of(name), &zone->first_offset_ms))
        return true;

    const char *database = getenv("TZDIR");
    char *path = sleet_format("%s/%s", database && *database ? database : "/usr/share/zoneinfo", name);
    bool known = !strstr(name, "..") && is_zone_file(path);
    free(path);
    if (!known)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "unknown time zone \"%s\": use UTC, an offset such as +02:00, or a name from the "
                          "tzdata package such as Europe/Berlin",
                          name);

    static pthread_mutex_t selection = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&selection);
    const char *current = getenv("TZ");
    char *saved = current ? sleet_format("%s", current) : NULL;
    select_zone(name);
    survey_selected_zone(zone);
    select_zone(saved);
    pthread_mutex_unlock(&selection);
    free(saved);
    return true;
}

/* glibc then only swaps a pointer, where adding a variable would free the list that getenv may be reading. */
void sleet_zone_allow_threads(void)
{
    setenv("TZ", ":/etc/localtime", 0);
}

void sleet_zone_release(struct zone *zone)
{
    free(zone->changes);
    *zone = (struct zone){0};
}

static int64_t offset_before(const struct zone *zone, size_t change)
{
    return change ? zone->changes[change - 1].offset_ms : zone->first_offset_ms;
}

int64_t sleet_zone_offset_ms(const struct zone *zone, int64_t at_ms)
{
    size_t next = 0;
    for (size_t end = zone->change_count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (zone->changes[middle].at_ms <= at_ms)
            next = middle + 1;
        else
            end = middle;
    }
    return offset_before(zone, next);
}

/* The local time from which only the new offset fits. */
static int64_t settled_local_ms(const struct zone *zone, size_t change)
{
    int64_t before = offset_before(zone, change);
    int64_t after = zone->changes[change].offset_ms;
    return zone->changes[change].at_ms + (before > after ? before : after);
}

int64_t sleet_zone_to_utc(const struct zone *zone, int64_t local_ms, int64_t now_ms)
{
    size_t next = 0;
    for (size_t end = zone->change_count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (settled_local_ms(zone, middle) <= local_ms)
            next = middle + 1;
        else
            end = middle;
    }
    int64_t first_ms = local_ms - offset_before(zone, next);
    if (next == zone->change_count)
        return first_ms;

    int64_t second_ms = local_ms - zone->changes[next].offset_ms;
    bool repeated = second_ms >= zone->changes[next].at_ms;
    return repeated && llabs(now_ms - second_ms) < (second_ms - first_ms) / 2 ? second_ms : first_ms;
}
