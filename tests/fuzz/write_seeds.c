/* Writes sound inputs for each target into the folder of its name, so that they never lag behind a format. */
#include <stdio.h>

#include "avro/binary.h"
#include "avro/container.h"
#include "engine/outbox.h"
#include "fuzz.h"
#include "runtime/cursor.h"

/* Device "a" lives in shard 0 and "d" in shard 1. */
static const char *const lines[] = {
    "{\"deviceId\":\"d\",\"temperature\":20,\"timestamp\":1790000000}",
    "{\"deviceId\":\"d\",\"temperature\":46.5,\"timestamp\":1799990000000,\"location\":\"Dock \\u00e9\"}",
    "{\"deviceId\":\"d\",\"temperature\":\"68\",\"unit\":\"°F\",\"timestamp\":\"2027-01-15T07:59:00.25Z\"}",
    "",
    "{\"deviceId\":\"d\",\"temperature\":310,\"unit\":\"K\",\"timestamp\":\"2027-01-14 23:00:00+0200\"}",
    " {\"deviceId\":\"a\",\"temperature\":4e1,\"timestamp\":1799999999000000,\"sensorType\":\"PT100\"}",
    "{\"deviceId\":17,\"temperature\":null,\"timestamp\":1.7e9,\"other\":[true,{}]}",
};

/* Empties `bytes`. A negative `kind` is left out. */
static void write_seed(const char *target, int kind, sleet_buf *bytes)
{
    char *path = sleet_format("%s/seed%d", target, kind);
    FILE *file = fopen(path, "wb");
    require(file && (kind < 0 || fputc(kind, file) == kind));
    require(fwrite(bytes->data, 1, bytes->len, file) == bytes->len && fclose(file) == 0);
    free(path);
    sleet_buf_free(bytes);
}

static void write_avro_seeds(void)
{
    static const char writer[] =
        "{\"type\":\"record\",\"name\":\"R\",\"fields\":["
        "{\"name\":\"a\",\"type\":{\"type\":\"long\",\"logicalType\":\"timestamp-micros\"}},"
        "{\"name\":\"b\",\"type\":{\"type\":\"enum\",\"name\":\"E\",\"symbols\":[\"X\",\"Y\"]}},"
        "{\"name\":\"c\",\"type\":{\"type\":\"array\",\"items\":[\"null\",\"string\",\"float\",\"boolean\","
        "{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"scale\":2},{\"type\":\"fixed\",\"name\":\"F\","
        "\"size\":2}]}},"
        "{\"name\":\"d\",\"type\":{\"type\":\"map\",\"values\":\"int\"}},{\"name\":\"e\",\"type\":[\"null\","
        "\"R\"]}]}";
    static const char reader[] =
        "{\"type\":\"record\",\"name\":\"S\",\"aliases\":[\"R\"],\"fields\":["
        "{\"name\":\"b\",\"type\":{\"type\":\"enum\",\"name\":\"E\",\"symbols\":[\"Z\"],\"default\":\"Z\"}},"
        "{\"name\":\"a\",\"aliases\":[\"d\"],\"type\":[\"double\",\"S\"]},"
        "{\"name\":\"f\",\"type\":{\"type\":\"map\",\"values\":[\"bytes\",\"S\"]},\"default\":{\"k\":"
        "\"\\u00ff\"}}]}";
    static const char datum[] = "\x02\x02\x04\x02\x02z\x08\x02\x7f\0\x02\x02k\x06\0\0";
    static const char *const codecs[] = {"null", "deflate", "snappy", "zstandard"};
    sleet_buf bytes = {0};
    int seed = -1;
    for (int resolved = 0; resolved < 2; resolved++) {
        sleet_buf_printf(&bytes, "%s\n%s\n", writer, resolved ? reader : "");
        sleet_buf_append(&bytes, datum, sizeof datum - 1);
        write_seed("fuzz_avro", seed--, &bytes);
    }
    for (size_t i = 0; i < SLEET_COUNT(codecs); i++) {
        const char *const texts[] = {"avro.codec", codecs[i], "avro.schema", writer};
        sleet_buf_append_text(&bytes, SLEET_AVRO_MAGIC "\x04");
        for (size_t k = 0; k < SLEET_COUNT(texts); k++)
            binary_put_str(&bytes, sleet_str_of(texts[k]));
        sleet_buf_printf(&bytes, "%c%16d\x02", 0, 0);
        binary_put_str(&bytes, (sleet_str){datum, sizeof datum - 1});
        sleet_buf_printf(&bytes, "%16d", 0);
        write_seed("fuzz_avro", seed--, &bytes);
    }
}

int main(void)
{
    write_avro_seeds();
    sleet_shard *shard = sleet_shard_new(fuzz_engine(), 0);
    sleet_buf bytes = {0};
    sleet_error err;
    for (size_t i = 0; i < SLEET_COUNT(lines); i++) {
        sleet_input input = {.record = {.value = sleet_str_of(lines[i]), .offset = (int64_t)i},
                             .shard = shard};
        require(sleet_engine_process(fuzz_engine(), &input, 1, FUZZ_NOW_MS, &err));
        sleet_buf_printf(&bytes, "%s\n", lines[i]);
    }
    write_seed("fuzz_readings", -1, &bytes);

    sleet_buf outbox = {0};
    sleet_outbox_reader reader;
    sleet_shard_take_outbox(shard, &outbox);
    sleet_outbox_open(&reader, sleet_buf_str(&outbox));
    for (sleet_output output; sleet_outbox_next(&reader, &output);)
        if (output.partition >= 0)
            sleet_buf_append(&bytes, output.value.data, output.value.len);
    require(bytes.len);
    write_seed("fuzz_bundle", -1, &bytes);
    write_seed("fuzz_stored", STORED_OUTBOX, &outbox);

    sleet_delta delta = {0};
    sleet_cursor_put(&bytes, 1, &(sleet_cursor){.position = {7, 300}});
    sleet_shard_save(shard, &delta, &bytes);
    write_seed("fuzz_stored", STORED_CURSOR, &bytes);
    write_seed("fuzz_stored", STORED_CHANGES, &delta.changes);

    sleet_offset offset = {0};
    sleet_note_write(&offset, &(sleet_note){1, 20, 300, 4001});
    sleet_buf_append_text(&bytes, offset.note);
    write_seed("fuzz_stored", STORED_NOTE, &bytes);
    sleet_tick_put(&bytes, (sleet_tick){FUZZ_NOW_MS, true});
    write_seed("fuzz_stored", STORED_TICK, &bytes);
    sleet_seal(&bytes, 0);
    write_seed("fuzz_stored", STORED_SEALED, &bytes);

    sleet_buf_free(&delta.archive);
    sleet_shard_free(shard);
    return 0;
}
