/* What the keyed bolts ask of the store, which their outputs do not show. This file stands in for the engine.
 */
#include <stdlib.h>

#include "temperature/bolts.h"
#include "temperature/hours.h"
#include "unit.h"

#define NOW_HOUR 500000
#define STORED_MAX 2000

struct sleet_collector {
    void *config;
    void *state;
    size_t state_size;
    int64_t now_ms, timer_ms;
    int32_t origin;
    const char *key;
    size_t gets, drops, stored_count, cut_bytes;
    struct {
        int64_t index;
        sleet_totals totals;
    } stored[STORED_MAX];
};

static const sleet_bolt_type *const bolt = &sleet_temperature_average_bolt;
static sleet_collector fake;
static sleet_error error;

bool sleet_emit(sleet_collector *out, const sleet_value *values, size_t count, sleet_error *err)
{
    (void)out, (void)values, (void)count, (void)err;
    return true;
}

int64_t sleet_now_ms(const sleet_collector *out)
{
    return out->now_ms;
}

int32_t sleet_origin(const sleet_collector *out)
{
    return out->origin;
}

bool sleet_single_origin(const sleet_collector *out)
{
    return out->origin == 0;
}

bool sleet_rebuilding_in_part(const sleet_collector *out)
{
    (void)out;
    return false;
}

sleet_str sleet_key(const sleet_collector *out)
{
    return sleet_str_of(out->key);
}

void *sleet_state(sleet_collector *out, size_t *size)
{
    assert_null(size);
    return out->state;
}

/* Always moves, so that the sanitizer sees a stale pointer. */
void *sleet_state_resize(sleet_collector *out, size_t size)
{
    assert_in_range(size, bolt->state_size, SLEET_STATE_BYTES_MAX);
    void *moved = sleet_alloc(1, size);
    memcpy(moved, out->state, size < out->state_size ? size : out->state_size);
    free(out->state);
    out->state_size = size;
    return out->state = moved;
}

void sleet_timer_set(sleet_collector *out, int64_t at_ms)
{
    out->timer_ms = at_ms;
}

static size_t find_stored(int64_t index)
{
    size_t at = 0;
    while (at < fake.stored_count && fake.stored[at].index != index)
        at++;
    return at;
}

bool sleet_archive_get(sleet_collector *out, int64_t index, sleet_str *value, sleet_error *err)
{
    (void)err;
    size_t at = find_stored(index);
    out->gets++;
    *value = (sleet_str){(const char *)&out->stored[at].totals,
                         at < out->stored_count ? sizeof(sleet_totals) - out->cut_bytes : 0};
    return true;
}

void sleet_archive_put(sleet_collector *out, int64_t index, sleet_str value)
{
    size_t at = find_stored(index);
    assert_true(at < STORED_MAX - 1 && value.len == sizeof(sleet_totals));
    out->stored_count += at == out->stored_count;
    out->stored[at].index = index;
    memcpy(&out->stored[at].totals, value.data, value.len);
}

void sleet_archive_drop(sleet_collector *out, int64_t index)
{
    size_t at = find_stored(index);
    out->drops++;
    if (at < out->stored_count)
        out->stored[at] = out->stored[--out->stored_count];
}

static int clean_up(void **unused)
{
    (void)unused;
    free(fake.config);
    free(fake.state);
    return 0;
}

static bool configure(int64_t history_ms, const sleet_field *input)
{
    memcpy((char *)fake.config + bolt->component.options[0].offset, &history_ms, sizeof history_ms);
    return bolt->component.configure(fake.config, input, &error);
}

static void start(int32_t origin)
{
    fake = (sleet_collector){
        .config = sleet_alloc(1, bolt->component.config_size),
        .state = sleet_alloc(1, bolt->state_size),
        .state_size = bolt->state_size,
        .now_ms = NOW_HOUR * HOUR_MS,
        .origin = origin,
        .key = "d",
    };
    assert_true(configure(720 * HOUR_MS, sleet_reading_fields));
}

static bool try_send(int64_t hour)
{
    static double celsius;
    sleet_value row[] = {sleet_string(sleet_str_of("d")), sleet_f64(celsius += 1), sleet_i64(hour * HOUR_MS),
                         sleet_string(sleet_str_of(hour % 2 ? "Warehouse A - Zone 1" : "Van")),
                         sleet_string(sleet_str_of(""))};
    return bolt->execute(fake.config, &(sleet_tuple){sleet_reading_fields, row, SLEET_COUNT(row)}, &fake,
                         &error);
}

static void send_hours(int64_t first, int64_t last)
{
    for (int64_t hour = first; hour <= last; hour++)
        assert_true(try_send(hour));
}

static void fire_timer(void)
{
    assert_true(fake.timer_ms != SLEET_NEVER);
    fake.now_ms = fake.timer_ms;
    fake.timer_ms = SLEET_NEVER;
    assert_true(bolt->on_timer(fake.config, fake.now_ms, &fake, &error));
    assert_true(fake.timer_ms > fake.now_ms);
}

