#include <sleet/local.h>

#include "components/registry.h"
#include "unit.h"

static sleet_error err;

static sleet_topology *parse(const char *sink_options)
{
    sleet_buf text = {0};
    sleet_buf_printf(&text,
                     "name: copy\nrejects: bad\nworkers: 1\nspouts: [{id: in, type: kafka, topic: a}]\n"
                     "bolts: [{id: out, type: kafka_sink, inputs: [{from: in}], topic: b, %s}]\n",
                     sink_options);
    sleet_topology *topology =
        sleet_topology_parse("copy.yaml", sleet_buf_str(&text), &sleet_builtin_registry, NULL, 0, &err);
    sleet_buf_free(&text);
    return topology;
}

static void note_key(void *context, const sleet_output *output)
{
    assert_string_equal(output->topic, "b");
    assert_true(sleet_str_equal(
        output->value, sleet_str_of("{\"key\":\"k\",\"value\":\"v\",\"partition\":3,\"offset\":42}")));
    sleet_str key = output->key.data ? output->key : sleet_str_of("(none)");
    sleet_buf_append(context, key.data, key.len);
}

static void the_sink_publishes_what_the_spout_emits(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"key: key", "k"}, {"key: offset", "42"}, {"urgent: true", "(none)"}};
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_topology *topology = parse(cases[i][0]);
        if (!topology)
            fail_msg("%s", err.message);
        sleet_buf key = {0};
        sleet_local *local = sleet_local_new(topology, "test", note_key, &key);
        sleet_record record = {
            .key = sleet_str_of("k"), .value = sleet_str_of("v"), .partition = 3, .offset = 42};
        assert_true(sleet_local_feed(local, &record, 1, 0, &err));
        assert_string_equal(sleet_buf_text(&key), cases[i][1]);
        sleet_buf_free(&key);
        sleet_local_free(local);
        sleet_topology_free(topology);
    }
}

static void note_value(void *context, const sleet_output *output)
{
    sleet_buf_append(context, output->value.data, output->value.len);
}

/* Nothing has called `start`, so Avro is JSON too. */
static void the_value_is_a_field_or_the_whole_tuple(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"value: value", "v"},
        {"format: avro", "{\"key\":\"\",\"value\":\"v\",\"partition\":0,\"offset\":0}"}};
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_topology *topology = parse(cases[i][0]);
        assert_non_null(topology);
        sleet_buf value = {0};
        sleet_local *local = sleet_local_new(topology, "test", note_value, &value);
        assert_true(sleet_local_feed(local, &(sleet_record){.value = sleet_str_of("v")}, 1, 0, &err));
        assert_string_equal(sleet_buf_text(&value), cases[i][1]);
        sleet_buf_free(&value);
        sleet_local_free(local);
        sleet_topology_free(topology);
    }
}

static void wrong_options_are_named_with_their_line(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"key: id", "unknown input field \"id\""},
        {"value: valeu", "did you mean \"value\""},
        {"value: offset", "a string or bytes"},
        {"value: value, format: avro", "takes no format"},
        {"format: arvo", "did you mean \"avro\""},
        {"format: {schema: alert}", "needs a type"},
        {"format: {type: avro, shema: alert}", "did you mean \"schema\""},
        {"format: {type: avro, schema: none.avsc}", "none.avsc: cannot read"},
        {"format: {type: avro, schema: alert}", "\"alertId\" has no value"},
        {"format: {type: avro, registry: example.com}", "must be one URL"},
        {"format: {type: avro, registry: 'https://example.com', credentials: secret}", "USER:PASSWORD"},
        {"format: {type: avro, registry: 'https://example.com', token: \"secret\\n\"}", "line break"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        assert_null(parse(cases[i][0]));
        assert_contains(err.message, "copy.yaml:5: ");
        assert_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sink_publishes_what_the_spout_emits),
        cmocka_unit_test(the_value_is_a_field_or_the_whole_tuple),
        cmocka_unit_test(wrong_options_are_named_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
