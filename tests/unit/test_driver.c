/* The builder and the test driver, through the public headers alone. */
#include <stdio.h>
#include <stdlib.h>

#include <sleet/driver.h>

#include "unit.h"

static const sleet_field words[] = {{"word", SLEET_STRING}, {0}};
static const sleet_stream streams[] = {{.name = "stale", .fields = words}, {0}};

struct echo {
    const char *suffix;
};

static const sleet_option options[] = {
    {.name = "suffix",
     .type = SLEET_OPTION_STRING,
     .default_text = "!",
     .offset = offsetof(struct echo, suffix)},
    {0},
};

static bool echo(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    sleet_str word = sleet_tuple_str(in, 0);
    if (word.len == 0)
        return sleet_reject(err, "empty", "there is no word");
    sleet_timer_set(out, sleet_now_ms(out) + 1000);
    char text[64];
    snprintf(text, sizeof text, "%.*s%s", (int)word.len, word.data, ((const struct echo *)self)->suffix);
    return sleet_emit(out, (sleet_value[]){sleet_string(sleet_str_of(text))}, 1, err);
}

static bool go_stale(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    (void)self;
    (void)clock_ms;
    return sleet_emit_to(out, 0, (sleet_value[]){sleet_string(sleet_key(out))}, 1, err);
}

static const sleet_bolt_type echo_bolt = {
    .component = {.name = "echo",
                  .outputs = words,
                  .streams = streams,
                  .config_size = sizeof(struct echo),
                  .options = options},
    .execute = echo,
    .state_size = 1,
    .on_timer = go_stale,
};

static const sleet_driver_options with_echo = {.types.bolts = SLEET_BOLTS(&echo_bolt), .input = words};

static sleet_builder *topology;
static sleet_builder *bolt;
static sleet_driver *driver;
static sleet_error err;

static int draft(void **unused)
{
    (void)unused;
    topology = sleet_builder_new("echoes");
    sleet_builder *sink = sleet_builder_bolt(topology, "publish", "kafka_sink");
    sleet_builder_input(sink, "echo", NULL);
    sleet_builder_set(sink, "topic", "out");
    bolt = sleet_builder_bolt(topology, "echo", "echo");
    sleet_builder_append(sleet_builder_input(bolt, "test", "fields"), "fields", "word");
    return 0;
}

static int discard(void **unused)
{
    (void)unused;
    sleet_driver_free(driver);
    sleet_builder_free(topology);
    driver = NULL;
    topology = NULL;
    return 0;
}

static void start(const sleet_driver_options *driver_options)
{
    driver = sleet_driver_new(topology, driver_options, &err);
    if (!driver)
        fail_msg("%s", err.message);
    sleet_builder_free(topology);
    topology = NULL;
}

static void say(const char *word)
{
    assert_true(sleet_driver_send(driver, (sleet_value[]){sleet_string(sleet_str_of(word))}, 1, &err));
}

static const char *next_word(const char *stream)
{
    const sleet_tuple *tuple = sleet_driver_emitted(driver, "echo", stream);
    return tuple ? tuple->values[0].data : "(none)";
}

static void emits_outputs_and_rejects_queue_in_order(void **unused)
{
    (void)unused;
    start(&with_echo);
    say("a");
    say("");
    say("b");
    assert_string_equal(next_word(NULL), "a!");
    assert_string_equal(next_word(NULL), "b!");
    assert_string_equal(next_word(NULL), "(none)");
    say("c");
    assert_string_equal(next_word("default"), "c!");
    assert_string_equal(sleet_driver_published(driver, "out")->value.data, "{\"word\":\"a!\"}");

    const sleet_rejection *rejection = sleet_driver_rejected(driver);
    assert_string_equal(rejection->reason, "empty");
    assert_contains(rejection->detail, "there is no word");
    assert_null(sleet_driver_rejected(driver));
}

static void timers_follow_the_tests_clock(void **unused)
{
    (void)unused;
    start(&with_echo);
    say("a");
    assert_true(sleet_driver_advance(driver, 600, &err));
    say("b");
    assert_string_equal(next_word("stale"), "(none)");
    assert_true(sleet_driver_advance(driver, 600, &err));
    assert_string_equal(next_word("stale"), "a");
    assert_string_equal(next_word("stale"), "(none)");
    assert_false(sleet_driver_advance(driver, -1, &err));
}

static void text_is_neither_yaml_nor_a_variable(void **unused)
{
    (void)unused;
    sleet_builder_set(bolt, "suffix", "replaced");
    sleet_builder_set(bolt, "suffix", "${HOME}: [\"\n#");
    start(&with_echo);
    say("a");
    assert_string_equal(next_word(NULL), "a${HOME}: [\"\n#");
}

static void errors_name_the_line_of_c(void **unused)
{
    (void)unused;
    char place[64];
    snprintf(place, sizeof place, "test_driver.c:%d: ", __LINE__ + 1);
    sleet_builder_set(bolt, "sufix", "?");
    assert_null(sleet_driver_new(topology, &with_echo, &err));
    assert_int_equal(err.kind, SLEET_ERR_CONFIG);
    assert_contains(err.message, place);
    assert_contains(err.message, "\"suffix\"");
}

static void a_type_name_cannot_be_taken_twice(void **unused)
{
    (void)unused;
    assert_null(
        sleet_builder_build(topology, &(sleet_registry){.bolts = SLEET_BOLTS(&echo_bolt, &echo_bolt)}, &err));
    assert_contains(err.message, "\"echo\" is taken");
}

static void a_tuple_must_fit_the_input(void **unused)
{
    (void)unused;
    start(&with_echo);
    assert_false(sleet_driver_send(driver, (sleet_value[]){sleet_i64(1)}, 1, &err));
    assert_contains(err.message, "differ from its declared fields");
}

static void a_topology_file_takes_records(void **unused)
{
    (void)unused;
    clearenv();
    topology = sleet_builder_load(SLEET_SOURCE_DIR "/topologies/temperature.yaml", &err);
    start(&(sleet_driver_options){.start_ms = 1700000000000});
    assert_true(sleet_driver_feed(driver, "readings",
                                  "{\"deviceId\":\"d\",\"temperature\":38,\"timestamp\":1700000000}", &err));
    assert_contains(sleet_driver_published(driver, "temperature-alerts")->value.data, "TEMP_d_1700000000000");
    assert_null(sleet_driver_published(driver, "temperature-averages"));
    assert_true(sleet_driver_finish(driver, &err));
    assert_contains(sleet_driver_published(driver, "temperature-averages")->value.data, "\"average\":38.0");
    assert_false(sleet_driver_feed(driver, "reading", "{}", &err));
    assert_contains(err.message, "\"readings\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(emits_outputs_and_rejects_queue_in_order, draft, discard),
        cmocka_unit_test_setup_teardown(timers_follow_the_tests_clock, draft, discard),
        cmocka_unit_test_setup_teardown(text_is_neither_yaml_nor_a_variable, draft, discard),
        cmocka_unit_test_setup_teardown(errors_name_the_line_of_c, draft, discard),
        cmocka_unit_test_setup_teardown(a_type_name_cannot_be_taken_twice, draft, discard),
        cmocka_unit_test_setup_teardown(a_tuple_must_fit_the_input, draft, discard),
        cmocka_unit_test_teardown(a_topology_file_takes_records, discard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
