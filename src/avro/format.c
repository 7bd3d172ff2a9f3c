#include "avro/format.h"

#include <stdlib.h>

#include "base/small_file.h"
#include "base/text.h"

const char *const sleet_avro_shipped_names[] = {"alert", "average", "reading"};

static const char *const shipped_texts[] = {
#include "alert_schema.inc"
    ,
#include "average_schema.inc"
    ,
#include "reading_schema.inc"
};

/* Reads one byte past the limit, for the parser to refuse. */
static bool read_file(const char *path, sleet_buf *text, sleet_error *err)
{
    if (sleet_read_small_file(path, SLEET_AVRO_SCHEMA_BYTES_MAX + sizeof BYTE_ORDER_MARK, text, err))
        return true;
    sleet_error cause = *err;
    return sleet_fail(err, cause.kind, "%s; the shipped schemas are alert, average and reading",
                      cause.message);
}

static bool check_defaults(const sleet_avro_schema *schema, sleet_error *err)
{
    sleet_buf bytes = {0};
    bool ok = true;
    for (size_t i = 0; i < schema->named_count; i++) {
        const sleet_avro_type *type = schema->named[i];
        for (const sleet_avro_member *field = type->members; ok && field < type->members + type->count;
             field++)
            ok = !json_object_get(field->declaration, "default") || sleet_avro_write_default(&bytes, field) ||
                 sleet_fail(err, SLEET_ERR_CONFIG, "the default of field \"%s\" does not fit its type",
                            field->name);
    }
    sleet_buf_free(&bytes);
    return ok;
}

sleet_avro_schema *sleet_avro_schema_load(const char *name, sleet_error *err)
{
    for (size_t i = 0; i < SLEET_COUNT(shipped_texts); i++)
        if (strcmp(name, sleet_avro_shipped_names[i]) == 0)
            return sleet_avro_schema_parse((sleet_str[]){sleet_str_of(shipped_texts[i])}, 1, err);

    sleet_buf text = {0};
    sleet_avro_schema *schema = NULL;
    if (read_file(name, &text, err)) {
        sleet_str source = without_byte_order_mark(sleet_buf_str(&text));
        schema = sleet_avro_schema_parse(&source, 1, err);
    }
    sleet_buf_free(&text);
    if (schema && check_defaults(schema, err))
        return schema;
    sleet_avro_schema_free(schema);
    sleet_error_prefix(err, "%s", name);
    return NULL;
}

static bool load_schema(const sleet_config *map, const char *key, sleet_avro_schema **schema,
                        sleet_error *err)
{
    const sleet_config *node = sleet_config_get(map, key);
    return !node || (sleet_config_expect(node, SLEET_CONFIG_TEXT, err) &&
                     ((*schema = sleet_avro_schema_load(node->text, err)) || sleet_config_locate(node, err)));
}

#define TEXT_OPTION(key, member)                                                                             \
    {                                                                                                        \
        .name = (key), .type = SLEET_OPTION_STRING, .offset = offsetof(sleet_avro_format, member)            \
    }

bool sleet_avro_format_load(sleet_avro_format *format, const sleet_config *node, sleet_error *err)
{
    static const char *const types[] = {"json", "avro", NULL};
    static const char *const other_keys[] = {"type", "schema", "writer_schema", NULL};
    static const sleet_option options[] = {
        TEXT_OPTION("registry", registry.url),
        TEXT_OPTION("credentials", registry.credentials),
        TEXT_OPTION("token", registry.token),
        TEXT_OPTION("ca_file", registry.ca_file),
        TEXT_OPTION("subject", subject),
        {.name = "register",
         .type = SLEET_OPTION_BOOL,
         .default_text = "true",
         .offset = offsetof(sleet_avro_format, may_register)},
        {0},
    };
    if (!node)
        return true;
    const sleet_config *map = node->kind == SLEET_CONFIG_TEXT ? NULL : node;
    const sleet_config *type = map ? sleet_config_get(map, "type") : node;
    sleet_avro_format given = {0};
    size_t position = 0;
    if (!sleet_config_apply(map, options, other_keys, &given, err))
        return false;
    if (!type)
        return sleet_config_fail(node, err, "%s needs a type: json or avro", node->name);
    if (!sleet_choose(type, types, &position, err))
        return false;
    if (position == 0)
        return true;

    *format = given;
    format->avro = true;
    if (format->registry.url && !sleet_schema_registry_check(&format->registry, err))
        return sleet_config_locate(sleet_config_get(map, "registry"), err);
    if (format->registry.url && sleet_config_get(map, "writer_schema"))
        return sleet_config_fail(sleet_config_get(map, "writer_schema"), err,
                                 "writer_schema is for plain Avro; a registry names each record's own");
    return load_schema(map, "schema", &format->schema, err) &&
           load_schema(map, "writer_schema", &format->writer_schema, err);
}

void sleet_avro_format_release(sleet_avro_format *format)
{
    sleet_avro_schema_free(format->schema);
    sleet_avro_schema_free(format->writer_schema);
}
