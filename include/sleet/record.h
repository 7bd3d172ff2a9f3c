/* One record of a topology's input: a Kafka message, a line of a file, or an item of a spout's own source. */
#ifndef SLEET_RECORD_H
#define SLEET_RECORD_H

#include <stdint.h>

#include <sleet/buffer.h>

typedef struct sleet_header {
    sleet_str name;
    sleet_str value;
} sleet_header;

typedef struct sleet_record {
    sleet_str key;   /* `data` is NULL for no key. */
    sleet_str value; /* `data` is NULL for a tombstone. */
    int64_t offset;  /* In a file, the line number. */
    int32_t partition;
    uint32_t metadata_len;
    const char *metadata; /* For the functions below. */
} sleet_record;

/* Both return false when the record has none. Kafka's records have them only if some component of the
 * topology set `reads_metadata`. Of repeated headers the last counts. */
bool sleet_record_time(const sleet_record *record, int64_t *at_ms);
bool sleet_record_header(const sleet_record *record, sleet_str name, sleet_str *value);

/* These two append the bytes for `metadata`: first the time, which is negative for none, then each header. */
void sleet_metadata_start(sleet_buf *metadata, int64_t at_ms);
void sleet_metadata_add(sleet_buf *metadata, sleet_header header);

#endif
