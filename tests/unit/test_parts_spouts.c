/* The spouts that have a source of their own. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parts_rig.h"
#include "topology/topology.h"

static parts_rig rig;
static sleet_error err;
static const sleet_spout_type *spout;
static void *self;
static sleet_buf value;

static void open_source(const char *options)
{
    char *mapping = sleet_format("{id: it, %s}", options);
    parts_open(&rig, mapping, PARTS_SINK);
    free(mapping);
    const sleet_node *node = &rig.topology->graph.nodes[0];
    spout = node->spout;
    self = spout->component.open ? spout->component.open(node->config) : node->config;
}

static void close_source(void)
{
    if (spout->component.close)
        spout->component.close(self);
    sleet_buf_free(&value);
    parts_close(&rig);
}

/* Returns a descriptor of the file, for the caller to close. */
static int open_file_of(sleet_str contents)
{
    int fd = memfd_create("lines", 0);
    assert_int_equal(write(fd, contents.data, contents.len), contents.len);
    char options[64];
    snprintf(options, sizeof options, "type: file, path: /proc/self/fd/%d", fd);
    open_source(options);
    return fd;
}

/* Each record is followed by a bar. */
static void assert_source_is(const char *expected)
{
    int64_t count;
    value.len = 0;
    assert_true(spout->count(self, &count, &err));
    for (int64_t i = 0; i < count; i++) {
        assert_true(spout->fetch(self, i, &value, &err));
        sleet_buf_append_text(&value, "|");
    }
    assert_string_equal(sleet_buf_text(&value), expected);
}

static void lists_and_sequences_give_each_item_once(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"type: list, items: [a b, 7, '{}']", "a b|7|{}|"},
        {"type: list, items: []", ""},
        {"type: numbers, to: 3", "1|2|3|"},
        {"type: numbers, from: 5, to: 5", "5|"},
        {"type: numbers, from: 4, to: -3, step: -3", "4|1|-2|"},
        {"type: numbers, from: -9223372036854775808, to: 9223372036854775807, step: 9223372036854775807",
         "-9223372036854775808|-1|9223372036854775806|"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        open_source(cases[i][0]);
        assert_source_is(cases[i][1]);
        close_source();
    }
    parts_assert_refused("{id: it, type: list, items: [{a: 1}]}", PARTS_SINK, 3, "put it in quotes");
    parts_assert_refused("{id: it, type: numbers, to: 3, step: 0}", PARTS_SINK, 3, "does not lead");
    parts_assert_refused("{id: it, type: numbers, to: 0}", PARTS_SINK, 3, "does not lead");
    parts_assert_refused("{id: it, type: numbers, from: -1, to: 9223372036854775807}", PARTS_SINK, 3,
                         "at most");
}

static void a_record_that_the_spout_cannot_emit_is_rejected(void **unused)
{
    (void)unused;
    static const char *const cases[][3] = {
        {"type: numbers, to: 1", " -17\t", "{'number':-17}"},
        {"type: numbers, to: 1", "1.5", "!malformed"},
        {"type: numbers, to: 1", "9223372036854775808", "!malformed"},
        {"type: list, items: []", "é", "{'value':'é'}"},
        {"type: list, items: []", "\xE9", "!malformed"},
        {"type: file, path: none", "é", "{'value':'é','line':1}"},
        {"type: file, path: none", "\xE9", "!malformed"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        open_source(cases[i][0]);
        parts_assert_gives(&rig, cases[i][1], cases[i][2]);
        close_source();
    }
}

static void a_file_is_read_as_people_save_it(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"a\n\nb\n", "a||b|"}, {"\uFEFFa\r\n\r\nb\r\n", "a||b|"}, {"a\n\nb", "a||b|"}, {"a", "a|"}, {"", ""},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        int fd = open_file_of(sleet_str_of(cases[i][0]));
        assert_source_is(cases[i][1]);
        assert_int_equal(write(fd, "more\n", 5), 5);
        assert_source_is(cases[i][1]);
        close_source();
        close(fd);
    }
}

static void any_line_can_be_fetched_and_an_over_long_one_is_cut(void **unused)
{
    (void)unused;
    sleet_buf text = {0};
    sleet_buf_printf(&text, "%0*d\r\n%0*d\r\n", 300000, 0, 100000, 1);
    for (int i = 2; i < 30000; i++)
        sleet_buf_printf(&text, "%d\r\n", i);
    int fd = open_file_of(sleet_buf_str(&text));
    sleet_buf_free(&text);

    static const int64_t indexes[] = {29999, 2, 3, 20000, 19999, 1};
    for (size_t i = 0; i < SLEET_COUNT(indexes); i++) {
        value.len = 0;
        assert_true(spout->fetch(self, indexes[i], &value, &err));
        assert_int_equal(strtol(sleet_buf_text(&value), NULL, 10), indexes[i]);
    }
    assert_int_equal(value.len, 100000);

    value.len = 0;
    assert_true(spout->fetch(self, 0, &value, &err));
    assert_in_range(value.len, 100001, 100100);
    parts_feed_bytes(&rig, sleet_buf_str(&value));
    parts_assert_published(&rig, "!too_large");

    assert_int_equal(ftruncate(fd, 10), 0);
    assert_false(spout->fetch(self, 29999, &value, &err));
    assert_contains(err.message, "changed while it was being read");
    close_source();
    close(fd);
}

static void assert_unreadable(const char *cause)
{
    int64_t count;
    assert_false(spout->count(self, &count, &err));
    assert_contains(err.message, cause);
    close_source();
}

static void a_file_that_cannot_be_read_says_why(void **unused)
{
    (void)unused;
    open_source("type: file, path: no-such-file");
    assert_unreadable("cannot read no-such-file: No such file");
    open_source("type: file, path: .");
    assert_unreadable("not a regular file");
    int fd = open_file_of((sleet_str){"\xFF\xFEx\0", 4});
    assert_unreadable("save it as UTF-8");
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_sequences_give_each_item_once),
        cmocka_unit_test(a_record_that_the_spout_cannot_emit_is_rejected),
        cmocka_unit_test(a_file_is_read_as_people_save_it),
        cmocka_unit_test(any_line_can_be_fetched_and_an_over_long_one_is_cut),
        cmocka_unit_test(a_file_that_cannot_be_read_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
