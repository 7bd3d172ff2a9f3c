#include <inttypes.h>
#include <stdlib.h>

#include "plant.h"

#define FRIDGE "defaults: {low: 2, high: 8}"
#define COOLDOWN_MS (5 * MINUTE_MS)

/* Sends a reading, and compares the alerts that it raises, written as "FIRING HIGH late, ...". */
static void expect(int64_t at_ms, double celsius, const char *wanted)
{
    size_t first = plant.alert_count;
    plant_send("d", at_ms, celsius);
    sleet_buf got = {0};
    for (size_t i = first; i < plant.alert_count; i++)
        sleet_buf_printf(&got, "%s%s %s%s", i > first ? ", " : "", plant.alerts[i].status,
                         plant.alerts[i].severity, plant.alerts[i].late ? " late" : "");
    if (strcmp(sleet_buf_text(&got), wanted) != 0)
        fail_msg("%g at %" PRId64 " raised \"%s\", not \"%s\"", celsius, at_ms, got.data, wanted);
    sleet_buf_free(&got);
}

static void an_incident_fires_and_resolves(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    plant.location = "Warehouse A - Zone 1";
    plant_send("aa:bb_\\\"1", 0, 38.2);
    const struct seen_alert *alert = last_alert();
    assert_string_equal(alert->id, "TEMP_aa:bb_\"1_0");
    assert_string_equal(alert->incident, alert->id);
    assert_string_equal(alert->type, "HIGH_TEMPERATURE");
    assert_string_equal(alert->location, "Warehouse A - Zone 1");
    assert_string_equal(alert->message,
                        "Temperature 38.2°C exceeds threshold 35.0°C at Warehouse A - Zone 1");

    plant.location = "";
    plant_send("aa:bb_\\\"1", 1, 35);
    alert = last_alert();
    assert_string_equal(alert->id, "TEMP_aa:bb_\"1_1");
    assert_string_equal(alert->incident, "TEMP_aa:bb_\"1_0");
    assert_string_equal(alert->status, "RESOLVED");
    assert_string_equal(alert->message, "Temperature 35.0°C is back within threshold 35.0°C");
    assert_int_equal(alert->at_ms, 1);
    assert_same_double(alert->celsius, 35);
}

static void severity_steps_are_exclusive(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "defaults: {high: -18.1}"});
    expect(1, -18.1, "");
    expect(2, -18.099, "FIRING MEDIUM");
    expect(3, -13.1, "");
    expect(4, -13.099, "FIRING HIGH");
    expect(5, -8.1, "");
    expect(6, -8.099, "FIRING CRITICAL");
    expect(7, -18, "");
    expect(8, -18.1, "RESOLVED CRITICAL");
}

static void the_cooldown_runs_on_the_readings_time(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    expect(0, 46, "FIRING CRITICAL");
    plant_advance(plant.now_ms + HOUR_MS);
    expect(COOLDOWN_MS, 46, "");
    expect(COOLDOWN_MS + 1, 36, "FIRING MEDIUM");
    assert_string_equal(last_alert()->incident, "TEMP_d_0");
    expect(COOLDOWN_MS + 1, 20, "");
    expect(COOLDOWN_MS + 2, 20, "RESOLVED MEDIUM");
    expect(COOLDOWN_MS + 3, 36, "FIRING MEDIUM");
    assert_string_equal(last_alert()->incident, "TEMP_d_300003");
}

static void late_readings_stand_alone(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    expect(HOUR_MS, 20, "");
    expect(0, 36, "FIRING MEDIUM late");
    assert_string_equal(last_alert()->incident, "TEMP_d_0");
    expect(COOLDOWN_MS, 36, "");
    expect(1, 41, "FIRING HIGH late");
    expect(HOUR_MS + 1, 20, "");

    expect(2 * HOUR_MS, 41, "FIRING HIGH");
    expect(2 * HOUR_MS - COOLDOWN_MS, 41, "");
    expect(2 * HOUR_MS - COOLDOWN_MS - 1, 41, "FIRING HIGH late");
    expect(2 * HOUR_MS - 1, 46, "FIRING CRITICAL late");
    expect(2 * HOUR_MS + 2, 41, "");
    expect(2 * HOUR_MS + 1, 20, "");
    expect(2 * HOUR_MS + 3, 20, "RESOLVED HIGH");
    assert_string_equal(last_alert()->incident, "TEMP_d_7200000");
}

