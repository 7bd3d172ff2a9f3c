/* Who is told what and when, on a simulated clock. */
#include "planner_rig.h"

#include <unistd.h>

static void an_opening_a_worsening_and_the_end_are_told_with_reminders_between(void **state)
{
    start(ALONE);
    fire(0, "MEDIUM");
    assert_told(6 * MINUTE, "a@0 d0:M;");
    fire(0, "MEDIUM");
    assert_told(4 * MINUTE, "");
    fire(0, "CRITICAL");
    assert_told(6 * MINUTE, "a@600 d0:C;");
    fire(0, "HIGH");
    assert_told(2 * HOUR, "a@4200 d0:H!;a@7800 d0:H!;");
    assert_memory_equal(rig.last.line.data, "Reminder: [HIGH] High temperature: d0", 37);
    resolve(0);
    assert_told(8 * DAY, "a@8165 d0:R;");
    assert_true(sleet_planner_due_ms(rig.planner) == SLEET_NEVER);
}

static void a_lone_incident_that_arrives_whole_is_told_step_by_step(void **state)
{
    start(ALONE);
    publish(0, "MEDIUM", 30 * MINUTE, LIVE);
    publish(0, "HIGH", 20 * MINUTE, LIVE);
    publish(0, NULL, 10 * MINUTE, LIVE);
    assert_told(0, "a@0 d0:M;a@0 d0:H;a@0 d0:R;");
}

static void flapping_pages_again_only_if_it_lasts_or_worsens(void **state)
{
    start(ALONE);
    for (int i = 0; i < 5; i++) {
        fire(0, "MEDIUM");
        pass(10 * SECOND);
        resolve(0);
        pass(10 * SECOND);
    }
    fire(0, "MEDIUM");
    assert_told(5 * MINUTE, "a@0 d0:M;a@15 d0:R;a@315 d0:M;");
    fire(0, "MEDIUM");
    for (int i = 0; i < 20; i++) {
        resolve(0);
        pass(2 * SECOND);
        fire(0, "MEDIUM");
    }
    resolve(0);
    pass(10 * SECOND);
    fire(0, "HIGH");
    assert_told(0, "a@445 d0:R;a@450 d0:H;");
}

static void flapping_follows_the_shortest_cooldown_that_could_be_the_devices(void **state)
{
    static const char rules[] = "rules:\n"
                                "- {match: {deviceId: d0}, cooldown: 20m}\n"
                                "- {match: {deviceId: d1, sensorType: PT100}, cooldown: 2m}\n"
                                "- {match: {location: 'Pharm*'}, cooldown: 10m}\n";
    char path[] = "/tmp/sleet-rules-XXXXXX";
    write_temporary_file(path, rules);
    start(ALONE);
    sleet_error err;
    sleet_cooldowns_free(rig.situation.cooldowns);
    rig.situation.cooldowns = sleet_cooldowns_new(path, &err);
    unlink(path);

    for (int step = 0; step < 3; step++, pass(MINUTE))
        for (size_t device = 0; device < 3; device++)
            fire(device, step == 1 ? NULL : "MEDIUM");
    assert_told(HOUR, "a@0 d0:M d1:M d2:M;a@65 d0:R d1:R d2:R;a@185 d1:M;a@665 d2:M;a@1265 d0:M;");
}

static void past_the_cap_alerts_wait_until_older_ones_are_told(void **state)
{
    enum {
        PEOPLE = 100,
        CAP = 5000000 / PEOPLE
    };
    static const sleet_preferences choosy = {.least_severity = SLEET_SEVERITY_CRITICAL};
    static sleet_recipient crowd[PEOPLE];
    start(ALONE);
    for (size_t i = 0; i < PEOPLE; i++)
        crowd[i] = i ? (sleet_recipient){"", "", &choosy} : rig.recipients[0];
    sleet_planner_free(rig.planner);
    rig.situation.recipients = crowd;
    rig.situation.recipient_count = PEOPLE;
    rig.planner = sleet_planner_new(&rig.situation);

    for (size_t device = 0; device < CAP; device++)
        fire(device, "HIGH");
    const sleet_alert extra = {.id = sleet_str_of("x"), .device = sleet_str_of("x")};
    assert_false(sleet_planner_hear(rig.planner, &extra, (sleet_place){0, CAP, NOON}, NULL));
    assert_told(MINUTE, "a@0 x50000;");
    fire(CAP, "HIGH");
    assert_told(0, "a@60 d50000:H;");
}

