/* Rounds that are large enough to be shared among workers. */
#include <stdlib.h>

#include "engine_rig.h"

#define KEYS 50
#define RECORDS 6000

static int compare_keys(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;
    /* Lines of one bolt and key keep their order. */
    int order = strncmp(left, right, strlen("x k00"));
    return order ? order : (left > right) - (left < right);
}

static void append_by_key(sleet_buf *sorted, const char *outputs)
{
    char *copy = sleet_format("%s", outputs);
    char **lines = sleet_alloc(strlen(copy), sizeof *lines);
    size_t count = 0;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line;)
        lines[count++] = line;
    qsort(lines, count, sizeof *lines, compare_keys);
    for (size_t i = 0; i < count; i++)
        sleet_buf_printf(sorted, "%s\n", lines[i]);
    free(lines);
    free(copy);
}

static void write_round(sleet_buf *text, uint64_t *seed, int records)
{
    static const char *const verbs[] = {"", "", "", "", "put", "get", "drop", "timer"};
    text->len = 0;
    for (int i = 0; i < records; i++)
        sleet_buf_printf(text, "k%02u %u %s\n", random_below(seed, KEYS), random_below(seed, 20),
                         verbs[random_below(seed, SLEET_COUNT(verbs))]);
}

/* Large rounds, small ones, saves and sweeps in turn, with half the keys forwarded. */
static sleet_buf run_on(size_t workers)
{
    rig *rig = rig_new((rig_options){.bolts = TALLY("a", "name") TALLY("b", "name") ECHO("c", "from: a"),
                                     .workers = workers,
                                     .two_homes = true});
    sleet_buf text = {0};
    sleet_buf sorted = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 5; round++) {
        write_round(&text, &seed, round % 2 ? 100 : RECORDS);
        size_t first_bundle = rig->bundle_count;
        append_by_key(&sorted, rig_feed(rig, sleet_buf_text(&text)));

        sleet_input bundles[RIG_BUNDLES_MAX];
        size_t count = rig->bundle_count - first_bundle;
        for (size_t i = 0; i < count; i++)
            bundles[i] = (sleet_input){.record.value = sleet_buf_str(&rig->bundles[first_bundle + i]),
                                       .shard = rig->shards[1],
                                       .forwarded = true};
        assert_true(count > 0 && sleet_engine_process(rig->engine, bundles, count, 0, &rig->err));
        append_by_key(&sorted, rig_outputs(rig));
        append_by_key(&sorted, rig_sweep(rig, 10, true));
        rig_save(rig);
    }
    sleet_buf_free(&text);
    rig_free(rig);
    return sorted;
}

static void each_key_sees_the_same_on_any_number_of_workers(void **state)
{
    (void)state;
    sleet_buf alone = run_on(1);
    assert_true(alone.len > 3 * RECORDS * strlen("a k00 1 1\n"));
    const size_t counts[] = {2, 3, 7};
    for (size_t i = 0; i < SLEET_COUNT(counts); i++) {
        sleet_buf shared = run_on(counts[i]);
        assert_true(sleet_str_equal(sleet_buf_str(&shared), sleet_buf_str(&alone)));
        sleet_buf_free(&shared);
    }
    sleet_buf_free(&alone);
}

static void a_shuffle_keeps_input_order_and_shows_each_tuple_once(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.bolts = ECHO("e", "from: parse, grouping: shuffle"), .workers = 4});
    sleet_buf text = {0};
    sleet_buf expected = {0};
    for (int i = 0; i < RECORDS; i++) {
        sleet_buf_printf(&text, "key %d\n", i);
        sleet_buf_printf(&expected, "e key %d\n", i);
    }
    assert_true(strcmp(rig_feed(rig, sleet_buf_text(&text)), sleet_buf_text(&expected)) == 0);
    sleet_buf_free(&text);
    sleet_buf_free(&expected);
    rig_free(rig);
}

static void workers_take_turns_at_a_bolt_of_lower_parallelism(void **state)
{
    rig *rig = rig_new((rig_options){
        .bolts = "  - {id: m, type: meter, label: m, parallelism: 1, tick: 1ms, inputs: [{from: parse}]}\n",
        .workers = 4});
    uint64_t seed = 3;
    sleet_buf text = {0};
    write_round(&text, &seed, RECORDS);
    rig_chores(rig, 1);
    rig_feed(rig, sleet_buf_text(&text));
    assert_string_equal(rig_chores(rig, 2), "m met 6000\n");
    sleet_buf_free(&text);
    rig_free(rig);
}

static void sums_from_several_workers_add_up(void **state)
{
    rig *rig = rig_new((rig_options){.bolts = "  - {id: t, type: tasks, label: t, counts_only: true, inputs: "
                                              "[{from: parse, grouping: global}]}\n",
                                     .workers = 4,
                                     .bundles_in_order = true});
    uint64_t seed = 4;
    sleet_buf text = {0};
    write_round(&text, &seed, RECORDS);
    assert_string_equal(rig_feed(rig, sleet_buf_text(&text)), "");
    assert_contains(rig_close(rig), "t 0 task 0 has 6000\n");
    sleet_buf_free(&text);
    rig_free(rig);
}

static void a_fault_on_any_worker_fails_the_round(void **state)
{
    (void)state;
    uint64_t seed = 2;
    sleet_buf text = {0};
    for (int key = 0; key < 8; key++) {
        rig *rig = rig_new((rig_options){.workers = 3});
        write_round(&text, &seed, RECORDS);
        sleet_buf_printf(&text, "k%02d 2 misemit\n", key);
        assert_false(rig_try(rig, sleet_buf_text(&text)));
        assert_contains(rig->err.message, "declared fields");
        rig_free(rig);
    }
    sleet_buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_key_sees_the_same_on_any_number_of_workers),
        cmocka_unit_test(a_shuffle_keeps_input_order_and_shows_each_tuple_once),
        cmocka_unit_test(workers_take_turns_at_a_bolt_of_lower_parallelism),
        cmocka_unit_test(sums_from_several_workers_add_up),
        cmocka_unit_test(a_fault_on_any_worker_fails_the_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
