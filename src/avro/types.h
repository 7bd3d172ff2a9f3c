/* An Avro schema as Avro C parsed it, with what Avro C drops: defaults, aliases and logical types. */
#ifndef SLEET_AVRO_TYPES_H
#define SLEET_AVRO_TYPES_H

#include <avro/basics.h>
#include <jansson.h>

#include "topology/arena.h"

#define SLEET_AVRO_SCHEMA_BYTES_MAX (1 << 20)
#define SLEET_AVRO_NAMES_MAX 1024
#define SLEET_AVRO_DEPTH_MAX 100

typedef struct sleet_avro_type sleet_avro_type;

/* A record's field, a union's branch, an enum's symbol, or the items of an array or a map. */
typedef struct sleet_avro_member {
    const char *name;
    const sleet_avro_type *type;
    const json_t *declaration; /* A field's. */
} sleet_avro_member;

typedef struct sleet_avro_logical {
    enum {
        LOGICAL_NONE,
        LOGICAL_DATE,
        LOGICAL_TIMESTAMP,
        LOGICAL_LOCAL_TIMESTAMP,
        LOGICAL_DECIMAL,
    } kind;
    int64_t scale; /* A timestamp's units in a millisecond, or a decimal's digits after the point. */
} sleet_avro_logical;

struct sleet_avro_type {
    avro_type_t kind; /* Never AVRO_LINK. */
    const char *name; /* Without its namespace; "long", "array" and so on for a type that has none. */
    const json_t *declaration;
    sleet_avro_logical logical;
    sleet_avro_member *members;
    size_t count;
    size_t fixed_size;
};

typedef struct sleet_avro_schema {
    const sleet_avro_type *root;
    const sleet_avro_type **named; /* Its records, enums and fixeds. */
    size_t named_count;
    json_t *document;
    sleet_arena arena;
} sleet_avro_schema;

/* The last text is the schema; those before it define names that later ones use. Fails with
 * SLEET_ERR_CONFIG. */
sleet_avro_schema *sleet_avro_schema_parse(const sleet_str *texts, size_t count, sleet_error *err);
void sleet_avro_schema_free(sleet_avro_schema *schema);

/* The position of a field or a symbol, or `type->count`. */
size_t sleet_avro_find(const sleet_avro_type *type, sleet_str name);

/* Appends a field's default in the binary encoding. False if it has none, or one that does not fit it. */
bool sleet_avro_write_default(sleet_buf *out, const sleet_avro_member *field);

#endif
