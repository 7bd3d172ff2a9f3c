#include <math.h>

#include "plant.h"

#define HISTORY_MS (720 * HOUR_MS)
#define CLOSING_MS (START_MS + HOUR_MS + 5 * MINUTE_MS)

static void send_many(int64_t from_ms, int count, double celsius)
{
    for (int i = 0; i < count; i++)
        plant_send("d", from_ms + i, celsius);
}

static void assert_hour(size_t records, int64_t bucket, int64_t count, bool final)
{
    assert_int_equal(plant.average_count, records);
    assert_int_equal(last_average("d", bucket)->count, count);
    assert_int_equal(last_average("d", bucket)->final, final);
}

static void a_freezer_has_a_negative_maximum(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    plant.location = "Freezer: 1";
    plant_send("a:1", START_MS, -20);
    plant_send("a:1", START_MS + HOUR_MS / 2, -17);
    plant_send("a", START_MS, 5);
    plant_finish();
    const struct seen_average *hour = last_average("a:1", START_HOUR);
    assert_true(hour->count == 2 && hour->mean == -18.5 && hour->min == -20 && hour->max == -17 &&
                !hour->final);
    assert_string_equal(hour->location, "Freezer: 1");
    assert_same_double(last_average("a", START_HOUR)->min, 5);
    plant_finish();
    assert_int_equal(plant.average_count, 2);
}

static void every_tenth_reading_publishes_and_a_later_hour_closes(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    send_many(START_MS - 20, 19, 4);
    assert_hour(1, START_HOUR - 1, 10, false);
    plant_send("d", START_MS - 1, 4);
    assert_hour(2, START_HOUR - 1, 20, false);
    plant.location = "Elsewhere";
    plant_send("d", START_MS, 4);
    assert_hour(3, START_HOUR - 1, 20, true);
    assert_string_equal(last_average("d", START_HOUR - 1)->location, "");
}

static void a_silent_devices_hours_expire_by_the_clock(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    plant_send("d", START_MS - HOUR_MS, 4);
    plant_send("d", START_MS, 4);
    plant_advance(CLOSING_MS + 1);

    /* Any reading starts the wait again. */
    plant_advance(CLOSING_MS + HISTORY_MS - 1);
    plant_send("d", START_MS - HOUR_MS + 1, 6);
    plant_advance(CLOSING_MS + HISTORY_MS + HOUR_MS);
    plant_send("d", START_MS - HOUR_MS + 2, 8);
    plant_advance(CLOSING_MS + HISTORY_MS + 2 * HOUR_MS);
    assert_int_equal(last_average("d", START_HOUR - 1)->count, 3);

    plant_advance(CLOSING_MS + 2 * HISTORY_MS + 3 * HOUR_MS);
    plant_send("d", START_MS - HOUR_MS + 3, 8);
    assert_rejected("too_late", "oldest that is kept");
    plant_send("d", START_MS + 1, 6);
    plant_finish();
    assert_int_equal(last_average("d", START_HOUR)->count, 2);
}

static void the_clock_closes_an_hour_once(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    send_many(START_MS, 3, 4);
    plant_advance(CLOSING_MS - 1);
    assert_int_equal(plant.average_count, 0);
    plant_advance(CLOSING_MS + 1);
    assert_hour(1, START_HOUR, 3, true);

    send_many(START_MS + 100, 9, 4);
    assert_hour(2, START_HOUR, 10, true);
    plant_advance(plant.now_ms + 1);
    assert_hour(3, START_HOUR, 12, true);
    plant_send("d", plant.now_ms, 4);
    plant_advance(plant.now_ms + 1);
    assert_int_equal(plant.average_count, 3);
}

static void corrections_share_a_record(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    for (int64_t hour = -3; hour <= 0; hour++)
        plant_send("d", START_MS + hour * HOUR_MS, 4);
    plant.location = "Corrected";
    send_many(START_MS - 3 * HOUR_MS + 1, 11, 16);
    assert_hour(4, START_HOUR - 3, 10, true);
    plant.location = "Van";
    send_many(START_MS - 9 * HOUR_MS, 2, 1);
    assert_hour(5, START_HOUR - 3, 12, true);
    assert_same_double(last_average("d", START_HOUR - 3)->mean, 15);
    assert_string_equal(last_average("d", START_HOUR - 3)->location, "Corrected");
    plant_advance(plant.now_ms + 1);
    assert_hour(6, START_HOUR - 9, 2, true);
    plant_send("d", START_MS - 3 * HOUR_MS + 99, 1);
    plant_finish();
    assert_hour(8, START_HOUR - 3, 13, true);
    assert_hour(8, START_HOUR, 1, false);
    assert_string_equal(last_average("d", START_HOUR)->location, "");
}

