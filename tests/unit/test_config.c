#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <sleet/config.h>

#include "unit.h"

#define SECRET "hunter2"

struct example {
    const char *input;
    const char *expected;
};

static sleet_config *parse_bytes(sleet_str text)
{
    sleet_error err = {0};
    sleet_config *root = sleet_config_parse("c.yaml", text, &err);
    assert_string_equal(err.message, "");
    assert_non_null(root);
    return root;
}

static sleet_config *parse(const char *text)
{
    return parse_bytes(sleet_str_of(text));
}

static void assert_error(const sleet_error *err, const char *expected)
{
    assert_int_equal(err->kind, SLEET_ERR_CONFIG);
    assert_contains(err->message, expected);
    assert_null(strstr(err->message, SECRET));
}

static void assert_refused(const char *text, const char *expected)
{
    sleet_error err = {0};
    if (sleet_config_parse("c.yaml", sleet_str_of(text), &err))
        fail_msg("accepted: %.200s", text);
    assert_error(&err, expected);
}

static void repeat(sleet_buf *buf, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++)
        sleet_buf_append_text(buf, text);
}

static int set_environment(void **state)
{
    return setenv("SET", "value", 1) | setenv("EMPTY", "", 1) | unsetenv("UNSET") |
           setenv("TRICKY", "${SET} #: [a, {b}]\nc: d", 1) | setenv("WORD", "null", 1);
}

static void tree_keeps_order_names_and_lines(void **state)
{
    sleet_config *root = parse("# note\nz: 1\nlist:\n  - a\n  - {k: v}\nnone:\n");
    assert_int_equal(root->count, 3);
    assert_string_equal(root->items[0].name, "z");
    const sleet_config *list = sleet_config_get(root, "list");
    assert_int_equal(list->kind, SLEET_CONFIG_LIST);
    assert_int_equal(list->line, 3);
    assert_null(list->items[0].name);
    assert_int_equal(list->items[1].line, 5);
    assert_string_equal(list->items[1].file, "c.yaml");
    assert_string_equal(sleet_config_get(&list->items[1], "k")->text, "v");
    assert_null(sleet_config_get(root, "none"));
    assert_null(sleet_config_get(root, "absent"));
    assert_null(sleet_config_get(list, "k"));
    assert_null(sleet_config_get(NULL, "k"));
    sleet_config_free(root);
}

static void empty_files_are_empty_maps(void **state)
{
    const char *files[] = {"", "\n\n", "# note\n", "---\n", "\xef\xbb\xbf", "{}"};
    for (size_t i = 0; i < SLEET_COUNT(files); i++) {
        sleet_config *root = parse(files[i]);
        assert_int_equal(root->kind, SLEET_CONFIG_MAP);
        assert_int_equal(root->count, 0);
        sleet_config_free(root);
    }
}

static void variables_are_replaced_once(void **state)
{
    static const struct example examples[] = {
        {"a: x${SET}y${SET}", "xvalueyvalue"},
        {"a: ${EMPTY}", ""},
        {"a: ${SET:-other}", "value"},
        {"a: ${EMPTY:-other}", "other"},
        {"a: ${UNSET:-redis://h:1}", "redis://h:1"},
        {"a: ${UNSET:-${EMPTY:-}x}", "x"},
        {"a: ${UNSET:-${SET:-}x}y", "valuexy"},
        {"a: ${SET:-${UNSET}}", "value"},
        {"a: ${TRICKY}", "${SET} #: [a, {b}]\nc: d"},
        {"a: ${UNSET:-${TRICKY}}", "${SET} #: [a, {b}]\nc: d"},
        {"a: $${SET}", "${SET}"},
        {"a: ${UNSET:-$${SET}x}y", "${SET}xy"},
        {"a: ${SET:-$${SET}x}y", "valuey"},
        {"a: pa$$word$ $SET}", "pa$$word$ $SET}"},
        {"{a: '${SET}'} # ${UNSET}", "value"},
        {"a: ${WORD}", "null"},
        {"a: 'null'", "null"},
        {"a: null", ""},
        {"a: ~", ""},
    };
    for (size_t i = 0; i < SLEET_COUNT(examples); i++) {
        sleet_config *root = parse(examples[i].input);
        assert_int_equal(root->count, 1);
        assert_string_equal(root->items[0].text, examples[i].expected);
        sleet_config_free(root);
    }
}

