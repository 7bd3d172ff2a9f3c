#include "avro/reader.h"

#include <stdlib.h>

#include "avro/binary.h"
#include "avro/scalar.h"

/* A null takes no input, so the values in a datum are bounded by its bytes so far. */
#define VALUES_FREE 4096
#define VALUES_PER_BYTE 8

/* One step of the sources' paths, which form a tree. */
typedef struct pick {
    sleet_str name;
    uint64_t index; /* UINT64_MAX when the name is no array index. */
    struct pick *child;
    struct pick *sibling;
    sleet_json_value value;
    sleet_buf space;
} pick;

struct sleet_avro_reader {
    pick root;
    pick **sources; /* Where each one's path ends. */
    size_t count;
    sleet_buf json;
    sleet_arena arena;
};

typedef struct walk {
    wire_reader in;
    size_t len;
    size_t values;
    int depth;
    bool in_default;
    sleet_buf *json;  /* NULL while nothing is to be written. */
    sleet_buf *space; /* For texts on their way to `json`. */
    sleet_error *err;
} walk;

static inline pick *pick_by_name(const pick *parent, sleet_str name)
{
    pick *child = parent ? parent->child : NULL;
    while (child && !sleet_str_equal(child->name, name))
        child = child->sibling;
    return child;
}

static pick *pick_by_index(const pick *parent, uint64_t index)
{
    pick *child = parent ? parent->child : NULL;
    while (child && child->index != index)
        child = child->sibling;
    return child;
}

static bool malformed(walk *self, const char *cause)
{
    return sleet_reject(self->err, "malformed", "not valid Avro: %s", cause);
}

static bool intact(walk *self)
{
    return !self->in.failed || malformed(self, "a value is cut short or out of range");
}

static inline bool check_text(walk *self, sleet_str text)
{
    return sleet_is_utf8(text) || malformed(self, "a string is not UTF-8");
}

static void write_text(walk *self, const char *text)
{
    if (self->json)
        sleet_buf_append_text(self->json, text);
}

/* Starts an item of an array or, if it has a name, of an object. */
static inline void write_item(sleet_buf *json, sleet_str name)
{
    if (!json)
        return;
    if (json->data[json->len - 1] != (name.data ? '{' : '['))
        sleet_buf_append_text(json, ",");
    if (name.data) {
        sleet_json_write_string(json, name);
        sleet_buf_append_text(json, ":");
    }
}

static void write_scalar(sleet_buf *json, const sleet_json_value *value)
{
    if (value->kind == SLEET_JSON_STRING)
        sleet_json_write_string(json, value->text);
    else if (value->kind == SLEET_JSON_I64)
        sleet_json_write_i64(json, value->i64);
    else if (value->kind == SLEET_JSON_F64)
        sleet_json_write_f64(json, value->f64);
    else if (value->kind == SLEET_JSON_BOOL)
        sleet_buf_append_text(json, value->i64 ? "true" : "false");
    else
        sleet_buf_append_text(json, "null");
}

static inline void read_whole(walk *self, const sleet_avro_plan *plan, sleet_json_value *value,
                              sleet_buf *space)
{
    int64_t number = wire_get_signed(&self->in);
    if (plan->written == AVRO_INT32 && number != (int32_t)number)
        wire_fail(&self->in);
    else if (plan->wanted == AVRO_FLOAT || plan->wanted == AVRO_DOUBLE)
        *value = sleet_avro_from_double((double)number);
    else if (plan->logical.kind)
        *value = sleet_avro_from_time(number, plan->logical, space);
    else
        *value = (sleet_json_value){.kind = SLEET_JSON_I64, .i64 = number};
}

static inline void read_raw(walk *self, void *place, size_t size)
{
    sleet_str bytes = wire_get_bytes(&self->in, size);
    if (bytes.len == size)
        memcpy(place, bytes.data, size);
}

/* The writer's symbol or branch, or NULL. */
static inline const sleet_avro_step *read_choice(walk *self, const sleet_avro_plan *plan)
{
    uint64_t at = (uint64_t)wire_get_signed(&self->in);
    if (at >= plan->count)
        wire_fail(&self->in);
    return intact(self) ? &plan->steps[at] : NULL;
}

static bool read_symbol(walk *self, const sleet_avro_plan *plan, sleet_json_value *value)
{
    const sleet_avro_step *symbol = read_choice(self, plan);
    if (!symbol)
        return false;
    *value = sleet_avro_from_text(symbol->name);
    return symbol->name.data || sleet_reject(self->err, "incompatible_schema",
                                             "an enum's symbol is not in the schema, which has no default");
}

