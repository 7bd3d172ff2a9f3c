/* JSON for the hot path: writers that append to a buffer, and a reader that picks fields out of a record. */
#ifndef SLEET_JSON_H
#define SLEET_JSON_H

#include <stdint.h>

#include <sleet/buffer.h>

struct sleet_tuple; /* Not included, because C++ reads this header too. */

#define SLEET_JSON_BYTES_MAX (16 << 20)
#define SLEET_JSON_DEPTH_MAX 128

typedef enum sleet_json_kind {
    SLEET_JSON_ABSENT,
    SLEET_JSON_NULL,
    SLEET_JSON_BOOL,
    SLEET_JSON_I64,
    SLEET_JSON_U64, /* Only above INT64_MAX. */
    SLEET_JSON_F64,
    SLEET_JSON_STRING,
    SLEET_JSON_ARRAY,
    SLEET_JSON_OBJECT,
} sleet_json_kind;

typedef struct sleet_json_value {
    sleet_json_kind kind;
    union {
        int64_t i64; /* SLEET_JSON_BOOL too. */
        uint64_t u64;
        double f64;     /* Finite. */
        sleet_str text; /* Unescaped, valid UTF-8. */
    };
} sleet_json_value;

/* Quoted and escaped. Each byte that is not part of valid UTF-8 becomes U+FFFD. */
void sleet_json_write_string(sleet_buf *out, sleet_str text);
void sleet_json_write_i64(sleet_buf *out, int64_t value);
void sleet_json_write_u64(sleet_buf *out, uint64_t value);

/* The fewest digits that read back exactly, with a point or an exponent: 35.0. Not finite: null. */
void sleet_json_write_f64(sleet_buf *out, double value);

/* Null for an array or an object, whose contents a value does not hold. */
void sleet_json_write_value(sleet_buf *out, sleet_json_value value);

/* An object by field names. Bytes are written as strings. */
void sleet_json_write_tuple(sleet_buf *out, const struct sleet_tuple *tuple);

/* For one thread at a time. It allocates only when a record is longer than any before it. */
typedef struct sleet_json_reader sleet_json_reader;

/* A source is a top-level name, or a JSON pointer (RFC 6901) if it starts with '/'. Sources are copied, and
 * `count` may be 0. */
sleet_json_reader *sleet_json_reader_new(const char *const *sources, size_t count);
void sleet_json_reader_free(sleet_json_reader *reader);

/*
 * Fills one value per source from a JSON object, or from an array that a pointer leads into. Of repeated keys
 * the last counts. `text` needs no padding and may start with a byte order mark. Strings are valid until the
 * reader's next call.
 *
 * Anything else is rejected as `malformed`, as is text past the limits above. A number too large to hold
 * comes as a string, and so does a bare NaN or Infinity.
 */
bool sleet_json_read(sleet_json_reader *reader, sleet_str text, sleet_json_value *values, sleet_error *err);

/* The same for a record with an array at the source `list`, where "/" is the record itself. `count` is its
 * length. A record without it is rejected. */
bool sleet_json_read_list(sleet_json_reader *reader, sleet_str text, const char *list,
                          sleet_json_value *values, size_t *count, sleet_error *err);

/* Fills the values from that array's next element, up to `count` times. Earlier strings stay valid. */
bool sleet_json_read_element(sleet_json_reader *reader, sleet_json_value *values, sleet_error *err);

/* Whether `text` is one JSON value of any kind, within the same limits. */
bool sleet_json_is_valid(sleet_json_reader *reader, sleet_str text);

/* Reads all of `text` as a finite decimal number with an optional sign, into SLEET_JSON_I64 or _F64. */
bool sleet_json_parse_number(sleet_str text, sleet_json_value *value);

/* "a string", "an array" and so on, for messages. */
const char *sleet_json_kind_name(sleet_json_kind kind);

bool sleet_is_utf8(sleet_str text);

#endif
