#ifndef SLEET_CODEC_JSON_NUMBER_H
#define SLEET_CODEC_JSON_NUMBER_H

#include <math.h>

#include <sleet/json.h>

/* NaN for any other kind of value. */
static inline double number_of(sleet_json_value value)
{
    if (value.kind == SLEET_JSON_I64)
        return (double)value.i64;
    return value.kind == SLEET_JSON_F64 ? value.f64 : (double)NAN;
}

#endif
