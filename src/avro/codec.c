#include <sleet/codec.h>

#include <stdlib.h>

#include "avro/binary.h"
#include "avro/catalog.h"
#include "avro/format.h"
#include "avro/reader.h"
#include "codec/json_batch.h"

struct sleet_codec {
    sleet_avro_format format;
    bool reads_avro;
    const sleet_avro_plan *plan; /* One of these two, for Avro. */
    sleet_avro_catalog *catalog;
};

struct sleet_decoder {
    const sleet_codec *codec;
    sleet_json_batch *batch;
    sleet_json_reader *json;
    sleet_avro_reader *avro;
};

static bool plan_plain(sleet_codec *codec, const char *usual_schema, sleet_error *err)
{
    sleet_avro_format *format = &codec->format;
    if (!format->schema && !format->writer_schema) {
        if (!usual_schema)
            return sleet_fail(err, SLEET_ERR_CONFIG, "Avro needs a schema or a registry");
        format->schema = sleet_avro_schema_load(usual_schema, err);
        if (!format->schema)
            return false;
    }
    codec->plan =
        sleet_avro_resolve(format->writer_schema ? format->writer_schema : format->schema, format->schema);
    return !codec->plan->mismatch ||
           sleet_fail(err, SLEET_ERR_CONFIG, "writer_schema does not fit schema: %s", codec->plan->mismatch);
}

sleet_codec *sleet_codec_new(const sleet_config *format, const char *usual_schema, sleet_error *err)
{
    sleet_codec *codec = sleet_alloc(1, sizeof *codec);
    bool ok = sleet_avro_format_load(&codec->format, format, err);
    if (ok && codec->format.registry.url)
        codec->catalog = sleet_avro_catalog_new(&codec->format.registry, codec->format.schema);
    else if (ok && codec->format.avro)
        ok = plan_plain(codec, usual_schema, err) || sleet_config_locate(format, err);
    if (ok)
        return codec;
    sleet_codec_free(codec);
    return NULL;
}

void sleet_codec_free(sleet_codec *codec)
{
    if (!codec)
        return;
    sleet_avro_catalog_free(codec->catalog);
    sleet_avro_format_release(&codec->format);
    free(codec);
}

bool sleet_codec_is_avro(const sleet_codec *codec)
{
    return codec->format.avro;
}

void sleet_codec_start(sleet_codec *codec)
{
    codec->reads_avro = codec->format.avro;
}

bool sleet_codec_admit(sleet_codec *codec, sleet_str bytes, sleet_error *err)
{
    uint32_t id = 0;
    return !codec->reads_avro || !codec->catalog || !binary_get_frame(bytes, &id) ||
           sleet_avro_catalog_admit(codec->catalog, id, err);
}

sleet_decoder *sleet_decoder_new(sleet_codec *codec, const char *const *sources, size_t count)
{
    sleet_decoder *decoder = sleet_alloc(1, sizeof *decoder);
    *decoder = (sleet_decoder){codec, sleet_json_batch_new(sources, count),
                               sleet_json_reader_new(sources, count), sleet_avro_reader_new(sources, count)};
    return decoder;
}

void sleet_decoder_free(sleet_decoder *decoder)
{
    if (!decoder)
        return;
    sleet_json_batch_free(decoder->batch);
    sleet_json_reader_free(decoder->json);
    sleet_avro_reader_free(decoder->avro);
    free(decoder);
}

/* Takes the frame, if the format has one, off `bytes`. */
static const sleet_avro_plan *plan_for(const sleet_codec *codec, sleet_str *bytes, sleet_error *err)
{
    uint32_t id = 0;
    if (!codec->catalog)
        return codec->plan;
    if (!binary_get_frame(*bytes, &id)) {
        sleet_reject(err, "malformed", "not Avro from a Schema Registry: no zero byte and schema id lead it");
        return NULL;
    }
    *bytes = (sleet_str){bytes->data + AVRO_FRAME_BYTES, bytes->len - AVRO_FRAME_BYTES};
    return sleet_avro_catalog_plan(codec->catalog, id, err);
}

bool sleet_decoder_read(sleet_decoder *decoder, sleet_str bytes, sleet_json_value *values, sleet_error *err)
{
    if (!decoder->codec->reads_avro)
        return sleet_json_batch_take(decoder->batch, bytes, values) ||
               sleet_json_read(decoder->json, bytes, values, err);
    const sleet_avro_plan *plan = plan_for(decoder->codec, &bytes, err);
    return plan && sleet_avro_read(decoder->avro, plan, bytes, values, err);
}

void sleet_decoder_look_ahead(sleet_decoder *decoder, const sleet_collector *out)
{
    if (decoder->codec->reads_avro || !sleet_json_batch_is_spent(decoder->batch))
        return;
    sleet_str values[SLEET_JSON_BATCH_TEXTS];
    sleet_json_batch_fill(decoder->batch, values, sleet_upcoming_values(out, values, SLEET_COUNT(values)));
}

bool sleet_decoder_json(sleet_decoder *decoder, sleet_str bytes, sleet_str *json, sleet_error *err)
{
    *json = bytes;
    if (!decoder->codec->reads_avro)
        return true;
    const sleet_avro_plan *plan = plan_for(decoder->codec, &bytes, err);
    return plan && sleet_avro_read_json(decoder->avro, plan, bytes, json, NULL, err);
}
