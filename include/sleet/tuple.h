/* Tuples: rows of typed values, whose fields a component declares and the topology resolves to positions. */
#ifndef SLEET_TUPLE_H
#define SLEET_TUPLE_H

#include <stdint.h>

#include <sleet/buffer.h>

#define SLEET_FIELDS_MAX 64

typedef enum sleet_type {
    SLEET_BOOL = 1,
    SLEET_I64,
    SLEET_F64,
    SLEET_STRING, /* Valid UTF-8. */
    SLEET_BYTES,
} sleet_type;

/* Lists of fields end with {0}. */
typedef struct sleet_field {
    const char *name;
    sleet_type type;
} sleet_field;

/* Lists of streams end with {0}. */
typedef struct sleet_stream {
    const char *name;
    const sleet_field *fields;
    /* It only gets tuples of records that put none on the type's other streams. A grouping of it can then be
     * added to a topology that has stored state. */
    bool alternative;
} sleet_stream;

typedef struct sleet_value {
    union {
        int64_t i64; /* SLEET_BOOL too. */
        double f64;
        const char *data;
    };
    uint32_t len;
    sleet_type type;
} sleet_value;

/* Borrowed, with the bytes it points to, until the callback returns. */
typedef struct sleet_tuple {
    const sleet_field *fields;
    const sleet_value *values;
    size_t count;
    const char *source; /* The id of the component that emitted it. */
    const char *stream;
} sleet_tuple;

/* The position of an input field, bound by a SLEET_OPTION_FIELD option. */
typedef uint32_t sleet_field_ref;

static inline sleet_value sleet_bool(bool value)
{
    return (sleet_value){.i64 = value, .type = SLEET_BOOL};
}

static inline sleet_value sleet_i64(int64_t value)
{
    return (sleet_value){.i64 = value, .type = SLEET_I64};
}

static inline sleet_value sleet_f64(double value)
{
    return (sleet_value){.f64 = value, .type = SLEET_F64};
}

static inline sleet_value sleet_string(sleet_str value)
{
    return (sleet_value){.data = value.data, .len = (uint32_t)value.len, .type = SLEET_STRING};
}

static inline sleet_value sleet_bytes(sleet_str value)
{
    return (sleet_value){.data = value.data, .len = (uint32_t)value.len, .type = SLEET_BYTES};
}

static inline bool sleet_tuple_bool(const sleet_tuple *tuple, sleet_field_ref field)
{
    return tuple->values[field].i64 != 0;
}

static inline int64_t sleet_tuple_i64(const sleet_tuple *tuple, sleet_field_ref field)
{
    return tuple->values[field].i64;
}

static inline double sleet_tuple_f64(const sleet_tuple *tuple, sleet_field_ref field)
{
    return tuple->values[field].f64;
}

/* For SLEET_STRING and SLEET_BYTES fields. */
static inline sleet_str sleet_tuple_str(const sleet_tuple *tuple, sleet_field_ref field)
{
    return (sleet_str){tuple->values[field].data, tuple->values[field].len};
}

/* "bool", "int", "float", "string" or "bytes". */
const char *sleet_type_name(sleet_type type);

#endif
