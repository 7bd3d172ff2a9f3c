#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "temperature/timestamp.h"
#include "unit.h"

#define NOON_MS INT64_C(1709208000000) /* 2024-02-29T12:00:00Z */
#define REFUSED INT64_MIN

static struct zone zone;

static int clean_up(void **unused)
{
    (void)unused;
    sleet_zone_release(&zone);
    return 0;
}

static void use_zone(const char *name)
{
    sleet_error err;
    sleet_zone_release(&zone);
    assert_true(sleet_zone_load(&zone, name, &err));
}

static int64_t parse_at(const char *text, int64_t now_ms)
{
    sleet_json_value value = {.kind = SLEET_JSON_STRING, .text = sleet_str_of(text)};
    int64_t ms = 0;
    return sleet_timestamp_parse(&value, &zone, now_ms, &ms) ? ms : REFUSED;
}

static int64_t parse(const char *text)
{
    return parse_at(text, 0);
}

static void numbers_take_their_unit_from_their_size(void **unused)
{
    (void)unused;
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {
        {"0", 0},
        {"-1", -1000},
        {"-0.0005", -1},
        {"20240229", 20240229000},
        {"99999999999", 99999999999000},
        {"100000000000", 100000000000},
        {"99999999999999", 99999999999999},
        {"100000000000000", 100000000000},
        {"99999999999999999", 99999999999999},
        {"100000000000000000", 100000000000},
        {"1700000000123999999", 1700000000123},
        {"1700000000.123", 1700000000123},
        {"1700000000.1239", 1700000000123},
        {"1700000000123.9", 1700000000123},
        {"1.700000000123e15", 1700000000123},
        {"1.700000000123e18", 1700000000123},
        {"-9223372036854775808", TIMESTAMP_MIN_MS - 1},
        {"-1e308", TIMESTAMP_MIN_MS - 1},
        {"1e308", TIMESTAMP_MAX_MS + 1},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++)
        assert_int_equal(parse(cases[i].text), cases[i].ms);
}

static void fractional_seconds_keep_every_millisecond(void **unused)
{
    (void)unused;
    for (int ms = 0; ms < 1000; ms++) {
        char text[32];
        snprintf(text, sizeof text, "1709208000.%03d", ms);
        assert_int_equal(parse(text), NOON_MS + ms);
    }
}

static void iso_times_come_in_many_forms(void **unused)
{
    (void)unused;
    static const char *const noons[] = {
        "2024-02-29T12:00:00Z",      "2024-02-29 12:00:00",
        "2024-02-29t12:00z",         "2024-02-29T14:00:00+02:00",
        "2024-02-29T14:00:00+0200",  "2024-02-29 14:00:00 +02",
        "2024-02-29T08:30:00-03:30", "20240229T120000Z",
        "2024-02-29 12:00:00 UTC",   "2024-02-29T12:00:00.000999999999999999999999Z",
        "2024-02-29T11:59:60Z"};
    for (size_t i = 0; i < SLEET_COUNT(noons); i++)
        assert_int_equal(parse(noons[i]), NOON_MS);
    assert_int_equal(parse("2024-02-29T12:00:00,5"), NOON_MS + 500);
    assert_int_equal(parse("2024-02-29"), NOON_MS - 12 * HOUR_MS);
    assert_int_equal(parse("2024-02-29T24:00:00"), NOON_MS + 12 * HOUR_MS);
    assert_int_equal(parse("9999-12-31T23:59:59.999"), TIMESTAMP_MAX_MS);
}

static void impossible_times_are_refused(void **unused)
{
    (void)unused;
    static const char *const texts[] = {"",
                                        "yesterday",
                                        "2023-02-29",
                                        "1900-02-29",
                                        "2024-04-31",
                                        "2024-13-01",
                                        "2024-00-01",
                                        "2024-01-00",
                                        "0000-01-01",
                                        "2024-0101",
                                        "2024-01-01T",
                                        "2024-01-01T12",
                                        "2024-01-01T24:00:01",
                                        "2024-01-01T12:60",
                                        "2024-01-01T12:00:61",
                                        "2024-01-01T12:00:",
                                        "2024-01-01T12:00:00.",
                                        "2024-01-01T12:00Zx",
                                        "2024-01-01T12:00+2",
                                        "2024-01-01T12:00+24:00",
                                        "2024-01-01T12:00+02:",
                                        "2024-01-01 12:00 CET",
                                        "01/02/2024 12:00"};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        if (parse(texts[i]) != REFUSED)
            fail_msg("accepted \"%s\"", texts[i]);
}

