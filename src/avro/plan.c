#include "avro/plan.h"

#include <stdlib.h>

typedef struct pairing {
    const sleet_avro_type *writer;
    const sleet_avro_type *reader;
    const sleet_avro_plan *plan;
} pairing;

typedef struct resolver {
    sleet_arena *arena;
    pairing *named; /* Types that may be met again, even inside themselves. */
    size_t named_count;
    int depth;
} resolver;

static bool is_named(const sleet_avro_type *type)
{
    return type->kind == AVRO_RECORD || type->kind == AVRO_ENUM || type->kind == AVRO_FIXED;
}

/* Names are compared without their namespaces. */
static bool has_alias(const json_t *declaration, const char *name)
{
    const json_t *aliases = json_object_get(declaration, "aliases");
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = json_string_value(json_array_get(aliases, i));
        const char *dot = alias ? strrchr(alias, '.') : NULL;
        if (alias && strcmp(dot ? dot + 1 : alias, name) == 0)
            return true;
    }
    return false;
}

static bool is_same(const sleet_avro_type *writer, const sleet_avro_type *reader)
{
    return writer->kind == reader->kind && writer->fixed_size == reader->fixed_size &&
           (strcmp(writer->name, reader->name) == 0 || has_alias(reader->declaration, writer->name));
}

static bool promotes(const sleet_avro_type *writer, const sleet_avro_type *reader)
{
    static const unsigned targets[AVRO_LINK] = {
        [AVRO_INT32] = 1 << AVRO_INT64 | 1 << AVRO_FLOAT | 1 << AVRO_DOUBLE,
        [AVRO_INT64] = 1 << AVRO_FLOAT | 1 << AVRO_DOUBLE,
        [AVRO_FLOAT] = 1 << AVRO_DOUBLE,
        [AVRO_STRING] = 1 << AVRO_BYTES,
        [AVRO_BYTES] = 1 << AVRO_STRING,
    };
    return targets[writer->kind] >> reader->kind & 1;
}

/* A branch of the same type comes before one that needs a promotion. The union itself if none fits. */
static const sleet_avro_type *choose_branch(const sleet_avro_type *writer, const sleet_avro_type *reader)
{
    for (size_t i = 0; i < reader->count; i++)
        if (is_same(writer, reader->members[i].type))
            return reader->members[i].type;
    for (size_t i = 0; i < reader->count; i++)
        if (promotes(writer, reader->members[i].type))
            return reader->members[i].type;
    return reader;
}

/* Takes `text`. */
static void refuse(resolver *self, sleet_avro_plan *plan, char *text)
{
    if (!plan->mismatch)
        plan->mismatch = sleet_arena_copy(self->arena, (sleet_str){text, strnlen(text, 512)});
    free(text);
}

static const sleet_avro_plan *resolve(resolver *self, const sleet_avro_type *writer,
                                      const sleet_avro_type *reader);

static size_t find_written(const sleet_avro_type *writer, const sleet_avro_type *reader,
                           const sleet_avro_member *field)
{
    size_t at = sleet_avro_find(writer, sleet_str_of(field->name));
    for (size_t i = 0; at == writer->count && i < writer->count; i++) {
        const char *name = writer->members[i].name;
        if (has_alias(field->declaration, name) &&
            sleet_avro_find(reader, sleet_str_of(name)) == reader->count)
            at = i;
    }
    return at;
}

static void add_default(resolver *self, sleet_avro_plan *plan, const sleet_avro_member *field)
{
    sleet_buf bytes = {0};
    if (sleet_avro_write_default(&bytes, field))
        plan->steps[plan->count++] = (sleet_avro_step){
            .name = sleet_str_of(field->name),
            .plan = resolve(self, field->type, field->type),
            .preset = {sleet_arena_copy(self->arena, sleet_buf_str(&bytes)), bytes.len},
        };
    else
        refuse(self, plan, sleet_format("%s was not written, and has no default", field->name));
    sleet_buf_free(&bytes);
}