static inline bool read_scalar(walk *self, const sleet_avro_plan *plan, pick *want)
{
    sleet_json_value unpicked;
    sleet_json_value *value = want ? &want->value : &unpicked;
    sleet_buf *space = want ? &want->space : self->space;
    value->kind = SLEET_JSON_NULL;
    switch (plan->written) {
    case AVRO_STRING:
    case AVRO_BYTES:
    case AVRO_FIXED: {
        sleet_str bytes = plan->written == AVRO_FIXED ? wire_get_bytes(&self->in, plan->fixed_size)
                                                      : binary_get_str(&self->in);
        if (!want && !self->json)
            break;
        if (plan->wanted != AVRO_STRING)
            *value = sleet_avro_from_bytes(bytes, plan->logical, space);
        else if (check_text(self, bytes))
            *value = sleet_avro_from_text(bytes);
        else
            return false;
        break;
    }
    case AVRO_INT32:
    case AVRO_INT64:
        read_whole(self, plan, value, space);
        break;
    case AVRO_DOUBLE: {
        double number = 0;
        read_raw(self, &number, sizeof number);
        *value = sleet_avro_from_double(number);
        break;
    }
    case AVRO_FLOAT: {
        float number = 0;
        read_raw(self, &number, sizeof number);
        *value = sleet_avro_from_float(number);
        break;
    }
    case AVRO_BOOLEAN:
        *value = (sleet_json_value){.kind = SLEET_JSON_BOOL, .i64 = (int64_t)wire_get_bounded(&self->in, 1)};
        break;
    case AVRO_ENUM:
        if (!read_symbol(self, plan, value))
            return false;
        break;
    default:
        break;
    }
    if (self->json)
        write_scalar(self->json, value);
    return intact(self);
}

static bool read_nested(walk *self, const sleet_avro_plan *plan, pick *want);

static inline bool is_scalar(const sleet_avro_plan *plan)
{
    return plan->written != AVRO_RECORD && plan->written != AVRO_MAP && plan->written != AVRO_ARRAY &&
           plan->written != AVRO_UNION;
}

static inline bool read_value(walk *self, const sleet_avro_plan *plan, pick *want)
{
    if (plan->mismatch)
        return sleet_reject(self->err, "incompatible_schema", "%s", plan->mismatch);
    return is_scalar(plan) ? read_scalar(self, plan, want) : read_nested(self, plan, want);
}

static bool read_default(const walk *self, const sleet_avro_step *field, pick *want)
{
    walk inner = *self;
    inner.in = wire_read(field->preset);
    inner.in_default = true;
    return read_value(&inner, field->plan, want);
}

static bool read_fields(walk *self, const sleet_avro_plan *plan, pick *want)
{
    sleet_buf *json = self->json;
    self->values += plan->count;
    for (const sleet_avro_step *field = plan->steps; field < plan->steps + plan->count; field++) {
        pick *inner = field->name.data ? pick_by_name(want, field->name) : NULL;
        self->json = field->name.data ? json : NULL;
        write_item(self->json, field->name);
        if (!(field->preset.data ? read_default(self, field, inner) : read_value(self, field->plan, inner)))
            return false;
    }
    self->json = json;
    return true;
}

static bool check_limits(walk *self)
{
    if (self->depth > SLEET_AVRO_DEPTH_MAX)
        return malformed(self, "it is nested too deeply");
    if (!self->in_default && self->values > VALUES_FREE + VALUES_PER_BYTE * (self->len - self->in.left))
        return malformed(self, "it claims far more values than it has bytes");
    return !self->json || self->json->len <= SLEET_JSON_BYTES_MAX ||
           malformed(self, "it is too long as JSON");
}

static bool read_items(walk *self, const sleet_avro_plan *plan, pick *want)
{
    uint64_t index = 0;
    for (uint64_t left; (left = binary_get_block(&self->in));) {
        for (; left; left--) {
            sleet_str key = plan->written == AVRO_MAP ? binary_get_str(&self->in) : (sleet_str){0};
            pick *inner = key.data ? pick_by_name(want, key) : pick_by_index(want, index++);
            write_item(self->json, key);
            self->values++;
            if (!intact(self) || !check_limits(self) || !read_value(self, plan->steps->plan, inner))
                return false;
        }
    }
    return intact(self);
}

