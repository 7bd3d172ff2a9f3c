/* Bytes that version 1 of each format wrote. They are in users' Redis and Kafka, so never regenerate them: a
 * new format needs a new version, and these must still load. */
#include <stdlib.h>

#include "base/hash.h"
#include "engine/outbox.h"
#include "engine_rig.h"
#include "runtime/cursor.h"

/* Shard 0 of 2, after the lines "a 5 put", "a 700 timer", "d 3" and "x". The bundle is of "d 3" and "d 4". */
static const char outbox_hex[] =
    "030872656a6563747300046f7574000d746573742d666f7277617264000100026107742061203120350001000261097420612032"
    "20373035000000000178030c736c6565742d726561736f6e096d616c666f726d65640c736c6565742d64657461696c096e6f206e"
    "756d6265720c736c6565742d736f7572636506696e3a303a33020200360100000000000000000000000000000000000000000000"
    "00020000000000000001000000000000000002010164030000000000000000000125fde1b59be483ff";
static const char cursor_hex[] =
    "0c9003641e02011d80c0e285e3680100000100020000000000020100000001a273c363c9866939";
static const char changes_hex[] =
    "0001740261bc02000000000000100200000000000000c10200000000000000013fd22d286bd37123";
static const char archive_value_hex[] = "6b65707449028f50";
static const char bundle_hex[] = "010000000000000000000000000000000000000000000000010000000000000001000000000"
                                 "0000000000101640300000000000000000001010164040000000000000000";
static const char tick_hex[] = "4180c0e285e36801";

/* Appends to `bytes`, and returns them all. */
static sleet_str from_hex(const char *hex, sleet_buf *bytes)
{
    for (; *hex; hex += 2) {
        unsigned char byte = (unsigned char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        sleet_buf_append(bytes, &byte, 1);
    }
    return sleet_buf_str(bytes);
}

static sleet_str unsealed(const char *hex, sleet_buf *bytes)
{
    sleet_error err;
    sleet_str contents = from_hex(hex, bytes);
    assert_true(sleet_unseal(&contents, 0, "sample", &err));
    bytes->len = contents.len;
    return contents;
}

static void a_stored_shard_loads(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.two_homes = true});
    sleet_buf bytes = {0};
    wire_reader reader = wire_read(unsealed(cursor_hex, &bytes));
    sleet_cursor cursor;
    sleet_cursor_get(&reader, 12, &cursor);
    assert_memory_equal(cursor.position, ((int64_t[]){400, 30}), sizeof cursor.position);
    assert_memory_equal(cursor.base, ((int64_t[]){100, 2}), sizeof cursor.base);
    assert_true(cursor.sweep_owed && cursor.sweep_owed_since == 29);
    assert_true(cursor.sweep.clock_ms == 1800000000000 && cursor.sweep.flush && !cursor.sweep.rebuilt);

    sleet_buf_append(&rig->summary, reader.at, reader.left);
    unsealed(changes_hex, &rig->blobs[rig->blob_end++]);
    sleet_str field = sleet_str_of("t:5:a");
    bytes.len = 0;
    sleet_table_put(&rig->archive, field, (uint32_t)sleet_hash(field, 0),
                    from_hex(archive_value_hex, &bytes));
    assert_true(rig_load(rig, rig));
    assert_string_equal(rig_sweep(rig, 699, true), "t a totals 2 705 in 16\n");
    assert_string_equal(rig_sweep(rig, 700, false), "t a rings at 700\n");

    /* The next bundle follows one that shard 1 has not seen. */
    rig->next_offset = 4;
    assert_string_equal(rig_feed(rig, "a 5 get\nd 1"), "t a [kept]\n");
    assert_string_equal(rig_deliver(rig, 0), "");
    sleet_buf_free(&bytes);
    rig_free(rig);
}

static void the_layout_is_worded_as_it_was_stored(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.two_homes = true});
    sleet_buf layout = {0};
    sleet_engine_layout(rig->engine, &layout);
    assert_string_equal(sleet_buf_text(&layout),
                        "bolt t of type tally, state version 1, keyed by name\n"
                        "input topic in\n"
                        "partitions of the forward topic: 2\n"
                        "stream parse.default (name string, number int, verb string) grouped by name\n");
    sleet_buf_free(&layout);
    rig_free(rig);
}

static void an_outbox_reads(void **state)
{
    (void)state;
    sleet_buf bytes = {0};
    sleet_buf text = {0};
    sleet_outbox_reader reader;
    sleet_outbox_open(&reader, unsealed(outbox_hex, &bytes));
    for (sleet_output output; sleet_outbox_next(&reader, &output);) {
        sleet_str key = output.key.data ? output.key : sleet_str_of("(none)");
        sleet_buf_printf(&text, "%s %d %.*s %zu", output.topic, output.partition, (int)key.len, key.data,
                         output.value.len);
        for (const sleet_header *each = output.headers; each < output.headers + output.header_count; each++)
            sleet_buf_printf(&text, " %.*s=%.*s", (int)each->name.len, each->name.data, (int)each->value.len,
                             each->value.data);
        sleet_buf_append_text(&text, "\n");
    }
    assert_false(reader.bytes.failed);
    assert_string_equal(
        sleet_buf_text(&text),
        "out -1 a 7\nout -1 a 9\n"
        "rejects -1 (none) 1 sleet-reason=malformed sleet-detail=no number sleet-source=in:0:3\n"
        "test-forward 1 (none) 54\n");
    sleet_buf_free(&text);
    sleet_buf_free(&bytes);
}

static void a_bundle_applies(void **state)
{
    (void)state;
    rig *rig = rig_new((rig_options){.two_homes = true});
    from_hex(bundle_hex, &rig->bundles[rig->bundle_count++]);
    assert_string_equal(rig_deliver(rig, 0), "t d 1 3\nt d 2 7\n");
    rig_free(rig);
}

static void a_tick_and_a_note_read(void **state)
{
    (void)state;
    sleet_buf bytes = {0};
    sleet_tick tick;
    assert_true(sleet_tick_get(from_hex(tick_hex, &bytes), &tick));
    assert_true(tick.clock_ms == 1800000000000 && tick.flush);
    sleet_buf_free(&bytes);

    sleet_note note;
    assert_true(sleet_note_read(&(sleet_offset){.offset = 400, .note = "sleet1 12 390 100 77"}, &note));
    assert_true(note.number == 12 && note.done == 390 && note.base == 100 && note.routing == 77);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_shard_loads),   cmocka_unit_test(the_layout_is_worded_as_it_was_stored),
        cmocka_unit_test(an_outbox_reads),        cmocka_unit_test(a_bundle_applies),
        cmocka_unit_test(a_tick_and_a_note_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
