/* One device under the alert bolt as a service runs it: timers, restarts, rebuilds, upgrades and changing
 * rules. This file stands in for the engine. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "temperature/bolts.h"
#include "temperature/fault.h"
#include "unit.h"

#define START_MS INT64_C(1700000000000)
#define SECOND_MS INT64_C(1000)

struct sleet_collector {
    void *config, *self, *state;
    size_t state_size, timers_set;
    int64_t now_ms, timer_ms, first_tick_ms;
    bool rebuilt, forgotten;
    const char *location;
    sleet_buf records, message;
};

static const sleet_bolt_type *const bolt = &sleet_temperature_alert_bolt;
static sleet_collector fake;
static sleet_error error;
static char rules_path[] = "/tmp/sleet-rules-XXXXXX";

/* Notes "STATUS ID", with the incident's id less its "_d_" and START_MS. */
bool sleet_emit(sleet_collector *out, const sleet_value *values, size_t count, sleet_error *err)
{
    (void)count, (void)err;
    char *id = sleet_format("%.*s", (int)values[1].len, values[1].data);
    int64_t id_ms = strtoll(strrchr(id, '_') + 1, NULL, 10);
    sleet_buf_printf(&out->records, "%s%.*s %.*s %" PRId64 "%s", out->records.len ? ", " : "",
                     (int)values[3].len, values[3].data, (int)strcspn(id, "_"), id,
                     id_ms ? id_ms - START_MS : 0, out->rebuilt ? " rebuilt" : "");
    free(id);
    out->message.len = 0;
    sleet_buf_append(&out->message, values[11].data, values[11].len);
    return true;
}

bool sleet_emit_to(sleet_collector *out, size_t stream, const sleet_value *values, size_t count,
                   sleet_error *err)
{
    (void)out, (void)stream, (void)values, (void)count;
    return sleet_fail(err, SLEET_ERR_FATAL, "the alert bolt has no named stream");
}

int64_t sleet_now_ms(const sleet_collector *out)
{
    return out->now_ms;
}

bool sleet_is_replay(const sleet_collector *out)
{
    (void)out;
    return false;
}

bool sleet_is_rebuilt(const sleet_collector *out)
{
    return out->rebuilt;
}

int64_t sleet_rebuilt_since_ms(const sleet_collector *out)
{
    return out->first_tick_ms;
}

sleet_str sleet_key(const sleet_collector *out)
{
    (void)out;
    return sleet_str_of("d");
}

/* Always moves, so that the sanitizer sees a stale pointer. */
void *sleet_state_resize(sleet_collector *out, size_t size)
{
    char *old = out->state;
    out->state = sleet_alloc(1, size);
    if (old)
        memcpy(out->state, old, (size_t)sleet_earlier((int64_t)size, (int64_t)out->state_size));
    out->state_size = size;
    free(old);
    return out->state;
}

void *sleet_state(sleet_collector *out, size_t *size)
{
    if (!out->state)
        sleet_state_resize(out, bolt->state_size);
    *size = out->state_size;
    return out->state;
}

void sleet_state_forget(sleet_collector *out)
{
    out->forgotten = true;
}

void sleet_timer_set(sleet_collector *out, int64_t at_ms)
{
    out->timer_ms = at_ms;
    out->timers_set++;
}

static void lose_state(void)
{
    free(fake.state);
    fake.state = NULL;
    fake.timer_ms = SLEET_NEVER;
    fake.forgotten = false;
}

static void refresh(void)
{
    sleet_str key;
    if (fake.state || bolt->listed_key(fake.config, 0, &key))
        assert_true(bolt->on_refresh(fake.self, &fake, &error));
}

static void start(const char *rules)
{
    fake = (sleet_collector){.config = sleet_alloc(1, bolt->component.config_size),
                             .now_ms = START_MS,
                             .timer_ms = SLEET_NEVER,
                             .location = ""};
    write_file(rules_path, rules);
    *(const char **)((char *)fake.config + bolt->component.options[0].offset) = rules_path;
    assert_true(bolt->component.declare(fake.config, &(sleet_setup){0}, &error));
    fake.self = bolt->component.open(fake.config);
    refresh();
}

static int stop(void **unused)
{
    (void)unused;
    lose_state();
    bolt->component.close(fake.self);
    bolt->component.release(fake.config);
    free(fake.config);
    sleet_buf_free(&fake.records);
    sleet_buf_free(&fake.message);
    return 0;
}

