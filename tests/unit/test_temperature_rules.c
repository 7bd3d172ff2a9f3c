#include <fnmatch.h>

#include "plant.h"
#include "temperature/matcher.h"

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

static const char *random_text(uint64_t *seed, const char *letters, char *text)
{
    size_t len = random_below(seed, 5);
    for (size_t i = 0; i < len; i++)
        text[i] = letters[random_below(seed, (uint32_t)strlen(letters))];
    text[len] = '\0';
    return text;
}

static void the_index_agrees_with_trying_each_rule_in_turn(void **unused)
{
    (void)unused;
    enum {
        RULES = 300
    };
    static char texts[RULES][MATCH_FIELD_COUNT][8];
    static const char *patterns[RULES][MATCH_FIELD_COUNT];
    uint64_t seed = 1;
    struct matcher matcher = {0};
    for (size_t i = 0; i < RULES; i++) {
        for (size_t field = 0; field < MATCH_FIELD_COUNT; field++)
            patterns[i][field] =
                field == i % 4 ? NULL : random_text(&seed, "aaabbbccc**?[]\\", texts[i][field]);
        sleet_matcher_add(&matcher, patterns[i]);
    }
    sleet_matcher_index(&matcher);

    for (int round = 0; round < 2000; round++) {
        char names[MATCH_FIELD_COUNT][8];
        struct reading reading = {.device = sleet_str_of(random_text(&seed, "abc", names[0])),
                                  .location = sleet_str_of(random_text(&seed, "abc", names[1])),
                                  .sensor_type = sleet_str_of(random_text(&seed, "abc", names[2]))};
        size_t first = 0;
        for (size_t field = 0; first < RULES && field < MATCH_FIELD_COUNT;) {
            bool fits = !patterns[first][field] || fnmatch(patterns[first][field], names[field], 0) == 0;
            field = fits ? field + 1 : 0;
            first += !fits;
        }
        assert_int_equal(sleet_matcher_find(&matcher, &reading), first);
    }
    sleet_matcher_release(&matcher);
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
        {"rules:\n- match: {location: 'x?'}\n  dealy: 5m\n", ":3: ", "delay"},
        {"defaults:\n  preset: frezer\n", ":2: ", "freezer"},
        {"defaults:\n  preset: freezer\n  low: 0\n", ":3: ", "from the preset"},
        {"defaults:\n  preset: ultra_cold\n  valid: [-50, 0]\n", ":2: ", "low (-90) can never"},
        {"defaults:\n  high: [8]\n", ":2: ", "high"},
        {"defaults:\n  high_delay: 60\n", ":2: ", "unit"},
        {"defaults:\n  offline_after: 300\n", ":2: ", "unit"},
        {"defaults:\n  offline_after: 0s\n", ":2: ", "above 0"},
        {"defaults:\n  stuck_after: [1h]\n", ":2: ", "stuck_after"},
        {"defaults:\n  retired: maybe\n", ":2: ", "true or false"},
        {"defaults:\n  hysteresis: -1\n", ":2: ", "negative"},
        {"defaults:\n  preset: vaccine_fridge\n  hysteresis: 7\n", ":3: ", "wider"},
        {"defaults:\n  severity: {high: 12}\n", ":2: ", "critical (10)"},
        {"defaults:\n  severity:\n    critcal: 12\n", ":3: ", "critical"},
        {"defaults:\n  rapid_change: 5\n", ":2: ", "degrees: 5"},
        {"defaults:\n  rapid_change: {degrees: 5}\n", ":2: ", "within"},
        {"defaults:\n  rapid_change:\n    degrees: 5\n    within: 10\n", ":4: ", "unit"},
        {"sensors:\n- a\n- {location: x}\n", ":3: ", "needs a deviceId"},
        {"\nsensors: a\n", ":2: ", "list"},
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
        cmocka_unit_test(the_index_agrees_with_trying_each_rule_in_turn),
        cmocka_unit_test(valid_widens_unless_it_is_set),
        cmocka_unit_test(errors_name_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, plant_stop);
}
