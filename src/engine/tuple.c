#include "engine/tuple.h"

#include <inttypes.h>
#include <stdio.h>

const char *sleet_type_name(sleet_type type)
{
    static const char *const names[] = {"any", "bool", "int", "float", "string", "bytes"};
    return names[type];
}

void sleet_values_pack(sleet_buf *buf, const sleet_value *values, size_t count)
{
    for (const sleet_value *value = values; value < values + count; value++) {
        if (value->type >= SLEET_STRING)
            wire_put_str(buf, (sleet_str){value->data, value->len});
        else
            wire_put_word(buf, (uint64_t)value->i64);
    }
}

void sleet_values_unpack(wire_reader *reader, const sleet_field *fields, size_t count, sleet_value *values)
{
    for (size_t i = 0; i < count; i++) {
        if (fields[i].type >= SLEET_STRING)
            values[i] = sleet_bytes(wire_get_str(reader));
        else
            values[i] = sleet_i64((int64_t)wire_get_word(reader));
        values[i].type = fields[i].type;
    }
}

sleet_str sleet_key_build(const sleet_wire *grouping, const sleet_value *values, uint32_t task, char *space)
{
    if (grouping->key_count == 0)
        return (sleet_str){space, (size_t)snprintf(space, SLEET_KEY_BYTES_MAX, "%" PRIu32, task)};
    size_t len = 0;
    for (size_t i = 0; i < grouping->key_count; i++) {
        const sleet_value *value = &values[grouping->key_fields[i]];
        char digits[24];
        sleet_str part = {value->data, value->len};
        if (value->type < SLEET_STRING)
            part = (sleet_str){digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, value->i64)};

        /* A length before every part but the last keeps ("a:", "b") apart from ("a", ":b"). */
        uint16_t part_len = (uint16_t)part.len;
        size_t prefix = i + 1 < grouping->key_count ? sizeof part_len : 0;
        if (len + prefix + part.len > SLEET_KEY_BYTES_MAX)
            return (sleet_str){space, len + prefix + part.len};
        memcpy(space + len, &part_len, prefix);
        if (part.len)
            memcpy(space + len + prefix, part.data, part.len);
        len += prefix + part.len;
    }
    if (grouping->grouping == SLEET_GROUPING_PARTIAL_KEY && len++ < SLEET_KEY_BYTES_MAX)
        space[len - 1] = (char)('0' + task);
    return (sleet_str){space, len};
}

uint32_t sleet_key_task(sleet_grouping grouping, sleet_str key)
{
    if (grouping == SLEET_GROUPING_FIELDS || key.len == 0)
        return 0;
    uint32_t task = 0;
    for (size_t i = grouping == SLEET_GROUPING_PARTIAL_KEY ? key.len - 1 : 0; i < key.len; i++)
        task = task * 10 + (uint32_t)(key.data[i] - '0');
    return task;
}
