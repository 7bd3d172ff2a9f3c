/* The demo's scripted readings, through the shipped topology under the demo's rules. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/demo_sensors.h"
#include "plant.h"

static void assert_story(const struct seen_alert *alerts, size_t count, const char *wanted)
{
    sleet_buf got = {0};
    for (const struct seen_alert *alert = alerts; alert < alerts + count; alert++)
        sleet_buf_printf(&got, "%.*s: %s %s %s\n", (int)strcspn(alert->location, " "), alert->location,
                         alert->type, alert->status, alert->severity);
    assert_string_equal(sleet_buf_text(&got), wanted);
    sleet_buf_free(&got);
}

static void a_door_is_left_open_a_freezer_fails_and_a_sensor_goes_silent(void **state)
{
    plant_start((struct plant_setup){.rules = demo_rules});
    for (int64_t second = 0; second < 120; second++) {
        for (int64_t device = 0; device < DEMO_SENSORS; device++) {
            char name[24];
            double celsius = 0;
            snprintf(name, sizeof name, "%" PRId64, device);
            if (demo_script(device, second, &celsius, &plant.location))
                plant_send(name, START_MS + second * 1000, celsius);
        }
    }
    assert_story(plant.alerts, plant.alert_count,
                 "Pharmacy: HIGH_TEMPERATURE FIRING MEDIUM\n"
                 "Pharmacy: HIGH_TEMPERATURE RESOLVED MEDIUM\n"
                 "Freezer: HIGH_TEMPERATURE FIRING MEDIUM\n"
                 "Freezer: HIGH_TEMPERATURE FIRING HIGH\n"
                 "Freezer: HIGH_TEMPERATURE FIRING CRITICAL\n"
                 "Freezer: HIGH_TEMPERATURE RESOLVED CRITICAL\n");
    assert_story(plant.sensor_alerts, plant.sensor_alert_count,
                 "Van: SENSOR_OFFLINE FIRING HIGH\n"
                 "Van: SENSOR_OFFLINE RESOLVED HIGH\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_door_is_left_open_a_freezer_fails_and_a_sensor_goes_silent, plant_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
