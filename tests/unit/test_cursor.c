/* Cursors, notes, seals and ticks. */
#include <stdio.h>

#include "base/hash.h"
#include "runtime/cursor.h"
#include "unit.h"

static void a_cursor_reads_back_only_whole_and_as_its_own_checkpoint(void **state)
{
    (void)state;
    sleet_cursor cursor = {{INT64_MAX, 0}, {5, 6}, true, 7, {INT64_MIN, true, false}};
    sleet_buf bytes = {0};
    sleet_buf again = {0};
    sleet_cursor_put(&bytes, 9, &cursor);
    for (size_t len = 0; len <= bytes.len; len++) {
        for (uint64_t number = 9; number <= 10; number++) {
            wire_reader reader = wire_read((sleet_str){bytes.data, len});
            sleet_cursor_get(&reader, number, &cursor);
            assert_int_equal(wire_finished(&reader), len == bytes.len && number == 9);
            if (wire_finished(&reader))
                sleet_cursor_put(&again, number, &cursor);
        }
    }
    assert_true(sleet_str_equal(sleet_buf_str(&again), sleet_buf_str(&bytes)));
    sleet_buf_free(&bytes);
    sleet_buf_free(&again);
}

static void the_largest_note_fits(void **state)
{
    (void)state;
    sleet_offset offset = {0};
    sleet_note note = {INT64_MAX, INT64_MAX - 1, INT64_MAX - 2, UINT32_MAX};
    sleet_note read;
    sleet_note_write(&offset, &note);
    assert_true(sleet_note_read(&offset, &read));
    assert_memory_equal(&read, &note, sizeof note);
    offset.offset = SLEET_NO_OFFSET;
    assert_false(sleet_note_read(&offset, &read));
}

static void other_metadata_is_no_note(void **state)
{
    (void)state;
    const char *const texts[] = {"",
                                 "sleet1",
                                 "sleet1 0 1 2",
                                 "sleet1 0 1 2 ",
                                 "sleet1 0 1 2 3 4",
                                 "sleet1 0 1 -2 3",
                                 "sleet11 0 2 3",
                                 "sleet2 0 1 2 3",
                                 "sleet1 0 1 2 x",
                                 "sleet1 0 1 2 99999999999999999999"};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++) {
        sleet_offset offset = {0};
        sleet_note note;
        snprintf(offset.note, sizeof offset.note, "%s", texts[i]);
        assert_false(sleet_note_read(&offset, &note));
    }
}

static void assert_refused(sleet_str bytes, int32_t shard, const char *cause)
{
    sleet_error err;
    assert_false(sleet_unseal(&bytes, shard, "thing", &err));
    assert_int_equal(err.kind, SLEET_ERR_FATAL);
    assert_contains(err.message, cause);
}

static void a_seal_notices_any_flipped_bit_any_cut_and_another_shard(void **state)
{
    (void)state;
    sleet_buf sealed = {0};
    sleet_buf_append_text(&sealed, "some state");
    sleet_seal(&sealed, 3);
    for (size_t bit = 0; bit < sealed.len * 8; bit++) {
        unsigned char *byte = (unsigned char *)&sealed.data[bit / 8];
        *byte ^= 1U << bit % 8;
        assert_refused(sleet_buf_str(&sealed), 3, "its thing fails its checksum");
        *byte ^= 1U << bit % 8;
        assert_refused((sleet_str){sealed.data, bit / 8}, 3, "damaged");
    }
    assert_refused(sleet_buf_str(&sealed), 4, "checksum");

    sleet_error err;
    sleet_str bytes = sleet_buf_str(&sealed);
    assert_true(sleet_unseal(&bytes, 3, "thing", &err));
    assert_true(sleet_str_equal(bytes, sleet_str_of("some state")));
    sleet_buf_free(&sealed);
}

static void a_newer_format_is_named(void **state)
{
    (void)state;
    sleet_buf sealed = {0};
    wire_put_varint(&sealed, 2);
    wire_put_word(&sealed, sleet_hash(sleet_buf_str(&sealed), 0));
    assert_refused(sleet_buf_str(&sealed), 0, "format 2, from a newer Sleet");
    sleet_buf_free(&sealed);
}

static void only_a_whole_tick_is_a_tick(void **state)
{
    (void)state;
    sleet_buf record = {0};
    sleet_tick tick;
    sleet_tick_put(&record, (sleet_tick){-5000, true});
    size_t whole = record.len;
    sleet_buf_append_text(&record, "x");
    for (size_t len = 0; len <= record.len; len++)
        assert_int_equal(sleet_tick_get((sleet_str){record.data, len}, &tick), len == whole);
    assert_true(tick.clock_ms == -5000 && tick.flush);
    sleet_buf_free(&record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cursor_reads_back_only_whole_and_as_its_own_checkpoint),
        cmocka_unit_test(the_largest_note_fits),
        cmocka_unit_test(other_metadata_is_no_note),
        cmocka_unit_test(a_seal_notices_any_flipped_bit_any_cut_and_another_shard),
        cmocka_unit_test(a_newer_format_is_named),
        cmocka_unit_test(only_a_whole_tick_is_a_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
