/* Bundles from shard 0 to shard 1, which is the home of the key "d". */
#include <stdlib.h>

#include "base/hash.h"
#include "base/log.h"
#include "engine_rig.h"

/* The cases of Kafka's own test of its murmur2, of which the producer uses 31 bits. */
static void keys_are_placed_as_java_places_them(void **state)
{
    (void)state;
    const struct {
        const char *key;
        int32_t hash;
    } cases[] = {
        {"21", -973932308},
        {"foobar", -790332482},
        {"a-little-bit-long-string", -985981536},
        {"a-little-bit-longer-string", -1486304829},
        {"lkjh234lh9fiuh90y23oiuhsafujhadof229phr9h19h89h8", -58897971},
        {"abc", 479470107},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_str key = sleet_str_of(cases[i].key);
        assert_int_equal(sleet_java_partition(key, INT32_MAX), cases[i].hash & INT32_MAX);
        assert_int_equal(sleet_java_partition(key, 12), (cases[i].hash & INT32_MAX) % 12);
    }
}

static rig *with_three_bundles(bool in_order)
{
    rig *rig = rig_new((rig_options){.two_homes = true, .bundles_in_order = in_order});
    assert_string_equal(rig_feed(rig, "d 1\na 5\nd 2"), "t a 1 5\n");
    rig_feed(rig, "d 4");
    rig_feed(rig, "d 8");
    assert_int_equal(rig->bundle_count, 3);
    return rig;
}

static void a_resent_bundle_changes_nothing(void **state)
{
    (void)state;
    rig *rig = with_three_bundles(false);
    assert_string_equal(rig_deliver(rig, 0), "t d 1 1\nt d 2 3\n");
    assert_string_equal(rig_deliver(rig, 0), "");
    assert_string_equal(rig_deliver(rig, 1), "t d 3 7\n");
    assert_string_equal(rig_deliver(rig, 0), "");
    assert_string_equal(rig_deliver(rig, 1), "");
    rig_free(rig);
}

static void a_bundle_that_overtook_another_waits_for_its_resend(void **state)
{
    (void)state;
    rig *rig = with_three_bundles(false);
    rig_deliver(rig, 0);
    assert_string_equal(rig_deliver(rig, 2), "");
    assert_string_equal(rig_deliver(rig, 1), "t d 3 7\n");
    assert_string_equal(rig_deliver(rig, 2), "t d 4 15\n");
    rig_free(rig);
}

static void a_recut_bundle_gives_only_its_new_tuples(void **state)
{
    (void)state;
    rig *rig = with_three_bundles(false);
    rig_deliver(rig, 0);
    sleet_shard_free(rig->shards[0]);
    rig->shards[0] = sleet_shard_new(rig->engine, 0);
    rig->next_offset = 0;
    rig->rebuilt = true;
    rig_feed(rig, "d 1\na 5\nd 2\nd 4");
    assert_string_equal(rig_deliver(rig, 3), "t d 3 7 sleet-rebuilt\n");
    assert_string_equal(rig_deliver(rig, 1), "");
    assert_string_equal(rig_deliver(rig, 2), "t d 4 15\n");
    rig_free(rig);
}

static void a_gap_that_can_never_be_filled_is_passed(void **state)
{
    (void)state;
    for (int in_order = 0; in_order < 2; in_order++) {
        rig *rig = with_three_bundles(in_order);
        if (!in_order)
            sleet_shard_expect_gap(rig->shards[1]);
        assert_string_equal(rig_deliver(rig, 1), "t d 1 4\n");
        assert_string_equal(rig_deliver(rig, 2), "t d 2 12\n");
        rig_free(rig);
    }
}

static void tuples_of_one_record_are_told_apart(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){
        .bolts = TALLY("t", "name") ECHO("odd", "from: parse, stream: odd, grouping: fields, fields: [name]"),
        .two_homes = true});
    /* Each tuple fills a bundle. */
    char *line = sleet_format("d 1 %*s", RIG_OUTPUT_BYTES * 3 / 4, "");
    rig_feed(rig, line);
    free(line);
    assert_string_equal(rig_deliver(rig, 0), "t d 1 1\n");
    assert_string_equal(rig_deliver(rig, 1), "odd d 1\n");
    assert_string_equal(rig_deliver(rig, 1), "");
    rig_free(rig);
}

static void a_tuple_too_large_to_forward_leaves_no_gap(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.two_homes = true});
    char *lines = sleet_format("d 2\nd 4 %*s\nd 8 fail", RIG_OUTPUT_BYTES, "");
    assert_memory_equal(rig_feed(rig, lines), "!too_large d 4", 14);
    free(lines);
    assert_string_equal(rig_deliver(rig, 0), "t d 1 2\n");
    assert_string_equal(rig_deliver(rig, 1), "!told_to {\"name\":\"d\",\"number\":8,\"verb\":\"fail\"}\n");
    rig_free(rig);
}

static void marks_survive_a_reload(void **state)
{
    (void)state;
    rig *rig = with_three_bundles(false);
    rig_save(rig);
    assert_true(rig_load(rig, rig));
    rig_feed(rig, "d 16");
    rig_deliver(rig, 0);
    assert_string_equal(rig_deliver(rig, 3), "");
    rig_deliver(rig, 1);
    rig_deliver(rig, 2);
    assert_string_equal(rig_deliver(rig, 3), "t d 5 31\n");
    rig_free(rig);
}

/* A bundle cut between two tuples would otherwise pass for whole, and the rest would never be applied. */
static void a_foreign_or_shortened_record_stops_the_engine(void **state)
{
    (void)state;
    rig *source = with_three_bundles(false);
    for (size_t len = 0; len <= source->bundles[0].len; len++) {
        rig *rig = rig_new((rig_options){.two_homes = true});
        sleet_str record = len < source->bundles[0].len
                               ? (sleet_str){source->bundles[0].data, len}
                               : sleet_str_of("{\"written\": \"by some other producer altogether\"}");
        assert_false(rig_try_bundle(rig, record));
        assert_int_equal(rig->err.kind, SLEET_ERR_FATAL);
        assert_contains(rig->err.message, "was not written by this version of Sleet");
        rig_free(rig);
    }
    rig_free(source);
}

int main(void)
{
    sleet_log_set_level(SLEET_LOG_OFF);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_placed_as_java_places_them),
        cmocka_unit_test(a_resent_bundle_changes_nothing),
        cmocka_unit_test(a_bundle_that_overtook_another_waits_for_its_resend),
        cmocka_unit_test(a_recut_bundle_gives_only_its_new_tuples),
        cmocka_unit_test(a_gap_that_can_never_be_filled_is_passed),
        cmocka_unit_test(tuples_of_one_record_are_told_apart),
        cmocka_unit_test(a_tuple_too_large_to_forward_leaves_no_gap),
        cmocka_unit_test(marks_survive_a_reload),
        cmocka_unit_test(a_foreign_or_shortened_record_stops_the_engine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
