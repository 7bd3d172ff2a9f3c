#include <math.h>
#include <stdlib.h>

#include <sleet/json.h>
#include <sleet/tuple.h>

#include "unit.h"

static sleet_buf out;
static sleet_json_reader *reader;
static sleet_json_value values[8];
static sleet_error err;

static int clean_up(void **unused)
{
    (void)unused;
    sleet_buf_free(&out);
    sleet_json_reader_free(reader);
    reader = NULL;
    return 0;
}

static void assert_written(const char *wanted)
{
    assert_string_equal(sleet_buf_text(&out), wanted);
    out.len = 0;
}

/* From a copy with no byte to spare, so that the sanitizer sees any read past the end. */
static bool read_json(sleet_str text)
{
    char *exact = sleet_alloc(text.len, 1);
    memcpy(exact, text.data, text.len);
    bool read = sleet_json_read(reader, (sleet_str){exact, text.len}, values, &err);
    free(exact);
    return read;
}

static void strings_are_escaped_and_repaired(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"", "\"\""},
        {"plain text, longer than a word", "\"plain text, longer than a word\""},
        {"a\"b\\c\n\r\t\x01\x1f\x7f", "\"a\\\"b\\\\c\\n\\r\\t\\u0001\\u001f\x7f\""},
        {"°℃🧊", "\"°℃🧊\""},
        {"x\xFFy", "\"x\uFFFDy\""},
        {"\xC0\x80", "\"\uFFFD\uFFFD\""},
        {"\xED\xA0\x80", "\"\uFFFD\uFFFD\uFFFD\""},
        {"\xE2\x84", "\"\uFFFD\uFFFD\""},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_json_write_string(&out, sleet_str_of(cases[i][0]));
        assert_written(cases[i][1]);
    }
}

static void any_bytes_make_valid_json(void **unused)
{
    (void)unused;
    reader = sleet_json_reader_new((const char *[]){"/0"}, 1);
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char bytes[40];
        sleet_str text = {bytes, random_below(&seed, sizeof bytes)};
        for (size_t i = 0; i < text.len; i++)
            bytes[i] = (char)(random_below(&seed, 8) ? 'a' : random_below(&seed, 256));
        out.len = 0;
        sleet_buf_append_text(&out, "[");
        sleet_json_write_string(&out, text);
        sleet_buf_append_text(&out, "]");
        assert_true(read_json(sleet_buf_str(&out)));
        assert_int_equal(sleet_str_equal(values[0].text, text), sleet_is_utf8(text));
    }
}

static void floats_are_short_and_look_like_floats(void **unused)
{
    (void)unused;
    static const struct {
        double value;
        const char *text;
    } cases[] = {{35, "35.0"},      {0, "0.0"},       {-18.1, "-18.1"},
                 {1e5, "100000.0"}, {1e-4, "0.0001"}, {0.1 + 0.2, "0.30000000000000004"},
                 {1e300, "1e+300"}, {NAN, "null"},    {-INFINITY, "null"}};
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_json_write_f64(&out, cases[i].value);
        assert_written(cases[i].text);
    }
}

static void floats_read_back_exactly(void **unused)
{
    (void)unused;
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        int exponent = round % 2 ? (int)random_below(&seed, 2000) - 1050 : (int)random_below(&seed, 90) - 60;
        double value = ldexp(random_below(&seed, UINT32_MAX) / -7.0, exponent);
        out.len = 0;
        sleet_json_write_f64(&out, value);
        assert_non_null(strpbrk(sleet_buf_text(&out), ".e"));
        assert_true(strtod(out.data, NULL) == value);
    }
}

static void hundredths_are_written_as_printf_would(void **unused)
{
    (void)unused;
    uint64_t seed = 3;
    for (int64_t round = -20000; round < 40000; round++) {
        int64_t hundredths =
            round < 20000 ? round : (int64_t)random_below(&seed, UINT32_MAX) * 50 + round % 50;
        double value = (double)hundredths / 100;
        char *wanted = sleet_format(hundredths % 10 ? "%.2f" : "%.1f", value);
        sleet_json_write_f64(&out, value);
        assert_written(wanted);
        free(wanted);

        sleet_json_write_f64(&out, nextafter(value, 1e20));
        assert_true(strtod(sleet_buf_text(&out), NULL) == nextafter(value, 1e20));
        out.len = 0;
    }
}