static void only_the_previous_reading_can_be_repeated(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    static const double readings[] = {0, 0, 1, 1, 0};
    for (size_t i = 0; i < SLEET_COUNT(readings); i++)
        plant_send("d", 0, readings[i]);
    plant_send("d", -1, 0);
    plant_finish();
    assert_int_equal(last_average("d", 0)->count, 3);
    assert_int_equal(last_average("d", -1)->count, 1);
}

static void sums_lose_nothing(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "defaults: {valid: [-1e17, 1e17]}"});
    plant_send("d", START_MS, 1e16);
    send_many(START_MS, 8, 0.5);
    plant_send("d", START_MS, -1e16);
    assert_same_double(last_average("d", START_HOUR)->mean, 0.4);
    send_many(START_MS - HOUR_MS, 3, 0.1);
    plant_finish();
    assert_same_double(last_average("d", START_HOUR - 1)->mean, 0.1);
}

static void history_ends_720_hours_before_the_devices_newest(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    plant_send("stopped clock", 0, 4);
    plant_send("d", START_MS - HISTORY_MS, 4);
    plant_send("d", plant.now_ms, 4);
    plant_send("d", START_MS - HISTORY_MS + 1, 4);
    plant_send("stopped clock", 1, 4);
    plant_send("d", START_MS - HISTORY_MS - 1, 40);
    assert_true(last_alert()->late);
    assert_rejected("too_late", "hour 471501 is before hour 471502");
    plant_finish();
    assert_int_equal(last_average("d", START_HOUR - 720)->count, 2);
    assert_int_equal(last_average("stopped clock", 0)->count, 2);
}

static void a_reading_ahead_of_the_clock_counts_in_its_own_hour(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    plant.now_ms = START_MS + 55 * MINUTE_MS;
    plant_send("d", plant.now_ms, 4);
    plant_send("d", START_MS + HOUR_MS, 4);
    assert_hour(1, START_HOUR, 1, true);
    plant_send("d", START_MS - HISTORY_MS, 4);
    plant_finish();
    assert_hour(3, START_HOUR + 1, 1, false);
    assert_int_equal(plant.reject_count, 0);
}

static void another_partition_may_lag_until_the_sweep(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    int64_t old_ms = START_MS - 3 * HISTORY_MS;
    plant.partition = 1;
    plant_send("d", old_ms, 4);
    plant_send("d", START_MS, 4);
    plant_send("d", old_ms + 1, 4);
    assert_rejected("too_late", "oldest");

    plant.partition = 2;
    plant_advance(plant.now_ms + MINUTE_MS - 1);
    plant_send("d", old_ms + 2, 4);
    plant_advance(plant.now_ms + 2);
    assert_int_equal(last_average("d", old_ms / HOUR_MS)->count, 2);
    plant_send("d", old_ms + 3, 4);
    assert_rejected("too_late", "oldest");
}

enum {
    MODEL_HOURS = 3000,
    MODEL_READINGS = 1500,
    MODEL_PARTITIONS = 4
};

struct model_hour {
    int64_t count, tens_seen;
    double sum, min, max;
};

static void model_send(struct model_hour *hours, int64_t at_ms, uint64_t *seed)
{
    static const char *const locations[] = {"", "Van", "Warehouse A - Zone 1"};
    double celsius = random_below(seed, 1000000) / 16384.0 - 30;
    plant.location = locations[random_below(seed, SLEET_COUNT(locations))];
    plant_send("d", at_ms, celsius);
    if (!hours)
        return;
    struct model_hour *hour = &hours[at_ms / HOUR_MS];
    hour->min = hour->count ? fmin(hour->min, celsius) : celsius;
    hour->max = hour->count ? fmax(hour->max, celsius) : celsius;
    hour->sum += celsius;
    hour->count++;
}