static void bad_files_name_line_and_cause(void **state)
{
    static const struct example examples[] = {
        {"a: 1\nb: " SECRET "${UNSET}", "c.yaml:2: the environment variable UNSET is not set"},
        {"a: ${UNSET:-${UNSET}}", "c.yaml:1: the environment variable UNSET"},
        {"a: ${" SECRET, "c.yaml:1: a variable is written"},
        {"a: ${SET:-" SECRET, "c.yaml:1: a variable is written"},
        {"a: ${SET:" SECRET "}", "c.yaml:1: a variable is written"},
        {"a: ${}", "c.yaml:1: a variable is written"},
        {"a: ${1}", "c.yaml:1: a variable is written"},
        {"a: 1\nb: [${SET:-x}]", "c.yaml:2: not valid YAML"},
        {"b: [${SET:-x}]", "put a variable in quotes"},
        {"b: {c: x${SET}, d: 1}", "put a variable in quotes"},
        {"a: 1\nb: 2\na: " SECRET, "c.yaml:3: duplicate key \"a\" (first on line 1)"},
        {"a:\n  - {b: 1, 'b': 2}", "c.yaml:2: duplicate key \"b\""},
        {"a: 1\n---\nb: 2", "c.yaml:2: a second YAML document"},
        {"a:\n\tb: " SECRET, "c.yaml:2: not valid YAML"},
        {"a:\n\tb: 1", "not tabs"},
        {"a: 1\nb: \"" SECRET "\n\n", "from line 2"},
        {"a: 1\nb: c: " SECRET, "c.yaml:2: not valid YAML"},
        {"a:\xc2\xa0x\nb: 1", "c.yaml:1: YAML takes a no-break space"},
        {"a: 1\nb\u00A0: 2", "c.yaml:2: YAML takes a no-break space"},
        {"a:\n\u00A0\u00A0b: 2", "c.yaml:2: YAML takes a no-break space"},
        {"a:\n  -\u00A0b", "c.yaml:2: YAML takes a no-break space"},
        {"a:x\nb: 1", "put a plain space after each key's colon"},
        {"a: 1\nb: &" SECRET, "c.yaml:2: YAML anchors"},
        {"a: &x [1]", "c.yaml:1: YAML anchors"},
        {"a: &x {b: 1}", "c.yaml:1: YAML anchors"},
        {"a: *" SECRET, "c.yaml:1: YAML anchors"},
        {"a: !" SECRET, "c.yaml:1: YAML anchors"},
        {"a: *", "quote a value"},
        {"a: 1\n<<: {b: 1}", "c.yaml:2: YAML merges"},
        {"[a]: 1", "c.yaml:1: a key must be text"},
        {"a: {password:" SECRET "}", "c.yaml:1: put a space after the colon"},
        {"a: \"x\\0y\"", "c.yaml:1: text cannot hold a zero"},
        {"a: 1\nb: 2\nc: 8\xb0 C\n", "c.yaml:3: not valid text"},
    };
    for (size_t i = 0; i < SLEET_COUNT(examples); i++)
        assert_refused(examples[i].input, examples[i].expected);
}

static void encodings_and_line_ends_agree(void **state)
{
    static const char utf16[] = "\xff\xfe#\0\r\0\n\0a\0:\0 \0\xb0\0\r\0\n\0";
    const sleet_str files[] = {sleet_str_of("\xef\xbb\xbf#\r\na: \xc2\xb0\r\n"), {utf16, sizeof utf16 - 1}};
    for (size_t i = 0; i < SLEET_COUNT(files); i++) {
        sleet_config *root = parse_bytes(files[i]);
        assert_string_equal(sleet_config_get(root, "a")->text, "\xc2\xb0");
        assert_int_equal(root->items[0].line, 2);
        sleet_config_free(root);
    }
}

