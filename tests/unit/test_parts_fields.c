/* The parse, filter and project bolts. */
#include <stdio.h>

#include "parts_rig.h"
#include "topology/topology.h"

#define PARSE(options) "- {id: it, type: parse, inputs: [{from: in}], " options "}\n" PARTS_SINK
#define AFTER_PARSE(options)                                                                                 \
    "- {id: parse, type: parse, inputs: [{from: in}], fields: {s: string, i: int, f: float, b: bool}}\n"     \
    "- {id: it, inputs: [{from: parse}], " options "}\n" PARTS_SINK

static parts_rig rig;
static char bolts[1024];

static void a_value_is_converted_without_loss_or_rejected(void **unused)
{
    (void)unused;
    static const char *const cases[][3] = {
        {"string", "' é '", "' é '"},
        {"string", "''", "''"},
        {"string", "18446744073709551615", "'18446744073709551615'"},
        {"string", "-7", "'-7'"},
        {"string", "true", "'true'"},
        {"string", "1.10", "!malformed"},
        {"string", "[]", "!malformed"},
        {"string", "null", "!missing_field"},
        {"int", "-9223372036854775808", "-9223372036854775808"},
        {"int", "' 12 '", "12"},
        {"int", "1e3", "1000"},
        {"int", "1.5", "!malformed"},
        {"int", "9007199254740993.0", "!malformed"},
        {"int", "9223372036854775808", "!malformed"},
        {"int", "true", "!malformed"},
        {"int", "' '", "!missing_field"},
        {"float", "3", "3.0"},
        {"float", "'-2.5'", "-2.5"},
        {"float", "'NaN'", "!malformed"},
        {"float", "'1,5'", "!malformed"},
        {"bool", "false", "false"},
        {"bool", "'True'", "true"},
        {"bool", "1", "!malformed"},
        {"time", "'1970-01-01T02:00:01+02:00'", "1000"},
        {"time", "1700000000", "1700000000000"},
        {"time", "'soon'", "!malformed"},
        {"time", "1e300", "!malformed"},
        {"present", "{}", "true"},
        {"present", "null", "false"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        char json[64];
        char expected[64];
        snprintf(bolts, sizeof bolts, PARSE("fields: {x: %s}"), cases[i][0]);
        snprintf(json, sizeof json, "{'x':%s}", cases[i][1]);
        snprintf(expected, sizeof expected, cases[i][2][0] == '!' ? "%s" : "{'x':%s}", cases[i][2]);
        parts_open(&rig, NULL, bolts);
        parts_assert_gives(&rig, json, expected);
        parts_close(&rig);
    }
}

static void a_default_stands_for_an_absent_value_but_not_for_a_wrong_one(void **unused)
{
    (void)unused;
    parts_open(&rig, NULL,
               PARSE("keep: key, timezone: '+01:00', fields: {n: {type: int, from: /a/0, default: -1}, "
                     "s: {type: string, default: ''}, t: {type: time, default: '1970-01-01 01:00:02'}}"));
    parts_assert_gives(&rig, "{'a':[5],'s':'x','t':3}", "{'n':5,'s':'x','t':3000,'key':'k'}");
    parts_assert_gives(&rig, "{'a':null,'s':null}", "{'n':-1,'s':'','t':2000,'key':'k'}");
    parts_assert_gives(&rig, "{'a':['five']}", "!malformed");
    parts_assert_gives(&rig, "{'a':", "!malformed");
    parts_close(&rig);
}

static void a_record_is_skipped_only_if_it_surely_fails_the_condition(void **unused)
{
    (void)unused;
    parts_open(&rig, NULL,
               PARSE("fields: {event: string, amount: int}, "
                     "where: [{field: event, equals: sale}, {not: {field: amount, below: 10}}]"));
    parts_assert_gives(&rig, "{'event':'sale','amount':10}", "{'event':'sale','amount':10}");
    parts_assert_gives(&rig, "{'event':'sale','amount':9}", "");
    parts_assert_gives(&rig, "{'event':'view'}", "");
    parts_assert_gives(&rig, "{'event':'view','amount':[]}", "");
    parts_assert_gives(&rig, "{'event':'sale'}", "!missing_field");
    parts_assert_gives(&rig, "{'event':'sale','amount':[]}", "!malformed");
    parts_assert_gives(&rig, "{'amount':10}", "!missing_field");
    parts_close(&rig);
}

static void avro_is_read_once_the_service_has_started(void **unused)
{
    (void)unused;
    parts_open(&rig, NULL,
               PARSE("fields: {deviceId: string, temperature: float, timestamp: int}, "
                     "format: {type: avro, schema: '" SLEET_SOURCE_DIR "/schemas/reading.avsc'}"));
    const char *reading = "{'deviceId':'d','temperature':2.0,'timestamp':3}";
    parts_assert_gives(&rig, reading, reading);

    const sleet_node *node = &rig.topology->graph.nodes[1];
    sleet_error err;
    assert_true(node->component->start(node->config, &err));
    static const char bytes[] = {2, 'd', 0, 0, 0, 0, 0, 0, 0, 0x40, 6, 0, 0, 0};
    parts_feed_bytes(&rig, (sleet_str){bytes, sizeof bytes});
    parts_assert_published(&rig, reading);
    parts_feed_bytes(&rig, (sleet_str){bytes, 5});
    parts_assert_published(&rig, "!malformed");
    parts_close(&rig);
}

static void a_filter_sends_each_tuple_to_one_of_its_streams(void **unused)
{
    (void)unused;
    static const struct {
        const char *where;
        const char *passed; /* Of the records below, by their `i`. */
    } cases[] = {
        {"{field: i, equals: 2}", "2"},
        {"{field: i, not_equals: 2}", "13"},
        {"{field: i, above: 2}", "3"},
        {"{field: i, at_least: 2}", "23"},
        {"{field: f, below: 2}", "1"},
        {"{field: f, at_most: 2}", "12"},
        {"{field: i, above: 1, below: 3}", "2"},
        {"{field: i, above: {field: f}}", "1"},
        {"{field: b, equals: true}", "13"},
        {"{field: s, equals: ''}", "3"},
        {"{field: s, above: a}", "12"},
        {"{field: i, in: [9, 3, 7, 1]}", "13"},
        {"{field: s, not_in: [né, '']}", "1"},
        {"{field: s, in: []}", ""},
        {"{field: s, matches: '*@example.com'}", "1"},
        {"{field: s, matches: ['n?', 'x*']}", "2"},
        {"{or: [{field: i, equals: 1}, {field: f, above: 3}]}", "13"},
        {"{and: [{field: b, equals: true}, {not: {field: i, equals: 1}}]}", "3"},
        {"{not: [{field: b, equals: true}, {field: i, equals: 1}]}", "23"},
    };
    static const char *const records[] = {
        "{'s':'a@example.com','i':1,'f':0.5,'b':true}",
        "{'s':'né','i':2,'f':2.0,'b':false}",
        "{'s':'','i':3,'f':3.5,'b':true}",
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        snprintf(
            bolts, sizeof bolts,
            AFTER_PARSE("type: filter, where: %s") "- {id: rest, type: project, fields: [], constants: "
                                                   "{to: rest}, inputs: [{from: it, stream: unmatched}]}\n"
                                                   "- {id: others, type: kafka_sink, topic: out, inputs: "
                                                   "[{from: rest}]}\n",
            cases[i].where);
        parts_open(&rig, NULL, bolts);
        for (int n = 0; n < 3; n++)
            parts_assert_gives(&rig, records[n],
                               strchr(cases[i].passed, '1' + n) ? records[n] : "{'to':'rest'}");
        parts_close(&rig);
    }
}

static void a_pattern_sees_the_whole_of_a_long_text_or_one_with_a_zero_byte(void **unused)
{
    (void)unused;
    parts_open(&rig, NULL,
               "- {id: keep, type: filter, inputs: [{from: in}], "
               "where: {field: value, matches: '*a*a*a*a*a*a*a*a*[b]'}}\n"
               "- {id: it, type: project, inputs: [{from: keep}], fields: offset}\n" PARTS_SINK);
    static char text[50000];
    memset(text, 'a', sizeof text);
    parts_feed_bytes(&rig, (sleet_str){text, sizeof text});
    text[sizeof text - 1] = 'b';
    parts_feed_bytes(&rig, (sleet_str){text, sizeof text});
    parts_feed_bytes(&rig, (sleet_str){"aaaaaaaab\0c", 11});
    parts_assert_published(&rig, "{'offset':2}");
    parts_close(&rig);
}

static void project_picks_orders_and_renames(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {AFTER_PARSE("type: project, fields: [b, {n: i}, i], constants: {c: web}"),
         "{'b':true,'n':1,'i':1,'c':'web'}"},
        {AFTER_PARSE("type: project, fields: {i: f, f: i}"), "{'i':0.5,'f':1}"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        parts_open(&rig, NULL, cases[i][0]);
        parts_assert_gives(&rig, "{'s':'x','i':1,'f':0.5,'b':true}", cases[i][1]);
        parts_close(&rig);
    }
}

static void mistakes_are_found_when_the_file_loads(void **unused)
{
    (void)unused;
    static const char *const parsing[][2] = {
        {PARSE("fields: [a]"), "must map names to types"},
        {PARSE("fields: {a: flaot}"), "unknown type \"flaot\": did you mean \"float\"?"},
        {PARSE("fields: {a: {from: b}}"), "needs a type"},
        {PARSE("fields: {a: {type: int, form: b}}"), "did you mean \"from\"?"},
        {PARSE("fields: {a: {type: int, default: ''}}"), "must be a whole number"},
        {PARSE("fields: {a: {type: time, default: soon}}"), "must be an ISO 8601 time"},
        {PARSE("fields: {a: {type: present, default: true}}"), "takes no default"},
        {PARSE("fields: {key: int}, keep: [key]"), "two fields named \"key\""},
        {PARSE("fields: {a: int}, field: offset"), "\"offset\" is int"},
        {PARSE("fields: {a: int}, timezone: Nowhere/Land"), "Nowhere/Land"},
    };
    static const char *const later[][2] = {
        {AFTER_PARSE("type: filter, where: i > 3"), "expected a condition"},
        {AFTER_PARSE("type: filter, where: {field: nope, equals: 1}"), "unknown input field \"nope\""},
        {AFTER_PARSE("type: filter, where: {field: i, equal: 1}"), "did you mean \"equals\"?"},
        {AFTER_PARSE("type: filter, where: {field: i}"), "needs a test"},
        {AFTER_PARSE("type: filter, where: {above: 1}"), "needs \"field\""},
        {AFTER_PARSE("type: filter, where: {field: i, in: [1, x]}"), "must be a whole number"},
        {AFTER_PARSE("type: filter, where: {field: i, in: 1}"), "must be a list"},
        {AFTER_PARSE("type: filter, where: {field: s, equals: [a]}"), "must be a single value"},
        {AFTER_PARSE("type: filter, where: {field: i, matches: '1*'}"), "\"i\" is int"},
        {AFTER_PARSE("type: filter, where: {field: i, equals: {field: s}}"), "cannot compare"},
        {AFTER_PARSE("type: filter, where: {or: []}"), "is empty"},
        {AFTER_PARSE("type: project, fields: [nope]"), "unknown input field"},
        {AFTER_PARSE("type: project, fields: []"), "fields is empty"},
        {AFTER_PARSE("type: project, fields: [s, {s: i}]"), "two fields named \"s\""},
    };
    for (size_t i = 0; i < SLEET_COUNT(parsing); i++)
        parts_assert_refused(NULL, parsing[i][0], 5, parsing[i][1]);
    for (size_t i = 0; i < SLEET_COUNT(later); i++)
        parts_assert_refused(NULL, later[i][0], 6, later[i][1]);

    sleet_buf wide = {0};
    sleet_buf_append_text(&wide, "- {id: it, type: parse, inputs: [{from: in}], fields: {");
    for (int i = 0; i <= SLEET_FIELDS_MAX; i++)
        sleet_buf_printf(&wide, "f%d: int, ", i);
    sleet_buf_append_text(&wide, "}}\n");
    parts_assert_refused(NULL, sleet_buf_text(&wide), 5, "at most 64 fields");
    sleet_buf_free(&wide);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_converted_without_loss_or_rejected),
        cmocka_unit_test(a_default_stands_for_an_absent_value_but_not_for_a_wrong_one),
        cmocka_unit_test(a_record_is_skipped_only_if_it_surely_fails_the_condition),
        cmocka_unit_test(avro_is_read_once_the_service_has_started),
        cmocka_unit_test(a_filter_sends_each_tuple_to_one_of_its_streams),
        cmocka_unit_test(a_pattern_sees_the_whole_of_a_long_text_or_one_with_a_zero_byte),
        cmocka_unit_test(project_picks_orders_and_renames),
        cmocka_unit_test(mistakes_are_found_when_the_file_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
