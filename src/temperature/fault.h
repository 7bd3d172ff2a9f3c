/* A rejected reading that names its device, and the tuple that carries it to the alert bolt. */
#ifndef SLEET_TEMPERATURE_FAULT_H
#define SLEET_TEMPERATURE_FAULT_H

#include "temperature/reading.h"

#define FAULT_STREAM "faults"
#define FAULT_NO_TIME INT64_MIN

/* A fault has a reading's fields, and then these. */
enum fault_field {
    FAULT_DETAIL = READING_FIELD_COUNT,
    FAULT_FIELD_COUNT,
};

/* For a component's `streams`. */
extern const sleet_stream sleet_fault_streams[];

/* Call it with the reject in `err`, and return its result, which is false. `known` holds the device and what
 * else could be read: otherwise NAN, FAULT_NO_TIME and empty texts. */
bool sleet_fault_report(const struct reading *known, sleet_collector *out, sleet_error *err);

/* Whether a bolt's input tuple is a fault, and not a reading. */
static inline bool is_fault(const sleet_tuple *in)
{
    return in->count == FAULT_FIELD_COUNT && in->values[FAULT_DETAIL].type == SLEET_STRING &&
           strcmp(in->stream, FAULT_STREAM) == 0;
}

/* Unpacks one. A timestamp that cannot be true becomes FAULT_NO_TIME. */
bool sleet_fault_receive(const sleet_tuple *in, const sleet_collector *out, struct reading *known,
                         sleet_error *err);

#endif
