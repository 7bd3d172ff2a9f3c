#include <sleet/codec.h>

#include <stdlib.h>

struct sleet_codec {
    bool started;
};

struct sleet_decoder {
    sleet_json_reader *json;
};

sleet_codec *sleet_codec_new(const sleet_config *format, const char *usual_schema, sleet_error *err)
{
    static const char *const types[] = {"json", NULL};
    (void)usual_schema;
    size_t type = 0;
    if (format && format->kind == SLEET_CONFIG_MAP)
        format = sleet_config_get(format, "type");
    return !format || sleet_choose(format, types, &type, err) ? sleet_alloc(1, sizeof(sleet_codec)) : NULL;
}

void sleet_codec_free(sleet_codec *codec)
{
    free(codec);
}

void sleet_codec_start(sleet_codec *codec)
{
    codec->started = true;
}

bool sleet_codec_admit(sleet_codec *codec, sleet_str bytes, sleet_error *err)
{
    (void)codec;
    (void)bytes;
    (void)err;
    return true;
}

sleet_decoder *sleet_decoder_new(sleet_codec *codec, const char *const *sources, size_t count)
{
    (void)codec;
    sleet_decoder *decoder = sleet_alloc(1, sizeof *decoder);
    decoder->json = sleet_json_reader_new(sources, count);
    return decoder;
}

void sleet_decoder_free(sleet_decoder *decoder)
{
    if (decoder)
        sleet_json_reader_free(decoder->json);
    free(decoder);
}

bool sleet_decoder_read(sleet_decoder *decoder, sleet_str bytes, sleet_json_value *values, sleet_error *err)
{
    return sleet_json_read(decoder->json, bytes, values, err);
}

bool sleet_decoder_json(sleet_decoder *decoder, sleet_str bytes, sleet_str *json, sleet_error *err)
{
    (void)decoder;
    (void)err;
    *json = bytes;
    return true;
}
