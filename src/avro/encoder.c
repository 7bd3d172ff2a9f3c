#include <sleet/codec.h>

#include <stdlib.h>

#include "avro/binary.h"
#include "avro/format.h"
#include "avro/writer.h"
#include "codec/json_tuple.h"

struct sleet_encoder {
    sleet_avro_format format;
    const sleet_avro_writer *writer;
    bool writes_avro;
    sleet_buf frame;

    const sleet_field *fields;
    size_t name_count;
    sleet_buf names; /* As JSON spells them, one after another. */
    size_t name_starts[SLEET_FIELDS_MAX + 1];
};

static sleet_avro_schema *written_schema(const sleet_avro_format *format)
{
    return format->writer_schema ? format->writer_schema : format->schema;
}

static bool bind(sleet_encoder *encoder, const char *usual_schema, const sleet_field *fields,
                 sleet_error *err)
{
    sleet_avro_format *format = &encoder->format;
    if (!written_schema(format))
        format->schema =
            usual_schema ? sleet_avro_schema_load(usual_schema, err) : sleet_avro_schema_of(fields, err);
    return written_schema(format) &&
           (encoder->writer = sleet_avro_writer_new(written_schema(format), fields, err));
}

sleet_encoder *sleet_encoder_new(const sleet_config *format, const char *usual_schema,
                                 const sleet_field *fields, sleet_error *err)
{
    sleet_encoder *encoder = sleet_alloc(1, sizeof *encoder);
    encoder->fields = fields;
    for (sleet_field_ref i = 0; fields && fields[i].name && i < SLEET_FIELDS_MAX; i++) {
        sleet_json_write_name(&encoder->names, fields, i);
        encoder->name_starts[++encoder->name_count] = encoder->names.len;
    }
    if (sleet_avro_format_load(&encoder->format, format, err) &&
        (!encoder->format.avro || bind(encoder, usual_schema, fields, err) ||
         sleet_config_locate(format, err)))
        return encoder;
    sleet_encoder_free(encoder);
    return NULL;
}

void sleet_encoder_free(sleet_encoder *encoder)
{
    if (!encoder)
        return;
    sleet_avro_format_release(&encoder->format);
    sleet_buf_free(&encoder->frame);
    sleet_buf_free(&encoder->names);
    free(encoder);
}

bool sleet_encoder_start(sleet_encoder *encoder, const char *topic, sleet_error *err)
{
    const sleet_avro_format *format = &encoder->format;
    if (format->registry.url && !encoder->writes_avro) {
        char *subject =
            format->subject ? sleet_format("%s", format->subject) : sleet_format("%s-value", topic);
        sleet_schema_registry *registry = sleet_schema_registry_new(&format->registry);
        uint32_t id = 0;
        bool ok = sleet_schema_registry_identify(registry, subject, written_schema(format),
                                                 format->may_register, &id, err);
        sleet_schema_registry_free(registry);
        free(subject);
        if (!ok)
            return false;
        binary_put_frame(&encoder->frame, id);
    }
    encoder->writes_avro = format->avro;
    return true;
}

static void write_json(const sleet_encoder *encoder, const sleet_tuple *tuple, sleet_buf *out)
{
    if (tuple->fields != encoder->fields || tuple->count != encoder->name_count || tuple->count == 0) {
        sleet_json_write_tuple(out, tuple);
        return;
    }
    for (sleet_field_ref i = 0; i < tuple->count; i++) {
        size_t start = encoder->name_starts[i];
        sleet_buf_append(out, encoder->names.data + start, encoder->name_starts[i + 1] - start);
        sleet_json_write_field(out, tuple, i);
    }
    sleet_buf_append_text(out, "}");
}

bool sleet_encoder_write(const sleet_encoder *encoder, const sleet_tuple *tuple, sleet_buf *out,
                         sleet_error *err)
{
    if (!encoder->writes_avro) {
        write_json(encoder, tuple, out);
        return true;
    }
    sleet_buf_append(out, encoder->frame.data, encoder->frame.len);
    return sleet_avro_write(encoder->writer, tuple->values, out, err);
}
