#include "avro/writer.h"

#include <math.h>

#include <sleet/json.h>

#include "avro/binary.h"

#define NO_BRANCH (-1)

typedef struct column {
    const char *name;
    const sleet_avro_type *type; /* NULL to write `preset`. */
    sleet_str preset;
    size_t source;
    int64_t branch;
    int64_t null_branch; /* For a number that is not finite, which JSON has as null too. */
} column;

struct sleet_avro_writer {
    size_t count;
    column columns[];
};

/* By sleet_type: what can hold it, best first, up to AVRO_NULL. */
static const avro_type_t holders[][5] = {
    [SLEET_BOOL] = {AVRO_BOOLEAN, AVRO_NULL},
    [SLEET_I64] = {AVRO_INT64, AVRO_INT32, AVRO_DOUBLE, AVRO_FLOAT, AVRO_NULL},
    [SLEET_F64] = {AVRO_DOUBLE, AVRO_FLOAT, AVRO_NULL},
    [SLEET_STRING] = {AVRO_STRING, AVRO_ENUM, AVRO_BYTES, AVRO_NULL},
    [SLEET_BYTES] = {AVRO_BYTES, AVRO_STRING, AVRO_NULL},
};

sleet_avro_schema *sleet_avro_schema_of(const sleet_field *fields, sleet_error *err)
{
    static const char *const names[] = {[SLEET_BOOL] = "boolean",
                                        [SLEET_I64] = "long",
                                        [SLEET_F64] = "double",
                                        [SLEET_STRING] = "string",
                                        [SLEET_BYTES] = "bytes"};
    sleet_buf text = {0};
    sleet_buf_append_text(&text,
                          "{\"type\":\"record\",\"name\":\"Tuple\",\"namespace\":\"sleet\",\"fields\":[");
    for (const sleet_field *field = fields; field->name; field++) {
        sleet_buf_append_text(&text, field == fields ? "{\"name\":" : ",{\"name\":");
        sleet_json_write_string(&text, sleet_str_of(field->name));
        sleet_buf_printf(&text, ",\"type\":\"%s\"}", names[field->type]);
    }
    sleet_buf_append_text(&text, "]}");
    sleet_avro_schema *schema = sleet_avro_schema_parse((sleet_str[]){sleet_buf_str(&text)}, 1, err);
    sleet_buf_free(&text);
    return schema;
}

/* The type itself, or its branch, if that is of the kind. Tuples have no dates or decimals. */
static const sleet_avro_type *find_kind(const sleet_avro_type *type, avro_type_t kind, int64_t *branch)
{
    for (size_t i = 0; type->kind == AVRO_UNION && i < type->count; i++) {
        if (type->members[i].type->kind == kind) {
            *branch = (int64_t)i;
            type = type->members[i].type;
        }
    }
    bool plain = type->logical.kind != LOGICAL_DATE && type->logical.kind != LOGICAL_DECIMAL;
    return type->kind == kind && plain ? type : NULL;
}

static bool bind(column *self, const sleet_avro_member *member, const sleet_field *fields, sleet_arena *arena,
                 sleet_error *err)
{
    *self = (column){.name = member->name, .branch = NO_BRANCH, .null_branch = NO_BRANCH};
    while (fields[self->source].name && strcmp(fields[self->source].name, member->name) != 0)
        self->source++;
    const sleet_field *field = &fields[self->source];
    if (!field->name) {
        sleet_buf bytes = {0};
        bool ok = sleet_avro_write_default(&bytes, member);
        self->preset = (sleet_str){sleet_arena_copy(arena, sleet_buf_str(&bytes)), bytes.len};
        sleet_buf_free(&bytes);
        return ok || sleet_fail(err, SLEET_ERR_CONFIG,
                                "the schema's field \"%s\" has no value and no default", member->name);
    }
    for (const avro_type_t *kind = holders[field->type]; !self->type && *kind != AVRO_NULL; kind++)
        self->type = find_kind(member->type, *kind, &self->branch);
    if (field->type == SLEET_F64)
        find_kind(member->type, AVRO_NULL, &self->null_branch);
    return self->type ||
           sleet_fail(err, SLEET_ERR_CONFIG, "the schema's field \"%s\" cannot hold a value of type %s",
                      member->name, sleet_type_name(field->type));
}

const sleet_avro_writer *sleet_avro_writer_new(sleet_avro_schema *schema, const sleet_field *fields,
                                               sleet_error *err)
{
    const sleet_avro_type *record = schema->root;
    if (record->kind != AVRO_RECORD) {
        sleet_fail(err, SLEET_ERR_CONFIG, "the schema must be a record, not %s", record->name);
        return NULL;
    }
    sleet_avro_writer *writer =
        sleet_arena_alloc(&schema->arena, 1, sizeof *writer + record->count * sizeof(column));
    writer->count = record->count;
    for (size_t i = 0; i < record->count; i++)
        if (!bind(&writer->columns[i], &record->members[i], fields, &schema->arena, err))
            return NULL;
    return writer;
}

/* False if the type cannot hold this value. */
static inline bool write_value(const sleet_avro_type *type, const sleet_value *value, sleet_buf *out)
{
    int64_t whole = value->i64;
    sleet_str text = {value->data, value->len};
    switch (type->kind) {
    case AVRO_BOOLEAN:
        wire_put_varint(out, whole != 0);
        return true;
    case AVRO_INT32:
        wire_put_signed(out, whole);
        return whole == (int32_t)whole;
    case AVRO_INT64:
        /* Tuples hold times in milliseconds. */
        if (type->logical.kind && __builtin_mul_overflow(whole, type->logical.scale, &whole))
            return false;
        wire_put_signed(out, whole);
        return true;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        binary_put_real(out, value->type == SLEET_I64 ? (double)whole : value->f64, type->kind == AVRO_FLOAT);
        return true;
    case AVRO_ENUM: {
        size_t symbol = sleet_avro_find(type, text);
        wire_put_signed(out, (int64_t)symbol);
        return symbol < type->count;
    }
    default:
        binary_put_str(out, text);
        return value->type == SLEET_STRING || type->kind == AVRO_BYTES || sleet_is_utf8(text);
    }
}

bool sleet_avro_write(const sleet_avro_writer *writer, const sleet_value *values, sleet_buf *out,
                      sleet_error *err)
{
    for (const column *each = writer->columns; each < writer->columns + writer->count; each++) {
        if (!each->type) {
            sleet_buf_append(out, each->preset.data, each->preset.len);
        } else if (each->null_branch != NO_BRANCH && !isfinite(values[each->source].f64)) {
            wire_put_signed(out, each->null_branch);
        } else {
            if (each->branch != NO_BRANCH)
                wire_put_signed(out, each->branch);
            if (!write_value(each->type, &values[each->source], out))
                return sleet_reject(err, "incompatible_schema",
                                    "the value of %s does not fit the schema's %s", each->name,
                                    each->type->name);
        }
    }
    return true;
}
