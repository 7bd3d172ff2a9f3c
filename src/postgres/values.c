#include "postgres/values.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <unistr.h>

#include <sleet/state.h>

#include "base/hash.h"
#include "temperature/timestamp.h"

#define YEAR_2000_MS INT64_C(946684800000) /* PostgreSQL's epoch. */
#define NULL_LENGTH UINT32_MAX
#define REPLACEMENT "\xef\xbf\xbd"

static void put_length(sleet_buf *out, uint32_t length)
{
    length = htobe32(length);
    sleet_buf_append(out, &length, sizeof length);
}

void sleet_pg_put_row(sleet_buf *out, uint16_t fields)
{
    fields = htobe16(fields);
    sleet_buf_append(out, &fields, sizeof fields);
}

void sleet_pg_put_bool(sleet_buf *out, bool value)
{
    put_length(out, 1);
    sleet_buf_append(out, value ? "\1" : "\0", 1);
}

void sleet_pg_put_i64(sleet_buf *out, int64_t value)
{
    uint64_t word = htobe64((uint64_t)value);
    put_length(out, sizeof word);
    sleet_buf_append(out, &word, sizeof word);
}

void sleet_pg_put_f64(sleet_buf *out, double value)
{
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (isnan(value))
        put_length(out, NULL_LENGTH);
    else
        sleet_pg_put_i64(out, bits);
}

void sleet_pg_put_time(sleet_buf *out, int64_t at_ms)
{
    at_ms = sleet_earlier(sleet_later(at_ms, TIMESTAMP_MIN_MS), TIMESTAMP_MAX_MS);
    sleet_pg_put_i64(out, (at_ms - YEAR_2000_MS) * 1000);
}

static bool is_plain_ascii(sleet_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((signed char)text.data[i] <= 0)
            return false;
    return true;
}

void sleet_pg_append_text(sleet_buf *out, sleet_str text, size_t max_bytes)
{
    if (text.len <= max_bytes && is_plain_ascii(text)) {
        sleet_buf_append(out, text.data, text.len);
        return;
    }
    size_t at = 0;
    for (size_t end = out->len + max_bytes; at < text.len && out->len < end;) {
        ucs4_t character = 0;
        size_t size = (size_t)u8_mbtouc(&character, (const uint8_t *)text.data + at, text.len - at);
        if (character == 0 || character == 0xfffd)
            sleet_buf_append_text(out, REPLACEMENT);
        else
            sleet_buf_append(out, text.data + at, size);
        at += size;
    }
    if (at < text.len)
        sleet_buf_printf(out, "...%016" PRIx64, sleet_hash(text, 0));
}

void sleet_pg_put_text(sleet_buf *out, sleet_str text, size_t max_bytes)
{
    put_length(out, 0);
    size_t start = out->len;
    sleet_pg_append_text(out, text, max_bytes);
    uint32_t length = htobe32((uint32_t)(out->len - start));
    memcpy(out->data + start - sizeof length, &length, sizeof length);
}

sleet_str sleet_pg_get_text(sleet_pg_row *row)
{
    int column = row->column++;
    return (sleet_str){PQgetvalue(row->result, row->row, column),
                       (size_t)PQgetlength(row->result, row->row, column)};
}

bool sleet_pg_get_bool(sleet_pg_row *row)
{
    return sleet_pg_get_text(row).data[0];
}

static bool get_word(sleet_pg_row *row, uint64_t *word)
{
    sleet_str field = sleet_pg_get_text(row);
    if (field.len != sizeof *word)
        return false;
    memcpy(word, field.data, sizeof *word);
    *word = be64toh(*word);
    return true;
}

double sleet_pg_get_f64(sleet_pg_row *row)
{
    uint64_t word = 0;
    double value = NAN;
    if (get_word(row, &word))
        memcpy(&value, &word, sizeof value);
    return value;
}

int64_t sleet_pg_get_time(sleet_pg_row *row)
{
    uint64_t word = 0;
    return get_word(row, &word) ? (int64_t)word / 1000 + YEAR_2000_MS : 0;
}
