#include "avro/scalar.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/time_units.h"

/* The sizes at which a number since the epoch is taken for milliseconds. */
#define PLAIN_MS_MIN INT64_C(100000000000)
#define PLAIN_MS_END INT64_C(100000000000000)

#define FLOAT_DECIMALS_MAX 15

sleet_json_value sleet_avro_from_double(double number)
{
    if (isfinite(number))
        return (sleet_json_value){.kind = SLEET_JSON_F64, .f64 = number};
    if (isnan(number))
        return sleet_avro_from_text(sleet_str_of("NaN"));
    return sleet_avro_from_text(sleet_str_of(number > 0 ? "Infinity" : "-Infinity"));
}

sleet_json_value sleet_avro_from_float(float number)
{
    double scale = 1;
    for (int decimals = 0; decimals <= FLOAT_DECIMALS_MAX; decimals++) {
        double rounded = rint(number * scale) / scale;
        if ((float)rounded == number)
            return sleet_avro_from_double(rounded);
        scale *= 10;
    }
    return sleet_avro_from_double(number);
}

sleet_json_value sleet_avro_from_time(int64_t number, sleet_avro_logical logical, sleet_buf *space)
{
    int64_t ms = logical.kind == LOGICAL_DATE ? number * DAY_MS : floor_divide(number, logical.scale);
    if (logical.kind == LOGICAL_TIMESTAMP && ms >= PLAIN_MS_MIN && ms < PLAIN_MS_END)
        return (sleet_json_value){.kind = SLEET_JSON_I64, .i64 = ms};

    struct tm parts = {0};
    gmtime_r(&(time_t){floor_divide(ms, 1000)}, &parts);
    char text[96];
    int len = snprintf(text, sizeof text, "%04d-%02d-%02dT%02d:%02d:%02d.%03d%s", parts.tm_year + 1900,
                       parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                       (int)((ms % 1000 + 1000) % 1000), logical.kind == LOGICAL_TIMESTAMP ? "Z" : "");
    space->len = 0;
    sleet_buf_append(space, text, logical.kind == LOGICAL_DATE ? strcspn(text, "T") : (size_t)len);
    return sleet_avro_from_text(sleet_buf_str(space));
}

/* Through its digits, so that it is rounded once. */
static bool from_decimal(sleet_str bytes, int64_t scale, sleet_buf *space, sleet_json_value *value)
{
    if (bytes.len == 0)
        return false;
    bool negative = bytes.data[0] & 0x80;
    __uint128_t size = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        if (size >> 119)
            return false;
        size = size << 8 | (unsigned char)(negative ? ~bytes.data[i] : bytes.data[i]);
    }
    size += negative;

    char digits[40];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + size % 10);
    while (size /= 10);
    sleet_buf_append_text(space, negative ? "-" : "");
    sleet_buf_append(space, digits + start, sizeof digits - start);
    if (scale) {
        sleet_buf_append_text(space, "e-");
        sleet_json_write_i64(space, scale);
    }
    return sleet_json_parse_number(sleet_buf_str(space), value);
}

sleet_json_value sleet_avro_from_bytes(sleet_str bytes, sleet_avro_logical logical, sleet_buf *space)
{
    sleet_json_value value;
    space->len = 0;
    if (logical.kind == LOGICAL_DECIMAL && from_decimal(bytes, logical.scale, space, &value))
        return value;

    space->len = 0;
    char *end = sleet_buf_reserve(space, 2 * bytes.len);
    for (size_t i = 0; i < bytes.len; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte >= 0x80)
            *end++ = (char)(0xC0 | byte >> 6);
        *end++ = (char)(byte >= 0x80 ? byte & 0xBF : byte);
    }
    return sleet_avro_from_text((sleet_str){space->data, (size_t)(end - space->data)});
}
