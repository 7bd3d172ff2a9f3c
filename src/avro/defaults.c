/* Turns a field's default from JSON into the binary encoding, so that it is read and written like data. */
#include "avro/binary.h"
#include "avro/types.h"

static sleet_str text_of(const json_t *value)
{
    return (sleet_str){json_string_value(value), json_string_length(value)};
}

/* Each character stands for one byte. */
static bool write_bytes(sleet_buf *out, const sleet_avro_type *type, sleet_str text)
{
    sleet_buf bytes = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        ok = byte <= 0xC3;
        if (byte >= 0x80)
            byte = (unsigned char)(byte << 6 | (text.data[++i] & 0x3F));
        sleet_buf_append(&bytes, &byte, 1);
    }
    if (type->kind == AVRO_BYTES)
        wire_put_signed(out, (int64_t)bytes.len);
    else
        ok = ok && bytes.len == type->fixed_size;
    sleet_buf_append(out, bytes.data, bytes.len);
    sleet_buf_free(&bytes);
    return ok;
}

static bool write_value(sleet_buf *out, const sleet_avro_type *type, json_t *value, int depth);

static bool write_record(sleet_buf *out, const sleet_avro_type *type, const json_t *value, int depth)
{
    for (const sleet_avro_member *field = type->members; field < type->members + type->count; field++) {
        json_t *given = json_object_get(value, field->name);
        if (!write_value(out, field->type, given ? given : json_object_get(field->declaration, "default"),
                         depth))
            return false;
    }
    return true;
}

static bool write_items(sleet_buf *out, const sleet_avro_type *items, json_t *value, int depth)
{
    size_t count = json_array_size(value) + json_object_size(value);
    if (count)
        wire_put_signed(out, (int64_t)count);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!write_value(out, items, json_array_get(value, i), depth))
            return false;
    for (void *entry = json_object_iter(value); entry; entry = json_object_iter_next(value, entry)) {
        binary_put_str(out, sleet_str_of(json_object_iter_key(entry)));
        if (!write_value(out, items, json_object_iter_value(entry), depth))
            return false;
    }
    wire_put_signed(out, 0);
    return true;
}

/* As the first branch that it fits. */
static bool write_union(sleet_buf *out, const sleet_avro_type *type, json_t *value, int depth)
{
    size_t start = out->len;
    for (size_t branch = 0; branch < type->count; branch++) {
        out->len = start;
        wire_put_signed(out, (int64_t)branch);
        if (write_value(out, type->members[branch].type, value, depth))
            return true;
    }
    return false;
}

static bool write_value(sleet_buf *out, const sleet_avro_type *type, json_t *value, int depth)
{
    if (!value || ++depth > SLEET_AVRO_DEPTH_MAX)
        return false;
    int64_t whole = json_integer_value(value);
    switch (type->kind) {
    case AVRO_BOOLEAN:
        wire_put_varint(out, json_is_true(value));
        return json_is_boolean(value);
    case AVRO_INT32:
    case AVRO_INT64:
        wire_put_signed(out, whole);
        return json_is_integer(value) && (type->kind == AVRO_INT64 || whole == (int32_t)whole);
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        binary_put_real(out, json_number_value(value), type->kind == AVRO_FLOAT);
        return json_is_number(value);
    case AVRO_STRING:
        binary_put_str(out, text_of(value));
        return json_is_string(value);
    case AVRO_BYTES:
    case AVRO_FIXED:
        return json_is_string(value) && write_bytes(out, type, text_of(value));
    case AVRO_ENUM: {
        size_t symbol = sleet_avro_find(type, text_of(value));
        wire_put_signed(out, (int64_t)symbol);
        return json_is_string(value) && symbol < type->count;
    }
    case AVRO_RECORD:
        return json_is_object(value) && write_record(out, type, value, depth);
    case AVRO_ARRAY:
        return json_is_array(value) && write_items(out, type->members->type, value, depth);
    case AVRO_MAP:
        return json_is_object(value) && write_items(out, type->members->type, value, depth);
    case AVRO_UNION:
        return write_union(out, type, value, depth);
    default:
        return json_is_null(value);
    }
}

bool sleet_avro_write_default(sleet_buf *out, const sleet_avro_member *field)
{
    return write_value(out, field->type, json_object_get(field->declaration, "default"), 0);
}
