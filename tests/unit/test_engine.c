/* Streams, groupings, acks, timers, the archive and limits, on one worker. */
#include <stdlib.h>

#include <sleet/local.h>

#include "engine_rig.h"

static void a_named_stream_reaches_only_its_own_bolts(void **state)
{
    (void)state;
    rig *rig =
        rig_new((rig_options){.bolts = ECHO("all", "from: parse") ECHO("odd", "from: parse, stream: odd")});
    assert_string_equal(rig_feed(rig, "a 1\nb 2\n \t\n\nc 3"),
                        "all a 1\nodd a 1\nall b 2\nall c 3\nodd c 3\n");
    rig_free(rig);
}

static void each_grouping_has_its_own_state(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.bolts = TALLY("name", "name") TALLY("both", "name, number")
                                         TALLY("number", "number")});
    rig_feed(rig, "a 5\na -7\nb 5");
    assert_string_equal(rig_feed(rig, "a 5"), "name a 3 3\nboth a 2 10\nnumber a 3 15\n");
    assert_contains(rig_sweep(rig, 0, true), "number -7 totals 1 -7 in 16\n");
    rig_free(rig);
}

static void keys_of_several_fields_keep_their_parts_apart(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.bolts = TALLY("t", "name, verb")});
    assert_string_equal(rig_feed(rig, "ab 1 c\na 1 bc\nabc 1\n 1 abc\na 1 bc"),
                        "t ab 1 1\nt a 1 1\nt abc 1 1\nt  1 1\nt a 2 2\n");
    rig_free(rig);
}

static void a_failed_tuple_is_rejected_once_and_its_siblings_go_on(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.bolts = TALLY("t", "name")
                                         ECHO("sibling", "from: parse, grouping: fields, fields: [name]")
                                             ECHO("child", "from: t")});
    assert_string_equal(
        rig_feed(rig, "nonsense\na 2 fail\na 4"),
        "!malformed nonsense\n!told_to a 2 fail\nsibling a 2\nt a 2 6\nchild a 4\nsibling a 4\n");

    sleet_buf page = {0};
    sleet_engine_metrics(rig->engine, &page);
    assert_contains(sleet_buf_text(&page), "sleet_rejects_total{reason=\"told_to\"} 1\n");
    assert_contains(sleet_buf_text(&page), "sleet_component_executed_total{component=\"sibling\"} 2\n");
    assert_contains(sleet_buf_text(&page), "sleet_component_failed_total{component=\"parse\"} 1\n");
    sleet_buf_free(&page);
    rig_free(rig);
}

static void a_bolt_that_breaks_its_contract_stops_the_engine(void **state)
{
    (void)state;
    const char *const cases[][2] = {{"a 2 misemit", "declared fields"}, {"a 2 rename", "through a topic"}};
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        rig *rig = rig_new((rig_options){.bolts = TALLY("t", "name")
                                             ECHO("next", "from: t, grouping: fields, fields: [name]")});
        assert_string_equal(rig_feed(rig, "a 2"), "t a 1 2\nnext a 2\n");
        assert_false(rig_try(rig, cases[i][0]));
        assert_int_equal(rig->err.kind, SLEET_ERR_FATAL);
        assert_contains(rig->err.message, cases[i][1]);
        rig_free(rig);
    }
}

static void a_timer_fires_once_and_the_last_one_set_counts(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    assert_int_equal(sleet_shard_next_timer(rig->shards[0]), SLEET_NEVER);
    rig_feed(rig, "a 100 timer\nb 50 timer\nb 300 timer\nc 1");
    assert_string_equal(rig_sweep(rig, 99, false), "");
    assert_int_equal(sleet_shard_next_timer(rig->shards[0]), 100);
    assert_string_equal(rig_sweep(rig, 100, false), "t a rings at 100\n");
    assert_string_equal(rig_sweep(rig, 1000, false), "t b rings at 1000\n");
    assert_string_equal(rig_sweep(rig, 2000, false), "");
    assert_int_equal(sleet_shard_next_timer(rig->shards[0]), SLEET_NEVER);
    rig_free(rig);
}