static void a_storm_is_one_message_after_the_first(void **state)
{
    start(ALONE);
    for (size_t device = 0; device < 50; device++) {
        fire(device, device == 7 ? "CRITICAL" : "MEDIUM");
        pass(SECOND);
    }
    assert_told(MINUTE, "a@0 d0:M;a@59 x49;");
    assert_true(sleet_str_equal(rig.last.subject, sleet_str_of("[CRITICAL] 49 incidents open")));
    const char *line =
        "49 incidents open. [CRITICAL] High temperature: d7. [MEDIUM] High temperature: d1, d10, ";
    assert_memory_equal(rig.last.line.data, line, strlen(line));
    assert_memory_equal(rig.last.line.data + rig.last.line.len - 8, ", d8, d9", 8);
}

static void a_feed_of_slow_sensors_dies_in_three_messages_and_holds_no_other_news_back(void **state)
{
    start(ALONE "remind_every: 0");
    rig.type = "SENSOR_OFFLINE";
    rig.threshold = 600;
    for (size_t device = 0; device < 20; device++, pass(15 * SECOND))
        fire(device, "HIGH");
    assert_told(HOUR, "a@0 d0:H;a@15 d1:H;a@300 x18;");

    for (size_t device = 0; device < 4; device++, pass(15 * SECOND))
        resolve(device);
    rig.type = "HIGH_TEMPERATURE";
    fire(30, "MEDIUM");
    assert_told(0, "a@3905 d0:R;a@3920 d1:R;a@3960 d30:M d2:R d3:R;");
}

static void a_whole_fleet_fits_in_a_message_of_bounded_size(void **state)
{
    start(ALONE);
    for (size_t device = 0; device < 100000; device++)
        fire(device, "HIGH");
    assert_told(0, "a@0 x100000;");
    assert_in_range(rig.last.line.len, SLEET_SUMMARY_LINE_BYTES_MAX - 50, SLEET_SUMMARY_LINE_BYTES_MAX);
    assert_in_range(rig.last.text.len, SLEET_SUMMARY_TEXT_BYTES_MAX - 50, SLEET_SUMMARY_TEXT_BYTES_MAX);
    assert_memory_equal(rig.last.text.data + rig.last.text.len - 5, " more", 5);
}

static void the_rate_limit_delays_and_summarises_until_a_run_ends(void **state)
{
    start(ALONE "rate_limit: 2\nrate_period: 20m");
    for (size_t device = 0; device < 5; device++) {
        fire(device, "MEDIUM");
        pass(MINUTE);
    }
    resolve(3);
    save();
    assert_int_equal(sleet_planner_oldest(rig.planner, 0), 2);
    assert_told(5 * MINUTE, "a@0 d0:M;a@60 d1:M;a@600 d2:M d4:M d3:R;");
    assert_non_null(
        memmem(rig.last.text.data, rig.last.text.len, "Earlier: [MEDIUM] High temperature: d3", 38));

    fire(5, "HIGH");
    assert_told(SECOND, "");
    rig.situation.hurry = true;
    assert_told(0, "a@601 d5:H;");
    assert_int_equal(sleet_planner_oldest(rig.planner, 0), 6);
    save();
    assert_true(sleet_planner_oldest(rig.planner, 0) == INT64_MAX);
}

static void a_first_run_tells_only_what_is_open_or_ended_lately(void **state)
{
    start(ALONE);
    publish(0, "HIGH", 9 * DAY, LIVE);
    publish(1, "HIGH", 400 * DAY, LIVE);
    publish(2, "HIGH", 9 * DAY, LATE);
    pass(2 * SECOND);
    publish(0, NULL, 8 * DAY, LIVE);
    assert_told(MINUTE, "a@5 d1:H;");
    publish(1, NULL, 399 * DAY, LIVE);
    assert_told(MINUTE, "a@67 d1:R;");

    /* The same age means an outage once the channel has run. */
    pass(3 * DAY);
    publish(3, "HIGH", 2 * DAY, LIVE);
    publish(3, NULL, 2 * DAY - HOUR, LIVE);
    publish(4, "MEDIUM", 2 * DAY, LATE);
    assert_told(DAY, "a@259322 d4:M d3:R;");
}

static void a_resolution_is_told_when_the_opening_may_have_been(void **state)
{
    start(ALONE);
    publish(0, NULL, 9 * DAY, LIVE);
    assert_told(MINUTE, "a@5 d0:R;");
}

static void an_overtaken_record_changes_nothing_but_a_recreated_topic_is_heard(void **state)
{
    start(ALONE);
    rig.offset = 10;
    fire(0, "HIGH");
    assert_told(MINUTE, "a@0 d0:H;");
    sleet_alert end = {.id = sleet_str_of("older"),
                       .status = sleet_str_of("RESOLVED"),
                       .severity = sleet_str_of("HIGH"),
                       .device = sleet_str_of("d0"),
                       .type = sleet_str_of(rig.type),
                       .triggered_at_ms = NOON - 1};
    sleet_planner_hear(rig.planner, &end, (sleet_place){0, 11, NOON + 1}, NULL);
    end.triggered_at_ms = NOON + 1;
    sleet_planner_hear(rig.planner, &end, (sleet_place){0, 9, NOON}, NULL);
    sleet_planner_hear(rig.planner, &end, (sleet_place){1, 99, NOON - 1}, NULL);
    assert_told(MINUTE, "");
    sleet_planner_hear(rig.planner, &end, (sleet_place){0, 0, NOON + 1}, NULL);
    assert_told(MINUTE, "a@125 d0:R;");
}

