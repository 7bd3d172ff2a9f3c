#include "unit.h"

#include "delivery/backlog.h"

static void add(sleet_backlog *backlog, uint64_t lane, int64_t offset, int64_t now_ms)
{
    const sleet_message message = {.lane = {0, lane}, .partition = (int32_t)(lane % 2), .offset = offset};
    sleet_backlog_add(backlog, &message, now_ms);
}

static void back_off_grows_is_jittered_and_stays_under_30_seconds(void **state)
{
    sleet_backlog backlog = {.seed = 1};
    int64_t now_ms = 0, wait_ms = 0, changes = 0;
    add(&backlog, 0, 0, now_ms);
    for (int failure = 0; failure < 100; failure++) {
        sleet_backlog_retry(&backlog, sleet_backlog_take(&backlog, now_ms), now_ms);
        sleet_backlog_hold(&backlog, 0, now_ms);
        int64_t due_ms = sleet_backlog_due_ms(&backlog);
        assert_null(sleet_backlog_take(&backlog, due_ms - 1));
        changes += due_ms - now_ms != wait_ms;
        wait_ms = due_ms - now_ms;
        assert_in_range(wait_ms, failure < 6 ? 250 : 15000, failure == 0 ? 500 : 30000);
        now_ms = due_ms;
    }
    assert_true(changes > 90);
    sleet_backlog_clear(&backlog);
}

static void a_hold_covers_every_lane_never_shrinks_and_outlives_the_messages(void **state)
{
    sleet_backlog backlog = {0};
    add(&backlog, 0, 0, 0);
    sleet_backlog_hold(&backlog, 120000, 0);
    sleet_backlog_hold(&backlog, 1000, 5);
    sleet_backlog_clear(&backlog);
    add(&backlog, 1, 1, 10);
    assert_int_equal(backlog.holds, 1);
    assert_null(sleet_backlog_take(&backlog, 119999));
    assert_non_null(sleet_backlog_take(&backlog, 120000));
    assert_int_equal(sleet_backlog_due_ms(&backlog), INT64_MAX);
    sleet_backlog_clear(&backlog);
}

static void a_message_that_always_fails_starves_no_other(void **state)
{
    sleet_backlog backlog = {0};
    add(&backlog, 0, 0, 0);
    add(&backlog, 1, 1, 0);
    sleet_backlog_retry(&backlog, sleet_backlog_take(&backlog, 0), 0);
    assert_int_equal(sleet_backlog_take(&backlog, 60000)->offset, 1);
    sleet_backlog_clear(&backlog);
}

/* How many go in `span_ms` from `start_ms`, when there is always another. */
static int count_taken(sleet_backlog *backlog, int64_t start_ms, int64_t span_ms)
{
    int count = 0;
    add(backlog, 0, 0, start_ms);
    for (int64_t now_ms = start_ms; now_ms <= start_ms + span_ms; now_ms = sleet_backlog_due_ms(backlog)) {
        sleet_backlog_remove(backlog, sleet_backlog_take(backlog, now_ms));
        add(backlog, 0, 0, now_ms);
        count++;
    }
    sleet_backlog_clear(backlog);
    return count;
}

static void the_pace_allows_its_rate_and_one_burst_however_long_it_was_idle(void **state)
{
    sleet_backlog slow = {.pace = {.rate = 1, .burst = 3}}, fast = {.pace = {.rate = 4000, .burst = 41}};
    assert_int_equal(count_taken(&slow, 5000, 10000), 13);
    assert_int_equal(count_taken(&slow, 9000000, 10000), 13);
    assert_int_equal(count_taken(&fast, 5000, 1000), 4041);
}

static void skipped_messages_use_up_none_of_the_rate(void **state)
{
    sleet_backlog backlog = {.pace = {.rate = 0.5, .burst = 1}};
    for (int64_t offset = 0; offset < 3; offset++)
        add(&backlog, 0, offset, 5000);
    sleet_backlog_skip(&backlog, sleet_backlog_take(&backlog, 5000));
    sleet_backlog_remove(&backlog, sleet_backlog_take(&backlog, 5000));
    assert_int_equal(sleet_backlog_due_ms(&backlog), 7000);
    sleet_backlog_clear(&backlog);
}

static void failures_are_strikes_only_while_others_get_through(void **state)
{
    sleet_message message = {0};
    assert_int_equal(sleet_message_strike(&message, 7), 0);
    assert_int_equal(sleet_message_strike(&message, 7), 0);
    assert_int_equal(sleet_message_strike(&message, 9), 1);
    assert_int_equal(sleet_message_strike(&message, 9), 1);
    assert_int_equal(sleet_message_strike(&message, 10), 2);
}

enum {
    MESSAGES = 200,
    LANES = 6,
};

struct model {
    uint64_t lanes[MESSAGES];
    bool settled[MESSAGES];
    int64_t added;
};

static int64_t first_unsettled(const struct model *model, uint64_t modulus, uint64_t remainder)
{
    for (int64_t offset = 0; offset < model->added; offset++)
        if (!model->settled[offset] && model->lanes[offset] % modulus == remainder)
            return offset;
    return INT64_MAX;
}

static void run_schedule(uint64_t seed)
{
    sleet_backlog backlog = {0};
    struct model model = {0};
    sleet_message *flights[LANES] = {0};
    for (int64_t now_ms = 0; model.added < MESSAGES || backlog.count; now_ms += random_below(&seed, 400)) {
        uint32_t action = random_below(&seed, 4), lane = random_below(&seed, LANES);
        sleet_message *message = action == 1 ? sleet_backlog_take(&backlog, now_ms) : NULL;
        if (message) {
            assert_null(flights[message->lane.low]);
            assert_int_equal(message->offset, first_unsettled(&model, LANES, message->lane.low));
            flights[message->lane.low] = message;
        } else if (action == 0 && model.added < MESSAGES) {
            model.lanes[model.added] = lane;
            add(&backlog, lane, model.added++, now_ms);
        } else if (action == 2 && flights[lane]) {
            sleet_backlog_retry(&backlog, flights[lane], now_ms);
            flights[lane] = NULL;
        } else if (action == 3 && flights[lane]) {
            model.settled[flights[lane]->offset] = true;
            sleet_backlog_remove(&backlog, flights[lane]);
            flights[lane] = NULL;
        }
        assert_int_equal(sleet_backlog_oldest(&backlog, (int32_t)(lane % 2)),
                         first_unsettled(&model, 2, lane % 2));
    }
    assert_int_equal(first_unsettled(&model, 1, 0), INT64_MAX);
}

static void any_schedule_keeps_each_lanes_order_and_the_oldest_offset(void **state)
{
    for (uint64_t seed = 1; seed <= 30; seed++)
        run_schedule(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(back_off_grows_is_jittered_and_stays_under_30_seconds),
        cmocka_unit_test(a_hold_covers_every_lane_never_shrinks_and_outlives_the_messages),
        cmocka_unit_test(a_message_that_always_fails_starves_no_other),
        cmocka_unit_test(the_pace_allows_its_rate_and_one_burst_however_long_it_was_idle),
        cmocka_unit_test(skipped_messages_use_up_none_of_the_rate),
        cmocka_unit_test(failures_are_strikes_only_while_others_get_through),
        cmocka_unit_test(any_schedule_keeps_each_lanes_order_and_the_oldest_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
