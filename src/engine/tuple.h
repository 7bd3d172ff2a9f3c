/* Tuples as bytes, for crossing to another worker or another shard. */
#ifndef SLEET_ENGINE_TUPLE_H
#define SLEET_ENGINE_TUPLE_H

#include <sleet/state.h>

#include "base/wire.h"
#include "engine/graph.h"

void sleet_values_pack(sleet_buf *buf, const sleet_value *values, size_t count);

/* Strings point into the reader's bytes. */
void sleet_values_unpack(wire_reader *reader, const sleet_field *fields, size_t count, sleet_value *values);

/* Builds the key of any grouping other than by the fields of one string. Returns a length above
 * SLEET_KEY_BYTES_MAX if it does not fit in `space`. */
sleet_str sleet_key_build(const sleet_wire *grouping, const sleet_value *values, uint32_t task, char *space);

/* The task that went into a key. */
uint32_t sleet_key_task(sleet_grouping grouping, sleet_str key);

static inline sleet_str sleet_key_of(const sleet_wire *grouping, const sleet_value *values, uint32_t task,
                                     char *space)
{
    const sleet_value *first = &values[grouping->key_fields[0]];
    if (grouping->grouping == SLEET_GROUPING_FIELDS && grouping->key_count == 1 &&
        first->type >= SLEET_STRING)
        return (sleet_str){first->data, first->len};
    return sleet_key_build(grouping, values, task, space);
}

#endif
