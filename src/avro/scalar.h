/* Avro's values that JSON has no type for, as the JSON values that mean the same. A text that these
 * functions make lives in `space`. */
#ifndef SLEET_AVRO_SCALAR_H
#define SLEET_AVRO_SCALAR_H

#include <sleet/json.h>

#include "avro/types.h"

/* NaN and the infinities are strings. */
sleet_json_value sleet_avro_from_double(double number);

/* The shortest decimal that is this float, so that 8.1 does not exceed a limit of 8.1. */
sleet_json_value sleet_avro_from_float(float number);

/* Milliseconds, or ISO 8601 where a number would mislead: a date, a local time, or a time so far off that
 * its size suggests another unit. */
sleet_json_value sleet_avro_from_time(int64_t number, sleet_avro_logical logical, sleet_buf *space);

/* A number for a decimal that fits 128 bits; else one character per byte, as in Avro's JSON encoding. */
sleet_json_value sleet_avro_from_bytes(sleet_str bytes, sleet_avro_logical logical, sleet_buf *space);

static inline sleet_json_value sleet_avro_from_text(sleet_str text)
{
    return (sleet_json_value){.kind = SLEET_JSON_STRING, .text = text};
}

#endif