static void a_sweep_that_stops_at_its_budget_visits_each_key_once(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    rig_feed(rig, "a 10 timer\nb 2\nc 64 grow");
    const char *const turns[] = {"t a rings at 20\nt a totals 1 10 in 16\n", "t b totals 1 2 in 16\n",
                                 "t c totals 1 64 in 64\n"};
    for (size_t i = 0; i < SLEET_COUNT(turns); i++) {
        bool done = false;
        assert_true(sleet_shard_sweep(rig->shards[0], &(sleet_sweep){.clock_ms = 20, .flush = true}, 20, 1,
                                      &done, &rig->err));
        assert_string_equal(rig_outputs(rig), turns[i]);
        assert_int_equal(done, i + 1 == SLEET_COUNT(turns));
    }
    rig_free(rig);
}

static void a_rebuild_marks_outputs_and_rejects(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    rig->rebuilt = true;
    assert_string_equal(rig_feed(rig, "a 2 timer\nx"), "t a 1 2 sleet-rebuilt\n!malformed x sleet-rebuilt\n");
    assert_string_equal(rig_sweep(rig, 2, false), "t a rings at 2 sleet-rebuilt\n");
    rig_free(rig);
}

static void the_archive_reads_alike_from_memory_and_from_the_store(void **state)
{
    (void)state;
    for (int saves = 0; saves < 4; saves++) {
        rig *rig = rig_new((rig_options){0});
        rig_feed(rig, "a 1 put\na -1 put\na 2 put");
        rig_save(rig);
        rig_feed(rig, "a 2 drop\na 3 put");
        for (int i = 0; i < saves; i++)
            rig_save(rig);
        assert_string_equal(rig_feed(rig, "a 1 get\na -1 get\na 2 get\na 3 get\na 4 get\nb 1 get"),
                            "t a [kept]\nt a [kept]\nt a []\nt a [kept]\nt a []\nt b []\n");
        rig_free(rig);
    }
}

static void new_keys_past_max_keys_are_rejected_until_a_shard_leaves(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.settings = "max_keys: 2"});
    assert_string_equal(rig_feed(rig, "a 2\nb 2\nc 2\na 2"),
                        "t a 1 2\nt b 1 2\n!too_many_keys c 2\nt a 2 4\n");
    rig_save(rig);
    assert_true(rig_load(rig, rig));
    assert_string_equal(rig_feed(rig, "c 2"), "!too_many_keys c 2\n");
    sleet_shard_free(rig->shards[0]);
    rig->shards[0] = sleet_shard_new(rig->engine, 0);
    assert_string_equal(rig_feed(rig, "c 2"), "t c 1 2\n");
    rig_free(rig);
}

static const char *feed_long_name(rig *rig, int length)
{
    char *line = sleet_format("%0*d 2", length, 0);
    const char *outputs = rig_feed(rig, line);
    free(line);
    return outputs;
}

static void what_is_too_large_is_rejected(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.bolts = TALLY("t", "name"), .settings = "max_record_bytes: 100"});
    assert_memory_equal(feed_long_name(rig, 98), "t 000", 5);
    assert_memory_equal(feed_long_name(rig, 99), "!too_large 000", 14);
    assert_string_equal(rig_feed(rig, "a 4100 shout"), "!too_large a 4100 shout\n");
    rig_free(rig);

    const char *const groupings[] = {TALLY("t", "name"), TALLY("t", "name, number")};
    for (size_t i = 0; i < SLEET_COUNT(groupings); i++) {
        rig = rig_new((rig_options){.bolts = groupings[i]});
        assert_memory_equal(feed_long_name(rig, 1000), "t 000", 5);
        assert_memory_equal(feed_long_name(rig, SLEET_KEY_BYTES_MAX + 1), "!too_large 000", 14);
        rig_free(rig);
    }
}

