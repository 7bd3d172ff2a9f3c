/* Accepted readings are seen through the alerts that they raise. */
#include "plant.h"

#define ALWAYS_ALERT "defaults: {high: -200, cooldown: 0s, valid: [-100, 200]}"

static void feed_with(const char *members)
{
    static int serial;
    plant_feed("{\"deviceId\":\"d%d\",\"temperature\":40,\"timestamp\":1700000000,%s}", serial++, members);
}

static void units_convert_to_exact_celsius(void **unused)
{
    (void)unused;
    static const struct {
        const char *unit, *value;
        double celsius;
    } cases[] = {
        {"Celsius", "8.1234567", 8.1234567},
        {"c", "8", 8},
        {"°C", "8", 8},
        {"degC", "8", 8},
        {"℃", "8", 8},
        {" CELSIUS ", "8", 8},
        {"", "8", 8},
        {"Fahrenheit", "46.4", 8},
        {"°f", "-40", -40},
        {"deg_F", "100", 37.777778},
        {"degrees Fahrenheit", "32", 0},
        {"F", "64.7926673", 18.218149}, /* Just above and just below a half. */
        {"F", "60.6106895", 15.894827},
        {"KELVIN", "281.15", 8},
        {"K", "\" 255.05 \"", -18.1},
    };
    plant_start((struct plant_setup){.rules = ALWAYS_ALERT});
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        plant_feed("{\"deviceId\":%zu,\"temperature\":%s,\"timestamp\":1,\"unit\":\"%s\"}", i, cases[i].value,
                   cases[i].unit);
        assert_int_equal(plant.alert_count, i + 1);
        assert_same_double(last_alert()->celsius, cases[i].celsius);
    }
}

static void each_fault_has_its_reason(void **unused)
{
    (void)unused;
    static const char *const cases[][3] = {
        {"\"deviceId\":null", "missing_field", "deviceId is null"},
        {"\"deviceId\":\" \\t\"", "missing_field", "deviceId is blank"},
        {"\"deviceId\":true", "malformed", "deviceId must be a string or a number, not a boolean"},
        {"\"temperature\":\"\"", "missing_field", "temperature is blank"},
        {"\"temperature\":\"NaN\"", "malformed", "finite number, not \"NaN\""},
        {"\"temperature\":\"4,5\"", "malformed", "\"4,5\""},
        {"\"temperature\":[4]", "malformed", "an array"},
        {"\"temperature\":NaN", "malformed", "finite number, not \"NaN\""},
        {"\"temperature\":warm", "malformed", "not valid JSON"},
        {"\"temperature\":100.000001", "out_of_range", "100.000001°C is outside the valid range, -50 to 100"},
        {"\"temperature\":-50.000001", "out_of_range", "-50.000001"},
        {"\"temperature\":18446744073709551615", "out_of_range", "temperature"},
        {"\"temperature\":1e308,\"unit\":\"F\"", "out_of_range", "temperature"},
        {"\"unit\":\"Rankine\"", "unknown_unit", "\"Rankine\""},
        {"\"unit\":\"deg\"", "unknown_unit", "\"deg\""},
        {"\"unit\":1", "unknown_unit", "a number"},
        {"\"timestamp\":null", "missing_field", "timestamp is null"},
        {"\"timestamp\":\"noon\"", "malformed", "ISO 8601"},
        {"\"timestamp\":{}", "malformed", "an object"},
        {"\"timestamp\":-9223372036854775808", "out_of_range", "before the year 1"},
        {"\"timestamp\":18446744073709551615", "future_timestamp", "ahead of the clock"},
        {"\"timestamp\":1e300", "future_timestamp", "9999"},
        {"\"location\":{}", "malformed", "location"},
    };
    plant_start((struct plant_setup){0});
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        feed_with(cases[i][0]);
        assert_rejected(cases[i][1], cases[i][2]);
    }
    plant_feed("{\"deviceId\":\"d\",\"timestamp\":1}");
    assert_rejected("missing_field", "temperature is absent");
    plant_finish();
    assert_int_equal(plant.alert_count + plant.average_count, 0);
}

static void a_malformed_record_is_rejected_once_and_whole(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    plant_feed("{\"deviceId\":\xFF");
    plant_send("d", START_MS, 40);
    plant_finish();
    assert_string_equal(plant.rejects[0].value, "{\"deviceId\":\xFF");
    assert_rejected("malformed", "not valid JSON");
    assert_int_equal(plant.alert_count, 1);
}

