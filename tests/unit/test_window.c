/* When windows close, what bounds them, and what the window bolt refuses. */
#include <sleet/window.h>

#include "window_rig.h"

#define MINUTE INT64_C(60000)
#define DAY (1440 * MINUTE)
#define START (WINDOW_NOW_MS / MINUTE * MINUTE)
#define MINUTES "time: at, size: 1m"

static void assert_last(const char *json)
{
    assert_string_equal(sleet_buf_text(&window_rig.last), json);
}

static void assert_only_reject(const char *reason)
{
    assert_int_equal(window_rig.reject_count, 1);
    assert_string_equal(window_rig.reason, reason);
    window_rig.reject_count = 0;
}

static void a_files_own_time_closes_windows_after_the_lag(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){
        .options = MINUTES ", aggregates: {first: {min: at}, total: {sum: value}}", .file = true});
    window_send(-7, 1000, 1.5);
    window_send(-7, MINUTE + 4999, 0);
    window_send(-7, 500, 2);
    window_send(-7, WINDOW_NOW_MS + DAY, 0);
    window_send(8, DAY, 0);
    assert_int_equal(window_rig.window_count, 0);
    window_send(-7, MINUTE + 5000, 0);
    assert_last("{\"name\":\"north\",\"group\":-7,\"start\":0,\"end\":60000,\"count\":2,\"final\":true,"
                "\"first\":500,\"total\":3.5}");
    window_send(-7, MINUTE - 1, 0);
    assert_only_reject("too_late");
}

static void late_tuples_go_whole_to_the_late_stream(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = MINUTES, .file = true, .read_late = true});
    window_send(1, 0, 0);
    window_send(1, DAY, 0);
    window_send(1, 5, 2.5);
    assert_last("{\"name\":\"north\",\"group\":1,\"at\":5,\"value\":2.5}");
    assert_int_equal(window_rig.reject_count, 0);
}

static void a_silent_keys_time_runs_on_with_the_clock(void **unused)
{
    (void)unused;
    for (int64_t behind = 0; behind <= DAY; behind += DAY) {
        window_rig_start((struct window_setup){.options = MINUTES});
        window_rig.partition = 1;
        window_rig.now_ms = START + 10000;
        window_send(1, window_rig.now_ms - behind, 0);
        window_advance(START + MINUTE + 4999);
        assert_int_equal(window_rig.window_count, 0);
        window_advance(START + MINUTE + 5000);
        assert_int_equal(window_rig.window_count, 1);
    }
}

static void a_timer_vouches_only_for_input_from_before_it(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = MINUTES});
    window_rig.partition = 1;
    window_send(1, 0, 0);
    window_send(1, 2 * MINUTE, 0);
    window_rig.now_ms += 1000;
    window_send(1, 90 * DAY, 0);
    window_advance(WINDOW_NOW_MS);
    assert_int_equal(window_rig.window_count, 1);

    window_rig.partition = 2;
    window_send(1, 2 * MINUTE, 0);
    window_advance(WINDOW_NOW_MS + 1000);
    assert_int_equal(window_rig.window_count, 2);
    assert_int_equal(window_rig.windows[1].count, 2);
}

static void the_end_of_a_topic_shows_open_windows_once_and_keeps_them(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = MINUTES, .grouping = "global"});
    window_rig.partition = 1;
    window_send(1, 0, 0);
    window_finish();
    window_finish();
    assert_int_equal(window_rig.window_count, 1);
    assert_last("{\"start\":0,\"end\":60000,\"count\":1,\"final\":false}");
    window_send(2, 1, 0);
    window_advance(WINDOW_NOW_MS + DAY);
    assert_last("{\"start\":0,\"end\":60000,\"count\":2,\"final\":true}");
}

static void idle_keys_leave_but_their_windows_stay_closed(void **unused)
{
    (void)unused;
    const char *const options[] = {MINUTES, MINUTES ", max_age: 10m"};
    for (size_t i = 0; i < SLEET_COUNT(options); i++) {
        window_rig_start((struct window_setup){.options = options[i], .settings = "max_keys: 1"});
        window_send(1, WINDOW_NOW_MS, 0);
        window_send(2, WINDOW_NOW_MS, 0);
        assert_only_reject("too_many_keys");
        window_advance(WINDOW_NOW_MS + 20 * MINUTE);
        window_send(1, WINDOW_NOW_MS, 0);
        assert_only_reject("too_late");
        window_advance(window_rig.now_ms + 1);
        window_send(2, window_rig.now_ms, 0);
        assert_int_equal(window_rig.reject_count, 0);
        assert_int_equal(window_rig.window_count, 1);
    }
}

static void a_window_rebuilt_in_part_is_not_final(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = MINUTES ", max_age: 1h"});
    const int64_t times_ms[] = {MINUTE + 1, 30000, 2 * MINUTE};
    window_rebuild_in_part(times_ms, SLEET_COUNT(times_ms));
    assert_int_equal(window_rig.window_count, 3);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(window_rig.windows[i].final, i > 0);
}

static void full_count_windows_and_bad_tuples_hold_no_key(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = "count: 1, aggregates: {a: {sum: value}, b: {max: at}}",
                                           .settings = "max_keys: 1"});
    window_send(1, 0, NAN);
    assert_only_reject("out_of_range");
    window_advance(WINDOW_NOW_MS);
    window_send(2, (INT64_C(1) << 53) + 1, 0);
    assert_only_reject("out_of_range");
    window_advance(WINDOW_NOW_MS);
    window_send(3, 0, 0);
    window_advance(WINDOW_NOW_MS);
    window_send(4, 0, 0);
    assert_int_equal(window_rig.window_count, 2);
}

