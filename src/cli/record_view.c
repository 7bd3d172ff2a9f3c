#include "cli/record_view.h"

#include <inttypes.h>
#include <stdlib.h>

#include <unistr.h>

#include <sleet/codec.h>

#include "avro/binary.h"
#include "avro/format.h"
#include "avro/reader.h"
#include "runtime/cursor.h"

struct cli_record_view {
    bool forward_topic;
    sleet_json_reader *json;
    sleet_codec *codec; /* NULL unless the topic is known to be Avro. */
    sleet_decoder *decoder;
    sleet_avro_reader *avro;
    sleet_avro_schema *shipped[SLEET_AVRO_SHIPPED];
    const sleet_avro_plan *plans[SLEET_AVRO_SHIPPED];
};

cli_record_view *cli_record_view_new(const sleet_config *format, bool forward_topic, sleet_error *err)
{
    cli_record_view *view = sleet_alloc(1, sizeof *view);
    view->forward_topic = forward_topic;
    view->json = sleet_json_reader_new(NULL, 0);
    view->avro = sleet_avro_reader_new(NULL, 0);
    bool ok = !format || (view->codec = sleet_codec_new(format, "reading", err));
    if (view->codec) {
        sleet_codec_start(view->codec);
        view->decoder = sleet_decoder_new(view->codec, NULL, 0);
    }
    for (size_t i = 0; ok && i < SLEET_AVRO_SHIPPED; i++) {
        ok = (view->shipped[i] = sleet_avro_schema_load(sleet_avro_shipped_names[i], err));
        if (ok)
            view->plans[i] = sleet_avro_resolve(view->shipped[i], NULL);
    }
    if (ok)
        return view;
    cli_record_view_free(view);
    return NULL;
}

void cli_record_view_free(cli_record_view *view)
{
    if (!view)
        return;
    for (size_t i = 0; i < SLEET_AVRO_SHIPPED; i++)
        sleet_avro_schema_free(view->shipped[i]);
    sleet_avro_reader_free(view->avro);
    sleet_decoder_free(view->decoder);
    sleet_codec_free(view->codec);
    sleet_json_reader_free(view->json);
    free(view);
}

static bool is_text(sleet_str bytes)
{
    return bytes.len == 0 || (sleet_is_utf8(bytes) && !memchr(bytes.data, '\0', bytes.len));
}

void cli_view_bytes(sleet_str bytes, sleet_buf *json)
{
    static const char digits[] = "0123456789abcdef";
    if (!bytes.data) {
        sleet_buf_append_text(json, "null");
    } else if (is_text(bytes)) {
        sleet_json_write_string(json, bytes);
    } else {
        sleet_buf_append_text(json, "{\"hex\":\"");
        for (size_t i = 0; i < bytes.len; i++)
            sleet_buf_append(json, (char[]){digits[bytes.data[i] >> 4 & 15], digits[bytes.data[i] & 15]}, 2);
        sleet_buf_append_text(json, "\"}");
    }
}

/* Each of these returns the format's name, or NULL having written nothing. */

static const char *view_forwarded(sleet_str value, sleet_buf *json)
{
    sleet_tick tick;
    uint32_t origin = 0;
    uint64_t offsets[2];
    if (sleet_tick_get(value, &tick)) {
        sleet_buf_printf(json, "{\"clock\":%" PRId64 ",\"flush\":%s}", tick.clock_ms,
                         tick.flush ? "true" : "false");
        return "tick";
    }
    if (!sleet_bundle_span(value, &origin, offsets))
        return NULL;
    sleet_buf_printf(
        json, "{\"origin\":%" PRIu32 ",\"fromOffset\":%" PRIu64 ",\"toOffset\":%" PRIu64 ",\"bytes\":%zu}",
        origin, offsets[0], offsets[1], value.len);
    return "bundle";
}

/* Avro does not name its schema, but other bytes hardly ever fit one to the last. */
static const char *view_shipped(cli_record_view *view, sleet_str value, sleet_buf *json)
{
    uint32_t id = 0;
    if (binary_get_frame(value, &id))
        value = (sleet_str){value.data + AVRO_FRAME_BYTES, value.len - AVRO_FRAME_BYTES};
    for (size_t i = 0; i < SLEET_AVRO_SHIPPED; i++) {
        sleet_str text;
        sleet_error misfit;
        if (sleet_avro_read_json(view->avro, view->plans[i], value, &text, NULL, &misfit)) {
            sleet_buf_append(json, text.data, text.len);
            return "avro, schema guessed";
        }
    }
    return NULL;
}

bool cli_view_value(cli_record_view *view, sleet_str value, sleet_buf *json, sleet_error *err)
{
    sleet_buf_append_text(json, "\"value\":");
    const char *format = view->forward_topic ? view_forwarded(value, json) : NULL;
    sleet_str text;
    if (!format && sleet_json_is_valid(view->json, value)) {
        sleet_buf_append(json, value.data, value.len);
        format = "json";
    }
    if (!format && value.len && view->decoder) {
        if (sleet_decoder_json(view->decoder, value, &text, err)) {
            sleet_buf_append(json, text.data, text.len);
            format = "avro";
        } else if (err->kind != SLEET_ERR_INPUT) {
            return false;
        }
    }
    if (!format)
        format = view_shipped(view, value, json);
    if (!format) {
        cli_view_bytes(value, json);
        format = is_text(value) ? "text" : "bytes";
    }
    sleet_buf_printf(json, ",\"format\":\"%s\"", value.data ? format : "tombstone");
    return true;
}

/* DEL, the C1 controls, and what breaks a line or turns its direction. */
static bool steers_terminal(uint32_t point)
{
    return (point >= 0x7F && point <= 0x9F) || point == 0x200E || point == 0x200F ||
           (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

void cli_view_line(sleet_str json, sleet_buf *line)
{
    for (size_t at = 0, len = 0; at < json.len; at += len) {
        ucs4_t point = 0;
        len = (size_t)u8_mbtouc(&point, (const uint8_t *)json.data + at, json.len - at);
        if (steers_terminal(point))
            sleet_buf_printf(line, "\\u%04" PRIx32, point);
        else if (point >= ' ') /* The others can only be white space between tokens. */
            sleet_buf_append(line, json.data + at, len);
    }
    sleet_buf_append_text(line, "\n");
}
