/* The Redis bolts, on a hash in memory, and the lookup's cache. */
#include <stdio.h>
#include <stdlib.h>

#include "components/cache.h"
#include "parts_rig.h"

#define PARSED "- {id: parse, type: parse, inputs: [{from: in}], fields: {a: string, b: string, f: float}}\n"
#define STORE(grouping, options)                                                                             \
    PARSED "- {id: it, type: redis_store, inputs: [{from: parse, grouping: " grouping "}], " options "}\n"
#define LOOKUP(options)                                                                                      \
    "- {id: split, type: split, inputs: [{from: in}], as: w}\n"                                              \
    "- {id: it, type: redis_lookup, inputs: [{from: split}], hash: h, key: w, as: v, " options "}\n"

static parts_rig rig;
static sleet_error err;
static sleet_buf puts_seen;
static int gets_seen;

/* A key that starts with '=' has the rest of itself as its value. No other has one. */
static bool get(void *context, sleet_str map, sleet_str key, sleet_buf *value, bool *found,
                sleet_error *error)
{
    (void)context, (void)error;
    assert_true(sleet_str_equal(map, sleet_str_of("h")));
    gets_seen++;
    *found = key.len > 0 && key.data[0] == '=';
    if (*found)
        sleet_buf_append(value, key.data + 1, key.len - 1);
    return true;
}

static bool put(void *context, const sleet_shared_change *changes, size_t count, sleet_error *error)
{
    (void)context, (void)error;
    for (const sleet_shared_change *at = changes; at < changes + count; at++) {
        assert_non_null(at->value.data);
        sleet_buf_printf(&puts_seen, "%.*s[%.*s]=%.*s;", (int)at->map.len, at->map.data, (int)at->key.len,
                         at->key.data, (int)at->value.len, at->value.data);
    }
    return true;
}

static void open_rig(const char *bolts)
{
    static const sleet_shared_maps maps = {.get = get, .put = put};
    gets_seen = 0;
    rig.shared = &maps;
    parts_open(&rig, NULL, bolts);
}

static void the_store_writes_a_field_or_the_tuple(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {STORE("fields, fields: [a]", "hash: h, key: a, value: f"), "h[x:\\]=1.5;"},
        {STORE("fields, fields: [a]", "hash: h, key: [a, b], value: b"), "h[x\\:\\\\:]=;"},
        {STORE("global", "hash: h, key: b"), "h[]={\"a\":\"x:\\\\\",\"b\":\"\",\"f\":1.5};"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        open_rig(cases[i][0]);
        parts_assert_gives(&rig, "{'a':'x:\\\\','b':'','f':1.5}", "");
        assert_true(sleet_local_finish(rig.local, 1, &err));
        assert_string_equal(sleet_buf_text(&puts_seen), cases[i][1]);
        sleet_buf_free(&puts_seen);
        parts_close(&rig);
    }
}

static void the_store_must_be_placed_by_its_key(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {STORE("shuffle", "hash: h, key: a"), "key needs a fields grouping"},
        {STORE("partial_key, fields: [a]", "hash: h, key: a"), "key needs a fields grouping"},
        {STORE("fields, fields: [a, b]", "hash: h, key: a"), "key must include \"b\""},
        {STORE("global", "hash: h, key: f"), "it is a float"},
        {STORE("global", "hash: h, key: []"), "1 to 8 fields"},
        {STORE("global", "hash: 'parts:layout', key: a"), "own state"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++)
        parts_assert_refused(NULL, cases[i][0], 6, cases[i][1]);
    parts_assert_refused(
        NULL,
        PARSED "- {id: n, type: count, inputs: [{from: parse, grouping: partial_key, fields: [a]}]}\n"
               "- {id: it, type: redis_store, inputs: [{from: n}], hash: h, key: a}\n",
        7, "key must include \"part\"");
}

static void another_value_under_the_key_s_name_is_not_the_key(void **unused)
{
    (void)unused;
    static const char *const middles[] = {
        "type: project, fields: [{a: b}]",
        "type: project, fields: [b], constants: {a: x}",
        "type: split, field: b, as: a",
        "type: parse, field: b, fields: {a: string}",
    };
    static const char *const ends[][2] = {
        {"type: redis_store, hash: h, key: a, inputs: [{from: m}]", "passes it on unchanged"},
        {"type: http_sink, key: a, inputs: [{from: m}]", "passes it on unchanged"},
        {"type: count, inputs: [{from: m, grouping: fields, fields: [a]}]", "chain it through a topic"},
    };
    for (size_t i = 0; i < SLEET_COUNT(middles) * SLEET_COUNT(ends); i++) {
        const char *const *end = ends[i % SLEET_COUNT(ends)];
        char *bolts =
            sleet_format(PARSED "- {id: m, inputs: [{from: parse, grouping: fields, fields: [a]}], %s}\n"
                                "- {id: it, %s}\n",
                         middles[i / SLEET_COUNT(ends)], end[0]);
        parts_assert_refused(NULL, bolts, 7, end[1]);
        free(bolts);
    }
    parts_assert_refused(
        NULL,
        PARSED
        "- {id: p, type: project, fields: [b], inputs: [{from: parse, grouping: fields, fields: [a]}]}\n"
        "- {id: m, type: redis_lookup, hash: h, key: b, as: a, inputs: [{from: p}]}\n"
        "- {id: it, type: redis_store, hash: h, key: a, inputs: [{from: m}]}\n",
        8, "passes it on unchanged");
}

