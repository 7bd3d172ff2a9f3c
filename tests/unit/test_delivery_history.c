#include "unit.h"

#include "postgres/batch.h"
#include "postgres/values.h"

static void text_becomes_what_postgresql_can_hold(void **state)
{
    (void)state;
    sleet_buf out = {0};
    sleet_pg_append_text(&out, (sleet_str){"k\xc3\xbc\0\xff\xed\xa0\x80z\xc3", 10}, 100);
    assert_true(sleet_is_utf8(sleet_buf_str(&out)));
    assert_int_equal(strlen(sleet_buf_text(&out)), out.len);
    assert_memory_equal(out.data, "k\xc3\xbc\xef\xbf\xbd\xef\xbf\xbd", 9);
    assert_non_null(strchr(out.data, 'z'));
    sleet_buf_free(&out);
}

static void a_batch_drops_repeats_alone_and_notes_each_month_once(void **state)
{
    (void)state;
    sleet_batch batch = {.table = &sleet_readings_table};
    const int64_t times_ms[] = {TIMESTAMP_MIN_MS, 0, 1709251199999, 1709251200000, TIMESTAMP_MAX_MS};
    for (size_t i = 0; i < 3 * SLEET_COUNT(times_ms); i++)
        sleet_batch_add_reading(&batch, &(struct reading){.device = sleet_str_of("d"),
                                                          .celsius = i < SLEET_COUNT(times_ms) ? 4 : 5,
                                                          .at_ms = times_ms[i % SLEET_COUNT(times_ms)]});
    assert_int_equal(batch.count, 2 * SLEET_COUNT(times_ms));
    assert_int_equal(batch.months.len / sizeof(sleet_month), 4);
    sleet_batch_free(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_becomes_what_postgresql_can_hold),
        cmocka_unit_test(a_batch_drops_repeats_alone_and_notes_each_month_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
