/* Saving a shard and loading it again. */
#include <stdlib.h>

#include "engine_rig.h"

#define KEYS 3000
#define BUSY_KEYS 100

static size_t stored_bytes(const rig *rig)
{
    size_t bytes = 0;
    for (size_t i = rig->first_blob; i < rig->blob_end; i++)
        bytes += rig->blobs[i].len;
    return bytes;
}

static void state_sizes_and_timers_come_back_on_other_workers(void **state)
{
    (void)state;
    rig *saved = rig_new((rig_options){.bolts = TALLY("a", "name") TALLY("b", "number"), .workers = 3});
    rig_feed(saved, "x 40 grow\ny 7 timer\nz 9 timer\n 1");
    rig_save(saved);
    rig_sweep(saved, 7, false);
    rig_save(saved);
    rig_feed(saved, "unsaved 1");

    rig *loaded = rig_new((rig_options){.bolts = TALLY("b", "number") TALLY("a", "name"), .workers = 2});
    assert_true(rig_load(loaded, saved));
    const char *outputs = rig_sweep(loaded, 9, true);
    const char *const lines[] = {"a x totals 1 40 in 40\n", "a  totals 1 1 in 16\n", "a z rings", "b 9 rings",
                                 "b 7 totals 1 7"};
    for (size_t i = 0; i < SLEET_COUNT(lines); i++)
        assert_contains(outputs, lines[i]);
    assert_null(strstr(outputs, "y rings"));
    assert_null(strstr(outputs, "unsaved"));
    rig_free(loaded);
    rig_free(saved);
}

static void assert_sums(rig *rig, const int64_t *sums)
{
    int keys = 0;
    for (const char *line = rig_sweep(rig, 0, true); *line; line = strchr(line, '\n') + 1, keys++) {
        char *at = NULL;
        long key = strtol(line + strlen("t "), &at, 10);
        strtol(at + strlen(" totals"), &at, 10);
        assert_int_equal(strtol(at, NULL, 10), sums[key]);
    }
    assert_int_equal(keys, KEYS);
}

static void the_list_stays_short_and_idle_keys_stay_in_it(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.workers = 2});
    int64_t sums[KEYS] = {0};
    sleet_buf text = {0};
    uint64_t seed = 3;
    for (int key = 0; key < KEYS; key++)
        sleet_buf_printf(&text, "%d 0\n", key);
    rig_feed(rig, sleet_buf_text(&text));
    rig_save(rig);
    size_t whole = stored_bytes(rig);

    for (int save = 0; save < 1200; save++) {
        text.len = 0;
        for (int i = 0; i < 40; i++) {
            uint32_t key = random_below(&seed, i ? BUSY_KEYS : KEYS);
            sums[key] += save;
            sleet_buf_printf(&text, "%u %d\n", key, save);
        }
        rig_feed(rig, sleet_buf_text(&text));
        rig_save(rig);
        assert_in_range(stored_bytes(rig), whole, 6 * whole);
        if (random_below(&seed, 60) == 0) {
            assert_true(rig_load(rig, rig));
            assert_sums(rig, sums);
        }
    }
    assert_true(rig->first_blob > 600);
    sleet_buf_free(&text);
    rig_free(rig);
}

static void a_save_with_no_change_adds_nothing(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    rig_feed(rig, "a 1");
    rig_save(rig);
    rig_sweep(rig, 5, true);
    rig_save(rig);
    assert_int_equal(rig->blob_end, 1);
    rig_free(rig);
}

static void assert_damaged(rig *rig, bool ok, const char *cause)
{
    assert_false(ok);
    assert_int_equal(rig->err.kind, SLEET_ERR_FATAL);
    assert_contains(rig->err.message, "stored state is damaged");
    assert_contains(rig->err.message, cause);
}

static void missing_or_shortened_parts_are_noticed(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    const char *const rounds[] = {"a 1\nb 1", "a 1", "a 1"};
    for (size_t i = 0; i < SLEET_COUNT(rounds); i++) {
        rig_feed(rig, rounds[i]);
        rig_save(rig);
    }
    const struct {
        size_t *place;
        size_t change;
        const char *cause;
    } cases[] = {
        {&rig->first_blob, 1, "out of sequence"},
        {&rig->blob_end, SIZE_MAX, "are missing"},
        {&rig->blobs[1].len, SIZE_MAX, "unreadable changes"},
        {&rig->summary.len, SIZE_MAX, "unreadable summary"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        *cases[i].place += cases[i].change;
        assert_damaged(rig, rig_load(rig, rig), cases[i].cause);
        *cases[i].place -= cases[i].change;
        assert_true(rig_load(rig, rig));
    }

    struct rig *other = rig_new((rig_options){.bolts = TALLY("renamed", "name")});
    assert_damaged(other, rig_load(other, rig), "unreadable changes");
    rig_free(other);
    rig_free(rig);
}

static void a_changed_archive_value_is_noticed(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){0});
    rig_feed(rig, "a 1 put");
    rig_save(rig);
    sleet_entry *value = rig->archive.entries[0];
    for (size_t at = 0; at < value->size; at++) {
        sleet_entry_value(value)[at] ^= 1;
        assert_true(rig_load(rig, rig));
        assert_damaged(rig, rig_try(rig, "a 1 get"), "t:1:a fails its checksum");
        sleet_entry_value(value)[at] ^= 1;
    }
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(state_sizes_and_timers_come_back_on_other_workers),
        cmocka_unit_test(the_list_stays_short_and_idle_keys_stay_in_it),
        cmocka_unit_test(a_save_with_no_change_adds_nothing),
        cmocka_unit_test(missing_or_shortened_parts_are_noticed),
        cmocka_unit_test(a_changed_archive_value_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