static void assert_matches_model(struct model_hour *hours)
{
    plant_advance(plant.now_ms + 1);
    assert_int_equal(plant.reject_count, 0);
    for (size_t i = 0; i < plant.average_count; i++) {
        struct model_hour *hour = &hours[plant.averages[i].bucket];
        assert_in_range(plant.averages[i].count, 1, hour->count);
        hour->tens_seen += plant.averages[i].count == (hour->tens_seen + 1) * 10;
    }
    for (int64_t bucket = 0; bucket < MODEL_HOURS; bucket++) {
        const struct model_hour *hour = &hours[bucket];
        if (hour->count == 0)
            continue;
        const struct seen_average *seen = last_average("d", bucket);
        assert_true(seen->final && seen->count == hour->count && seen->min == hour->min &&
                    seen->max == hour->max);
        assert_same_double(seen->mean, hour->sum / (double)hour->count);
        assert_int_equal(hour->tens_seen, hour->count / 10);
    }
}

/* Mostly dense, with a few long silences. */
static int64_t next_time(int64_t at_ms, uint64_t *seed)
{
    int64_t step_ms =
        random_below(seed, 150) ? random_below(seed, 8) * MINUTE_MS : random_below(seed, 900) * HOUR_MS;
    return at_ms + (at_ms + step_ms < (MODEL_HOURS - 1) * HOUR_MS ? step_ms : 0) + 1;
}

static void random_disorder_agrees_with_the_model(void **unused)
{
    (void)unused;
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round;
        struct model_hour hours[MODEL_HOURS] = {0};
        plant_start((struct plant_setup){0});
        int64_t newest_ms = 0;
        model_send(hours, 0, &seed);
        for (int i = 0; i < MODEL_READINGS; i++) {
            bool late = random_below(&seed, 3) == 0;
            int64_t back_ms =
                (random_below(&seed, 2) ? random_below(&seed, 3) : 717 + random_below(&seed, 6)) * HOUR_MS;
            if (!late)
                newest_ms = next_time(newest_ms, &seed);
            int64_t at_ms = late && back_ms <= newest_ms ? newest_ms - back_ms : newest_ms;
            bool too_late = newest_ms - at_ms > HISTORY_MS;
            model_send(too_late ? NULL : hours, at_ms, &seed);
            if (too_late)
                assert_rejected("too_late", "oldest");
            if (random_below(&seed, 30) == 0)
                plant_advance(plant.now_ms + random_below(&seed, 90000));
        }
        assert_matches_model(hours);
    }
}

static void skew_between_partitions_loses_nothing(void **unused)
{
    (void)unused;
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round;
        int64_t queues[MODEL_PARTITIONS][MODEL_READINGS];
        size_t lengths[MODEL_PARTITIONS] = {0};
        size_t taken[MODEL_PARTITIONS] = {0};
        int64_t at_ms = 0;
        for (int i = 0; i < MODEL_READINGS; i++) {
            uint32_t queue = random_below(&seed, MODEL_PARTITIONS);
            at_ms = next_time(at_ms, &seed);
            queues[queue][lengths[queue]++] = at_ms;
        }

        struct model_hour hours[MODEL_HOURS] = {0};
        plant_start((struct plant_setup){0});
        for (int left = MODEL_READINGS; left > 0; plant.now_ms += 10 * MINUTE_MS) {
            uint32_t queue = random_below(&seed, MODEL_PARTITIONS);
            plant.partition = 1 + (int32_t)queue;
            for (uint32_t run = random_below(&seed, 300); run > 0 && taken[queue] < lengths[queue];
                 run--, left--)
                model_send(hours, queues[queue][taken[queue]++], &seed);
        }
        assert_matches_model(hours);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_freezer_has_a_negative_maximum),
        cmocka_unit_test(every_tenth_reading_publishes_and_a_later_hour_closes),
        cmocka_unit_test(a_silent_devices_hours_expire_by_the_clock),
        cmocka_unit_test(the_clock_closes_an_hour_once),
        cmocka_unit_test(corrections_share_a_record),
        cmocka_unit_test(only_the_previous_reading_can_be_repeated),
        cmocka_unit_test(sums_lose_nothing),
        cmocka_unit_test(history_ends_720_hours_before_the_devices_newest),
        cmocka_unit_test(a_reading_ahead_of_the_clock_counts_in_its_own_hour),
        cmocka_unit_test(another_partition_may_lag_until_the_sweep),
        cmocka_unit_test(random_disorder_agrees_with_the_model),
        cmocka_unit_test(skew_between_partitions_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, plant_stop);
}
