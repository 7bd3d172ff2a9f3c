/* Groupings other than by fields, parallelism, and tuples that are summed before they travel. */
#include <stdlib.h>

#include "engine_rig.h"

#define TASKS(grouping, more)                                                                                \
    "  - {id: t, type: tasks, label: t, " more "inputs: [{from: parse, " grouping "}]}\n"

/* What both shards say of the text, once every bundle has arrived. Release with free(). */
static char *feed_both(rig *self, const char *text)
{
    sleet_buf said = {0};
    size_t bundle = self->bundle_count;
    sleet_buf_append_text(&said, rig_feed(self, text));
    sleet_buf_append_text(&said, rig_close(self));
    for (; bundle < self->bundle_count; bundle++)
        sleet_buf_append_text(&said, rig_deliver(self, bundle));
    sleet_buf_text(&said);
    return said.data;
}

static void assert_lines(char *text, size_t count, const char *const *lines)
{
    for (; *lines; lines++)
        assert_contains(text, *lines);
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        count--;
    assert_int_equal(count, 0);
    free(text);
}

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void all_reaches_every_task_of_the_group_once(void **state)
{
    rig *self =
        rig_new((rig_options){.bolts = TASKS("grouping: all", "parallelism: 5, "), .two_homes = true});
    free(feed_both(self, "a 2"));
    assert_true(self->bundle_count > 0);
    assert_lines(feed_both(self, "b 2"), 5,
                 LINES("t 0 task 0 has 2", "t 1 task 1 has 2", "t 2 task 2 has 2", "t 3 task 3 has 2",
                       "t 4 task 4 has 2"));
    assert_string_equal(rig_deliver(self, 0), "");
    rig_free(self);
}

static void global_meets_one_state(void **state)
{
    rig *self = rig_new((rig_options){
        .bolts = TASKS("grouping: global", "parallelism: 3, "), .two_homes = true, .workers = 4});
    assert_lines(feed_both(self, "a 2\nb 2\nc 2"), 3, LINES("t 0 task 0 has 3"));
    rig_free(self);
}

static void direct_goes_where_it_is_told(void **state)
{
    rig *self =
        rig_new((rig_options){.bolts = TASKS("grouping: direct", "parallelism: 4, "), .two_homes = true});
    assert_lines(feed_both(self, "a 2 direct\nb 6 direct\nc 0 direct"), 3,
                 LINES("t 2 task 2 has 2", "t 0 task 0 has 1"));
    assert_false(rig_try(self, "a 2"));
    assert_contains(self->err.message, "parse named no task");
    rig_free(self);
}

static void partial_key_splits_a_hot_key_in_two_and_repeatably(void **state)
{
    const rig_options options = {.bolts = TASKS("grouping: partial_key, fields: [name]", "")};
    sleet_buf text = {0};
    for (int i = 0; i < 1000; i++)
        sleet_buf_append_text(&text, "hot 2\n");
    rig *whole = rig_new(options);
    rig *cut = rig_new(options);
    rig_feed(whole, sleet_buf_text(&text));
    for (int i = 0; i < 1000; i++)
        rig_feed(cut, "hot 2");

    const char *totals = rig_sweep(whole, 0, true);
    long halves[2];
    for (int task = 0; task < 2; task++) {
        const char *line = strstr(totals, task ? "t hot task 1 totals " : "t hot task 0 totals ");
        assert_non_null(line);
        halves[task] = strtol(line + strlen("t hot task 0 totals "), NULL, 10);
        assert_in_range(halves[task], 400, 600);
    }
    assert_int_equal(halves[0] + halves[1], 1000);
    assert_string_equal(rig_sweep(cut, 0, true), totals);
    sleet_buf_free(&text);
    rig_free(whole);
    rig_free(cut);
}

static void local_or_shuffle_forwards_nothing(void **state)
{
    rig *self = rig_new(
        (rig_options){.bolts = ECHO("e", "from: parse, grouping: local_or_shuffle"), .two_homes = true});
    assert_string_equal(rig_feed(self, "a 2\nb 4\nc 6"), "e a 2\ne b 4\ne c 6\n");
    assert_int_equal(self->bundle_count, 0);
    rig_free(self);
}

static const rig_options counting = {.bolts =
                                         TASKS("grouping: fields, fields: [name]", "counts_only: true, "),
                                     .two_homes = true,
                                     .bundles_in_order = true};

static void counted_tuples_travel_as_sums(void **state)
{
    rig *self = rig_new(counting);
    assert_lines(feed_both(self, "a 2\nb 2\na 2\nd 2\nb 2\na 2\nd 2\nd 2\nd 2"), 3,
                 LINES("t a task 0 has 3", "t b task 0 has 2", "t d task 0 has 4"));
    assert_int_equal(self->bundle_count, 1);
    rig_free(self);
}

static void a_rebuild_adds_nothing_to_sums_that_arrived(void **state)
{
    rig *self = rig_new(counting);
    free(feed_both(self, "a 2\nb 2\nd 2"));
    free(feed_both(self, "a 2\nb 2\nd 2"));

    /* The origin loses everything, and reads on with other cuts. */
    rig *origin = rig_new(counting);
    origin->rebuilt = true;
    rig_feed(origin, "a 2\nb 2\nd 2\na 2");
    rig_feed(origin, "b 2\nd 2");
    origin->rebuilt = false;
    rig_feed(origin, "a 2\nb 2\nd 2");
    sleet_buf said = {0};
    sleet_buf_append_text(&said, rig_close(origin));
    for (size_t i = 0; i < origin->bundle_count; i++) {
        assert_true(rig_try_bundle(self, sleet_buf_str(&origin->bundles[i])));
        sleet_buf_append_text(&said, rig_outputs(self));
    }
    sleet_buf_text(&said);
    assert_lines(said.data, 3, LINES("t a task 0 has 3", "t b task 0 has 3", "t d task 0 has 3"));
    rig_free(origin);
    rig_free(self);
}

static void nothing_is_summed_without_transactions(void **state)
{
    rig_options options = counting;
    options.bundles_in_order = false;
    rig *self = rig_new(options);
    assert_lines(feed_both(self, "a 2\nd 2\na 2\nd 2"), 4, LINES("t a task 0 has 2", "t d task 0 has 2"));
    rig_free(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_reaches_every_task_of_the_group_once),
        cmocka_unit_test(global_meets_one_state),
        cmocka_unit_test(direct_goes_where_it_is_told),
        cmocka_unit_test(partial_key_splits_a_hot_key_in_two_and_repeatably),
        cmocka_unit_test(local_or_shuffle_forwards_nothing),
        cmocka_unit_test(counted_tuples_travel_as_sums),
        cmocka_unit_test(a_rebuild_adds_nothing_to_sums_that_arrived),
        cmocka_unit_test(nothing_is_summed_without_transactions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