static bool change_rules(const char *text)
{
    write_file(rules_path, text);
    assert_false(bolt->component.reload(fake.config));
    bool changed = bolt->component.reload(fake.config);
    assert_false(bolt->component.reload(fake.config));
    if (changed)
        refresh();
    return changed;
}

/* A temperature that is not a number comes as a fault. */
static void send_stamped(int64_t at_ms, double celsius)
{
    sleet_value row[] = {sleet_string(sleet_str_of("d")),
                         sleet_f64(celsius),
                         sleet_i64(at_ms),
                         sleet_string(sleet_str_of(fake.location)),
                         sleet_string(sleet_str_of("DHT22")),
                         sleet_string(sleet_str_of("broken"))};
    sleet_tuple in = {.values = row, .count = READING_FIELD_COUNT, .stream = "default"};
    if (isnan(celsius))
        in = (sleet_tuple){.values = row, .count = FAULT_FIELD_COUNT, .stream = FAULT_STREAM};
    assert_true(bolt->execute(fake.self, &in, &fake, &error));
}

static void send(double celsius)
{
    send_stamped(fake.now_ms, celsius);
}

static void tick(int64_t clock_ms)
{
    if (fake.timer_ms > clock_ms)
        return;
    fake.timer_ms = SLEET_NEVER;
    assert_true(bolt->on_timer(fake.self, clock_ms, &fake, &error));
    assert_true(fake.timer_ms > clock_ms);
    if (fake.forgotten)
        lose_state();
}

static void pass(int64_t ms)
{
    for (int64_t end_ms = fake.now_ms + ms; fake.now_ms < end_ms;)
        tick(fake.now_ms += SECOND_MS);
}

static void expect_at(const char *wanted, int line)
{
    if (strcmp(sleet_buf_text(&fake.records), wanted) != 0)
        fail_msg("line %d: \"%s\", not \"%s\"", line, fake.records.data, wanted);
    fake.records.len = 0;
}
#define expect(wanted) expect_at(wanted, __LINE__)

static void silence_fires_once_and_any_message_resolves_it(void **unused)
{
    (void)unused;
    start("rules: []");
    fake.location = "Dock";
    send(20);
    pass(299 * SECOND_MS);
    expect("");
    pass(10 * SECOND_MS);
    expect("FIRING OFFLINE 0");
    assert_string_equal(sleet_buf_text(&fake.message), "No message for 5m at Dock");
    pass(5 * HOUR_MS);
    send_stamped(START_MS, 20);
    expect("RESOLVED OFFLINE 0");
    pass(6 * MINUTE_MS);
    send(NAN);
    expect("FIRING OFFLINE 1, RESOLVED OFFLINE 1, FIRING FAULT 18669000");
}

static void a_quiet_device_is_small_and_seldom_moves_its_timer(void **unused)
{
    (void)unused;
    start("rules: []");
    fake.location = "Warehouse A - Zone 1";
    for (int second = 0; second < 3600; second++) {
        send(20);
        pass(SECOND_MS);
    }
    expect("");
    assert_in_range(fake.timers_set, 12, 13);
    assert_int_equal(fake.timer_ms % 8192, 0);
    assert_in_range(fake.state_size, 1, 120);
}

static void a_backlog_is_no_silence(void **unused)
{
    (void)unused;
    start("defaults: {offline_after: 2m}");
    send(20);
    fake.now_ms += 3 * HOUR_MS;
    send_stamped(START_MS + 1, 20);
    pass(119 * SECOND_MS);
    expect("");
    pass(10 * SECOND_MS);
    expect("FIRING OFFLINE 1");
}

static void a_death_during_a_stop_is_noticed_after_a_moment(void **unused)
{
    (void)unused;
    start("rules: []");
    send(20);
    fake.now_ms += HOUR_MS;
    refresh();
    pass(29 * SECOND_MS);
    expect("");
    pass(10 * SECOND_MS);
    expect("FIRING OFFLINE 0");
}

static void an_outage_excuses_each_silence_once(void **unused)
{
    (void)unused;
    start("rules: []");
    send(20);
    tick(fake.now_ms += HOUR_MS);
    pass(29 * SECOND_MS);
    send_stamped(START_MS + 1, 20);
    tick(fake.now_ms += HOUR_MS);
    expect("");
    tick(fake.now_ms += HOUR_MS);
    expect("FIRING OFFLINE 1");
}

static void a_run_that_ends_reports_silence_at_once(void **unused)
{
    (void)unused;
    start("rules: []");
    send(20);
    fake.now_ms += HOUR_MS;
    refresh();
    tick(fake.now_ms);
    assert_true(bolt->flush(fake.self, fake.now_ms, &fake, &error));
    expect("FIRING OFFLINE 0");
}

