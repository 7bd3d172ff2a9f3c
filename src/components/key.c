#include "components/key.h"

#include <sleet/json.h>

/* The inverse of the engine's sleet_key_build. */
void sleet_key_split(sleet_str key, const sleet_field *fields, size_t count, sleet_value *values)
{
    for (size_t i = 0; i < count; i++) {
        sleet_str part = key;
        if (i + 1 < count) {
            uint16_t len;
            memcpy(&len, key.data, sizeof len);
            part = (sleet_str){key.data + sizeof len, len};
            key = (sleet_str){part.data + len, key.len - sizeof len - len};
        }
        sleet_json_value number;
        if (fields[i].type < SLEET_STRING && sleet_json_parse_number(part, &number))
            values[i] = sleet_i64(number.i64);
        else
            values[i] = sleet_bytes(part);
        values[i].type = fields[i].type;
    }
}