static void a_fast_clock_makes_no_reading_late(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    expect(plant.now_ms + 9 * MINUTE_MS, 20, "");
    expect(plant.now_ms, 36, "FIRING MEDIUM");
    expect(plant.now_ms - 1, 41, "FIRING HIGH late");
}

static void a_repeat_changes_nothing(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "defaults: {cooldown: 0s}"});
    int64_t ahead_ms = plant.now_ms + 9 * MINUTE_MS;
    expect(ahead_ms, 20, "");
    plant.now_ms += 5 * MINUTE_MS;
    expect(ahead_ms, 20, "");
    expect(plant.now_ms - MINUTE_MS, 36, "FIRING MEDIUM");
    expect(plant.now_ms - MINUTE_MS, 36, "");
}

static void the_low_limit_mirrors_the_high(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = FRIDGE});
    expect(1, 2, "");
    expect(2, 0.1, "FIRING MEDIUM");
    assert_string_equal(last_alert()->id, "LOW_d_2");
    assert_string_equal(last_alert()->type, "LOW_TEMPERATURE");
    assert_string_equal(last_alert()->message, "Temperature 0.1°C is below threshold 2.0°C");
    expect(3, 0, "FIRING CRITICAL");
    expect(4, 9, "RESOLVED CRITICAL, FIRING MEDIUM");
    expect(5, 1, "RESOLVED MEDIUM, FIRING MEDIUM");

    plant_start((struct plant_setup){.rules = "defaults: {low: 0}"});
    expect(1, -5, "FIRING MEDIUM");
    expect(2, -10, "FIRING HIGH");
    expect(3, -10.1, "FIRING CRITICAL");
}

static void an_incident_resolves_when_its_limit_goes(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "rules: [{match: {location: Fridge}, low: 2}]"});
    plant.location = "Fridge";
    expect(1, 1, "FIRING MEDIUM");
    plant.location = "Van";
    expect(2, 1, "RESOLVED MEDIUM");
    assert_same_double(last_alert()->threshold, 2);
    assert_string_equal(last_alert()->message, "Temperature 1.0°C is back within limits at Van");
}

static void messages_never_contradict_themselves(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = FRIDGE});
    plant_send("a", 0, 8.04);
    assert_string_equal(last_alert()->message, "Temperature 8.04°C exceeds threshold 8.0°C");
    plant_send("b", 0, 8.0004);
    assert_string_equal(last_alert()->message, "Temperature 8.0004°C exceeds threshold 8.0°C");
    plant_send("c", 0, 8.2F);
    assert_string_equal(last_alert()->message, "Temperature 8.2°C exceeds threshold 8.0°C");
}

static void presets_set_both_limits(void **unused)
{
    (void)unused;
    static const struct {
        const char *rules;
        double low, high;
    } cases[] = {
        {"defaults: {preset: vaccine_fridge}", 2, 8},
        {"defaults: {preset: freezer}", -50, -15},
        {"defaults: {preset: ultra_cold}", -90, -60},
        {"defaults: {preset: chilled_food}", 0, 5},
        {"defaults: {preset: frozen_food, low: -30}", -30, -18},
        {"{defaults: {preset: vaccine_fridge}, rules: [{match: {deviceId: d}, high: -20, preset: freezer}]}",
         -50, -20},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        plant_start((struct plant_setup){.rules = cases[i].rules});
        expect(1, cases[i].low, "");
        expect(2, cases[i].high, "");
        expect(3, cases[i].high + 0.1, "FIRING MEDIUM");
        expect(4, cases[i].low - 0.1, "RESOLVED MEDIUM, FIRING MEDIUM");
    }
    plant_start((struct plant_setup){.rules = "defaults: {preset: vaccine_fridge, low: none}"});
    expect(1, -20, "");
}

