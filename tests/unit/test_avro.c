/* Schema resolution, hostile bytes, and writing. */
#include <math.h>

#include "avro/reader.h"
#include "avro/writer.h"
#include "unit.h"

#define BYTES(literal) ((sleet_str){literal, sizeof(literal) - 1})
#define RECORD(fields) "{'type':'record','name':'R','fields':[" fields "]}"
#define FIELD(type) RECORD("{'name':'a','type':" type "}")
#define ENUM(rest) "{'type':'enum','name':'E','symbols':" rest "}"
#define LOGICAL(type, name) "{'type':'" type "','logicalType':'" name "'}"
#define CHAIN RECORD("{'name':'next','type':['null','R']}")

static sleet_error err;

/* Single quotes stand for double ones. */
static const char *requote(sleet_buf *out, const char *text)
{
    for (out->len = 0; *text; text++)
        sleet_buf_append(out, *text == '\'' ? "\"" : text, 1);
    return sleet_buf_text(out);
}

static sleet_avro_schema *try_parse(const char *text)
{
    sleet_buf json = {0};
    sleet_avro_schema *schema =
        sleet_avro_schema_parse((sleet_str[]){sleet_str_of(requote(&json, text))}, 1, &err);
    sleet_buf_free(&json);
    return schema;
}

static sleet_avro_schema *parse(const char *text)
{
    sleet_avro_schema *schema = try_parse(text);
    if (!schema)
        fail_msg("%s: %s", text, err.message);
    return schema;
}

typedef struct example {
    const char *writer;
    const char *reader;
    sleet_str bytes;
    const char *expected; /* The JSON, or part of the error. */
} example;

static void check(const example *examples, size_t count, const char *reason)
{
    sleet_avro_reader *reader = sleet_avro_reader_new(NULL, 0);
    sleet_buf expected = {0};
    for (const example *each = examples; each < examples + count; each++) {
        sleet_avro_schema *written = parse(each->writer);
        sleet_avro_schema *wanted = each->reader ? parse(each->reader) : NULL;
        sleet_str json = {"", 0};
        bool ok =
            sleet_avro_read_json(reader, sleet_avro_resolve(written, wanted), each->bytes, &json, NULL, &err);
        requote(&expected, each->expected);
        if (reason ? ok : !ok || !sleet_str_equal(json, sleet_buf_str(&expected)))
            fail_msg("%s: got %.*s, not %s (%s)", each->writer, (int)json.len, json.data, expected.data,
                     err.message);
        if (reason) {
            assert_string_equal(err.reason, reason);
            assert_contains(err.message, expected.data);
        }
        sleet_avro_schema_free(written);
        sleet_avro_schema_free(wanted);
    }
    sleet_buf_free(&expected);
    sleet_avro_reader_free(reader);
}