static bool read_nested(walk *self, const sleet_avro_plan *plan, pick *want)
{
    while (plan->written == AVRO_UNION && !plan->mismatch) {
        const sleet_avro_step *branch = read_choice(self, plan);
        if (!branch)
            return false;
        plan = branch->plan;
    }
    if (plan->mismatch || is_scalar(plan))
        return read_value(self, plan, want);

    bool array = plan->written == AVRO_ARRAY;
    if (want)
        want->value.kind = array ? SLEET_JSON_ARRAY : SLEET_JSON_OBJECT;
    self->depth++;
    write_text(self, array ? "[" : "{");
    bool ok = check_limits(self) &&
              (plan->written == AVRO_RECORD ? read_fields(self, plan, want) : read_items(self, plan, want));
    write_text(self, array ? "]" : "}");
    self->depth--;
    return ok;
}

static bool check_end(walk *self)
{
    return self->in.left == 0 || malformed(self, "bytes are left over; was it written with another schema?");
}

bool sleet_avro_read(sleet_avro_reader *reader, const sleet_avro_plan *plan, sleet_str bytes,
                     sleet_json_value *values, sleet_error *err)
{
    for (size_t i = 0; i < reader->count; i++)
        reader->sources[i]->value.kind = SLEET_JSON_ABSENT;
    walk self = {.in = wire_read(bytes), .len = bytes.len, .space = &reader->root.space, .err = err};
    if (!read_value(&self, plan, &reader->root) || !check_end(&self))
        return false;
    for (size_t i = 0; i < reader->count; i++)
        values[i] = reader->sources[i]->value;
    sleet_json_kind kind = reader->root.value.kind;
    return kind == SLEET_JSON_OBJECT || kind == SLEET_JSON_ARRAY ||
           sleet_reject(err, "malformed", "expected an Avro record, not %s", sleet_json_kind_name(kind));
}

bool sleet_avro_read_json(sleet_avro_reader *reader, const sleet_avro_plan *plan, sleet_str bytes,
                          sleet_str *json, sleet_str *rest, sleet_error *err)
{
    reader->json.len = 0;
    walk self = {.in = wire_read(bytes),
                 .len = bytes.len,
                 .json = &reader->json,
                 .space = &reader->root.space,
                 .err = err};
    if (!read_value(&self, plan, NULL))
        return false;
    *json = sleet_buf_str(&reader->json);
    if (rest)
        *rest = (sleet_str){self.in.at, self.in.left};
    return rest || check_end(&self);
}

static pick *add_step(sleet_arena *arena, pick *parent, sleet_str name)
{
    pick *found = pick_by_name(parent, name);
    if (found)
        return found;
    sleet_json_value number;
    bool indexed = sleet_json_parse_number(name, &number) && number.kind == SLEET_JSON_I64;
    found = sleet_arena_alloc(arena, 1, sizeof *found);
    *found = (pick){.name = {sleet_arena_copy(arena, name), name.len},
                    .index = indexed ? (uint64_t)number.i64 : UINT64_MAX,
                    .sibling = parent->child};
    return parent->child = found;
}

static pick *add_source(sleet_avro_reader *reader, const char *source)
{
    if (*source != '/')
        return add_step(&reader->arena, &reader->root, sleet_str_of(source));
    pick *end = &reader->root;
    sleet_buf name = {0};
    while (*source++) {
        for (name.len = 0; *source && *source != '/'; source++) {
            bool escaped = source[0] == '~' && (source[1] == '0' || source[1] == '1');
            sleet_buf_append(&name, escaped && source[1] == '1' ? "/" : source, 1);
            source += escaped;
        }
        end = add_step(&reader->arena, end, sleet_buf_str(&name));
    }
    sleet_buf_free(&name);
    return end;
}

sleet_avro_reader *sleet_avro_reader_new(const char *const *sources, size_t count)
{
    sleet_avro_reader *reader = sleet_alloc(1, sizeof *reader);
    reader->sources = sleet_arena_alloc(&reader->arena, count, sizeof(pick *));
    reader->count = count;
    for (size_t i = 0; i < count; i++)
        reader->sources[i] = add_source(reader, sources[i]);
    return reader;
}

static void free_spaces(pick *first)
{
    for (pick *each = first; each; each = each->sibling) {
        sleet_buf_free(&each->space);
        free_spaces(each->child);
    }
}

void sleet_avro_reader_free(sleet_avro_reader *reader)
{
    if (!reader)
        return;
    free_spaces(&reader->root);
    sleet_buf_free(&reader->json);
    sleet_arena_free(&reader->arena);
    free(reader);
}