static void a_miss_takes_the_chosen_path(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {LOOKUP("") PARTS_SINK, "{'w':'=7','v':'7'} {'w':'=','v':''} !not_found"},
        {LOOKUP("default: ''") PARTS_SINK, "{'w':'=7','v':'7'} {'w':'=','v':''} {'w':'x','v':''}"},
        {LOOKUP("as_type: int, default: -1") PARTS_SINK, "{'w':'=7','v':7} !malformed {'w':'x','v':-1}"},
        {LOOKUP("on_miss: stream") "- {id: s, type: kafka_sink, topic: t, inputs: [{from: it, stream: "
                                   "missing}]}\n",
         "{'w':'x'}"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        open_rig(cases[i][0]);
        for (int round = 0; round < 2; round++)
            parts_assert_gives(&rig, "=7 = x", cases[i][1]);
        assert_int_equal(gets_seen, 3);
        parts_close(&rig);
    }
    parts_assert_refused(NULL, LOOKUP("default: x, on_miss: stream"), 6, "leave one out");
    parts_assert_refused(NULL, LOOKUP("default: x, as_type: int"), 6, "must be a whole number");
    parts_assert_refused(NULL, LOOKUP("cache_size: -1"), 6, "cache_size must be from 0");
}

static void answers_expire_by_the_clock(void **unused)
{
    (void)unused;
    static const struct {
        int64_t now_ms;
        int gets;
    } steps[] = {{5000, 1}, {5999, 1}, {6000, 2}, {6001, 2}, {100, 3}};
    open_rig(LOOKUP("cache_for: 1s") PARTS_SINK);
    for (size_t i = 0; i < SLEET_COUNT(steps); i++) {
        rig.now_ms = steps[i].now_ms;
        parts_assert_gives(&rig, "=1", "{'w':'=1','v':'1'}");
        assert_int_equal(gets_seen, steps[i].gets);
    }
    parts_close(&rig);
}

static void a_second_lookup_leaves_the_first_one_s_value_alone(void **unused)
{
    (void)unused;
    open_rig(
        "- {id: split, type: split, inputs: [{from: in}], as: w}\n"
        "- {id: one, type: redis_lookup, inputs: [{from: split}], hash: h, key: w, as: x, cache_for: 0}\n"
        "- {id: it, type: redis_lookup, inputs: [{from: one}], hash: h, key: x, as: y}\n" PARTS_SINK);
    parts_assert_gives(&rig, "==ab", "{'w':'==ab','x':'=ab','y':'ab'}");
    parts_close(&rig);
}

static void the_cache_is_bounded_and_keeps_what_is_used(void **unused)
{
    (void)unused;
    sleet_cache *cache = sleet_cache_new(100, 1000);
    sleet_str hot = sleet_str_of("hot");
    sleet_str value;
    char key[16];
    sleet_cache_put(cache, hot, 0, hot);
    for (int i = 0; i < 1000; i++) {
        snprintf(key, sizeof key, "%d", i);
        sleet_cache_put(cache, sleet_str_of(key), 0, sleet_str_of(key));
        assert_true(sleet_cache_get(cache, hot, 0, &value));
    }
    int held = 0;
    for (int i = 0; i < 1000; i++) {
        snprintf(key, sizeof key, "%d", i);
        if (sleet_cache_get(cache, sleet_str_of(key), 0, &value))
            held += sleet_str_equal(value, sleet_str_of(key)) ? 1 : 1000;
    }
    assert_in_range(held, 90, 99);

    static const char large[SLEET_CACHE_ENTRY_BYTES_MAX];
    sleet_cache_put(cache, sleet_str_of("large"), 0, (sleet_str){large, sizeof large});
    assert_false(sleet_cache_get(cache, sleet_str_of("large"), 0, &value));
    sleet_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_store_writes_a_field_or_the_tuple),
        cmocka_unit_test(the_store_must_be_placed_by_its_key),
        cmocka_unit_test(another_value_under_the_key_s_name_is_not_the_key),
        cmocka_unit_test(a_miss_takes_the_chosen_path),
        cmocka_unit_test(answers_expire_by_the_clock),
        cmocka_unit_test(a_second_lookup_leaves_the_first_one_s_value_alone),
        cmocka_unit_test(the_cache_is_bounded_and_keeps_what_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
