#include "kafka/waves.h"
#include "unit.h"

#define BATCH_BYTES 270000
#define AT_ONCE (-1)

static const char value[BATCH_BYTES + 1];

static ptrdiff_t wave_of(sleet_waves *waves, size_t topic, int32_t partition, size_t bytes)
{
    const sleet_output output = {.partition = partition, .key = sleet_str_of("key"), .value = {value, bytes}};
    const sleet_buf *list = sleet_waves_place(waves, topic, 8, &output);
    return list ? list - waves->lists : AT_ONCE;
}

static void partitions_fill_their_waves_side_by_side(void **unused)
{
    (void)unused;
    static const ptrdiff_t wanted[] = {AT_ONCE, 0, 1, 1, 2};
    sleet_waves waves = {.batch_bytes = BATCH_BYTES};
    for (size_t topic = 0; topic < 2; topic++)
        for (int32_t partition = 0; partition < 3; partition++)
            for (size_t i = 0; i < SLEET_COUNT(wanted); i++)
                assert_int_equal(wave_of(&waves, topic, partition, 100000), wanted[i]);
    assert_int_equal(waves.count, 3);
    sleet_waves_free(&waves);
}

static void a_key_never_goes_back_to_an_earlier_wave(void **unused)
{
    (void)unused;
    sleet_waves waves = {.batch_bytes = BATCH_BYTES};
    assert_int_equal(wave_of(&waves, 0, -1, sizeof value), AT_ONCE);
    assert_int_equal(wave_of(&waves, 0, -1, 0), 1);
    assert_int_equal(wave_of(&waves, 0, -1, sizeof value), 2);
    assert_int_equal(wave_of(&waves, 0, -1, 0), 3);
    assert_int_equal(wave_of(&waves, 0, -1, 0), 3);
    sleet_waves_free(&waves);
}

static void small_batches_are_not_paced(void **unused)
{
    (void)unused;
    sleet_waves waves = {.batch_bytes = 10000};
    for (int i = 0; i < 5; i++)
        assert_int_equal(wave_of(&waves, 0, 0, 9000), AT_ONCE);
    sleet_waves_free(&waves);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partitions_fill_their_waves_side_by_side),
        cmocka_unit_test(a_key_never_goes_back_to_an_earlier_wave),
        cmocka_unit_test(small_batches_are_not_paced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