static void preferences_choose_and_only_critical_passes_quiet_hours(void **state)
{
    start("remind_every: 0\n"
          "recipients:\n"
          "- {name: a, channels: {}, least_severity: HIGH, locations: [Lab, 'Pharm*']}\n"
          "- {name: b, channels: {}, quiet_hours: '20:30-07:00', timezone: Asia/Tokyo}\n");
    fire(0, "MEDIUM");
    rig.location = "Kitchen";
    fire(1, "HIGH");
    assert_told(MINUTE, "");
    resolve(1);
    rig.location = "Pharmacy";
    fire(2, "CRITICAL");
    assert_told(MINUTE, "a@60 d2:C;b@60 d2:C;");
    resolve(2);
    assert_told(MINUTE, "a@125 d2:R;b@125 d2:R;");
    assert_told(DAY, "b@36000 d0:M d1:R;");
}

static void escalation_waits_for_an_acknowledgement_which_lasts_until_it_worsens(void **state)
{
    start("recipients: [{name: a, channels: {}}, {name: b, channels: {}, escalate_after: 15m}]");
    for (size_t device = 0; device < 3; device++)
        fire(device, "MEDIUM");
    pass(MINUTE);
    ack(0, SLEET_SEVERITY_MEDIUM);
    resolve(1);
    save();
    restart();
    assert_told(20 * MINUTE, "a@0 d0:M d1:M d2:M;a@65 d1:R;b@900 d2:M^;");
    resolve(2);
    assert_told(3 * HOUR, "a@1265 d2:R;b@1265 d2:R;");
    fire(0, "HIGH");
    assert_told(0, "a@12060 d0:H;b@12060 d0:H^;");
}

static void an_acknowledgement_covers_a_reopening_only_if_nobody_heard_of_the_end(void **state)
{
    start("recipients: [{name: a, channels: {}}, {name: b, channels: {}, escalate_after: 15m}]");
    for (size_t device = 0; device < 2; device++) {
        fire(device, "MEDIUM");
        ack(device, SLEET_SEVERITY_MEDIUM);
    }
    pass(MINUTE);
    resolve(0);
    resolve(1);
    fire(0, "MEDIUM");
    pass(MINUTE);
    fire(1, "MEDIUM");
    assert_told(70 * MINUTE, "a@0 d0:M d1:M;a@65 d1:R;a@365 d1:M;b@1020 d1:M^;a@3965 d1:M!;");
}

static void a_reset_stops_reminders_until_the_incident_is_published_again(void **state)
{
    start(ALONE);
    fire(0, "MEDIUM");
    fire(1, "MEDIUM");
    assert_told(MINUTE, "a@0 d0:M d1:M;");
    rig.controls.reset_ms = rig.situation.now_ms;
    sleet_planner_review(rig.planner);
    const sleet_alert again = {.id = sleet_str_of("d1_1"),
                               .status = sleet_str_of("FIRING"),
                               .severity = sleet_str_of("MEDIUM"),
                               .device = sleet_str_of("d1"),
                               .type = sleet_str_of(rig.type)};
    sleet_planner_hear(rig.planner, &again, (sleet_place){0, rig.offset++, rig.situation.now_ms}, NULL);
    assert_told(HOUR, "a@3600 d1:M!;");
    *rig.incidents[0] = '\0';
    fire(0, "MEDIUM");
    assert_told(0, "a@3660 d0:M;");
}

static void a_silence_hides_what_it_contains_but_no_resolution(void **state)
{
    start(ALONE);
    fire(0, "MEDIUM");
    pass(MINUTE);
    silence("d[0-2]", 2 * HOUR);
    fire(1, "CRITICAL");
    fire(2, "CRITICAL");
    assert_told(90 * MINUTE, "a@0 d0:M;");
    resolve(0);
    resolve(1);
    assert_told(HOUR, "a@5465 d0:R;a@7260 d2:C;");
}

static void a_defrost_window_holds_back_warmth_every_day_until_it_ends(void **state)
{
    start(ALONE "timezone: '+01:00'\ndefrost: [{match: {location: Pharmacy}, during: ['13:00-13:30']}]");
    fire(0, "HIGH");
    assert_told(20 * MINUTE, "");
    resolve(0);
    assert_told(DAY - 20 * MINUTE, "");
    fire(0, "HIGH");
    rig.type = "SENSOR_OFFLINE";
    fire(1, "HIGH");
    assert_told(40 * MINUTE, "a@86400 d1:H;a@88200 d0:H;");
}

