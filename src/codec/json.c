#include <sleet/json.h>

#include "codec/json_tuple.h"

static bool is_plain(unsigned char byte)
{
    return byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\';
}

/* The same test on eight bytes at once. */
static bool is_plain_word(const char *bytes)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    uint64_t control = word - ones * 0x20;
    uint64_t quote = (word ^ ones * '"') - ones;
    uint64_t backslash = (word ^ ones * '\\') - ones;
    return !((word | control | quote | backslash) & ones * 0x80);
}

static size_t plain_prefix(sleet_str text)
{
    size_t len = 0;
    while (len + 8 <= text.len && is_plain_word(text.data + len))
        len += 8;
    if (len && len + 8 > text.len && is_plain_word(text.data + text.len - 8))
        return text.len;
    while (len < text.len && is_plain((unsigned char)text.data[len]))
        len++;
    return len;
}

static void write_escape(sleet_buf *out, unsigned char byte)
{
    static const char short_forms[0x80] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    static const char hex[] = "0123456789abcdef";
    if (short_forms[byte])
        sleet_buf_append(out, (char[]){'\\', short_forms[byte]}, 2);
    else
        sleet_buf_append(out, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
}

/* Writes the first character of `text`, which is not plain, and returns its length. */
static size_t write_special(sleet_buf *out, sleet_str text)
{
    unsigned char lead = (unsigned char)text.data[0];
    if (lead < 0x80) {
        write_escape(out, lead);
        return 1;
    }
    size_t len = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    if (len <= text.len && sleet_is_utf8((sleet_str){text.data, len})) {
        sleet_buf_append(out, text.data, len);
        return len;
    }
    sleet_buf_append_text(out, "\xEF\xBF\xBD");
    return 1;
}

void sleet_json_write_string(sleet_buf *out, sleet_str text)
{
    sleet_buf_append_text(out, "\"");
    while (text.len) {
        size_t done = plain_prefix(text);
        if (done)
            sleet_buf_append(out, text.data, done);
        else
            done = write_special(out, text);
        text = (sleet_str){text.data + done, text.len - done};
    }
    sleet_buf_append_text(out, "\"");
}

void sleet_json_write_value(sleet_buf *out, sleet_json_value value)
{
    if (value.kind == SLEET_JSON_STRING)
        sleet_json_write_string(out, value.text);
    else if (value.kind == SLEET_JSON_I64)
        sleet_json_write_i64(out, value.i64);
    else if (value.kind == SLEET_JSON_U64)
        sleet_json_write_u64(out, value.u64);
    else if (value.kind == SLEET_JSON_F64)
        sleet_json_write_f64(out, value.f64);
    else if (value.kind == SLEET_JSON_BOOL)
        sleet_buf_append_text(out, value.i64 ? "true" : "false");
    else
        sleet_buf_append_text(out, "null");
}

void sleet_json_write_name(sleet_buf *out, const sleet_field *fields, sleet_field_ref field)
{
    sleet_buf_append(out, field ? "," : "{", 1);
    sleet_json_write_string(out, sleet_str_of(fields[field].name));
    sleet_buf_append_text(out, ":");
}

void sleet_json_write_field(sleet_buf *out, const sleet_tuple *tuple, sleet_field_ref field)
{
    switch (tuple->values[field].type) {
    case SLEET_BOOL:
        sleet_buf_append_text(out, sleet_tuple_bool(tuple, field) ? "true" : "false");
        break;
    case SLEET_I64:
        sleet_json_write_i64(out, sleet_tuple_i64(tuple, field));
        break;
    case SLEET_F64:
        sleet_json_write_f64(out, sleet_tuple_f64(tuple, field));
        break;
    case SLEET_STRING:
    case SLEET_BYTES:
        sleet_json_write_string(out, sleet_tuple_str(tuple, field));
        break;
    }
}

void sleet_json_write_tuple(sleet_buf *out, const sleet_tuple *tuple)
{
    for (sleet_field_ref i = 0; i < tuple->count; i++) {
        sleet_json_write_name(out, tuple->fields, i);
        sleet_json_write_field(out, tuple, i);
    }
    sleet_buf_append_text(out, tuple->count ? "}" : "{}");
}

const char *sleet_json_kind_name(sleet_json_kind kind)
{
    static const char *const names[] = {
        [SLEET_JSON_ABSENT] = "absent",   [SLEET_JSON_NULL] = "null",      [SLEET_JSON_BOOL] = "a boolean",
        [SLEET_JSON_I64] = "a number",    [SLEET_JSON_U64] = "a number",   [SLEET_JSON_F64] = "a number",
        [SLEET_JSON_STRING] = "a string", [SLEET_JSON_ARRAY] = "an array", [SLEET_JSON_OBJECT] = "an object",
    };
    return names[kind];
}
