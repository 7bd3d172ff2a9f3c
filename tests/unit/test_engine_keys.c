/* What happens to keys between tuples: ticks, refreshes, forgetting, and upgrades of their state. */
#include <stdlib.h>

#include "engine_bolts.h"
#include "engine_rig.h"

#define TASKS(more)                                                                                          \
    "  - {id: t, type: tasks, label: t, " more "inputs: [{from: parse, grouping: fields, fields: "           \
    "[name]}]}\n"

static void ticks_reach_every_key_and_are_not_made_up_for(void **state)
{
    rig *self = rig_new((rig_options){.bolts = TASKS("tick: 100ms, ")});
    assert_string_equal(rig_chores(self, 1), "");
    rig_feed(self, "a 2\nb 2");
    assert_string_equal(rig_chores(self, 100), "");
    assert_string_equal(rig_chores(self, 101), "t a ticks\nt b ticks\n");
    assert_string_equal(rig_chores(self, 950), "t a ticks\nt b ticks\n");
    assert_string_equal(rig_chores(self, 951), "");
    rig_free(self);
}

static void a_bolt_without_state_ticks_once_for_each_instance(void **state)
{
    rig *self = rig_new((rig_options){
        .bolts = "  - {id: e, type: echo, label: e, tick: 1s, parallelism: 2, inputs: [{from: parse}]}\n",
        .workers = 4});
    rig_chores(self, 1);
    assert_string_equal(rig_chores(self, 1001), "e  ticks\ne  ticks\n");
    rig_free(self);
}

static void ticks_stop_at_the_budget_and_miss_no_key(void **state)
{
    rig *self = rig_new((rig_options){.bolts = TASKS("tick: 1ms, ")});
    rig_chores(self, 1);
    rig_feed(self, "a 2\nb 2\nc 2\nd 2");
    int64_t next_ms = 0;
    assert_true(sleet_engine_keep_time(self->engine, 2, &next_ms));
    sleet_buf said = {0};
    for (bool done = false; !done;) {
        assert_true(sleet_shard_do_chores(self->shards[0], 0, 1, &done, &self->err));
        sleet_buf_append_text(&said, rig_outputs(self));
        rig_feed(self, "a 2 forget");
        rig_save(self);
    }
    assert_string_equal(sleet_buf_text(&said), "t a ticks\nt b ticks\nt c ticks\nt d ticks\n");
    sleet_buf_free(&said);
    rig_free(self);
}

static void listed_keys_exist_at_home_alone_and_are_refreshed_on_reload(void **state)
{
    rig *self = rig_new((rig_options){.bolts = TASKS("listed: 'a d', "), .two_homes = true});
    assert_string_equal(rig_chores(self, 1), "t a is fresh\nt d is fresh\n");
    assert_string_equal(rig_chores(self, 2000), "");
    engine_test_reloads = true;
    assert_string_equal(rig_chores(self, 2001), "");
    assert_string_equal(rig_chores(self, 3000), "t a is fresh\nt d is fresh\n");
    engine_test_reloads = false;
    rig_free(self);
}

static void a_forgotten_key_starts_anew_and_frees_its_place(void **state)
{
    rig *self = rig_new((rig_options){.bolts = TASKS(""), .settings = "max_keys: 1"});
    assert_string_equal(rig_feed(self, "a 2\na 2 forget\na 2"),
                        "t a task 0 has 1\nt a task 0 has 2\nt a task 0 has 1\n");
    assert_string_equal(rig_feed(self, "a 2 forget\nb 2"), "t a task 0 has 2\n!too_many_keys b 2\n");
    assert_string_equal(rig_sweep(self, 0, true), "");
    rig_save(self);
    assert_string_equal(rig_feed(self, "b 2"), "t b task 0 has 1\n");
    rig_free(self);
}

