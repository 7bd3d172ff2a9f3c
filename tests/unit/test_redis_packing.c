#include "unit.h"

#include "redis/packing.h"

static void fill(sleet_buf *plain, uint64_t *seed)
{
    plain->len = 0;
    uint32_t alphabet = 1 + random_below(seed, 256);
    for (uint32_t left = random_below(seed, 5000); left; left--) {
        char byte = (char)random_below(seed, alphabet);
        sleet_buf_append(plain, &byte, 1);
    }
}

static void values_come_back_whole_and_no_part_of_one_passes(void **state)
{
    (void)state;
    sleet_buf plain = {0};
    sleet_buf packed = {0};
    sleet_buf again = {0};
    sleet_error err;
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        fill(&plain, &seed);
        sleet_pack(sleet_buf_str(&plain), &packed);
        assert_true(sleet_unpack(sleet_buf_str(&packed), &again, &err));
        assert_true(sleet_str_equal(sleet_buf_str(&plain), sleet_buf_str(&again)));
        if (packed.len < 2)
            continue;
        sleet_str cut = {packed.data, 1 + random_below(&seed, (uint32_t)packed.len - 1)};
        assert_false(sleet_unpack(cut, &again, &err));
        assert_contains(err.message, "damaged");
    }
    sleet_buf_free(&plain);
    sleet_buf_free(&packed);
    sleet_buf_free(&again);
}

static void format_1_opens(void **state)
{
    (void)state;
    sleet_buf plain = {0};
    sleet_error err;
    assert_true(sleet_unpack(sleet_str_of("\x01\x05\x50sleet"), &plain, &err));
    assert_string_equal(sleet_buf_text(&plain), "sleet");
    sleet_buf_free(&plain);
}

static void a_false_length_claims_no_memory(void **state)
{
    (void)state;
    sleet_buf plain = {0};
    sleet_error err;
    assert_false(sleet_unpack(sleet_str_of("\x01\xff\xff\xff\xff\x03\x50sleet"), &plain, &err));
    assert_int_equal(plain.capacity, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back_whole_and_no_part_of_one_passes),
        cmocka_unit_test(format_1_opens),
        cmocka_unit_test(a_false_length_claims_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