static void severity_steps_can_be_set(void **unused)
{
    (void)unused;
    plant_start(
        (struct plant_setup){.rules = "defaults: {preset: freezer, severity: {high: 1, critical: 2.5}}"});
    expect(1, -14, "FIRING MEDIUM");
    expect(2, -13.9, "FIRING HIGH");
    expect(3, -12.5, "");
    expect(4, -12.4, "FIRING CRITICAL");
    expect(5, -51.1, "RESOLVED CRITICAL, FIRING HIGH");
}

static void a_delay_needs_an_unbroken_excursion(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "defaults: {low: 2, high: 8, delay: 1h, low_delay: 10m}"});
    expect(0, 30, "");
    expect(HOUR_MS - 2, 30, "");
    expect(HOUR_MS - 1, 8, "");
    expect(HOUR_MS, 9, "");
    expect(HOUR_MS - 5, 5, "");
    expect(2 * HOUR_MS, 9, "FIRING MEDIUM");
    assert_string_equal(last_alert()->incident, "TEMP_d_7200000");
    expect(2 * HOUR_MS + 1, 30, "FIRING CRITICAL");
    expect(3 * HOUR_MS, 1, "RESOLVED CRITICAL");
    expect(3 * HOUR_MS + 10 * MINUTE_MS, 1, "FIRING MEDIUM");
}

static void late_readings_serve_the_delay_among_themselves(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "defaults: {high_delay: 10m}"});
    expect(9 * HOUR_MS, 20, "");
    expect(0, 36, "");
    expect(2 * HOUR_MS, 36, "");
    expect(9 * HOUR_MS + 1, 20, "");
    expect(2 * HOUR_MS + 10 * MINUTE_MS, 36, "FIRING MEDIUM late");
}

static void hysteresis_holds_an_incident_open(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "defaults: {low: 2, high: 8, hysteresis: 0.3}"});
    expect(0, 7.9, "");
    expect(1, 8.1, "FIRING MEDIUM");
    expect(HOUR_MS, 7.71, "");
    expect(HOUR_MS + 1, 7.7, "RESOLVED MEDIUM");
    expect(HOUR_MS + 2, 1.9, "FIRING MEDIUM");
    expect(HOUR_MS + 3, 2.29, "");
    expect(HOUR_MS + 4, 1.9, "");
    expect(HOUR_MS + 5, 2.3, "RESOLVED MEDIUM");
}

static void rapid_change_is_measured_over_its_window(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules = "defaults: {rapid_change: {degrees: 5, within: 10m}}"});
    for (int64_t minute = -30; minute <= 0; minute++)
        expect(minute * MINUTE_MS, (double)minute / 2, "");
    expect(-MINUTE_MS, 30, "");
    expect(MINUTE_MS, 2, "FIRING MEDIUM");
    assert_string_equal(last_alert()->type, "RAPID_CHANGE");
    assert_string_equal(last_alert()->id, "RAPID_d_60000");
    assert_string_equal(last_alert()->message, "Temperature rose 6.5°C within 10m to 2.0°C");
    expect(2 * MINUTE_MS, 2, "");
    expect(5 * MINUTE_MS, 2, "RESOLVED MEDIUM");
    expect(15 * MINUTE_MS, -3.1, "FIRING MEDIUM");
    assert_contains(last_alert()->message, "fell 5.1°C");
    expect(25 * MINUTE_MS + 1, 30, "RESOLVED MEDIUM");
}

/* The model keeps no state but the records so far. */
static const struct seen_alert *latest(size_t count, const char *type, bool late, bool firing_only)
{
    while (count-- > 0) {
        const struct seen_alert *alert = &plant.alerts[count];
        if (strcmp(alert->type, type) == 0 && alert->late == late &&
            (!firing_only || alert->status[0] == 'F'))
            return alert;
    }
    return NULL;
}