static void a_reject_too_large_for_the_broker_is_cut_and_marked(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    const char *outputs = feed_long_name(rig, 10 * RIG_OUTPUT_BYTES);
    assert_contains(outputs, "000 sleet-truncated\n");
    assert_in_range(strlen(outputs), RIG_OUTPUT_BYTES / 4, RIG_OUTPUT_BYTES);
    rig_free(rig);
}

static void the_layout_ignores_order_and_workers_but_not_keys(void **state)
{
    (void)state;
    const rig_options variants[] = {
        {.bolts = TALLY("a", "name") TALLY("b", "number")},
        {.bolts = TALLY("b", "number") ECHO("e", "from: parse") TALLY("a", "name"), .workers = 2},
        {.bolts = TALLY("a", "number") TALLY("b", "name")},
        {.bolts = TALLY("a", "name") TALLY("b", "number"), .two_homes = true},
    };
    sleet_buf layouts[SLEET_COUNT(variants)] = {0};
    for (size_t i = 0; i < SLEET_COUNT(variants); i++) {
        rig *rig = rig_new(variants[i]);
        sleet_engine_layout(rig->engine, &layouts[i]);
        assert_int_equal(sleet_str_equal(sleet_buf_str(&layouts[i]), sleet_buf_str(&layouts[0])), i < 2);
        rig_free(rig);
    }
    for (size_t i = 0; i < SLEET_COUNT(variants); i++)
        sleet_buf_free(&layouts[i]);
}

static void collect(void *context, const sleet_output *output)
{
    sleet_buf_printf(context, "%.*s|", (int)output->value.len, output->value.data);
    if (output->header_count)
        sleet_buf_printf(context, "%.*s|", (int)output->headers[2].value.len, output->headers[2].value.data);
}

static void a_local_run_keeps_its_archive_and_names_its_file(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    sleet_buf seen = {0};
    sleet_local *local = sleet_local_new(rig->topology, "lines.txt", collect, &seen);
    const char *const lines[] = {"a 1 put", "a 1 get", "a 1 drop", "a 1 get", "x", "a 8 timer"};
    for (size_t i = 0; i < SLEET_COUNT(lines); i++)
        assert_true(sleet_local_feed(
            local, &(sleet_record){.value = sleet_str_of(lines[i]), .offset = (int64_t)i + 1}, 1, 0,
            &rig->err));
    assert_true(sleet_local_advance(local, 7, &rig->err) && sleet_local_finish(local, 9, &rig->err));
    assert_string_equal(sleet_buf_text(&seen), "t a 1 1|t a [kept]|t a 2 2|t a []|x|lines.txt:5|t a 3 10|"
                                               "t a rings at 9|t a totals 3 10 in 16|");
    sleet_local_free(local);
    sleet_buf_free(&seen);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_named_stream_reaches_only_its_own_bolts),
        cmocka_unit_test(each_grouping_has_its_own_state),
        cmocka_unit_test(keys_of_several_fields_keep_their_parts_apart),
        cmocka_unit_test(a_failed_tuple_is_rejected_once_and_its_siblings_go_on),
        cmocka_unit_test(a_bolt_that_breaks_its_contract_stops_the_engine),
        cmocka_unit_test(a_timer_fires_once_and_the_last_one_set_counts),
        cmocka_unit_test(a_sweep_that_stops_at_its_budget_visits_each_key_once),
        cmocka_unit_test(a_rebuild_marks_outputs_and_rejects),
        cmocka_unit_test(the_archive_reads_alike_from_memory_and_from_the_store),
        cmocka_unit_test(new_keys_past_max_keys_are_rejected_until_a_shard_leaves),
        cmocka_unit_test(what_is_too_large_is_rejected),
        cmocka_unit_test(a_reject_too_large_for_the_broker_is_cut_and_marked),
        cmocka_unit_test(the_layout_ignores_order_and_workers_but_not_keys),
        cmocka_unit_test(a_local_run_keeps_its_archive_and_names_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
