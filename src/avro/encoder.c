#include <sleet/codec.h>

#include <stdlib.h>

#include "avro/binary.h"
#include "avro/format.h"
#include "avro/writer.h"

struct sleet_encoder {
    sleet_avro_format format;
    const sleet_avro_writer *writer;
    bool writes_avro;
    sleet_buf frame;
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

bool sleet_encoder_write(const sleet_encoder *encoder, const sleet_tuple *tuple, sleet_buf *out,
                         sleet_error *err)
{
    if (!encoder->writes_avro) {
        sleet_json_write_tuple(out, tuple);
        return true;
    }
    sleet_buf_append(out, encoder->frame.data, encoder->frame.len);
    return sleet_avro_write(encoder->writer, tuple->values, out, err);
}