static void one_odd_byte_is_noticed_at_any_length_and_place(void **unused)
{
    (void)unused;
    char plain[40];
    memset(plain, 'a', sizeof plain);
    for (size_t len = 1; len <= sizeof plain; len++) {
        for (size_t at = 0; at < len; at++) {
            char odd[sizeof plain];
            memcpy(odd, plain, len);
            assert_true(sleet_str_equal((sleet_str){odd, len}, (sleet_str){plain, len}));
            odd[at] = '\xFF';
            assert_false(sleet_str_equal((sleet_str){odd, len}, (sleet_str){plain, len}));
            assert_false(sleet_is_utf8((sleet_str){odd, len}));
            odd[at] = '"';
            sleet_json_write_string(&out, (sleet_str){odd, len});
            assert_int_equal(out.len, len + 3);
            assert_memory_equal(out.data + 1 + at, "\\\"", 2);
            out.len = 0;
        }
    }
}

static void a_tuple_is_an_object(void **unused)
{
    (void)unused;
    static const sleet_field fields[] = {{"b", SLEET_BOOL},     {"i", SLEET_I64},     {"f", SLEET_F64},
                                         {"\"s", SLEET_STRING}, {"raw", SLEET_BYTES}, {0}};
    sleet_value row[] = {sleet_bool(true), sleet_i64(INT64_MIN), sleet_f64(2),
                         sleet_string(sleet_str_of("x")), sleet_bytes((sleet_str){0})};
    sleet_json_write_tuple(&out, &(sleet_tuple){fields, row, SLEET_COUNT(row)});
    assert_written("{\"b\":true,\"i\":-9223372036854775808,\"f\":2.0,\"\\\"s\":\"x\",\"raw\":\"\"}");
}

static void names_and_pointers_find_their_values(void **unused)
{
    (void)unused;
    const char *sources[] = {"a/b", "/a/b", "/a/list/1", "/a~1b", "/a/list/2", "/a/b/deeper", "/~0", "twice"};
    reader = sleet_json_reader_new(sources, SLEET_COUNT(sources));
    assert_true(read_json(sleet_str_of(
        "\xEF\xBB\xBF{\"twice\":1,\"a/b\":18446744073709551615,\"a\":{\"b\":2.5,\"list\":[0,null]},"
        "\"~\":true,\"tw\\u0069ce\":\"\\u00b0\"}\r\n")));
    static const sleet_json_kind kinds[] = {SLEET_JSON_U64,  SLEET_JSON_F64,    SLEET_JSON_NULL,
                                            SLEET_JSON_U64,  SLEET_JSON_ABSENT, SLEET_JSON_ABSENT,
                                            SLEET_JSON_BOOL, SLEET_JSON_STRING};
    for (size_t i = 0; i < SLEET_COUNT(kinds); i++)
        assert_int_equal(values[i].kind, kinds[i]);
    assert_true(values[0].u64 == UINT64_MAX && values[1].f64 == 2.5);
    assert_true(sleet_str_equal(values[7].text, sleet_str_of("°")));

    assert_true(read_json(sleet_str_of("{}")));
    for (size_t i = 0; i < SLEET_COUNT(kinds); i++)
        assert_int_equal(values[i].kind, SLEET_JSON_ABSENT);
}

static void faults_anywhere_are_malformed(void **unused)
{
    (void)unused;
    static const char *const texts[] = {"",
                                        " ",
                                        "7",
                                        "[1]",
                                        "null",
                                        "{\"a\":1",
                                        "{\"a\":1}x",
                                        "{\"a\":1}{}",
                                        "{\"a\":1,}",
                                        "{\"a\":1,\"b\":tru}",
                                        "{\"a\":NaNa}",
                                        "{NaN:1}",
                                        "{1e999 :1}",
                                        "{\"a\":1e999,}",
                                        "{\"a\":01e999}",
                                        "{\"a\":1.e999}",
                                        "{\"a\":+1e999}",
                                        "{\"a\":1e999e}",
                                        "{\"a\":-}",
                                        "{\"a\":089014103211118510720}",
                                        "{\"a\":1e999 1}",
                                        "{\"a\":\"\\ud83d\\x\"}",
                                        "{\"a\":\"\\ud8zz\"}",
                                        "{\"a\":\"\\ud8\"}",
                                        "{\"b\":\"\xFF\"}",
                                        "{'a':1}"};
    reader = sleet_json_reader_new((const char *[]){"a"}, 1);
    for (size_t i = 0; i < SLEET_COUNT(texts); i++) {
        assert_false(read_json(sleet_str_of(texts[i])));
        assert_string_equal(err.reason, "malformed");
    }
    assert_true(sleet_json_is_valid(reader, sleet_str_of("7")));
    assert_false(sleet_json_is_valid(reader, sleet_str_of("7 8")));
}