static void sums_lose_nothing_between_panes(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = "count: 4, every: 1, aggregates: {sum: {sum: value}}"});
    const double values[] = {1e20, 1, -1e20, 1, 1, 1, 1};
    for (size_t i = 0; i < SLEET_COUNT(values); i++)
        window_send(1, 0, values[i]);
    assert_true(window_rig.windows[3].sum == 2 && window_rig.windows[6].sum == 4);
}

/* A user's bolt, whose summaries are as large as they may be and whose merges are counted. */
static size_t merges;

static void count_merge(void *self, void *into, const void *from)
{
    (void)self, (void)into, (void)from;
    merges++;
}

static bool emit_count(void *self, const sleet_window *window, sleet_collector *out, sleet_error *err)
{
    (void)self;
    sleet_value count = sleet_i64(window->count);
    return sleet_emit(out, &count, 1, err);
}

static bool declare_bulky(void *config, sleet_setup *setup, sleet_error *err)
{
    *(sleet_windows *)config = (sleet_windows){.shape = {.size = 200, .slide = 1},
                                               .summary_size = SLEET_WINDOW_SUMMARY_BYTES_MAX,
                                               .merge = count_merge,
                                               .emit = emit_count};
    bool ok = sleet_windows_declare(config, setup, err);
    assert_string_equal(setup->state_meaning, "time windows size=200 slide=1 offset=0 bytes=2048");
    return ok;
}

static bool execute_bulky(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    static const char summary[SLEET_WINDOW_SUMMARY_BYTES_MAX];
    return sleet_windows_execute(self, self, in, sleet_tuple_i64(in, 2), summary, out, err);
}

static bool close_bulky(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    return sleet_windows_on_timer(self, self, clock_ms, out, err);
}

static const sleet_bolt_type bulky_bolt = {
    .component = {.name = "bulky",
                  .outputs = (const sleet_field[]){{"count", SLEET_I64}, {0}},
                  .config_size = sizeof(sleet_windows),
                  .declare = declare_bulky},
    .execute = execute_bulky,
    .state_size = SLEET_WINDOW_STATE_SIZE,
    .state_version = SLEET_WINDOW_STATE_VERSION,
    .on_timer = close_bulky,
};

static void overlap_costs_no_more_merges(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = "", .type = &bulky_bolt});
    merges = 0;
    for (int64_t at = 0; at < 2000; at++)
        window_send(1, at, 0);
    assert_last("{\"count\":200}");
    assert_in_range(merges, 1, 3 * 2000);
}

static void a_key_at_its_bound_rejects_and_then_recovers(void **unused)
{
    (void)unused;
    window_rig_start((struct window_setup){.options = "", .type = &bulky_bolt});
    window_rig.partition = 1;
    int64_t accepted = -1;
    while (window_rig.reject_count == 0)
        window_send(1, ++accepted, 0);
    assert_only_reject("too_many_windows");
    assert_in_range(accepted, 16000, 17000);

    window_advance(WINDOW_NOW_MS + 1000);
    int64_t counted = 0;
    for (size_t i = 0; i < window_rig.window_count; i++)
        counted += window_rig.windows[i].count;
    assert_int_equal(counted, accepted * 200);
    window_send(1, DAY, 0);
    assert_int_equal(window_rig.reject_count, 0);
}

static void mistakes_are_named(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"time: at", "just one of size, gap and count"},
        {MINUTES ", gap: 1m", "just one of size, gap and count"},
        {"size: 1m", "time is required"},
        {"time: value, size: 1m", "\"value\" is float"},
        {MINUTES ", slide: 2m", "must not slide by more"},
        {MINUTES ", slide: 1ms", "60000 windows overlap"},
        {MINUTES ", every: 2", "every only applies to a window with a count"},
        {"count: 5, lag: 1s", "lag only applies"},
        {"count: -5", "-5 is out of range"},
        {MINUTES ", aggregates: {a: value}", "such as {sum: amount}"},
        {MINUTES ", aggregates: {a: {meen: value}}", "mean"},
        {MINUTES ", aggregates: {a: {sum: valu}}", "value"},
        {MINUTES ", aggregates: {a: {sum: name}}", "\"name\" is string"},
        {MINUTES ", aggregates: {count: {sum: value}}", "\"count\""},
    };
    sleet_error err;
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        assert_false(window_rig_try((struct window_setup){.options = cases[i][0]}, &err));
        assert_contains(err.message, "test.yaml:8: ");
        assert_contains(err.message, cases[i][1]);
    }
    assert_false(window_rig_try((struct window_setup){.options = MINUTES, .grouping = "all"}, &err));
    assert_contains(err.message, "the fields or the global grouping");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_files_own_time_closes_windows_after_the_lag),
        cmocka_unit_test(late_tuples_go_whole_to_the_late_stream),
        cmocka_unit_test(a_silent_keys_time_runs_on_with_the_clock),
        cmocka_unit_test(a_timer_vouches_only_for_input_from_before_it),
        cmocka_unit_test(the_end_of_a_topic_shows_open_windows_once_and_keeps_them),
        cmocka_unit_test(idle_keys_leave_but_their_windows_stay_closed),
        cmocka_unit_test(a_window_rebuilt_in_part_is_not_final),
        cmocka_unit_test(full_count_windows_and_bad_tuples_hold_no_key),
        cmocka_unit_test(sums_lose_nothing_between_panes),
        cmocka_unit_test(overlap_costs_no_more_merges),
        cmocka_unit_test(a_key_at_its_bound_rejects_and_then_recovers),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, window_rig_stop);
}