static const char *const severities[] = {"MEDIUM", "HIGH", "CRITICAL"};

static bool covers(const struct seen_alert *firing, int64_t at_ms, size_t level)
{
    for (; firing && level < SLEET_COUNT(severities); level++)
        if (strcmp(firing->severity, severities[level]) == 0)
            return llabs(at_ms - firing->at_ms) <= COOLDOWN_MS;
    return false;
}

static void check_limit(size_t before, const char *type, double excess, int64_t at_ms, bool late)
{
    const struct seen_alert *last = latest(before, type, false, false);
    const struct seen_alert *firing = latest(before, type, false, true);
    bool open = last && last == firing;
    size_t level = (size_t)(excess > 5) + (size_t)(excess > 10);
    bool due = open && !late && at_ms > firing->at_ms;
    if (excess > 0 && late)
        due = !covers(firing, at_ms, level) && !covers(latest(before, type, true, true), at_ms, level);
    else if (excess > 0)
        due = !open || !covers(firing, at_ms, level);

    size_t found = 0;
    for (const struct seen_alert *alert = plant.alerts + before; alert < plant.alerts + plant.alert_count;
         alert++) {
        if (!due || strcmp(alert->type, type) != 0) {
            assert_string_not_equal(alert->type, type);
            continue;
        }
        found++;
        assert_true(alert->at_ms == at_ms && alert->late == late);
        assert_string_equal(alert->status, excess > 0 ? "FIRING" : "RESOLVED");
        assert_string_equal(alert->severity, excess > 0 ? severities[level] : firing->severity);
        assert_string_equal(alert->incident, open && !late ? firing->incident : alert->id);
    }
    assert_int_equal(found, due);
}

static void random_readings_agree_with_the_model(void **unused)
{
    (void)unused;
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;
        plant_start((struct plant_setup){.rules = "defaults: {low: -25, high: -15}"});
        plant_send("d", -HOUR_MS, -40);
        int64_t newest_ms = -HOUR_MS;
        double celsius = -20;
        for (int i = 0; i < 400; i++) {
            bool late = random_below(&seed, 4) == 0;
            int64_t at_ms =
                newest_ms +
                (late ? -1 - (int64_t)random_below(&seed, 12) : random_below(&seed, 4)) * MINUTE_MS;
            if (random_below(&seed, 3) == 0)
                celsius = (double)random_below(&seed, 37) - 38;
            newest_ms = late ? newest_ms : at_ms;
            size_t before = plant.alert_count;
            plant_send("d", at_ms, celsius);
            check_limit(before, "HIGH_TEMPERATURE", celsius + 15, at_ms, late);
            check_limit(before, "LOW_TEMPERATURE", -25 - celsius, at_ms, late);
        }
        assert_true(plant.alert_count > 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_incident_fires_and_resolves),
        cmocka_unit_test(severity_steps_are_exclusive),
        cmocka_unit_test(the_cooldown_runs_on_the_readings_time),
        cmocka_unit_test(late_readings_stand_alone),
        cmocka_unit_test(a_fast_clock_makes_no_reading_late),
        cmocka_unit_test(a_repeat_changes_nothing),
        cmocka_unit_test(the_low_limit_mirrors_the_high),
        cmocka_unit_test(an_incident_resolves_when_its_limit_goes),
        cmocka_unit_test(messages_never_contradict_themselves),
        cmocka_unit_test(presets_set_both_limits),
        cmocka_unit_test(severity_steps_can_be_set),
        cmocka_unit_test(a_delay_needs_an_unbroken_excursion),
        cmocka_unit_test(late_readings_serve_the_delay_among_themselves),
        cmocka_unit_test(hysteresis_holds_an_incident_open),
        cmocka_unit_test(rapid_change_is_measured_over_its_window),
        cmocka_unit_test(random_readings_agree_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, plant_stop);
}
