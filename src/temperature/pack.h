/* The reverse of unpack.h: writes a reading as the JSON message that a shape would read it from. */
#ifndef SLEET_TEMPERATURE_PACK_H
#define SLEET_TEMPERATURE_PACK_H

#include <sleet/record.h>

#include "temperature/shape.h"

/* Starts zeroed. It borrows from the reading. */
struct packed {
    sleet_json_value values[RECORD_FIELD_COUNT];
    sleet_buf json;
    sleet_str key;   /* The device, unless the shape has another use for it. */
    int64_t time_ms; /* 0 unless the shape reads the record's. */
    sleet_header headers[RECORD_FIELD_COUNT];
    size_t header_count;
    sleet_buf digits[RECORD_FIELD_COUNT];
};

bool sleet_pack_reading(struct packed *packed, const struct shape *shape, const struct reading *reading,
                        sleet_error *err);
void sleet_packed_release(struct packed *packed);

#endif
