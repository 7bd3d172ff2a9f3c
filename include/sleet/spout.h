/* A spout turns the records of a topology's input into tuples. The runtime reads that input, a Kafka topic or
 * a file, and commits a record's offset once all its tuples, and all earlier ones, are acked. */
#ifndef SLEET_SPOUT_H
#define SLEET_SPOUT_H

#include <sleet/component.h>

typedef struct sleet_record {
    sleet_str key;   /* `data` is NULL for no key. */
    sleet_str value; /* `data` is NULL for a tombstone. */
    int64_t offset;  /* In a file, the line number. */
    int32_t partition;
} sleet_record;

typedef struct sleet_spout_type {
    sleet_component_type component;

    /* Records are shared among the workers. Returning sleet_reject(...) sends this one to the rejects topic.
     * Tombstones and blank records never get here. */
    bool (*read)(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err);
} sleet_spout_type;

#endif