static void the_calendar_agrees_with_libc(void **unused)
{
    (void)unused;
    uint64_t seed = 3;
    for (int round = 0; round < 50000; round++) {
        time_t second = TIMESTAMP_MIN_MS / 1000 + (time_t)random_below(&seed, 3652059) * 86400 +
                        random_below(&seed, 86400);
        struct tm parts;
        char text[40];
        strftime(text, sizeof text, "%4Y-%m-%dT%H:%M:%S", gmtime_r(&second, &parts));
        assert_int_equal(parse(text), second * 1000);
    }
}

static void the_zone_applies_only_without_an_offset(void **unused)
{
    (void)unused;
    use_zone("-05:30");
    assert_int_equal(parse("2024-02-29 06:30"), NOON_MS);
    assert_int_equal(parse("2024-02-29 12:00Z"), NOON_MS);
    assert_int_equal(parse("1709208000"), NOON_MS);
}

static void clock_changes_skip_and_repeat_times(void **unused)
{
    (void)unused;
    use_zone("Europe/Berlin");
    assert_int_equal(parse("2024-03-31 01:59:59.999"), parse("2024-03-31 00:59:59.999Z"));
    assert_int_equal(parse("2024-03-31 02:30"), parse("2024-03-31 01:30Z"));
    assert_int_equal(parse("2024-03-31 03:00"), parse("2024-03-31 01:00Z"));

    int64_t first_ms = parse("2024-10-27 00:30Z");
    int64_t second_ms = first_ms + HOUR_MS;
    assert_int_equal(parse_at("2024-10-27 02:30", first_ms + 1000), first_ms);
    assert_int_equal(parse_at("2024-10-27 02:30", second_ms - 1000), second_ms);
    assert_int_equal(parse_at("2024-10-27 02:30", second_ms + 29 * MINUTE_MS), second_ms);
    assert_int_equal(parse_at("2024-10-27 02:30", second_ms + 30 * MINUTE_MS), first_ms);
    assert_int_equal(parse_at("2024-10-27 01:59", second_ms), parse("2024-10-26 23:59Z"));
    assert_int_equal(parse("2024-10-27 03:00"), parse("2024-10-27 02:00Z"));
}

static void live_local_times_agree_with_libc(void **unused)
{
    (void)unused;
    static const char *const names[] = {"America/New_York", "Australia/Lord_Howe", "Africa/Casablanca",
                                        "Pacific/Apia", "Asia/Kolkata"};
    for (size_t i = 0; i < SLEET_COUNT(names); i++) {
        use_zone(names[i]);
        setenv("TZ", names[i], 1);
        tzset();
        /* Two years closely, then a century. */
        for (time_t second = 1293840000; second < 4400000000;
             second += second < 1357000000 ? 1700 : 1000000) {
            struct tm parts;
            char text[40];
            strftime(text, sizeof text, "%F %T", localtime_r(&second, &parts));
            assert_int_equal(parse_at(text, second * 1000), second * 1000);
        }
    }
}

static void loading_a_zone_checks_it_and_restores_the_environment(void **unused)
{
    (void)unused;
    static const char *const names[] = {"Europe/Atlantis", "Europe", "zone.tab",
                                        "UTC+2",           "+25:00", "../zoneinfo/UTC"};
    for (size_t i = 0; i < SLEET_COUNT(names); i++) {
        sleet_error err;
        assert_false(sleet_zone_load(&zone, names[i], &err));
        assert_contains(err.message, "unknown time zone");
    }
    setenv("TZ", "Asia/Tokyo", 1);
    use_zone("Europe/Berlin");
    assert_string_equal(getenv("TZ"), "Asia/Tokyo");
    unsetenv("TZ");
    use_zone("Europe/Berlin");
    assert_null(getenv("TZ"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(numbers_take_their_unit_from_their_size, clean_up),
        cmocka_unit_test_teardown(fractional_seconds_keep_every_millisecond, clean_up),
        cmocka_unit_test_teardown(iso_times_come_in_many_forms, clean_up),
        cmocka_unit_test_teardown(impossible_times_are_refused, clean_up),
        cmocka_unit_test_teardown(the_calendar_agrees_with_libc, clean_up),
        cmocka_unit_test_teardown(the_zone_applies_only_without_an_offset, clean_up),
        cmocka_unit_test_teardown(clock_changes_skip_and_repeat_times, clean_up),
        cmocka_unit_test_teardown(live_local_times_agree_with_libc, clean_up),
        cmocka_unit_test_teardown(loading_a_zone_checks_it_and_restores_the_environment, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