static void a_rebuild_pages_nobody_but_restores_reminders(void **state)
{
    start(ALONE);
    publish(0, "HIGH", HOUR, REBUILT);
    publish(1, "HIGH", HOUR, REBUILT);
    publish(1, NULL, MINUTE, REBUILT);
    assert_told(HOUR, "a@3600 d0:H!;");
}

static void a_machine_gets_every_incident_apart_and_no_reminder(void **state)
{
    rig.situation.per_incident = true;
    start(ALONE "rate_limit: 1");
    for (int i = 0; i < 2; i++) {
        fire(0, "MEDIUM");
        resolve(0);
    }
    fire(0, "MEDIUM");
    fire(0, "MEDIUM");
    assert_told(DAY, "a@0 d0:M;a@0 d0:R;a@0 d0:M;a@0 d0:R;a@0 d0:M;");
}

static void a_new_recipient_hears_of_what_is_open_and_damage_is_noticed(void **state)
{
    start("recipients: [{name: a, channels: {}}, {name: b, channels: {}}]");
    fire(0, "HIGH");
    assert_told(MINUTE, "a@0 d0:H;b@0 d0:H;");
    save();
    rig.recipients[0] = rig.recipients[1];
    rig.recipients[1].name = "c";
    restart();
    assert_told(0, "c@60 d0:H;");

    sleet_str value = sleet_entry_str(rig.stored.entries[0]);
    while (value.len-- > 0)
        assert_false(sleet_planner_restore(rig.planner, sleet_str_of("0123456789abcdef"), value));
}

static void a_bad_policy_is_refused_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"remind: 1h", "policy.yaml:1: unknown"},
        {"rate_limit: -1", "rate_limit must be from 0"},
        {"timezone: Mars/Base", "Mars/Base"},
        {"recipients: [{name: a}]", "\"channels\" is required"},
        {"recipients:\n- {name: a, channels: {}}\n- {name: a, channels: {}}",
         "policy.yaml:3: two recipients"},
        {"recipients: [{name: a, channels: {}, least_severity: HUGE}]", "HUGE"},
        {"recipients: [{name: a, channels: {}, quiet_hours: '22:00-25:00'}]", "not a span of the day"},
        {"recipients: [{name: a, channels: {}, quiet_hours: '22:00-22:00'}]", "not a span of the day"},
        {"defrost: [{match: {location: ''}, during: '02:00-03:00'}]", "needs a deviceId or a location"},
        {"defrost: [{match: {location: a}}]", "needs \"during\""},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_error err;
        sleet_config *config = sleet_config_parse("policy.yaml", sleet_str_of(cases[i][0]), &err);
        assert_non_null(config);
        assert_null(sleet_policy_read(config, &err));
        assert_contains(err.message, cases[i][1]);
        sleet_config_free(config);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_opening_a_worsening_and_the_end_are_told_with_reminders_between),
        TEST(a_lone_incident_that_arrives_whole_is_told_step_by_step),
        TEST(flapping_pages_again_only_if_it_lasts_or_worsens),
        TEST(flapping_follows_the_shortest_cooldown_that_could_be_the_devices),
        TEST(past_the_cap_alerts_wait_until_older_ones_are_told),
        TEST(a_storm_is_one_message_after_the_first),
        TEST(a_feed_of_slow_sensors_dies_in_three_messages_and_holds_no_other_news_back),
        TEST(a_whole_fleet_fits_in_a_message_of_bounded_size),
        TEST(the_rate_limit_delays_and_summarises_until_a_run_ends),
        TEST(a_first_run_tells_only_what_is_open_or_ended_lately),
        TEST(a_resolution_is_told_when_the_opening_may_have_been),
        TEST(an_overtaken_record_changes_nothing_but_a_recreated_topic_is_heard),
        TEST(preferences_choose_and_only_critical_passes_quiet_hours),
        TEST(escalation_waits_for_an_acknowledgement_which_lasts_until_it_worsens),
        TEST(an_acknowledgement_covers_a_reopening_only_if_nobody_heard_of_the_end),
        TEST(a_reset_stops_reminders_until_the_incident_is_published_again),
        TEST(a_silence_hides_what_it_contains_but_no_resolution),
        TEST(a_defrost_window_holds_back_warmth_every_day_until_it_ends),
        TEST(a_rebuild_pages_nobody_but_restores_reminders),
        TEST(a_machine_gets_every_incident_apart_and_no_reminder),
        TEST(a_new_recipient_hears_of_what_is_open_and_damage_is_noticed),
        TEST(a_bad_policy_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