static void limits_are_enforced(void **state)
{
    sleet_buf text = {0};
    repeat(&text, "[", SLEET_CONFIG_DEPTH_MAX);
    repeat(&text, "]", SLEET_CONFIG_DEPTH_MAX);
    sleet_config_free(parse(sleet_buf_text(&text)));

    text.len = 0;
    repeat(&text, "[", 1000000);
    assert_refused(sleet_buf_text(&text), "c.yaml:1: lists and mappings are nested more than 32");

    text.len = 0;
    repeat(&text, "${UNSET:-", 100000);
    assert_refused(sleet_buf_text(&text), "c.yaml:1: defaults are nested more than 32");

    text.len = 0;
    for (int i = 0; i < 500000; i++)
        sleet_buf_printf(&text, "%%TAG !t%d! x\n", i);
    assert_refused(sleet_buf_text(&text), "there are too many %TAG directives");

    text.len = 0;
    repeat(&text, "x", 100000);
    assert_int_equal(setenv("LONG", sleet_buf_text(&text), 1), 0);
    text.len = 0;
    repeat(&text, "- ${LONG}\n", 1000);
    assert_refused(sleet_buf_text(&text), "c.yaml:168: with its variables replaced, the file is over 16 MiB");
    sleet_buf_free(&text);
}

static void large_files_load(void **state)
{
    sleet_buf text = {0};
    for (int i = 0; i < 50000; i++)
        sleet_buf_printf(&text, "key%d: {high: %d}\n", i, i);
    sleet_config *root = parse(sleet_buf_text(&text));
    const sleet_config *last = sleet_config_get(sleet_config_get(root, "key49999"), "high");
    assert_string_equal(last->text, "49999");
    assert_int_equal(last->line, 50000);
    sleet_config_free(root);
    sleet_buf_free(&text);
}

static void files_are_read_or_refused(void **state)
{
    sleet_error err = {0};
    char path[] = "/tmp/sleet-config-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, "a: b\n", 5), 5);
    sleet_config *root = sleet_config_load(path, &err);
    assert_string_equal(sleet_config_get(root, "a")->file, path);
    sleet_config_free(root);

    assert_int_equal(ftruncate(file, SLEET_CONFIG_BYTES_MAX + 1), 0);
    assert_null(sleet_config_load(path, &err));
    assert_error(&err, "the file is over 16 MiB");

    close(file);
    unlink(path);
    assert_null(sleet_config_load(path, &err));
    assert_error(&err, "cannot read the file: No such file");
    assert_null(sleet_config_load(SLEET_SOURCE_DIR, &err));
    assert_error(&err, "cannot read the file: Is a directory");
}

static void durations_need_units(void **state)
{
    static const struct {
        const char *text;
        int64_t ms;
    } good[] = {{"0", 0},           {"0s", 0},           {"250ms", 250},           {"5m", 300000},
                {"1h30m", 5400000}, {"30d", 2592000000}, {"1d1h1m1s1ms", 90061001}};
    const char *bad[] = {"",   "5",    "1h30", "m",    "-5m",    "1.5h",     "5 m",
                         "5M", "5min", "1m1h", "1s1s", "36501d", "36500d1s", "99999999999999999999ms"};
    sleet_error err = {0};
    int64_t ms = -1;
    for (size_t i = 0; i < SLEET_COUNT(good); i++) {
        assert_true(sleet_parse_duration(good[i].text, &ms, &err));
        assert_int_equal(ms, good[i].ms);
    }
    for (size_t i = 0; i < SLEET_COUNT(bad); i++) {
        assert_false(sleet_parse_duration(bad[i], &ms, &err));
        assert_error(&err, bad[i]);
    }
}

struct settings {
    const char *token;
    bool urgent;
    int64_t count;
    double limit;
    int64_t wait;
    sleet_pairs extra;
    sleet_topic_ref topic;
};

#define OPTION(member, kind) .name = #member, .type = (kind), .offset = offsetof(struct settings, member)

static const sleet_option options[] = {
    {OPTION(urgent, SLEET_OPTION_BOOL), .default_text = "true"},
    {OPTION(count, SLEET_OPTION_I64)},
    {OPTION(limit, SLEET_OPTION_F64), .default_text = "35"},
    {OPTION(wait, SLEET_OPTION_DURATION), .default_text = "5m"},
    {OPTION(extra, SLEET_OPTION_PAIRS)},
    {OPTION(topic, SLEET_OPTION_TOPIC)},
    {OPTION(token, SLEET_OPTION_STRING), .required = true},
    {0},
};

static const char *const other_keys[] = {"id", NULL};

