/* The split and count bolts. */
#include <unicase.h>
#include <unistr.h>

#include "parts_rig.h"

#define SPLIT(options) "- {id: it, type: split, inputs: [{from: in}], as: w, " options "}\n" PARTS_SINK
#define COUNT(grouping, options)                                                                             \
    "- {id: split, type: split, inputs: [{from: in}], as: w, keep: [partition, key]}\n"                      \
    "- {id: it, type: count, inputs: [{from: split, grouping: " grouping "}], " options "}\n" PARTS_SINK

static parts_rig rig;
static sleet_error err;

static void case_and_white_space_are_unicode_s(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {" \tAz,\r\n@[`{ \v", "{'w':'az,'} {'w':'@[`{'}"},
        {"ÉTÉ\u00A0МИР\u3000雪\u2028X\xC2\x85Y", "{'w':'été'} {'w':'мир'} {'w':'雪'} {'w':'x'} {'w':'y'}"},
        {"ΟΔΟΣ Straße İ \U00010400", "{'w':'οδος'} {'w':'straße'} {'w':'i\u0307'} {'w':'\U00010428'}"},
        {"\uFEFFOne à\u200Bb", "{'w':'one'} {'w':'à\u200Bb'}"},
        {"Extraordinarily!\x7F~ LONG\u2003ones", "{'w':'extraordinarily!\x7F~'} {'w':'long'} {'w':'ones'}"},
        {"\u2003", ""},
        {"good \xFF", "!malformed"},
        {"cut \xE2\x80", "!malformed"},
    };
    parts_open(&rig, NULL, SPLIT("lowercase: true"));
    for (size_t i = 0; i < SLEET_COUNT(cases); i++)
        parts_assert_gives(&rig, cases[i][0], cases[i][1]);
    parts_close(&rig);
}

/* The bolt's buffer relies on this. */
static void lowering_never_doubles_a_character(void **unused)
{
    (void)unused;
    for (ucs4_t character = 0x80; character < 0x20000; character++) {
        uint8_t text[4];
        uint8_t lowered[32];
        size_t lowered_len = sizeof lowered;
        int len = u8_uctomb(text, character, sizeof text);
        if (len > 0 && uc_tolower(character) != character) {
            u8_tolower(text, (size_t)len, NULL, NULL, lowered, &lowered_len);
            assert_true(lowered_len < 2 * (size_t)len);
        }
    }
}

static void a_separator_replaces_white_space(void **unused)
{
    (void)unused;
    parts_open(&rig, NULL, SPLIT("separator: '--', keep: [offset]"));
    parts_assert_gives(&rig, "--A b----c-d--", "{'w':'A b','offset':1} {'w':'c-d','offset':1}");
    parts_close(&rig);
    parts_open(&rig, NULL, SPLIT("separator: X, lowercase: true"));
    parts_assert_gives(&rig, "AxBXC", "{'w':'axb'} {'w':'c'}");
    parts_close(&rig);
}

static void a_changed_total_goes_out_once_per_checkpoint(void **unused)
{
    (void)unused;
    parts_open(&rig, NULL, COUNT("fields, fields: [w]", ""));
    parts_assert_gives(&rig, "a b a", "");
    assert_true(sleet_local_advance(rig.local, 1, &err));
    parts_assert_published(&rig, "{'w':'a','count':2} {'w':'b','count':1}");
    parts_feed(&rig, "b");
    assert_true(sleet_local_finish(rig.local, 2, &err));
    parts_assert_published(&rig, "{'w':'b','count':2}");
    parts_close(&rig);
}

static void a_total_can_go_out_for_every_tuple(void **unused)
{
    (void)unused;
    parts_open(&rig, NULL, COUNT("fields, fields: [w]", "emit: tuple, as: n"));
    parts_assert_gives(&rig, "a b a", "{'w':'a','n':1} {'w':'b','n':1} {'w':'a','n':2}");
    assert_true(sleet_local_finish(rig.local, 1, &err));
    parts_assert_published(&rig, "");
    parts_close(&rig);
}

static void a_total_names_its_key_and_its_part(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {COUNT("fields, fields: [w, partition, key]", ""), "{'w':'a','partition':0,'key':'k','count':2}"},
        {COUNT("global", ""), "{'count':2}"},
        {COUNT("all", "parallelism: 2"), "{'part':0,'count':2} {'part':1,'count':2}"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        parts_open(&rig, NULL, cases[i][0]);
        parts_feed(&rig, "a a");
        assert_true(sleet_local_finish(rig.local, 1, &err));
        parts_assert_published(&rig, cases[i][1]);
        parts_close(&rig);
    }
}

static void mistakes_are_found_when_the_file_loads(void **unused)
{
    (void)unused;
    parts_assert_refused(NULL, SPLIT("field: offset"), 5, "\"offset\" is int");
    parts_assert_refused(NULL, COUNT("fields, fields: [w]", "as: w"), 6, "two fields named \"w\"");
    parts_assert_refused(NULL, COUNT("global", "emit: tuples"), 6, "did you mean \"tuple\"?");
    parts_assert_refused(NULL, COUNT("shuffle", ""), 6, "keeps state");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_and_white_space_are_unicode_s),
        cmocka_unit_test(lowering_never_doubles_a_character),
        cmocka_unit_test(a_separator_replaces_white_space),
        cmocka_unit_test(a_changed_total_goes_out_once_per_checkpoint),
        cmocka_unit_test(a_total_can_go_out_for_every_tuple),
        cmocka_unit_test(a_total_names_its_key_and_its_part),
        cmocka_unit_test(mistakes_are_found_when_the_file_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
