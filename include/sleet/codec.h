/* A topic's encoding, as a `format:` option gives it: JSON, plain Avro, or Avro with a Schema Registry. */
#ifndef SLEET_CODEC_H
#define SLEET_CODEC_H

#include <sleet/collector.h>
#include <sleet/config.h>
#include <sleet/json.h>

/* A row of an option table, for a `const sleet_config *` member. */
#define SLEET_FORMAT_OPTION(config_type, member)                                                             \
    {                                                                                                        \
        .name = "format", .type = SLEET_OPTION_NODE, .offset = offsetof(config_type, member),                \
        .help = "json (the default), avro, or a mapping with type, schema and registry."                     \
    }

/* Shared by all threads. */
typedef struct sleet_codec sleet_codec;

/* `format` is NULL for JSON, and must outlive the result. `usual_schema` names the shipped schema ("reading",
 * "alert" or "average") of plain Avro that names none, or is NULL. Makes no outside call. Errors name file
 * and line, so call it from `declare`. */
sleet_codec *sleet_codec_new(const sleet_config *format, const char *usual_schema, sleet_error *err);
void sleet_codec_free(sleet_codec *codec);

bool sleet_codec_is_avro(const sleet_codec *codec);

/* Call it from `start`. Until then every format is JSON, so that files and tests need no registry. */
void sleet_codec_start(sleet_codec *codec);

/* Call it from `admit`, with the record's value. It fails only while the registry cannot say what schema the
 * bytes have, and then returns at once. */
bool sleet_codec_admit(sleet_codec *codec, sleet_str bytes, sleet_error *err);

/* For one thread at a time. The codec must outlive it. */
typedef struct sleet_decoder sleet_decoder;

/* Sources are as for sleet_json_reader_new. */
sleet_decoder *sleet_decoder_new(sleet_codec *codec, const char *const *sources, size_t count);
void sleet_decoder_free(sleet_decoder *decoder);

/*
 * As sleet_json_read, but strings may point into `bytes`. Avro's NaN and infinities come as strings.
 *
 * Bad bytes are SLEET_ERR_INPUT. Bytes that were not admitted may wait a second for the registry, and then
 * fail with SLEET_ERR_RETRY.
 */
bool sleet_decoder_read(sleet_decoder *decoder, sleet_str bytes, sleet_json_value *values, sleet_error *err);

/* Call it before sleet_decoder_read, if that gets the values of input records. It makes JSON cheaper. */
void sleet_decoder_look_ahead(sleet_decoder *decoder, const sleet_collector *out);

/* The whole record as JSON text, valid until the decoder's next call. JSON is passed on unchecked. Fails as
 * sleet_decoder_read does. */
bool sleet_decoder_json(sleet_decoder *decoder, sleet_str bytes, sleet_str *json, sleet_error *err);

/* Writes tuples in a format. Shared by all threads. */
typedef struct sleet_encoder sleet_encoder;

/* As sleet_codec_new. Avro with no schema at all gets one made from `fields`, which must not change
 * afterwards. */
sleet_encoder *sleet_encoder_new(const sleet_config *format, const char *usual_schema,
                                 const sleet_field *fields, sleet_error *err);
void sleet_encoder_free(sleet_encoder *encoder);

/* Call it from `start`: it registers the schema for the topic. Until it succeeds every format is JSON. */
bool sleet_encoder_start(sleet_encoder *encoder, const char *topic, sleet_error *err);

/* Appends one record. A value that the schema cannot hold is SLEET_ERR_INPUT. */
bool sleet_encoder_write(const sleet_encoder *encoder, const sleet_tuple *tuple, sleet_buf *out,
                         sleet_error *err);

#endif