static void resolve_record(resolver *self, sleet_avro_plan *plan, const sleet_avro_type *writer,
                           const sleet_avro_type *reader)
{
    for (size_t i = 0; i < reader->count; i++) {
        const sleet_avro_member *field = &reader->members[i];
        size_t at = writer == reader ? i : find_written(writer, reader, field);
        if (at == writer->count || plan->steps[at].plan) {
            add_default(self, plan, field);
            continue;
        }
        const sleet_avro_plan *inner = resolve(self, writer->members[at].type, field->type);
        plan->steps[at] = (sleet_avro_step){.name = sleet_str_of(field->name), .plan = inner};
        if (inner->mismatch)
            refuse(self, plan, sleet_format("%s: %s", field->name, inner->mismatch));
    }
    for (size_t at = 0; at < writer->count; at++)
        if (!plan->steps[at].plan)
            plan->steps[at].plan = resolve(self, writer->members[at].type, writer->members[at].type);
}

static void resolve_enum(sleet_avro_plan *plan, const sleet_avro_type *writer, const sleet_avro_type *reader)
{
    const char *fallback = json_string_value(json_object_get(reader->declaration, "default"));
    for (size_t i = 0; i < writer->count; i++) {
        size_t at = writer == reader ? i : sleet_avro_find(reader, sleet_str_of(writer->members[i].name));
        if (at == reader->count && fallback)
            at = sleet_avro_find(reader, sleet_str_of(fallback));
        if (at < reader->count)
            plan->steps[i].name = sleet_str_of(reader->members[at].name);
    }
}

/* A mismatch in a branch, or among items, only counts for a value that has one. */
static void resolve_members(resolver *self, sleet_avro_plan *plan, const sleet_avro_type *writer,
                            const sleet_avro_type *reader)
{
    if (writer->kind == AVRO_RECORD) {
        resolve_record(self, plan, writer, reader);
    } else if (writer->kind == AVRO_ENUM) {
        resolve_enum(plan, writer, reader);
    } else {
        bool paired = writer == reader || writer->kind != AVRO_UNION;
        for (size_t i = 0; i < writer->count; i++)
            plan->steps[i].plan =
                resolve(self, writer->members[i].type, paired ? reader->members[i].type : reader);
    }
}

static const sleet_avro_plan *resolve(resolver *self, const sleet_avro_type *writer,
                                      const sleet_avro_type *reader)
{
    if (reader->kind == AVRO_UNION && writer->kind != AVRO_UNION)
        reader = choose_branch(writer, reader);
    for (size_t i = 0; is_named(writer) && i < self->named_count; i++)
        if (self->named[i].writer == writer && self->named[i].reader == reader)
            return self->named[i].plan;

    sleet_avro_plan *plan = sleet_arena_alloc(self->arena, 1, sizeof *plan);
    *plan = (sleet_avro_plan){.written = writer->kind,
                              .wanted = reader->kind,
                              .logical = writer->logical.kind ? writer->logical : reader->logical,
                              .fixed_size = writer->fixed_size};
    if (writer->kind != AVRO_UNION && !is_same(writer, reader) && !promotes(writer, reader))
        refuse(self, plan, sleet_format("%s cannot be read as %s", writer->name, reader->name));
    else if (self->depth > SLEET_AVRO_DEPTH_MAX)
        refuse(self, plan, sleet_format("the schema has over %d levels", SLEET_AVRO_DEPTH_MAX));
    if (plan->mismatch)
        return plan;

    if (is_named(writer)) {
        self->named = sleet_realloc(self->named, self->named_count + 1, sizeof *self->named);
        self->named[self->named_count++] = (pairing){writer, reader, plan};
    }
    plan->count = writer->count;
    plan->steps = sleet_arena_alloc(self->arena, writer->count + reader->count, sizeof *plan->steps);
    self->depth++;
    resolve_members(self, plan, writer, reader);
    self->depth--;
    return plan;
}

const sleet_avro_plan *sleet_avro_resolve(sleet_avro_schema *writer, const sleet_avro_schema *reader)
{
    resolver self = {.arena = &writer->arena};
    const sleet_avro_plan *plan = resolve(&self, writer->root, reader ? reader->root : writer->root);
    free(self.named);
    return plan;
}
