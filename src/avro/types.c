#include "avro/types.h"

#include <pthread.h>
#include <stdlib.h>

#include <avro.h>

#define DECIMAL_SCALE_MAX 300

/* Avro C keeps one error message for the whole process. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* Avro C leaks parts of a schema that it refuses, so while it parses, its memory comes from here. */
static _Thread_local sleet_arena *library_memory;

typedef struct builder {
    sleet_avro_schema *schema;
    avro_schema_t parsed[SLEET_AVRO_NAMES_MAX]; /* Beside `schema->named`. */
    sleet_error *err;
} builder;

static sleet_avro_logical logical_of(avro_type_t kind, const json_t *declaration)
{
    static const struct {
        const char *name;
        avro_type_t kind;
        sleet_avro_logical logical;
    } known[] = {
        {"date", AVRO_INT32, {LOGICAL_DATE, 0}},
        {"timestamp-millis", AVRO_INT64, {LOGICAL_TIMESTAMP, 1}},
        {"timestamp-micros", AVRO_INT64, {LOGICAL_TIMESTAMP, 1000}},
        {"timestamp-nanos", AVRO_INT64, {LOGICAL_TIMESTAMP, 1000000}},
        {"local-timestamp-millis", AVRO_INT64, {LOGICAL_LOCAL_TIMESTAMP, 1}},
        {"local-timestamp-micros", AVRO_INT64, {LOGICAL_LOCAL_TIMESTAMP, 1000}},
        {"local-timestamp-nanos", AVRO_INT64, {LOGICAL_LOCAL_TIMESTAMP, 1000000}},
        {"decimal", AVRO_BYTES, {LOGICAL_DECIMAL, 0}},
        {"decimal", AVRO_FIXED, {LOGICAL_DECIMAL, 0}},
    };
    const char *name = json_string_value(json_object_get(declaration, "logicalType"));
    sleet_avro_logical logical = {LOGICAL_NONE, 0};
    for (size_t i = 0; name && i < SLEET_COUNT(known); i++)
        if (known[i].kind == kind && strcmp(known[i].name, name) == 0)
            logical = known[i].logical;
    if (logical.kind == LOGICAL_DECIMAL) {
        logical.scale = json_integer_value(json_object_get(declaration, "scale"));
        if (logical.scale < 0 || logical.scale > DECIMAL_SCALE_MAX)
            logical.kind = LOGICAL_NONE;
    }
    return logical;
}

static const sleet_avro_type *build(builder *self, avro_schema_t parsed, const json_t *declaration,
                                    int depth);

static bool build_member(builder *self, const sleet_avro_type *type, avro_schema_t parsed, int at, int depth)
{
    sleet_avro_member *member = &type->members[at];
    const json_t *inner = NULL;
    switch (type->kind) {
    case AVRO_ENUM:
        member->name =
            json_string_value(json_array_get(json_object_get(type->declaration, "symbols"), (size_t)at));
        return true;
    case AVRO_RECORD:
        member->declaration = json_array_get(json_object_get(type->declaration, "fields"), (size_t)at);
        member->name = json_string_value(json_object_get(member->declaration, "name"));
        if (avro_schema_record_field_get_index(parsed, member->name) != at)
            return sleet_fail(self->err, SLEET_ERR_CONFIG, "field \"%s\" is repeated", member->name);
        inner = json_object_get(member->declaration, "type");
        parsed = avro_schema_record_field_get_by_index(parsed, at);
        break;
    case AVRO_UNION:
        inner = json_array_get(type->declaration, (size_t)at);
        parsed = avro_schema_union_branch(parsed, at);
        break;
    case AVRO_ARRAY:
        inner = json_object_get(type->declaration, "items");
        parsed = avro_schema_array_items(parsed);
        break;
    default:
        inner = json_object_get(type->declaration, "values");
        parsed = avro_schema_map_values(parsed);
    }
    member->type = build(self, parsed, inner, depth + 1);
    return member->type != NULL;
}

static size_t count_members(avro_schema_t parsed)
{
    switch (avro_typeof(parsed)) {
    case AVRO_RECORD:
        return avro_schema_record_size(parsed);
    case AVRO_UNION:
        return avro_schema_union_size(parsed);
    case AVRO_ENUM:
        return (size_t)avro_schema_enum_number_of_symbols(parsed);
    default:
        return is_avro_array(parsed) || is_avro_map(parsed);
    }
}

