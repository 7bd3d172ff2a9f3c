#include "temperature/dates.h"
#include "unit.h"

#define EVENING_MS INT64_C(1712178300000) /* 2024-04-03T21:05:00Z */
#define MIDNIGHT_MS (EVENING_MS - 21 * HOUR_MS - 5 * MINUTE_MS)
#define REFUSED INT64_MIN

static int64_t parse(const char *text, enum date_order order)
{
    int64_t ms = 0;
    return sleet_date_parse(sleet_str_of(text), order, &(struct zone){0}, 0, &ms) ? ms : REFUSED;
}

static void spellings_that_leave_no_doubt_ignore_the_order(void **unused)
{
    (void)unused;
    static const char *const texts[] = {
        "2024-04-03T21:05:00Z",
        "2024/04/03 21:05",
        "2024.4.3 21:05:00",
        "2024-4-3 9:05 PM",
        "3 Apr 2024 21:05",
        "03-Apr-24 21:05:00.000",
        "April 3rd, 2024 9:05 p.m.",
        "Wed Apr  3 21:05:00 2024",
        "Wed, 03 Apr 2024 21:05:00 GMT",
        "21:05 2024-04-03",
        "Apr 3 2024 23:05 GMT+2",
        "2024/04/03 16:05 -0500",
        "202404032105",
        "2024/04/03 9:05:00\u202FPM",
        "20240403210500",
        "1712178300",
        "1712178300,0",
    };
    for (size_t i = 0; i < SLEET_COUNT(texts); i++) {
        assert_int_equal(parse(texts[i], DATES_DMY), EVENING_MS);
        assert_int_equal(parse(texts[i], DATES_MDY), EVENING_MS);
        assert_int_equal(sleet_date_orders(sleet_str_of(texts[i])), 0);
    }
}

static void the_order_settles_the_rest(void **unused)
{
    (void)unused;
    assert_int_equal(parse("03/04/2024 21:05", DATES_DMY), EVENING_MS);
    assert_int_equal(parse("4/3/24 9:05 pm", DATES_MDY), EVENING_MS);
    assert_int_equal(parse("24-04-03 21:05", DATES_YMD), EVENING_MS);
    assert_int_equal(parse("4/3/2024 12:00 AM", DATES_MDY), MIDNIGHT_MS);
    assert_int_equal(parse("4/3/2024 12:00 PM", DATES_MDY), MIDNIGHT_MS + 12 * HOUR_MS);
    assert_int_equal(parse("45385,878472222", DATES_EXCEL), EVENING_MS);
    assert_int_equal(parse("45385", DATES_EPOCH), 45385000);
    assert_int_equal(parse("20240403", DATES_EPOCH), 20240403000);
}

static void a_date_tells_which_orders_fit_it(void **unused)
{
    (void)unused;
    enum {
        DMY = 1 << DATES_DMY,
        MDY = 1 << DATES_MDY,
        YMD = 1 << DATES_YMD
    };
    static const struct {
        const char *text;
        unsigned orders;
    } cases[] = {
        {"03/04/2026", DMY | MDY},
        {"13/04/2026", DMY},
        {"04/13/2026", MDY},
        {"04/04/2026", 0},
        {"03.04.2026", DMY},
        {"04.13.2026", MDY},
        {"03-04-05", DMY | MDY | YMD},
        {"26-04-13", DMY | YMD},
        {"13/13/2026", 0},
        {"45385.5", 1 << DATES_EXCEL | 1 << DATES_EPOCH},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++)
        assert_int_equal(sleet_date_orders(sleet_str_of(cases[i].text)), cases[i].orders);
}

static void what_is_not_wholly_understood_is_refused(void **unused)
{
    (void)unused;
    static const char *const texts[] = {
        "",
        "NA",
        "21:05",
        "03/04 21:05",
        "30/02/2024",
        "03/04/2024 25:00",
        "03/04/2024 13:00 PM",
        "03/04/2024 21:05 CET",
        "03/04/2024 21",
        "03/04/2024 21:05 21:06",
        "03/04/202",
        "Apr May 2024",
    };
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        assert_int_equal(parse(texts[i], DATES_DMY), REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_that_leave_no_doubt_ignore_the_order),
        cmocka_unit_test(the_order_settles_the_rest),
        cmocka_unit_test(a_date_tells_which_orders_fit_it),
        cmocka_unit_test(what_is_not_wholly_understood_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