static void bounds_are_valid(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){0});
    plant_send("d", START_MS, -50);
    plant_send("d", plant.now_ms + 10 * MINUTE_MS, 100);
    assert_int_equal(plant.reject_count, 0);
    plant_send("d", plant.now_ms + 10 * MINUTE_MS + 1, 20);
    assert_rejected("future_timestamp", "10 minutes");
}

static void texts_have_limits(void **unused)
{
    (void)unused;
    static const struct {
        const char *name;
        int bytes;
    } limits[] = {{"deviceId", 256}, {"location", 1024}, {"sensorType", 256}};
    plant_start((struct plant_setup){0});
    for (size_t i = 0; i < SLEET_COUNT(limits); i++) {
        for (int extra = 0; extra <= 1; extra++)
            plant_feed("{\"deviceId\":%zu,\"temperature\":40,\"timestamp\":1,\"%s\":\"%0*d\"}", i,
                       limits[i].name, limits[i].bytes + extra, 0);
        assert_rejected("too_large", limits[i].name);
        assert_int_equal(plant.alert_count, i + 1);
    }
    plant_feed("{\"deviceId\":1,\"temperature\":\"%063d°°\",\"timestamp\":1}", 0);
    assert_rejected("malformed", "000...\"");
}

static void loose_spellings_give_the_same_reading(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.timezone = "Asia/Tokyo"});
    plant_feed("\xEF\xBB\xBF{\"deviceId\":18446744073709551615,\"temperature\":\"+38.5\",\"timestamp\":\" "
               "2023-11-15 07:00:00 \","
               "\"location\":12,\"unit\":null,\"battery\":{\"temperature\":1}}\r");
    assert_string_equal(last_alert()->id, "TEMP_18446744073709551615_1699999200000");
    assert_string_equal(last_alert()->message, "Temperature 38.5°C exceeds threshold 35.0°C at 12");
}

static void fields_and_defaults_adapt_other_records(void **unused)
{
    (void)unused;
    plant_start((struct plant_setup){.overrides = {{"fields", {"temperature", "/probes/0/t"}},
                                                   {"fields", {"timestamp", "time"}},
                                                   {"defaults", {"deviceId", "van"}},
                                                   {"defaults", {"unit", "F"}}}});
    plant_feed("{\"probes\":[{\"t\":104}],\"time\":5,\"temperature\":0}");
    assert_string_equal(last_alert()->id, "TEMP_van_5000");
    assert_same_double(last_alert()->celsius, 40);
    plant_feed("{\"probes\":[{\"t\":41}],\"time\":5,\"deviceId\":\"own\",\"unit\":\"C\"}");
    assert_string_equal(last_alert()->device, "own");
    assert_same_double(last_alert()->celsius, 41);
    plant_feed("{\"probes\":[],\"time\":5}");
    assert_rejected("missing_field", "temperature, read from /probes/0/t, is absent");
}

static void bad_options_are_refused_at_load(void **unused)
{
    (void)unused;
    assert_setup_refused((struct plant_setup){.overrides = {{"fields", {"temp", "t"}}}}, "no field \"temp\"");
    assert_setup_refused((struct plant_setup){.overrides = {{"defaults", {"id", "x"}}}}, "no field \"id\"");
    assert_setup_refused((struct plant_setup){.overrides = {{"defaults", {"unit", "R"}}}},
                         "defaults: unit must be");
    assert_setup_refused((struct plant_setup){.overrides = {{"defaults", {"timestamp", "now"}}}},
                         "defaults: timestamp");
    assert_setup_refused((struct plant_setup){.overrides = {{"defaults", {"location", "\xFF"}}}}, "UTF-8");
    assert_setup_refused((struct plant_setup){.timezone = "Mars/Olympus"},
                         "unknown time zone \"Mars/Olympus\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_convert_to_exact_celsius),
        cmocka_unit_test(each_fault_has_its_reason),
        cmocka_unit_test(a_malformed_record_is_rejected_once_and_whole),
        cmocka_unit_test(bounds_are_valid),
        cmocka_unit_test(texts_have_limits),
        cmocka_unit_test(loose_spellings_give_the_same_reading),
        cmocka_unit_test(fields_and_defaults_adapt_other_records),
        cmocka_unit_test(bad_options_are_refused_at_load),
    };
    return cmocka_run_group_tests(tests, NULL, plant_stop);
}
