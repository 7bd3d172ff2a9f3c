/* The hash table against a plain array, with hashes that collide and wrap round. */
#include "engine/table.h"
#include "unit.h"

#define KEYS 300

typedef struct expected {
    bool present;
    size_t size;
    char fill;
    int64_t timer;
} expected;

/* Keys of every length from 0, each a prefix of the next. */
static sleet_str key_of(uint32_t number)
{
    static const char text[KEYS] = {0};
    return (sleet_str){text, number};
}

static uint32_t hash_of(uint32_t number, uint32_t spread)
{
    return UINT32_MAX - number * 2654435761U % spread;
}

static void assert_same(const sleet_table *table, const expected *all, uint32_t spread)
{
    uint32_t count = 0;
    size_t bytes = 0;
    for (uint32_t number = 0; number < KEYS; number++) {
        sleet_entry *entry = sleet_table_find(table, key_of(number), hash_of(number, spread));
        assert_int_equal(entry != NULL, all[number].present);
        if (!entry)
            continue;
        count++;
        bytes += number + entry->size;
        assert_ptr_equal(table->entries[entry->index], entry);
        assert_int_equal(entry->size, all[number].size);
        assert_int_equal((uintptr_t)sleet_entry_value(entry) % 8, 0);
        assert_int_equal(table->timers[entry->index], all[number].timer);
        assert_true(table->earliest_timer <= all[number].timer);
        for (size_t at = 0; at < entry->size; at++)
            assert_int_equal(sleet_entry_value(entry)[at], all[number].fill);
    }
    assert_int_equal(table->count, count);
    assert_int_equal(table->bytes, bytes);
}

static void change_one(sleet_table *table, expected *all, uint32_t spread, uint64_t *seed)
{
    uint32_t number = random_below(seed, KEYS);
    expected *one = &all[number];
    sleet_entry *entry = sleet_table_find(table, key_of(number), hash_of(number, spread));
    uint32_t choice = random_below(seed, 3);
    if (entry && choice == 0) {
        sleet_table_remove(table, entry);
        one->present = false;
    } else if (entry && choice == 1) {
        one->timer = random_below(seed, 1000);
        sleet_table_set_timer(table, entry, one->timer);
    } else {
        char value[40];
        *one = (expected){true, random_below(seed, sizeof value), (char)random_below(seed, 100),
                          entry ? one->timer : SLEET_NEVER};
        memset(value, one->fill, sizeof value);
        sleet_table_put(table, key_of(number), hash_of(number, spread), (sleet_str){value, one->size});
    }
}

static void random_changes_agree_with_an_array(void **state)
{
    (void)state;
    const uint32_t spreads[] = {1, 7, 100, UINT32_MAX};
    for (uint64_t i = 0, seed = 1; i < SLEET_COUNT(spreads); i++) {
        sleet_table table = {0};
        expected all[KEYS] = {{.present = true, .timer = SLEET_NEVER}};
        sleet_table_add(&table, key_of(0), hash_of(0, spreads[i]), 0);
        for (int step = 0; step < 3000; step++) {
            if (step < 20 || step % 50 == 0)
                assert_same(&table, all, spreads[i]);
            change_one(&table, all, spreads[i], &seed);
        }
        sleet_table_free(&table);
    }
}

static void growth_is_zeroed_and_keeps_the_start(void **state)
{
    (void)state;
    sleet_table table = {0};
    sleet_entry *entry = sleet_table_put(&table, key_of(3), 3, sleet_str_of("abcdef"));
    entry = sleet_table_resize(&table, sleet_table_resize(&table, entry, 2), 5);
    assert_ptr_equal(sleet_table_find(&table, key_of(3), 3), entry);
    assert_memory_equal(sleet_entry_value(entry), "ab\0\0\0", 5);
    sleet_table_free(&table);
}

static void each_changed_entry_is_listed_once_through_growth(void **state)
{
    (void)state;
    sleet_table table = {0};
    for (uint32_t number = 0; number < KEYS; number++) {
        sleet_entry *entry = sleet_table_add(&table, key_of(number), number, 8);
        assert_true(sleet_table_touch(&table, entry));
        assert_false(sleet_table_touch(&table, sleet_table_resize(&table, entry, 64)));
    }
    assert_int_equal(table.changed_count, KEYS);
    for (uint32_t number = 0; number < KEYS; number++)
        assert_int_equal(table.entries[table.changed[number]]->key_len, number);
    sleet_table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_agree_with_an_array),
        cmocka_unit_test(growth_is_zeroed_and_keeps_the_start),
        cmocka_unit_test(each_changed_entry_is_listed_once_through_growth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
