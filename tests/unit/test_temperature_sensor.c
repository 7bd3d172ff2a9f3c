/* Faults, and the gaps in a file, through the shipped topology. */
#include <inttypes.h>
#include <stdio.h>

#include "plant.h"

static int64_t at_ms;

/* Compares the sensor alerts since the last call, written as "FIRING HIGH, ...". */
static void expect(const char *wanted)
{
    sleet_buf got = {0};
    for (size_t i = 0; i < plant.sensor_alert_count; i++)
        sleet_buf_printf(&got, "%s%s %s", i ? ", " : "", plant.sensor_alerts[i].status,
                         plant.sensor_alerts[i].severity);
    assert_string_equal(sleet_buf_text(&got), wanted);
    sleet_buf_free(&got);
    plant.sensor_alert_count = 0;
}

static void start(const char *rules)
{
    plant_start((struct plant_setup){.rules = rules});
    at_ms = INT64_C(1600000000000);
    plant_send("d", at_ms, 4);
}

static void send(int64_t gap_seconds, int times, double celsius)
{
    while (times-- > 0)
        plant_send("d", at_ms += gap_seconds * 1000, celsius);
}

static void a_reject_is_a_fault_until_the_next_accepted_reading(void **unused)
{
    (void)unused;
    start(NULL);
    plant.location = "Dock";
    send(1, 50, -127);
    expect("FIRING HIGH");
    send(1, 50, 120);
    expect("FIRING CRITICAL");
    const struct seen_alert *alert = plant.sensor_alerts;
    assert_string_equal(alert->type, "SENSOR_FAULT");
    assert_string_equal(alert->incident, "FAULT_d_1600000001000");
    assert_string_equal(
        alert->message,
        "Reading rejected (temperature 120°C is outside the valid range, -50 to 100) at Dock");
    assert_same_double(alert->celsius, 120);
    assert_same_double(alert->threshold, 100);
    send(1, 2, 4);
    expect("RESOLVED CRITICAL");
    assert_int_equal(plant.reject_count, 100);
}

static void every_reject_that_names_a_device_is_a_fault_with_an_id_of_its_own(void **unused)
{
    (void)unused;
    static const char *const rests[] = {
        "",
        ",\"temperature\":null,\"timestamp\":1600000000",
        ",\"temperature\":\"NaN\",\"timestamp\":1600000000",
        ",\"temperature\":4,\"timestamp\":1600000000,\"unit\":\"Rankine\"",
        ",\"temperature\":4,\"timestamp\":\"soon\"",
        ",\"temperature\":4,\"timestamp\":4000000000",
        ",\"temperature\":4,\"timestamp\":1600000000,\"location\":[]",
    };
    start(NULL);
    plant.location = "Dock";
    for (size_t i = 0; i < SLEET_COUNT(rests); i++) {
        plant_send("d", at_ms, 4);
        expect(i ? "RESOLVED HIGH" : "");
        plant_feed("{\"deviceId\":\"d\"%s}", rests[i]);
        expect("FIRING HIGH");
        assert_string_equal(plant.sensor_alerts->location, "Dock");
        char id[64];
        snprintf(id, sizeof id, "FAULT_d_%" PRId64, at_ms + (int64_t)i);
        assert_string_equal(plant.sensor_alerts->id, id);
    }
}

static void other_rejects_are_no_faults(void **unused)
{
    (void)unused;
    start(NULL);
    plant_feed("{\"temperature\":120,\"timestamp\":1}");
    plant_feed("{\"deviceId\":[],\"temperature\":4,\"timestamp\":1}");
    plant_feed("not JSON");
    plant_send("d", at_ms - 800 * HOUR_MS, 4);
    assert_int_equal(plant.reject_count, 4);
    expect("");
}

static void a_stuck_value_is_a_fault_where_a_rule_says_so(void **unused)
{
    (void)unused;
    start("defaults: {stuck_after: 1h}");
    send(60, 59, 4);
    expect("");
    send(60, 100, 4);
    expect("FIRING HIGH");
    assert_string_equal(plant.sensor_alerts->message, "Temperature stuck at 4.0°C for 1h");
    send(60, 2, 4.1);
    expect("RESOLVED HIGH");
}

static void a_gap_in_a_file_is_an_outage(void **unused)
{
    (void)unused;
    start(NULL);
    send(60, 5, 4);
    send(300, 1, 4);
    send(60, 2, 4);
    expect("");
    send(301, 1, 5);
    expect("FIRING HIGH, RESOLVED HIGH");
    assert_string_equal(plant.sensor_alerts->id, "OFFLINE_d_1600000720000");
    assert_string_equal(plant.sensor_alerts->message, "No message for 5m");
    assert_same_double(plant.sensor_alerts->celsius, 4);
    assert_int_equal(plant.sensor_alerts[0].at_ms, at_ms - 1000);
    assert_int_equal(plant.sensor_alerts[1].at_ms, at_ms);

    for (int i = 0; i < 4; i++) {
        send(60, 1, 4);
        send(3600, 1, 4);
        expect("FIRING HIGH, RESOLVED HIGH");
    }
    plant_finish();
    expect("");
}

static void a_device_that_sends_only_faults_is_not_offline(void **unused)
{
    (void)unused;
    start("defaults: {offline_after: 2m}");
    send(60, 10, -127);
    plant_feed("{\"deviceId\":\"d\"}");
    send(200, 1, 4);
    expect("FIRING HIGH, RESOLVED HIGH");
    assert_string_equal(plant.sensor_alerts->type, "SENSOR_FAULT");
}

static void a_slow_rhythm_survives_bursts_and_a_lost_message(void **unused)
{
    (void)unused;
    start(NULL);
    send(305, 5, 4);
    send(6, 200, 4);
    send(305, 20, 4);
    send(610, 1, 4);
    send(305, 2, 4);
    expect("");
    send(611, 1, 4);
    expect("FIRING HIGH, RESOLVED HIGH");
    assert_string_equal(plant.sensor_alerts->message, "No message for 10m10s");
}

static void the_usual_interval_follows_the_device_both_ways(void **unused)
{
    (void)unused;
    start(NULL);
    send(3600, 5, 4);
    send(60, 125, 4);
    expect("");
    send(900, 10, 4);
    expect("FIRING HIGH, RESOLVED HIGH, FIRING HIGH, RESOLVED HIGH");
}

static void a_clock_that_is_reset_is_a_fault_until_it_is_set_again(void **unused)
{
    start(NULL);
    plant_send("d", at_ms - HOUR_MS * 24 * 364, 4);
    expect("");
    for (int minute = 0; minute < 6; minute++)
        plant_send("d", minute / 2 * MINUTE_MS, 40);
    assert_int_equal(plant.sensor_alerts[0].at_ms, at_ms);
    expect("FIRING HIGH");
    send(60, 1, 4);
    expect("RESOLVED HIGH");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clock_that_is_reset_is_a_fault_until_it_is_set_again),
        cmocka_unit_test(a_reject_is_a_fault_until_the_next_accepted_reading),
        cmocka_unit_test(every_reject_that_names_a_device_is_a_fault_with_an_id_of_its_own),
        cmocka_unit_test(other_rejects_are_no_faults),
        cmocka_unit_test(a_stuck_value_is_a_fault_where_a_rule_says_so),
        cmocka_unit_test(a_gap_in_a_file_is_an_outage),
        cmocka_unit_test(a_device_that_sends_only_faults_is_not_offline),
        cmocka_unit_test(a_slow_rhythm_survives_bursts_and_a_lost_message),
        cmocka_unit_test(the_usual_interval_follows_the_device_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, plant_stop);
}
