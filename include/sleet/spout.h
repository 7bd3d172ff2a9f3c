/* A spout turns the records of one input into tuples. The runtime reads that input, and commits a record's
 * offset once all its tuples, and all earlier ones, are acked. */
#ifndef SLEET_SPOUT_H
#define SLEET_SPOUT_H

#include <sleet/component.h>

typedef struct sleet_spout_type {
    sleet_component_type component;

    /* Records are shared among the workers. Returning sleet_reject(...) sends this one to the rejects topic.
     * Tombstones and blank records never get here. */
    bool (*read)(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err);

    /* A spout without these two reads the Kafka topic that its `topic` key names. One with them has a source
     * of its own, whose records count from 0. Each must be the same whenever it is fetched, on any replica.
     * They run on a `self` of their own, and `sleet replay` calls neither. */
    bool (*count)(void *self, int64_t *records, sleet_error *err);

    /* Appends the value of a record below the count. Calls come in order, but for a jump after a fault. */
    bool (*fetch)(void *self, int64_t index, sleet_buf *value, sleet_error *err);
} sleet_spout_type;

#endif
