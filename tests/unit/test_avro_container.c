/* Container files that arrive a few bytes at a time, sound and damaged. */
#include <stdlib.h>

#include <zstd.h>

#include "avro/binary.h"
#include "avro/compression.h"
#include "avro/container.h"
#include "unit.h"

#define SYNC "0123456789abcdef"

static sleet_error err;

static void put_header(sleet_buf *file, const char *codec)
{
    const char *const texts[] = {"avro.codec", codec, "avro.schema", "\"long\""};
    file->len = 0;
    sleet_buf_append_text(file, SLEET_AVRO_MAGIC);
    wire_put_signed(file, 2);
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        binary_put_str(file, sleet_str_of(texts[i]));
    wire_put_signed(file, 0);
    sleet_buf_append_text(file, SYNC);
}

static void put_block(sleet_buf *file, int64_t count, sleet_str bytes)
{
    wire_put_signed(file, count);
    binary_put_str(file, bytes);
    sleet_buf_append_text(file, SYNC);
}

static bool trickle(void *context, char *bytes, size_t capacity, size_t *len, sleet_error *unused)
{
    (void)capacity, (void)unused;
    wire_reader *in = context;
    *len = in->left < 3 ? in->left : 3;
    memcpy(bytes, wire_get_bytes(in, *len).data, *len);
    return true;
}

/* `expected` is the records' JSON, joined, or part of the error that follows them. */
static void assert_reads(const sleet_buf *bytes, bool sound, const char *expected)
{
    wire_reader in = wire_read(sleet_buf_str(bytes));
    sleet_avro_file *file = sleet_avro_file_open(trickle, &in, &err);
    sleet_buf records = {0};
    sleet_str json = {0};
    bool ok = file != NULL;
    while (ok && (ok = sleet_avro_file_next(file, &json, &err)) && json.data)
        sleet_buf_append(&records, json.data, json.len);
    assert_int_equal(ok, sound);
    if (sound)
        assert_string_equal(sleet_buf_text(&records), expected);
    else
        assert_contains(err.message, expected);
    sleet_buf_free(&records);
    sleet_avro_file_close(file);
}

static void a_file_cut_anywhere_but_between_blocks_says_so(void **unused)
{
    (void)unused;
    sleet_buf file = {0};
    put_header(&file, "null");
    size_t header_len = file.len;
    put_block(&file, 2, sleet_str_of("\x02\x04"));
    assert_reads(&file, true, "12");
    while (file.len--)
        assert_reads(&file, file.len == header_len, file.len == header_len ? "" : "cut short");
    sleet_buf_free(&file);
}

static void damage_is_named(void **unused)
{
    (void)unused;
    const struct {
        const char *codec;
        int64_t count;
        const char *block;
        const char *problem;
    } cases[] = {
        {"null", INT64_MAX, "\x02", "more records"},
        {"null", -1, "\x02", "more records"},
        {"null", 1, "\x02\x02", "left over"},
        {"deflate", 1, "\xff\xff", "damaged"},
        {"snappy", 1, "\xff\xff\xff\xff\x0fsum.", "damaged"},
        {"zstandard", 1, "other", "damaged"},
        {"xz", 1, "", "its codec is \"xz\""},
    };
    sleet_buf file = {0};
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        put_header(&file, cases[i].codec);
        put_block(&file, cases[i].count, sleet_str_of(cases[i].block));
        assert_reads(&file, false, cases[i].problem);
    }
    put_header(&file, "null");
    put_block(&file, 1, sleet_str_of("\x02"));
    file.data[file.len - 1] = '?';
    assert_reads(&file, false, "marker");

    put_header(&file, "null");
    wire_put_signed(&file, 1);
    wire_put_signed(&file, INT64_MAX);
    assert_reads(&file, false, "the limit is");
    sleet_buf_free(&file);
}

static void a_block_expands_only_up_to_the_limit(void **unused)
{
    (void)unused;
    char packed[1 << 14];
    sleet_buf file = {0};
    put_header(&file, "zstandard");
    put_block(&file, 2, (sleet_str){packed, ZSTD_compress(packed, sizeof packed, "\x02\x04", 2, 1)});
    assert_reads(&file, true, "12");

    size_t len = SLEET_AVRO_BLOCK_BYTES_MAX + 1;
    char *zeros = sleet_alloc(len, 1);
    put_block(&file, 1, (sleet_str){packed, ZSTD_compress(packed, sizeof packed, zeros, len, 1)});
    assert_reads(&file, false, "at record 3: a block expands to over");
    free(zeros);
    sleet_buf_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_anywhere_but_between_blocks_says_so),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(a_block_expands_only_up_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
