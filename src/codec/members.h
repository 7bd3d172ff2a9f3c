/* Writers of JSON. Every value is followed by a comma, which closing its array or object takes back. */
#ifndef SLEET_CODEC_MEMBERS_H
#define SLEET_CODEC_MEMBERS_H

#include <sleet/json.h>

/* NULL in an array. */
static inline void put_name(sleet_buf *out, const char *name)
{
    if (!name)
        return;
    sleet_buf_append_text(out, "\"");
    sleet_buf_append_text(out, name);
    sleet_buf_append_text(out, "\":");
}

static inline void put_comma(sleet_buf *out)
{
    sleet_buf_append_text(out, ",");
}

static inline void put_open(sleet_buf *out, const char *name, const char *bracket)
{
    put_name(out, name);
    sleet_buf_append_text(out, bracket);
}

/* For the outermost object, which no comma follows. */
static inline void put_end(sleet_buf *out, const char *bracket)
{
    out->len -= out->data[out->len - 1] == ',';
    sleet_buf_append_text(out, bracket);
}

static inline void put_close(sleet_buf *out, const char *bracket)
{
    put_end(out, bracket);
    put_comma(out);
}

static inline void put_value(sleet_buf *out, const char *name, sleet_json_value value)
{
    put_name(out, name);
    sleet_json_write_value(out, value);
    put_comma(out);
}

static inline void put_str(sleet_buf *out, const char *name, sleet_str text)
{
    put_value(out, name, (sleet_json_value){.kind = SLEET_JSON_STRING, .text = text});
}

static inline void put_text(sleet_buf *out, const char *name, const char *text_or_null)
{
    if (text_or_null)
        put_str(out, name, sleet_str_of(text_or_null));
    else
        put_value(out, name, (sleet_json_value){.kind = SLEET_JSON_NULL});
}

static inline void put_bool(sleet_buf *out, const char *name, bool value)
{
    put_value(out, name, (sleet_json_value){.kind = SLEET_JSON_BOOL, .i64 = value});
}

static inline void put_integer_if(sleet_buf *out, const char *name, bool known, int64_t value)
{
    put_value(out, name, (sleet_json_value){.kind = known ? SLEET_JSON_I64 : SLEET_JSON_NULL, .i64 = value});
}

static inline void put_integer(sleet_buf *out, const char *name, int64_t value)
{
    put_integer_if(out, name, true, value);
}

/* Null unless it is finite. */
static inline void put_number(sleet_buf *out, const char *name, double value)
{
    put_value(out, name, (sleet_json_value){.kind = SLEET_JSON_F64, .f64 = value});
}

#endif
