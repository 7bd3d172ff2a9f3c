/* Whatever a batch gives must be what the reader gives, however its texts are damaged. */
#include <stdlib.h>

#include "codec/json_batch.h"
#include "unit.h"

#define SOURCES 3
#define TEXTS 6

static const char *const sources[SOURCES] = {
    "id", "/t", "a long name, of more than the bytes of any padding at all, by far.."};

static const char *const sound[] = {
    "{\"id\":\"a\",\"t\":4.5}",
    "{\"id\": \"\\u00e9\\n\\\"\", \"t\": -12, \"other\": null}",
    "{\"t\":1e3,\"id\":true,\"t\":false,\"x\":\"°\"}\r\n",
    "{\"\\u0069d\":0,\"\":-0,\"i\\\"\":-0.0}",
    "{\"a long name, of more than the bytes of any padding at all, by far..\":9223372036854775807}",
    "{\"t\":-0.30000000000000004,\"id\":9223.37203685477580}",
    "{}",
};

/* Returns how many texts the batch gave. */
static size_t count_agreed(sleet_json_batch *batch, const sleet_str *texts, size_t count)
{
    sleet_json_reader *reader = sleet_json_reader_new(sources, SOURCES);
    size_t given = 0;
    sleet_json_batch_fill(batch, texts, count);
    for (size_t i = 0; i < count; i++) {
        sleet_json_value got[SOURCES];
        sleet_json_value wanted[SOURCES];
        sleet_error err;
        if (!sleet_json_batch_take(batch, texts[i], got))
            continue;
        if (!sleet_json_read(reader, texts[i], wanted, &err))
            fail_msg("took %.*s", (int)texts[i].len, texts[i].data);
        for (size_t at = 0; at < SOURCES; at++) {
            assert_int_equal(got[at].kind, wanted[at].kind);
            if (got[at].kind == SLEET_JSON_STRING)
                assert_true(sleet_str_equal(got[at].text, wanted[at].text));
            else if (got[at].kind > SLEET_JSON_NULL)
                assert_int_equal(got[at].i64, wanted[at].i64);
        }
        given++;
    }
    sleet_json_reader_free(reader);
    return given;
}

static size_t count_agreed_texts(sleet_json_batch *batch, const char *const *texts, size_t count)
{
    sleet_str strings[SLEET_JSON_BATCH_TEXTS];
    for (size_t i = 0; i < count; i++)
        strings[i] = sleet_str_of(texts[i]);
    return count_agreed(batch, strings, count);
}

static int open_batch(void **batch)
{
    *batch = sleet_json_batch_new(sources, SOURCES);
    return 0;
}

static int close_batch(void **batch)
{
    sleet_json_batch_free(*batch);
    return 0;
}

static void flat_objects_are_all_decoded(void **batch)
{
    assert_int_equal(count_agreed_texts(*batch, sound, SLEET_COUNT(sound)), SLEET_COUNT(sound));
    assert_true(sleet_json_batch_is_spent(*batch));
}

static void texts_do_not_run_together(void **batch)
{
    static const char *const pairs[][2] = {
        {"{\"id\":1", "\"t\":2}"},
        {"{\"id\":\"a", "b\"}"},
        {"{},{}", "{}"},
        {"{}]", "[{}"},
        {"{} {}", "{}"},
        {"{\"x\":[1", "2]}"},
        {"{\"id\":\"a\":1}", "{}"},
        {"{\"x\":nul}", "{}"},
        {"{\"x\":\"\\q\"}", "{}"},
        {"{\"x\":01}", "{}"},
        {"{\"\\q\":1}", "{}"},
        {"{\"id\":1,}", "{}"},
    };
    for (size_t i = 0; i < SLEET_COUNT(pairs); i++)
        assert_int_equal(count_agreed_texts(*batch, (const char *[]){sound[0], pairs[i][0], pairs[i][1]}, 3),
                         1);
}