static void huge_numbers_and_lone_surrogates_are_mended(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"89014103211118510720", "89014103211118510720"},
        {"-9223372036854775809", "-9223372036854775809"},
        {"NaN", "NaN"},
        {"nan", "nan"},
        {"Infinity", "Infinity"},
        {"-Infinity", "-Infinity"},
        {"1e999", "1e999"},
        {"-1.5E+999", "-1.5E+999"},
        {"\"cut \\ud83d\"", "cut \uFFFD"},
        {"\"\\uDE00\\ud83d\\ud83d\\ude00\"", "\uFFFD\uFFFD😀"},
        {"\"\\\\ud83d \\\" 1e999 \\ud83d\\u0041\"", "\\ud83d \" 1e999 \uFFFDA"},
    };
    reader = sleet_json_reader_new((const char *[]){"a", "/b/0", "/b/1", "/b/2"}, 4);
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        char *text =
            sleet_format("{\"a\":%s ,\"b\":[18446744073709551615,-9223372036854775808,1e-999]}", cases[i][0]);
        assert_true(read_json(sleet_str_of(text)));
        free(text);
        assert_int_equal(values[0].kind, SLEET_JSON_STRING);
        assert_true(sleet_str_equal(values[0].text, sleet_str_of(cases[i][1])));
        assert_int_equal(values[1].kind, SLEET_JSON_U64);
        assert_int_equal(values[2].kind, SLEET_JSON_I64);
        assert_int_equal(values[3].kind, SLEET_JSON_F64);
    }
}

static bool read_nested(size_t depth)
{
    out.len = 0;
    for (size_t i = 0; i < depth; i++)
        sleet_buf_append_text(&out, "{\"a\":");
    sleet_buf_append_text(&out, "1");
    for (size_t i = 0; i < depth; i++)
        sleet_buf_append_text(&out, "}");
    return read_json(sleet_buf_str(&out));
}

static void the_limits_are_as_stated(void **unused)
{
    (void)unused;
    reader = sleet_json_reader_new(NULL, 0);
    assert_true(read_nested(SLEET_JSON_DEPTH_MAX));
    assert_false(read_nested(SLEET_JSON_DEPTH_MAX + 1));
    assert_contains(err.message, "nested deeper than 128");
    assert_false(read_nested(SLEET_JSON_BYTES_MAX / 6 + 1));
    assert_contains(err.message, "longer than");
    assert_true(read_nested(1));
}

static void quoted_numbers_are_whole_and_finite(void **unused)
{
    (void)unused;
    sleet_json_value value;
    assert_true(sleet_json_parse_number(sleet_str_of("+1700000000123456789"), &value));
    assert_true(value.kind == SLEET_JSON_I64 && value.i64 == 1700000000123456789);
    assert_true(sleet_json_parse_number(sleet_str_of("-04.5e1"), &value));
    assert_true(value.kind == SLEET_JSON_F64 && value.f64 == -45);
    static const char *const texts[] = {"", "+", "+-1", "4,5", "4.5C", "nan", "inf", "1e999", "0x10"};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        assert_false(sleet_json_parse_number(sleet_str_of(texts[i]), &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(strings_are_escaped_and_repaired, clean_up),
        cmocka_unit_test_teardown(any_bytes_make_valid_json, clean_up),
        cmocka_unit_test_teardown(floats_are_short_and_look_like_floats, clean_up),
        cmocka_unit_test_teardown(floats_read_back_exactly, clean_up),
        cmocka_unit_test_teardown(hundredths_are_written_as_printf_would, clean_up),
        cmocka_unit_test_teardown(one_odd_byte_is_noticed_at_any_length_and_place, clean_up),
        cmocka_unit_test_teardown(a_tuple_is_an_object, clean_up),
        cmocka_unit_test_teardown(names_and_pointers_find_their_values, clean_up),
        cmocka_unit_test_teardown(faults_anywhere_are_malformed, clean_up),
        cmocka_unit_test_teardown(huge_numbers_and_lone_surrogates_are_mended, clean_up),
        cmocka_unit_test_teardown(the_limits_are_as_stated, clean_up),
        cmocka_unit_test_teardown(quoted_numbers_are_whole_and_finite, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