static void a_listed_sensor_must_report(void **unused)
{
    (void)unused;
    start("sensors: [{deviceId: d, location: Dock}, d]\n"
          "rules: [{match: {location: Dock}, offline_after: 1m}]");
    pass(63 * SECOND_MS);
    expect("FIRING OFFLINE 0");
    assert_string_equal(sleet_buf_text(&fake.message), "Listed sensor has not reported in 1m at Dock");
    pass(48 * HOUR_MS);
    assert_true(change_rules("rules: [{match: {deviceId: d}, high: 8}]"));
    pass(SECOND_MS);
    expect("RESOLVED OFFLINE 0");
    assert_null(fake.state);

    assert_true(change_rules("rules: [{match: {deviceId: d}, offline_after: 10s}]"));
    pass(11 * SECOND_MS);
    send(20);
    expect("FIRING OFFLINE 0, RESOLVED OFFLINE 0");
}

static void retiring_a_device_resolves_its_incidents_and_forgets_it(void **unused)
{
    (void)unused;
    start("defaults: {rapid_change: {degrees: 1, within: 1m}}");
    send_stamped(START_MS - 1, 20);
    send(40);
    send(NAN);
    pass(HOUR_MS);
    expect("FIRING TEMP 0, FIRING RAPID 0, FIRING FAULT 0, FIRING OFFLINE 0");
    assert_true(change_rules("rules: [{match: {deviceId: d}, retired: true}]"));
    pass(SECOND_MS);
    expect("RESOLVED OFFLINE 0, RESOLVED TEMP 0, RESOLVED FAULT 0, RESOLVED RAPID 0");
    assert_null(fake.state);

    send(40);
    pass(HOUR_MS);
    expect("FIRING TEMP 3601000, RESOLVED TEMP 3601000");
}

static void long_silence_retires_a_device_where_a_rule_says_so(void **unused)
{
    (void)unused;
    start("defaults: {retire_after: 2h}");
    send(20);
    pass(2 * HOUR_MS - SECOND_MS);
    expect("FIRING OFFLINE 0");
    pass(MINUTE_MS);
    expect("RESOLVED OFFLINE 0");
    assert_null(fake.state);
}

static void an_id_that_only_came_with_rejects_is_forgotten(void **unused)
{
    (void)unused;
    start("defaults: {offline_after: never}");
    send(NAN);
    pass(25 * HOUR_MS);
    expect("FIRING FAULT 0, RESOLVED FAULT 0");
    assert_null(fake.state);
}

static void changed_rules_meet_the_same_state(void **unused)
{
    (void)unused;
    start("rules: [{match: {location: 'A*'}, high: 8}]");
    fake.location = "A";
    send(9);
    assert_true(
        change_rules("rules: [{match: {location: B}, high: 30}, {match: {location: 'A*'}, high: 8}]"));
    fake.location = "A long name, which moves what is stored behind it";
    send_stamped(START_MS + 1, 9);
    fake.location = "A";
    send_stamped(START_MS + 2, 9);
    expect("FIRING TEMP 0");
    assert_false(change_rules(""));
    assert_false(change_rules("rules: [{match: {location: 'A*'}, hi"));
    send_stamped(START_MS + 3, 9);
    expect("");

    assert_true(change_rules("defaults: {offline_after: 10s}"));
    pass(11 * SECOND_MS);
    expect("FIRING OFFLINE 3");
    assert_true(change_rules("defaults: {offline_after: never}"));
    pass(SECOND_MS);
    send(9);
    expect("RESOLVED OFFLINE 3, RESOLVED TEMP 0");
}

/* Repeats one reading, stamped START_MS, and then the sweep of the last tick before the loss. */
static void rebuild(int64_t last_tick_ms)
{
    lose_state();
    fake.rebuilt = true;
    send_stamped(START_MS, 20);
    tick(last_tick_ms);
    fake.rebuilt = false;
}

static void a_rebuild_pages_nobody_again_but_leaves_no_death_unreported(void **unused)
{
    (void)unused;
    start("rules: []");
    fake.now_ms += 10 * MINUTE_MS;
    rebuild(fake.now_ms - MINUTE_MS);
    pass(59 * MINUTE_MS);
    expect("FIRING OFFLINE 0 rebuilt");
    pass(5 * HOUR_MS);
    send(20);
    expect("FIRING OFFLINE 0, RESOLVED OFFLINE 0");

    rebuild(START_MS + MINUTE_MS);
    pass(299 * SECOND_MS);
    expect("");
    pass(20 * SECOND_MS);
    expect("FIRING OFFLINE 0");
}

