/* The readers of everything stored, given bytes as if their checksum had passed. */
#include <stdio.h>

#include "base/hash.h"
#include "engine/outbox.h"
#include "fuzz.h"
#include "runtime/cursor.h"

static void read_cursor(sleet_shard *shard, sleet_str bytes)
{
    wire_reader reader = wire_read(bytes);
    sleet_cursor cursor;
    sleet_error err;
    sleet_cursor_get(&reader, 1, &cursor);
    if (!sleet_shard_load_summary(shard, &reader, &err))
        return;
    require(cursor.position[SLEET_FEED_INPUT] >= 0 && cursor.position[SLEET_FEED_FORWARD] >= 0);

    /* What loaded can be saved, and loaded again. */
    sleet_delta delta = {0};
    sleet_buf summary = {0};
    sleet_shard_save(shard, &delta, &summary);
    reader = wire_read(sleet_buf_str(&summary));
    require(sleet_shard_load_summary(shard, &reader, &err));
    sleet_buf_free(&summary);
}

static void read_changes(sleet_shard *shard, sleet_str bytes)
{
    sleet_error err;
    require(sleet_shard_load_changes(shard, bytes, &err) || strstr(err.message, "damaged"));
    sleet_shard_next_timer(shard);
}

/* Hashing every part lets the sanitizer see one that lies outside the input. */
static void read_outbox(sleet_str bytes)
{
    sleet_outbox_reader reader;
    sleet_outbox_open(&reader, bytes);
    for (sleet_output output; sleet_outbox_next(&reader, &output);) {
        require(output.partition >= -1 && strlen(output.topic) < bytes.len);
        sleet_hash(output.key, sleet_hash(output.value, 0));
        for (size_t i = 0; i < output.header_count; i++)
            sleet_hash(output.headers[i].name, sleet_hash(output.headers[i].value, 0));
    }
}

static void read_note(sleet_str bytes)
{
    sleet_offset offset = {0};
    sleet_note note;
    sleet_note again;
    snprintf(offset.note, sizeof offset.note, "%.*s", (int)bytes.len, bytes.data);
    if (!sleet_note_read(&offset, &note))
        return;
    sleet_note_write(&offset, &note);
    require(sleet_note_read(&offset, &again) && memcmp(&note, &again, sizeof note) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    sleet_shard *shard = sleet_shard_new(fuzz_engine(), 0);
    sleet_str bytes = {(const char *)data + 1, size - 1};
    sleet_tick tick;
    sleet_error err;
    switch (data[0] % STORED_KINDS) {
    case STORED_CURSOR:
        read_cursor(shard, bytes);
        break;
    case STORED_CHANGES:
        read_changes(shard, bytes);
        break;
    case STORED_OUTBOX:
        read_outbox(bytes);
        break;
    case STORED_NOTE:
        read_note(bytes);
        break;
    case STORED_TICK:
        sleet_tick_get(bytes, &tick);
        break;
    default:
        require(sleet_unseal(&bytes, 0, "input", &err) || err.kind == SLEET_ERR_FATAL);
    }
    sleet_shard_free(shard);
    return 0;
}
