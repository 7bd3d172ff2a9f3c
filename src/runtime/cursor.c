#include "runtime/cursor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

#define STORED_FORMAT 1
#define NOTE_FORMAT "sleet1"
#define TICK_FORMAT 0x41 /* Apart from those of bundles, which count from 1. */
#define SEAL_BYTES 9
#define FLUSH 1U
#define AT_END 2U

sleet_offset *sleet_offsets_of_feed(sleet_feed feed, int32_t count)
{
    sleet_offset *offsets = sleet_alloc((size_t)count, sizeof *offsets);
    for (int32_t i = 0; i < count; i++)
        offsets[i] = (sleet_offset){.feed = feed, .partition = i};
    return offsets;
}

void sleet_cursor_put(sleet_buf *buf, uint64_t number, const sleet_cursor *cursor)
{
    wire_put_varint(buf, number);
    for (int feed = 0; feed < SLEET_FEEDS; feed++) {
        wire_put_varint(buf, (uint64_t)cursor->position[feed]);
        wire_put_varint(buf, (uint64_t)cursor->base[feed]);
    }
    wire_put_varint(buf, cursor->sweep_owed);
    wire_put_varint(buf, (uint64_t)cursor->sweep_owed_since);
    wire_put_signed(buf, cursor->sweep.clock_ms);
    wire_put_varint(buf, (cursor->sweep.flush ? FLUSH : 0) | (cursor->sweep.at_end ? AT_END : 0));
    wire_put_varint(buf, cursor->sweep.rebuilt);
}

void sleet_cursor_get(wire_reader *reader, uint64_t number, sleet_cursor *cursor)
{
    if (wire_get_varint(reader) != number)
        wire_fail(reader);
    for (int feed = 0; feed < SLEET_FEEDS; feed++) {
        cursor->position[feed] = (int64_t)wire_get_bounded(reader, INT64_MAX);
        cursor->base[feed] = (int64_t)wire_get_bounded(reader, INT64_MAX);
    }
    cursor->sweep_owed = wire_get_bounded(reader, 1);
    cursor->sweep_owed_since = (int64_t)wire_get_bounded(reader, INT64_MAX);
    cursor->sweep.clock_ms = wire_get_signed(reader);
    uint64_t flags = wire_get_bounded(reader, FLUSH | AT_END);
    cursor->sweep.flush = flags & FLUSH;
    cursor->sweep.at_end = flags & AT_END;
    cursor->sweep.rebuilt = wire_get_bounded(reader, 1);
}

void sleet_note_write(sleet_offset *offset, const sleet_note *note)
{
    snprintf(offset->note, sizeof offset->note, NOTE_FORMAT " %" PRIu64 " %" PRId64 " %" PRId64 " %" PRIu64,
             note->number, note->done, note->base, note->routing);
}

bool sleet_note_read(const sleet_offset *offset, sleet_note *note)
{
    if (offset->offset < 0 || strncmp(offset->note, NOTE_FORMAT, strlen(NOTE_FORMAT)) != 0)
        return false;
    const char *at = offset->note + strlen(NOTE_FORMAT);
    int64_t numbers[4];
    for (size_t i = 0; i < SLEET_COUNT(numbers); i++) {
        char *end = NULL;
        errno = 0;
        numbers[i] = *at == ' ' ? strtoll(at, &end, 10) : -1;
        if (numbers[i] < 0 || errno || end == at)
            return false;
        at = end;
    }
    *note = (sleet_note){(uint64_t)numbers[0], numbers[1], numbers[2], (uint64_t)numbers[3]};
    return *at == '\0';
}

void sleet_seal(sleet_buf *buf, int32_t shard)
{
    wire_put_varint(buf, STORED_FORMAT);
    wire_put_word(buf, sleet_hash(sleet_buf_str(buf), (uint64_t)shard));
}

bool sleet_unseal(sleet_str *bytes, int32_t shard, const char *what, sleet_error *err)
{
    if (bytes->len < SEAL_BYTES)
        return sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("its %s is cut short"), what);
    bytes->len -= SEAL_BYTES;
    uint64_t expected = sleet_hash((sleet_str){bytes->data, bytes->len + 1}, (uint64_t)shard);
    if (memcmp(bytes->data + bytes->len + 1, &expected, sizeof expected) != 0)
        return sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("its %s fails its checksum"), what);
    if (bytes->data[bytes->len] != STORED_FORMAT)
        return sleet_fail(err, SLEET_ERR_FATAL, "its %s has format %d, from a newer Sleet than this one",
                          what, bytes->data[bytes->len]);
    return true;
}

void sleet_tick_put(sleet_buf *buf, sleet_tick tick)
{
    wire_put_varint(buf, TICK_FORMAT);
    wire_put_signed(buf, tick.clock_ms);
    wire_put_varint(buf, tick.flush);
}

bool sleet_tick_get(sleet_str record, sleet_tick *tick)
{
    wire_reader reader = wire_read(record);
    if (wire_get_varint(&reader) != TICK_FORMAT)
        return false;
    tick->clock_ms = wire_get_signed(&reader);
    tick->flush = wire_get_bounded(&reader, 1);
    return wire_finished(&reader);
}