static void old_timestamps_are_no_silence_in_a_rebuild(void **unused)
{
    (void)unused;
    start("rules: []");
    fake.now_ms += 100 * HOUR_MS;
    fake.first_tick_ms = fake.now_ms - 2 * MINUTE_MS;
    rebuild(fake.now_ms - MINUTE_MS);
    pass(4 * MINUTE_MS);
    send_stamped(START_MS + HOUR_MS, 20);
    expect("");
}

static void a_return_during_a_rebuild_resolves(void **unused)
{
    (void)unused;
    start("rules: []");
    fake.now_ms += HOUR_MS;
    rebuild(0);
    send(20);
    expect("RESOLVED OFFLINE 0");
}

static void a_rebuild_does_not_page_about_a_listed_sensor_again(void **unused)
{
    (void)unused;
    start("sensors: [d]");
    fake.rebuilt = true;
    assert_true(bolt->flush(fake.self, INT64_MIN, &fake, &error));
    fake.rebuilt = false;
    pass(59 * MINUTE_MS);
    expect("FIRING OFFLINE 0 rebuilt");
}

/* Little-endian words. The trail is of 41 °C at START_MS; then come the high limit's incident, opened a
 * minute earlier and last fired as HIGH, and the low limit's, which never fired. */
static const uint64_t version_1[14] = {
    0x18BCFE56800, 0x4044800000000000, 0x18BCFE56800, 1, 0x18BCFE47DA0, 0x18BCFE56800, 0, 0x4041800000000000,
    0x010002};

static void load(size_t size)
{
    memcpy(sleet_state_resize(&fake, size), version_1, size);
    refresh();
}

static void version_1_state_opens_with_its_incident(void **unused)
{
    (void)unused;
    start("rules: []");
    load(sizeof version_1);
    fake.location = "Dock";
    pass(MINUTE_MS);
    send(42);
    expect("");
    pass(MINUTE_MS);
    send(20);
    expect("RESOLVED TEMP -60000");
}

static void version_1_state_of_a_quiet_device_is_watched_from_then_on(void **unused)
{
    (void)unused;
    start("rules: []");
    load(32);
    send(41);
    pass(119 * MINUTE_MS);
    expect("");
    pass(2 * MINUTE_MS);
    expect("FIRING OFFLINE 0");

    sleet_state_resize(&fake, fake.state_size + 2);
    assert_false(bolt->on_refresh(fake.self, &fake, &error));
    assert_contains(error.message, "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(silence_fires_once_and_any_message_resolves_it, stop),
        cmocka_unit_test_teardown(a_quiet_device_is_small_and_seldom_moves_its_timer, stop),
        cmocka_unit_test_teardown(a_backlog_is_no_silence, stop),
        cmocka_unit_test_teardown(a_death_during_a_stop_is_noticed_after_a_moment, stop),
        cmocka_unit_test_teardown(an_outage_excuses_each_silence_once, stop),
        cmocka_unit_test_teardown(a_run_that_ends_reports_silence_at_once, stop),
        cmocka_unit_test_teardown(a_listed_sensor_must_report, stop),
        cmocka_unit_test_teardown(retiring_a_device_resolves_its_incidents_and_forgets_it, stop),
        cmocka_unit_test_teardown(long_silence_retires_a_device_where_a_rule_says_so, stop),
        cmocka_unit_test_teardown(an_id_that_only_came_with_rejects_is_forgotten, stop),
        cmocka_unit_test_teardown(changed_rules_meet_the_same_state, stop),
        cmocka_unit_test_teardown(a_rebuild_pages_nobody_again_but_leaves_no_death_unreported, stop),
        cmocka_unit_test_teardown(old_timestamps_are_no_silence_in_a_rebuild, stop),
        cmocka_unit_test_teardown(a_return_during_a_rebuild_resolves, stop),
        cmocka_unit_test_teardown(a_rebuild_does_not_page_about_a_listed_sensor_again, stop),
        cmocka_unit_test_teardown(version_1_state_opens_with_its_incident, stop),
        cmocka_unit_test_teardown(version_1_state_of_a_quiet_device_is_watched_from_then_on, stop),
    };
    sleet_log_set_level(SLEET_LOG_OFF);
    close(mkstemp(rules_path));
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(rules_path);
    return failed;
}