static void values_read_as_json(void **unused)
{
    (void)unused;
    const example examples[] = {
        {"'long'", NULL, BYTES("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), "-9223372036854775808"},
        {"'float'", NULL, BYTES("\x9a\x99\x01\x41"), "8.1"},
        {"'float'", NULL, BYTES("\0\0\xc0\x7f"), "'NaN'"},
        {"'double'", NULL, BYTES("\0\0\0\0\0\0\xf0\xff"), "'-Infinity'"},
        {"'bytes'", NULL, BYTES("\x04z\xe9"), "'zé'"},
        {"{'type':'array','items':'boolean'}", NULL, BYTES("\x02\x01\x03\x04\0\x01\0"), "[true,false,true]"},
        {"{'type':'map','values':['null','int']}", NULL, BYTES("\x04\0\0\x02k\x02\x06\0"), "{'':null,'k':3}"},
        {CHAIN, NULL, BYTES("\x02\0"), "{'next':{'next':null}}"},
        {LOGICAL("long", "timestamp-micros"), NULL, BYTES("\x80\x80\x80\x80\x80\x80\x80\x05"),
         "1407374883553"},
        {LOGICAL("long", "timestamp-millis"), NULL, BYTES("\xd0\x0f"), "'1970-01-01T00:00:01.000Z'"},
        {LOGICAL("long", "timestamp-nanos"), NULL, BYTES("\x01"), "'1969-12-31T23:59:59.999Z'"},
        {LOGICAL("long", "local-timestamp-millis"), NULL, BYTES("\x02"), "'1970-01-01T00:00:00.001'"},
        {"{'type':'fixed','name':'F','size':17,'logicalType':'decimal'}", NULL,
         BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\0"), "256"},
        {LOGICAL("int", "date"), NULL, BYTES("\x3e"), "'1970-02-01'"},
        {LOGICAL("int", "timestamp-millis"), NULL, BYTES("\x02"), "1"},
        {"{'type':'bytes','logicalType':'decimal','precision':4,'scale':2}", NULL, BYTES("\x04\xf8\xc6"),
         "-18.5"},
    };
    check(examples, SLEET_COUNT(examples), NULL);
}

static void schemas_evolve(void **unused)
{
    (void)unused;
    const example examples[] = {
        {"'int'", "'double'", BYTES("\x06"), "3.0"},
        {"'bytes'", "'string'", BYTES("\x04\xc3\xa9"), "'é'"},
        {"'int'", "['null','double','int']", BYTES("\x06"), "3"},
        {"['null','int']", "'long'", BYTES("\x02\x06"), "3"},
        {"['null','float']", "['double','null']", BYTES("\0"), "null"},
        {ENUM("['A','B']"), ENUM("['B','C','A']"), BYTES("\x02"), "'B'"},
        {ENUM("['A','B']"), ENUM("['A','X'],'default':'X'"), BYTES("\x02"), "'X'"},
        {FIELD("'int'"), RECORD("{'name':'b','type':'int','aliases':['a']}"), BYTES("\x06"), "{'b':3}"},
        {FIELD("'int'"), "{'type':'record','name':'x.New','aliases':['y.R'],'fields':[]}", BYTES("\x06"),
         "{}"},
        {RECORD("{'name':'gone','type':{'type':'array','items':'string'}},{'name':'a','type':'int'}"),
         FIELD("'int'"), BYTES("\x02\x02z\0\x06"), "{'a':3}"},
        {RECORD(""), FIELD("'double','default':2"), BYTES(""), "{'a':2.0}"},
        {RECORD(""), FIELD("['null','string'],'default':null"), BYTES(""), "{'a':null}"},
        {RECORD(""), FIELD("'bytes','default':'\\u0000\\u00ff'"), BYTES(""), "{'a':'\\u0000ÿ'}"},
        {RECORD(""),
         FIELD(
             "{'type':'map','values':{'type':'array','items':" ENUM("['A','B']") "}},'default':{'k':['B']}"),
         BYTES(""), "{'a':{'k':['B']}}"},
        {CHAIN, RECORD("{'name':'next','type':['R','null']},{'name':'n','type':'int','default':1}"),
         BYTES("\x02\0"), "{'next':{'next':null,'n':1},'n':1}"},
        {LOGICAL("long", "timestamp-micros"), LOGICAL("long", "timestamp-millis"), BYTES("\xd0\x0f"),
         "'1970-01-01T00:00:00.001Z'"},
    };
    check(examples, SLEET_COUNT(examples), NULL);
}

static void what_does_not_resolve_is_named(void **unused)
{
    (void)unused;
    const example examples[] = {
        {FIELD("'long'"), FIELD("'int'"), BYTES("\x02"), "a: long cannot be read as int"},
        {RECORD(""), FIELD("'int'"), BYTES(""), "a was not written, and has no default"},
        {"['null','int']", "'int'", BYTES("\0"), "null cannot be read as int"},
        {ENUM("['A','B']"), ENUM("['A']"), BYTES("\x02"), "symbol"},
        {RECORD(""), "{'type':'record','name':'S','fields':[]}", BYTES(""), "R cannot be read as S"},
        {"{'type':'fixed','name':'F','size':1}", "{'type':'fixed','name':'F','size':2}", BYTES("z"),
         "F cannot"},
    };
    check(examples, SLEET_COUNT(examples), "incompatible_schema");
}

static void hostile_bytes_are_refused(void **unused)
{
    (void)unused;
    char chain[10000];
    memset(chain, 2, sizeof chain);
    const example examples[] = {
        {"'string'", NULL, BYTES("\xfe\xff\xff\xff\xff\xff\xff\xff\x7fz"), "cut short"},
        {"'string'", NULL, BYTES("\x01z"), "cut short"},
        {"'string'", NULL, BYTES("\x02\xff"), "UTF-8"},
        {"'double'", NULL, BYTES("1234567"), "cut short"},
        {"'int'", NULL, BYTES("\x80\x80\x80\x80\x10"), "out of range"},
        {"'int'", NULL, BYTES("\x02\x02"), "left over"},
        {"'boolean'", NULL, BYTES("\x02"), "out of range"},
        {"['null','int']", NULL, BYTES("\x04"), "out of range"},
        {ENUM("['A']"), NULL, BYTES("\x01"), "out of range"},
        {"{'type':'array','items':'null'}", NULL, BYTES("\xfe\xff\xff\xff\xff\xff\x7f\0"), "more values"},
        {CHAIN, NULL, {chain, sizeof chain}, "nested"},
        {FIELD("'R'"), NULL, BYTES(""), "nested"},
    };
    check(examples, SLEET_COUNT(examples), "malformed");
}

static void bad_schemas_are_refused(void **unused)
{
    (void)unused;
    static const char *const texts[] = {"",
                                        "{",
                                        "'nothing'",
                                        "[" ENUM("['A']") "," ENUM("['A']") "]",
                                        FIELD("'Other'"),
                                        "{'type':'record','name':'R'}",
                                        RECORD("{'name':'a','type':'int'},{'name':'a','type':'long'}")};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        if (try_parse(texts[i]))
            fail_msg("took %s", texts[i]);
}

static void sources_pick_as_they_do_from_json(void **unused)
{
    (void)unused;
    sleet_avro_schema *schema =
        parse(RECORD("{'name':'a','type':{'type':'array','items':'int'}},"
                     "{'name':'m','type':['null',{'type':'map','values':'string'}]}"));
    const sleet_avro_plan *plan = sleet_avro_resolve(schema, NULL);
    const char *const sources[] = {"/a/1", "/m/x~1y", "a", "/a/2", "z", "/a/1"};
    sleet_avro_reader *reader = sleet_avro_reader_new(sources, SLEET_COUNT(sources));
    sleet_json_value values[SLEET_COUNT(sources)];
    assert_true(sleet_avro_read(reader, plan, BYTES("\x04\x02\x0e\0\x02\x02\x06x/y\x02v\0"), values, &err));
    assert_int_equal(values[0].i64, 7);
    assert_true(sleet_str_equal(values[1].text, sleet_str_of("v")));
    assert_int_equal(values[2].kind, SLEET_JSON_ARRAY);
    assert_int_equal(values[3].kind, SLEET_JSON_ABSENT);
    assert_int_equal(values[4].kind, SLEET_JSON_ABSENT);
    assert_int_equal(values[5].i64, 7);

    assert_true(sleet_avro_read(reader, plan, BYTES("\0\0"), values, &err));
    assert_int_equal(values[0].kind, SLEET_JSON_ABSENT);
    assert_int_equal(values[1].kind, SLEET_JSON_ABSENT);
    sleet_avro_reader_free(reader);
    sleet_avro_schema_free(schema);
}

static void tuples_are_written_by_field_name(void **unused)
{
    (void)unused;
    const struct {
        const char *schema;
        sleet_value value;
        sleet_str bytes;
        const char *problem;
    } cases[] = {
        {FIELD("['null','long']"), sleet_i64(-2), BYTES("\x02\x03"), NULL},
        {FIELD(LOGICAL("long", "timestamp-micros")), sleet_i64(1), BYTES("\xd0\x0f"), NULL},
        {FIELD("'float'"), sleet_f64(8.1), BYTES("\x9a\x99\x01\x41"), NULL},
        {FIELD("['double','null']"), sleet_f64(NAN), BYTES("\x02"), NULL},
        {FIELD(ENUM("['A','B']")), sleet_string(BYTES("B")), BYTES("\x02"), NULL},
        {RECORD("{'name':'b','type':'string','default':'z'}"), sleet_bool(true), BYTES("\x02z"), NULL},
        {FIELD(ENUM("['A','B']")), sleet_string(BYTES("C")), .problem = "does not fit"},
        {FIELD("'int'"), sleet_i64(INT64_MAX), .problem = "does not fit"},
        {FIELD("'string'"), sleet_bytes(BYTES("\xff")), .problem = "does not fit"},
        {FIELD("'long'"), sleet_f64(1), .problem = "cannot hold"},
        {RECORD("{'name':'b','type':'int'}"), sleet_i64(1), .problem = "no default"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_avro_schema *schema = parse(cases[i].schema);
        const sleet_avro_writer *writer =
            sleet_avro_writer_new(schema, (sleet_field[]){{"a", cases[i].value.type}, {0}}, &err);
        sleet_buf out = {0};
        assert_int_equal(writer && sleet_avro_write(writer, &cases[i].value, &out, &err), !cases[i].problem);
        if (cases[i].problem)
            assert_contains(err.message, cases[i].problem);
        else
            assert_true(sleet_str_equal(sleet_buf_str(&out), cases[i].bytes));
        sleet_buf_free(&out);
        sleet_avro_schema_free(schema);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_read_as_json),
        cmocka_unit_test(schemas_evolve),
        cmocka_unit_test(what_does_not_resolve_is_named),
        cmocka_unit_test(hostile_bytes_are_refused),
        cmocka_unit_test(bad_schemas_are_refused),
        cmocka_unit_test(sources_pick_as_they_do_from_json),
        cmocka_unit_test(tuples_are_written_by_field_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
