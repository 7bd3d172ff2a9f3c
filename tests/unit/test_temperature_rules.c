#include "plant.h"

static double threshold_for(const char *device, const char *location, const char *sensor_type)
{
    static int second;
    size_t before = plant.alert_count;
    second += 1000;
    plant_feed(
        "{\"deviceId\":\"%s\",\"location\":\"%s\",\"sensorType\":\"%s\",\"temperature\":99,\"timestamp\":%d}",
        device, location, sensor_type, second);
    assert_int_equal(plant.alert_count, before + 1);
    return last_alert()->threshold;
}

static void assert_valid_range(const char *rules, double min, double max)
{
    plant_start((struct plant_setup){.rules = rules});
    plant_send("d", START_MS, min);
    plant_send("d", START_MS, max);
    plant_send("d", START_MS, min - 0.001);
    assert_rejected("out_of_range", "valid range");
    plant_send("d", START_MS, max + 0.001);
    assert_rejected("out_of_range", "valid range");
}

static void the_first_match_wins(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.rules =
                                         "defaults: {high: 30}\n"
                                         "rules:\n"
                                         "  - {match: {deviceId: zz, location: Dock}, high: 1}\n"
                                         "  - {match: {location: 'Pharmacy*'}, high: 2}\n"
                                         "  - {match: {deviceId: zz}, high: 3}\n"
                                         "  - {match: {deviceId: a}, high: 4}\n"
                                         "  - {match: {deviceId: zz}, high: 5}\n"
                                         "  - {match: {deviceId: 'van-[0-4]', sensorType: DHT22}, high: 6}\n"
                                         "  - {match: {location: 'Zone ?'}, high: 7}\n"
                                         "  - {match: {location: '*/cold'}, high: 8}\n"
                                         "  - {match: {sensorType: PT100}, low: 0}\n"
                                         "  - {match: {sensorType: 'PT*'}, high: 9}\n"});
    assert_same_double(threshold_for("zz", "Dock", ""), 1);
    assert_same_double(threshold_for("zz", "Pharmacy", ""), 2);
    assert_same_double(threshold_for("zz", "Dock 2", "PT1"), 3);
    assert_same_double(threshold_for("a", "", ""), 4);
    assert_same_double(threshold_for("van-3", "", ""), 6);
    assert_same_double(threshold_for("van-3", "", "other"), 30);
    assert_same_double(threshold_for("van-5", "pharmacy", ""), 30);
    assert_same_double(threshold_for("z", "Zone Ä", ""), 7);
    assert_same_double(threshold_for("z", "a/b/cold", ""), 8);
    assert_same_double(threshold_for("zzz", "", "PT100"), 30);
    assert_same_double(threshold_for("zzz", "", "PT1000"), 9);
}

static void valid_widens_unless_it_is_set(void **unused)
{
    (void)unused;
    assert_valid_range(NULL, -50, 100);
    assert_valid_range("defaults: {valid: [0, 30]}", 0, 30);
    assert_valid_range("defaults: {low: 2, high: 8}", -58, 100);
    assert_valid_range("\xEF\xBB\xBF"
                       "defaults:\r\n  high: -70.1\r\n",
                       -130.1, 100);
    assert_valid_range("rules: [{match: {deviceId: d}, high: 121}]", -50, 151);
    assert_valid_range("rules: [{match: {deviceId: other}, low: -90, high: 121}]", -50, 100);
    assert_valid_range("{defaults: {high: -70}, rules: [{match: {deviceId: d}, high: 35}]}", -50, 100);
    assert_valid_range("{defaults: {valid: [-5, 40]}, rules: [{match: {deviceId: d}, low: -4}]}", -5, 40);
}

static void errors_name_line_and_cause(void **unused)
{
    (void)unused;
    static const char *const cases[][3] = {
        {"defaults:\n  high: 2\n  low: 8\n", ":3: ", "low (8) is above high (2)"},
        {"defaults: {low: 2}\nrules:\n- match: {deviceId: a}\n  high: -18\n", ":4: ", "from the defaults"},
        {"defaults:\n  hihg: 2\n", ":2: ", "hihg"},
        {"\ndefault: {}\n", ":2: ", "default"},
        {"defaults:\n  high: warm\n", ":2: ", "warm"},
        {"defaults:\n  cooldown: 5\n", ":2: ", "cooldown"},
        {"defaults:\n  valid: [1]\n", ":2: ", "two numbers"},
        {"defaults:\n  valid: [9, 1]\n", ":2: ", "above its end"},
        {"", ":1: ", "rules file is empty"},
        {"# Nothing yet.\n", ":1: ", "rules file is empty"},
        {"defaults:\n", ":1: ", "rules file is empty"},
        {"defaults:\n  high:\n", ":2: ", "high is empty"},
        {"defaults:\n  cooldown: ~\n", ":2: ", "cooldown is empty"},
        {"defaults:\n  valid: ''\n", ":2: ", "valid is empty"},
        {"rules:\n- match: {deviceId: a}\n  low: ${UNSET:-}\n", ":3: ", "low is empty"},
        {"defaults:\n  valid: [-50, 100]\n  high: 100\n", ":3: ", "high (100) can never alert"},
        {"defaults: {valid: [2, 40]}\nrules:\n- match: {deviceId: a}\n  low: 2\n",
         ":4: ", "low (2) can never"},
        {"defaults: {high: 8}\nrules:\n- match: {deviceId: a}\n  valid: [-90, 0]\n",
         ":4: ", "high (8) can never"},
        {"rules:\n- high: 8\n", ":2: ", "needs a match"},
        {"rules:\n- match: {}\n", ":2: ", "needs a match"},
        {"rules:\n- match: {place: x}\n", ":2: ", "place"},
        {"rules:\n- match: {location: '${UNSET:-}'}\n", ":2: ", "is empty"},
        {"rules:\n- match: {location: [a, b]}\n", ":2: ", "location"},
        {"rules:\n- match: {location: 'x?'}\n  delay: 5m\n", ":3: ", "delay"},
        {"\nrules: {high: 8}\n", ":2: ", "list"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++)
        for (size_t part = 1; part <= 2; part++)
            assert_setup_refused((struct plant_setup){.rules = cases[i][0]}, cases[i][part]);
    assert_setup_refused((struct plant_setup){.rules = "- 1"}, "sleet-rules-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_match_wins),
        cmocka_unit_test(valid_widens_unless_it_is_set),
        cmocka_unit_test(errors_name_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, plant_stop);
}