static void ordered_input_keeps_the_history_and_never_reads_it(void **unused)
{
    (void)unused;
    start(0);
    send_hours(1, 1000);
    assert_int_equal(fake.stored_count, 720);
    assert_int_equal(fake.drops, 1000 - 721);
    assert_int_equal(fake.gets, 0);
    assert_in_range(fake.state_size, 1, 320);
    send_hours(NOW_HOUR, NOW_HOUR);
    assert_int_equal(fake.stored_count, 0);
    assert_int_equal(fake.drops, 1000);
}

static void corrections_read_an_hour_once_and_only_if_it_can_exist(void **unused)
{
    (void)unused;
    start(0);
    send_hours(100, 110);
    send_hours(109, 109);
    send_hours(50, 50);
    assert_int_equal(fake.gets, 0);
    for (int i = 0; i < 25; i++)
        send_hours(105, 105);
    fire_timer();
    send_hours(105, 105);
    assert_int_equal(fake.gets, 1);
    assert_int_equal(fake.stored[find_stored(105)].totals.count, 26);
}

static void a_sweep_skips_the_years_between_hours(void **unused)
{
    (void)unused;
    start(1);
    send_hours(NOW_HOUR - 1, NOW_HOUR);
    assert_int_equal(fake.timer_ms, fake.now_ms + HOUR_MS + 5 * MINUTE_MS);
    fake.origin = 2;
    for (int64_t i = 0; i < 40; i++) {
        int64_t hour = (i * 7 % 40 - 20) * 10000;
        send_hours(hour, hour + 1);
    }
    fire_timer();
    assert_int_equal(fake.stored_count, 81);
    fire_timer();
    assert_int_equal(fake.now_ms, NOW_HOUR * HOUR_MS + MINUTE_MS);
    assert_true(fake.stored_count == 1 && fake.drops == 80 && fake.gets == 0);
    fire_timer();
    assert_int_equal(fake.timer_ms, fake.now_ms + 720 * HOUR_MS);
    fire_timer();
    assert_int_equal(fake.stored_count, 0);
    assert_int_equal(fake.timer_ms, SLEET_NEVER);
}

static void a_sweep_uses_the_newest_hour_of_a_minute_ago(void **unused)
{
    (void)unused;
    start(1);
    send_hours(1, 1000);
    fire_timer();
    fire_timer();
    assert_int_equal(fake.stored_count, 998);
    fire_timer();
    assert_int_equal(fake.stored_count, 720);
    assert_int_equal(fake.timer_ms, fake.now_ms + 720 * HOUR_MS);
}

static void a_damaged_hour_is_fatal(void **unused)
{
    (void)unused;
    start(0);
    send_hours(1, 3);
    fake.cut_bytes = 1;
    assert_false(try_send(1));
    assert_int_equal(error.kind, SLEET_ERR_FATAL);
}

static void a_missing_hour_is_told_from_one_with_no_readings(void **unused)
{
    (void)unused;
    start(0);
    send_hours(1, 2);
    send_hours(4, 8);
    sleet_archive_drop(&fake, 5);
    assert_true(try_send(3));
    assert_false(try_send(5));
    assert_contains(error.message, "damaged");
}

static void a_device_with_many_gaps_keeps_a_small_state(void **unused)
{
    (void)unused;
    start(0);
    for (int64_t hour = 0; hour < 700; hour += 2)
        send_hours(hour, hour);
    assert_in_range(fake.state_size, 1, 800);
    assert_true(try_send(601));
}

static void wrong_wiring_is_refused(void **unused)
{
    (void)unused;
    start(0);
    assert_false(try_send(INT64_MAX / HOUR_MS));
    assert_string_equal(error.reason, "out_of_range");
    fake.key = "Van";
    assert_false(try_send(1));
    assert_contains(error.message, "grouped by deviceId");
    assert_false(configure(90 * MINUTE_MS, sleet_reading_fields));
    assert_contains(error.message, "whole number of hours");
    assert_false(configure(HOUR_MS, sleet_reading_fields + 1));
    assert_contains(error.message, "deviceId");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(ordered_input_keeps_the_history_and_never_reads_it, clean_up),
        cmocka_unit_test_teardown(corrections_read_an_hour_once_and_only_if_it_can_exist, clean_up),
        cmocka_unit_test_teardown(a_sweep_skips_the_years_between_hours, clean_up),
        cmocka_unit_test_teardown(a_sweep_uses_the_newest_hour_of_a_minute_ago, clean_up),
        cmocka_unit_test_teardown(a_damaged_hour_is_fatal, clean_up),
        cmocka_unit_test_teardown(a_missing_hour_is_told_from_one_with_no_readings, clean_up),
        cmocka_unit_test_teardown(a_device_with_many_gaps_keeps_a_small_state, clean_up),
        cmocka_unit_test_teardown(wrong_wiring_is_refused, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