static void options_are_filled(void **state)
{
    sleet_error err = {0};
    struct settings settings = {.count = 7};
    sleet_config *root = parse("{id: [1], token: t, limit: ''}");
    assert_true(sleet_config_apply(root, options, other_keys, &settings, &err));
    assert_string_equal(settings.token, "t");
    assert_true(settings.urgent && settings.limit == 35 && settings.wait == 300000);
    assert_int_equal(settings.count, 7);
    sleet_config_free(root);

    root = parse("{token: t, urgent: No, count: -010, limit: -2.5e1, wait: 0, extra: {a: 1, b: '', c: 3}}");
    assert_true(sleet_config_apply(root, options, NULL, &settings, &err));
    assert_true(!settings.urgent && settings.count == -10 && settings.limit == -25 && settings.wait == 0);
    assert_int_equal(settings.extra.count, 2);
    assert_string_equal(settings.extra.items[1].name, "c");
    assert_string_equal(settings.extra.items[1].value, "3");
    sleet_config_free(root);

    assert_false(sleet_config_apply(NULL, options, NULL, &settings, &err));
    assert_error(&err, "\"token\" is required");
}

static void bad_options_name_line_and_cause(void **state)
{
    static const struct example examples[] = {
        {SECRET, "c.yaml:1: this must be a mapping"},
        {"\ntoken: ${EMPTY}", "c.yaml:2: \"token\" is required"},
        {"id: 1\ntokne: " SECRET, "c.yaml:2: unknown key \"tokne\": did you mean \"token\"?"},
        {"ID: 1", "did you mean \"id\"?"},
        {"colour:", "unknown key \"colour\": expected one of id, urgent, count"},
        {"token: [" SECRET "]", "c.yaml:1: token must be a single value, not a list"},
        {"urgent: 1", "c.yaml:1: urgent must be true or false"},
        {"count: 1.5", "c.yaml:1: count must be a whole number"},
        {"count: 9223372036854775808", "c.yaml:1: count must be from"},
        {"limit: 8,5", "c.yaml:1: limit must be a number"},
        {"limit: 8C", "limit must be a number"},
        {"limit: nan", "limit must be a number"},
        {"limit: 1e999", "limit must be a number"},
        {"limit: 0x10", "limit must be a number"},
        {"id: 1\nwait: 5", "c.yaml:2: wait: \"5\" is not a duration"},
        {"extra: " SECRET, "c.yaml:1: extra must be a mapping"},
        {"extra:\n  a: [" SECRET "]", "c.yaml:2: a must be a single value"},
        {"topic: t", "c.yaml:1: topic is a kind of option that cannot be used here"},
    };
    for (size_t i = 0; i < SLEET_COUNT(examples); i++) {
        sleet_error err = {0};
        struct settings settings = {0};
        sleet_config *root = parse(examples[i].input);
        assert_false(sleet_config_apply(root, options, other_keys, &settings, &err));
        assert_error(&err, examples[i].expected);
        sleet_config_free(root);
    }
}

static void random_text_is_parsed_or_located(void **state)
{
    static const char *const pieces[] = {"a", ": ",  "- ", "\n",  "  ", "[",  "]",   "{",
                                         "}", ",",   "${", "SET", "$",  ":-", "'",   "? ",
                                         "&", "---", "\t", "...", "|",  "#",  "\xff"};
    uint64_t seed = 1;
    sleet_buf text = {0};
    for (int round = 0; round < 20000; round++) {
        text.len = 0;
        for (uint32_t left = random_below(&seed, 12); left > 0; left--)
            sleet_buf_append_text(&text, pieces[random_below(&seed, SLEET_COUNT(pieces))]);
        sleet_error err = {0};
        sleet_config *root = sleet_config_parse("c.yaml", sleet_buf_str(&text), &err);
        if (!root)
            assert_error(&err, "c.yaml:");
        sleet_config_free(root);
    }
    sleet_buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tree_keeps_order_names_and_lines),
        cmocka_unit_test(empty_files_are_empty_maps),
        cmocka_unit_test(variables_are_replaced_once),
        cmocka_unit_test(bad_files_name_line_and_cause),
        cmocka_unit_test(encodings_and_line_ends_agree),
        cmocka_unit_test(limits_are_enforced),
        cmocka_unit_test(large_files_load),
        cmocka_unit_test(files_are_read_or_refused),
        cmocka_unit_test(durations_need_units),
        cmocka_unit_test(options_are_filled),
        cmocka_unit_test(bad_options_name_line_and_cause),
        cmocka_unit_test(random_text_is_parsed_or_located),
    };
    return cmocka_run_group_tests(tests, set_environment, NULL);
}