static void forgetting_is_stored_and_the_list_stays_short(void **state)
{
    enum {
        KEYS = 300
    };
    const rig_options options = {.bolts = TASKS(""), .workers = 3};
    rig *self = rig_new(options);
    int counts[KEYS] = {0};
    uint64_t seed = 5;
    sleet_buf text = {0};
    for (int round = 0; round < 2000; round++, text.len = 0) {
        for (int i = 0; i < 20; i++) {
            /* Some keys fall idle, and must be copied along. */
            uint32_t key = random_below(&seed, round < 50 ? KEYS : KEYS / 2);
            bool forget = random_below(&seed, 3) == 0;
            counts[key] = forget ? 0 : counts[key] + 1;
            sleet_buf_printf(&text, "k%u 2%s\n", key, forget ? " forget" : "");
        }
        rig_feed(self, sleet_buf_text(&text));
        rig_save(self);
        assert_in_range(self->blob_end - self->first_blob, 0, 200);
    }

    rig *loaded = rig_new(options);
    assert_true(rig_load(loaded, self));
    const char *totals = rig_sweep(loaded, 0, true);
    for (int key = 0; key < KEYS; key++, text.len = 0) {
        sleet_buf_printf(&text, counts[key] ? "t k%d task 0 totals %d\n" : "t k%d ", key, counts[key]);
        assert_int_equal(strstr(totals, sleet_buf_text(&text)) != NULL, counts[key] > 0);
    }
    sleet_buf_free(&text);
    rig_free(loaded);
    rig_free(self);
}

static bool upgrades(const char *old_bolts, const char *from, const char *to, const char *new_bolts)
{
    rig *old = rig_new((rig_options){.bolts = old_bolts});
    rig *new = rig_new((rig_options){.bolts = new_bolts});
    sleet_buf layout = {0};
    sleet_engine_layout(old->engine, &layout);
    char *version = strstr(sleet_buf_text(&layout), from);
    for (size_t i = 0; to[i]; i++)
        version[i] = to[i];
    bool upgraded = sleet_engine_upgrades(new->engine, sleet_buf_str(&layout));
    if (upgraded)
        assert_int_equal(sleet_engine_routing(old->engine), sleet_engine_routing(new->engine));
    sleet_buf_free(&layout);
    rig_free(old);
    rig_free(new);
    return upgraded;
}

#define TWO_STREAMS(stream)                                                                                  \
    "  - {id: t, type: tasks, label: t, inputs: [{from: parse, grouping: fields, fields: [name]}, {from: "   \
    "parse, stream: " stream ", grouping: fields, fields: [name]}]}\n"

static void only_declared_upgrades_open_old_state(void **state)
{
    assert_true(upgrades(TASKS(""), "version 3", "version 2", TASKS("")));
    assert_false(upgrades(TASKS(""), "version 3", "version 1", TASKS("")));
    assert_false(upgrades(TASKS(""), "version 3", "version 4", TASKS("")));
    assert_true(upgrades(TASKS(""), "version 3", "version 2", TWO_STREAMS("aside")));
    assert_false(upgrades(TWO_STREAMS("aside"), "", "", TASKS("")));
    assert_false(upgrades(TASKS(""), "", "", TWO_STREAMS("odd")));
    assert_false(upgrades(TASKS(""), "", "", TASKS("") TALLY("more", "name")));
    assert_false(upgrades(TASKS("listed: a, "), "", "", TASKS("listed: b, ")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_reach_every_key_and_are_not_made_up_for),
        cmocka_unit_test(a_bolt_without_state_ticks_once_for_each_instance),
        cmocka_unit_test(ticks_stop_at_the_budget_and_miss_no_key),
        cmocka_unit_test(listed_keys_exist_at_home_alone_and_are_refreshed_on_reload),
        cmocka_unit_test(a_forgotten_key_starts_anew_and_frees_its_place),
        cmocka_unit_test(forgetting_is_stored_and_the_list_stays_short),
        cmocka_unit_test(only_declared_upgrades_open_old_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