static void only_the_expected_text_is_given(void **batch)
{
    char reused[] = "{\"id\":1}";
    sleet_json_value values[SOURCES];
    sleet_json_batch_fill(*batch, (sleet_str[]){sleet_str_of(reused), sleet_str_of(reused)}, 2);
    assert_true(sleet_json_batch_take(*batch, sleet_str_of(reused), values));
    reused[6] = '2';
    assert_false(sleet_json_batch_take(*batch, sleet_str_of(reused), values));
    assert_true(sleet_json_batch_is_spent(*batch));
}

static void nested_and_repeated_sources_are_left_to_the_reader(void **unused)
{
    (void)unused;
    static const char *const pairs[][2] = {{"id", "/t/0"}, {"id", "/a~1b"}, {"id", "/id"}};
    for (size_t i = 0; i < SLEET_COUNT(pairs); i++) {
        sleet_json_batch *batch = sleet_json_batch_new(pairs[i], 2);
        assert_int_equal(count_agreed_texts(batch, sound, SLEET_COUNT(sound)), 0);
        sleet_json_batch_free(batch);
    }
}

static void numbers_of_any_length_agree_with_the_reader(void **batch)
{
    uint64_t seed = 2;
    size_t given = 0;
    sleet_buf text = {0};
    for (int round = 0; round < 40000; round++) {
        text.len = 0;
        sleet_buf_append_text(&text, round % 2 ? "{\"t\":-" : "{\"t\":");
        uint32_t digits = 1 + random_below(&seed, 30);
        uint32_t point = random_below(&seed, 2 * digits);
        for (uint32_t i = 0; i < digits; i++)
            sleet_buf_printf(&text, i && i == point ? ".%u" : "%u",
                             random_below(&seed, 3) ? random_below(&seed, 10) : 0);
        if (round % 3 == 0)
            sleet_buf_printf(&text, "e%d", (int)random_below(&seed, 700) - 350);
        sleet_buf_append_text(&text, "}");
        given += count_agreed(*batch, (sleet_str[]){sleet_buf_str(&text), sleet_str_of("")}, 2);
    }
    assert_in_range(given, 5000, 40000);
    sleet_buf_free(&text);
}

static void damage(sleet_buf *text, uint64_t *seed)
{
    static const char bytes[] = "{}[]:,\"\\ \n\t0129-+.eEtrufalsn\xC3\xFF";
    size_t at = random_below(seed, (uint32_t)text->len);
    uint32_t how = random_below(seed, 3);
    sleet_buf_reserve(text, 1);
    if (how == 0)
        memmove(text->data + at, text->data + at + 1, --text->len - at);
    else if (how == 1)
        memmove(text->data + at + 1, text->data + at, text->len++ - at);
    if (how != 0)
        text->data[at] = bytes[random_below(seed, sizeof bytes)];
}

static void damaged_texts_agree_with_the_reader(void **batch)
{
    uint64_t seed = 1;
    size_t given = 0;
    sleet_buf copies[TEXTS] = {0};
    for (int round = 0; round < 60000; round++) {
        sleet_str texts[TEXTS];
        for (size_t i = 0; i < TEXTS; i++) {
            copies[i].len = 0;
            sleet_buf_append_text(&copies[i], sound[random_below(&seed, SLEET_COUNT(sound))]);
            while (copies[i].len && random_below(&seed, 3) == 0)
                damage(&copies[i], &seed);
            texts[i] = sleet_buf_str(&copies[i]);
        }
        given += count_agreed(*batch, texts, TEXTS);
    }
    assert_in_range(given, 60000, 300000);
    for (size_t i = 0; i < TEXTS; i++)
        sleet_buf_free(&copies[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flat_objects_are_all_decoded),
        cmocka_unit_test(texts_do_not_run_together),
        cmocka_unit_test(only_the_expected_text_is_given),
        cmocka_unit_test(nested_and_repeated_sources_are_left_to_the_reader),
        cmocka_unit_test(numbers_of_any_length_agree_with_the_reader),
        cmocka_unit_test(damaged_texts_agree_with_the_reader),
    };
    return cmocka_run_group_tests(tests, open_batch, close_batch);
}