/* Walks Avro C's tree and the JSON that it came from side by side. */
static const sleet_avro_type *build(builder *self, avro_schema_t parsed, const json_t *declaration, int depth)
{
    sleet_avro_schema *schema = self->schema;
    for (size_t i = 0; is_avro_link(parsed) && i < schema->named_count; i++)
        if (self->parsed[i] == avro_schema_link_target(parsed))
            return schema->named[i];
    if (is_avro_link(parsed) || depth > SLEET_AVRO_DEPTH_MAX || schema->named_count == SLEET_AVRO_NAMES_MAX) {
        sleet_fail(self->err, SLEET_ERR_CONFIG, "a schema may have up to %d levels and %d names",
                   SLEET_AVRO_DEPTH_MAX, SLEET_AVRO_NAMES_MAX);
        return NULL;
    }

    sleet_avro_type *type = sleet_arena_alloc(&schema->arena, 1, sizeof *type);
    *type = (sleet_avro_type){
        .kind = avro_typeof(parsed),
        .name = sleet_arena_copy(&schema->arena, sleet_str_of(avro_schema_type_name(parsed))),
        .declaration = declaration,
        .logical = logical_of(avro_typeof(parsed), declaration),
        .count = count_members(parsed),
        .fixed_size = is_avro_fixed(parsed) ? (size_t)avro_schema_fixed_size(parsed) : 0,
    };
    if (is_avro_named_type(parsed)) {
        self->parsed[schema->named_count] = parsed;
        schema->named[schema->named_count++] = type;
    }
    type->members = sleet_arena_alloc(&schema->arena, type->count, sizeof *type->members);
    for (int at = 0; (size_t)at < type->count; at++)
        if (!build_member(self, type, parsed, at, depth))
            return NULL;
    return type;
}

/* Avro C knows no names from outside a schema, so the texts become the fields of one record. */
static json_t *join(const sleet_str *texts, size_t count, sleet_error *err)
{
    json_t *fields = json_array();
    json_t *document = json_pack("{ssssso}", "type", "record", "name", "sleet_joined_", "fields", fields);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        json_error_t problem;
        json_t *part = NULL;
        total += texts[i].len;
        if (total > SLEET_AVRO_SCHEMA_BYTES_MAX)
            sleet_fail(err, SLEET_ERR_CONFIG, "a schema may have up to %d bytes",
                       SLEET_AVRO_SCHEMA_BYTES_MAX);
        else if (!(part = json_loadb(texts[i].data ? texts[i].data : "", texts[i].len,
                                     JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem)))
            sleet_fail(err, SLEET_ERR_CONFIG, "line %d is not valid JSON: %s", problem.line, problem.text);
        if (!part) {
            json_decref(document);
            return NULL;
        }
        json_array_append_new(fields, json_pack("{soso}", "name", json_sprintf("part%zu", i), "type", part));
    }
    return document;
}

static void *allocate(void *unused, void *old, size_t old_size, size_t size)
{
    (void)unused;
    if (!library_memory && size)
        return realloc(old, size);
    if (!library_memory)
        free(old);
    if (size == 0)
        return NULL;
    void *fresh = sleet_arena_alloc(library_memory, size, 1);
    return old ? memcpy(fresh, old, old_size < size ? old_size : size) : fresh;
}

/* The result lives in `memory`. */
static avro_schema_t parse(const json_t *document, sleet_arena *memory, sleet_error *err)
{
    char *text = json_dumps(document, JSON_COMPACT);
    /* Avro C refuses this escape, which is common in the defaults that it ignores anyway. */
    for (char *zero = text; (zero = strstr(zero, "\\u0000"));)
        zero[5] = '1';
    avro_schema_t parsed = NULL;
    pthread_mutex_lock(&library_lock);
    avro_set_allocator(allocate, NULL);
    library_memory = memory;
    if (avro_schema_from_json_length(text, strlen(text), &parsed)) {
        sleet_fail(err, SLEET_ERR_CONFIG, "not an Avro schema: %.300s", avro_strerror());
        parsed = NULL;
    }
    library_memory = NULL;
    pthread_mutex_unlock(&library_lock);
    free(text);
    return parsed;
}

sleet_avro_schema *sleet_avro_schema_parse(const sleet_str *texts, size_t count, sleet_error *err)
{
    sleet_avro_schema *schema = sleet_alloc(1, sizeof *schema);
    schema->named = sleet_arena_alloc(&schema->arena, SLEET_AVRO_NAMES_MAX, sizeof(sleet_avro_type *));
    schema->document = join(texts, count, err);
    sleet_arena memory = {0};
    avro_schema_t parsed = schema->document ? parse(schema->document, &memory, err) : NULL;
    const sleet_avro_type *joined =
        parsed ? build(&(builder){.schema = schema, .err = err}, parsed, schema->document, 0) : NULL;
    sleet_arena_free(&memory);
    if (!joined) {
        sleet_avro_schema_free(schema);
        return NULL;
    }
    schema->root = joined->members[count - 1].type;
    return schema;
}

void sleet_avro_schema_free(sleet_avro_schema *schema)
{
    if (!schema)
        return;
    json_decref(schema->document);
    sleet_arena_free(&schema->arena);
    free(schema);
}

size_t sleet_avro_find(const sleet_avro_type *type, sleet_str name)
{
    size_t at = 0;
    while (at < type->count && !sleet_str_equal(sleet_str_of(type->members[at].name), name))
        at++;
    return at;
}
