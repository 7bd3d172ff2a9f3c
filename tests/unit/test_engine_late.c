/* Bolts that ack later. The `dawdle` bolt settles what it holds last first. */
#include <stdlib.h>

#include "engine_rig.h"
#include "topology/topology.h"

#define DAWDLE(input, more) "  - {id: late, type: dawdle, " more "inputs: [{" input "}]}\n"
#define TALLY_LATE                                                                                           \
    "  - {id: t, type: tally, label: t, inputs: [{from: late, grouping: fields, fields: [name]}]}\n"

static void what_follows_sees_the_order_of_the_input(void **state)
{
    rig *self =
        rig_new((rig_options){.bolts = DAWDLE("from: parse", "parallelism: 3, ") TALLY_LATE, .workers = 4});
    assert_int_equal(self->topology->graph.workers, 1);
    assert_string_equal(rig_feed(self, "a 2\na 4 now\na 6\na 8\na 10"),
                        "t a 1 2\nt a 2 6\nt a 3 12\nt a 4 20\nt a 5 30\n");
    rig_free(self);
}

static void a_failed_tuple_is_rejected_and_its_emits_dropped(void **state)
{
    rig *self = rig_new((rig_options){.bolts = DAWDLE("from: parse", "") ECHO("e", "from: late")});
    assert_string_equal(rig_feed(self, "a 2\nb 4 fail\nc 6 again"), "e a 2\n!told_to b 4 fail\ne c 6\n");
    rig_free(self);
}

static void what_is_never_acked_times_out(void **state)
{
    rig *self = rig_new((rig_options){.bolts = DAWDLE("from: parse", "") ECHO("e", "from: late"),
                                      .settings = "message_timeout: 20ms"});
    assert_string_equal(rig_feed(self, "a 2 never\nb 4\nc 6 never"),
                        "!timeout a 2 never\ne b 4\n!timeout c 6 never\n");
    /* An ack of a ticket that timed out settles no newer one. */
    assert_string_equal(rig_feed(self, "d 8\nd 10\nd 12\nx 0 stale"), "e d 8\ne d 10\ne d 12\n");
    rig_free(self);
}

static void ticks_come_while_the_engine_waits(void **state)
{
    rig *self = rig_new((rig_options){.bolts = DAWDLE("from: parse", "tick: 5ms, ") TALLY_LATE});
    assert_string_equal(rig_feed(self, "a 2 tick\na 4"), "t a 1 2\nt a 2 6\n");
    assert_string_equal(rig_feed(self, "a 6 tick"), "t a 3 12\n");
    rig_free(self);
}

static void it_works_behind_a_grouping_and_for_forwarded_tuples(void **state)
{
    rig *self = rig_new((rig_options){
        .bolts = DAWDLE("from: parse, grouping: fields, fields: [name]", "parallelism: 2, ") TALLY_LATE,
        .two_homes = true});
    assert_string_equal(rig_feed(self, "a 2\nd 2\nd 4 fail\nd 6\na 4"), "t a 1 2\nt a 2 6\n");
    assert_string_equal(rig_deliver(self, 0),
                        "t d 1 2\n!told_to {\"name\":\"d\",\"number\":4,\"verb\":\"fail\"}\nt d 2 8\n");
    rig_free(self);
}

/* Marks must not depend on batches, or a replay would count tuples twice. */
static void bundles_are_the_same_however_the_input_is_cut(void **state)
{
    const rig_options options = {.bolts = DAWDLE("from: parse", "") TALLY_LATE TALLY("direct", "name"),
                                 .two_homes = true};
    rig *whole = rig_new(options);
    rig *cut = rig_new(options);
    rig_feed(whole, "d 2\nd 4 now\nd 6\nd 8");
    assert_true(rig_try(cut, "d 2") && rig_try(cut, "d 4 now\nd 6") && rig_try(cut, "d 8"));
    rig_outputs(cut);
    assert_true(whole->bundle_count == 1 && cut->bundle_count == 1);
    assert_true(sleet_str_equal(sleet_buf_str(&whole->bundles[0]), sleet_buf_str(&cut->bundles[0])));
    assert_contains(rig_deliver(whole, 0), "direct d 4 20\nt d 4 20\n");
    rig_free(whole);
    rig_free(cut);
}

static void an_emit_for_no_tuple_cannot_be_grouped(void **state)
{
    rig *self = rig_new((rig_options){.bolts = DAWDLE("from: parse", "") TALLY_LATE});
    assert_string_equal(rig_feed(self, "a 2 loose"),
                        "!unanchored {\"name\":\"a\",\"number\":2,\"verb\":\"\"}\n");
    rig_free(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_follows_sees_the_order_of_the_input),
        cmocka_unit_test(a_failed_tuple_is_rejected_and_its_emits_dropped),
        cmocka_unit_test(what_is_never_acked_times_out),
        cmocka_unit_test(ticks_come_while_the_engine_waits),
        cmocka_unit_test(it_works_behind_a_grouping_and_for_forwarded_tuples),
        cmocka_unit_test(bundles_are_the_same_however_the_input_is_cut),
        cmocka_unit_test(an_emit_for_no_tuple_cannot_be_grouped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
