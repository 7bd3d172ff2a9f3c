/* Where a shard stands, in the two forms in which that is stored: a cursor in Redis, and a note on each of
 * its committed offsets in Kafka. Also the seal on everything in Redis, and the ticks in the forward topic.
 */
#ifndef SLEET_RUNTIME_CURSOR_H
#define SLEET_RUNTIME_CURSOR_H

#include "engine/engine.h"
#include "runtime/broker.h"

typedef struct sleet_cursor {
    int64_t position[SLEET_FEEDS]; /* The next offset to read. */
    int64_t base[SLEET_FEEDS];     /* Where the state began, and so where a rebuild starts. */
    bool sweep_owed;
    int64_t sweep_owed_since; /* The forward offset of the first tick not yet carried out. */
    sleet_sweep sweep;
} sleet_cursor;

void sleet_cursor_put(sleet_buf *buf, uint64_t number, const sleet_cursor *cursor);

/* Fails the reader unless the cursor is that of checkpoint `number`. */
void sleet_cursor_get(wire_reader *reader, uint64_t number, sleet_cursor *cursor);

typedef struct sleet_note {
    uint64_t number; /* The checkpoint that committed the offset. */
    int64_t done; /* All before this has had its full effect. Below the offset during a rebuild or sweep. */
    int64_t base;
    uint64_t routing; /* Under which the bundles since `base` were made; 0 after a reset. */
} sleet_note;

void sleet_note_write(sleet_offset *offset, const sleet_note *note);

/* False if there is no offset, or Sleet did not commit it. */
bool sleet_note_read(const sleet_offset *offset, sleet_note *note);

/* Appends the format's version and a checksum that also covers the shard's number. */
void sleet_seal(sleet_buf *buf, int32_t shard);

/* Checks the seal and removes it. `what` names the bytes in the error. */
bool sleet_unseal(sleet_str *bytes, int32_t shard, const char *what, sleet_error *err);

/* Tells a shard that everything forwarded to it up to `clock_ms` lies before this record. */
typedef struct sleet_tick {
    int64_t clock_ms;
    bool flush;
} sleet_tick;

void sleet_tick_put(sleet_buf *buf, sleet_tick tick);

/* False for any other record of the forward topic. */
bool sleet_tick_get(sleet_str record, sleet_tick *tick);

#endif
