#include "delivery/stored_request.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include <sleet/json.h>

#include "base/url.h"

#define ID_BYTES_MAX 255

enum {
    VERSION,
    ID,
    FORMAT,
    BODY,
    URL_FIELDS, /* One for each input field. */
};

static const char *const content_types[SLEET_BODY_NONE] = {
    [SLEET_BODY_JSON] = "application/json",
    [SLEET_BODY_FORM] = "application/x-www-form-urlencoded",
    [SLEET_BODY_TEXT] = "text/plain; charset=utf-8",
};

struct sleet_request_reader {
    const sleet_http_sink_config *config;
    sleet_json_reader *json;
    size_t field_count;

    /* Of the last record. */
    sleet_json_value values[URL_FIELDS + SLEET_FIELDS_MAX];
    sleet_body_format format;
    sleet_buf url;
};

sleet_request_reader *sleet_request_reader_new(const sleet_http_sink_config *config)
{
    sleet_request_reader *reader = sleet_alloc(1, sizeof *reader);
    reader->config = config;
    const char *sources[URL_FIELDS + SLEET_FIELDS_MAX] = {"version", "id", "format", "body"};
    char *members[SLEET_FIELDS_MAX];
    size_t count = 0;
    for (; count < SLEET_FIELDS_MAX && config->url.fields >> count; count++)
        sources[URL_FIELDS + count] = members[count] =
            sleet_format(SLEET_REQUEST_URL_MEMBER "%s", config->input[count].name);
    reader->field_count = count;
    reader->json = sleet_json_reader_new(sources, URL_FIELDS + count);
    for (size_t i = 0; i < count; i++)
        free(members[i]);
    return reader;
}

void sleet_request_reader_free(sleet_request_reader *reader)
{
    if (!reader)
        return;
    sleet_json_reader_free(reader->json);
    sleet_buf_free(&reader->url);
    free(reader);
}

/* It goes into a header. */
static bool is_id(sleet_json_value id)
{
    bool valid = id.kind == SLEET_JSON_STRING && id.text.len > 0 && id.text.len <= ID_BYTES_MAX;
    for (size_t i = 0; valid && i < id.text.len; i++)
        valid = isgraph((unsigned char)id.text.data[i]);
    return valid;
}

static bool read_format(sleet_request_reader *reader)
{
    const sleet_json_value *values = reader->values;
    reader->format = SLEET_BODY_NONE;
    if (values[BODY].kind != SLEET_JSON_STRING || values[FORMAT].kind != SLEET_JSON_STRING)
        return values[BODY].kind == SLEET_JSON_ABSENT;
    for (reader->format = 0; reader->format < SLEET_BODY_NONE; reader->format++)
        if (sleet_str_equal(values[FORMAT].text, sleet_str_of(sleet_body_format_names[reader->format])))
            return true;
    return false;
}

/* Encoding happens here, so that no record can change the host, whoever wrote it. */
static bool read_url(sleet_request_reader *reader, sleet_error *err)
{
    const sleet_http_sink_config *config = reader->config;
    sleet_value fields[SLEET_FIELDS_MAX];
    for (size_t i = 0; i < reader->field_count; i++) {
        const sleet_json_value *value = &reader->values[URL_FIELDS + i];
        if (value->kind == SLEET_JSON_STRING)
            fields[i] = sleet_string(value->text);
        else if (config->url.fields >> i & 1)
            return sleet_reject(err, "missing_field", "the request was made for a url without {{%s}}",
                                config->input[i].name);
    }
    reader->url.len = 0;
    return sleet_template_render(&config->url, fields, &reader->url, err);
}

bool sleet_request_check(sleet_request_reader *reader, sleet_str record, sleet_str *id, sleet_error *err)
{
    const sleet_json_value *values = reader->values;
    if (!sleet_json_read(reader->json, record, reader->values, err))
        return false;
    if (values[VERSION].kind != SLEET_JSON_I64 || values[VERSION].i64 != SLEET_REQUEST_VERSION)
        return sleet_reject(err, "malformed", "this is not a request of version %d", SLEET_REQUEST_VERSION);
    if (!is_id(values[ID]) || !read_format(reader))
        return sleet_reject(err, "malformed", "the request's id, format or body is not valid");
    *id = values[ID].text;
    return read_url(reader, err);
}

static void write_json(sleet_buf *out, sleet_str body, sleet_pairs secrets)
{
    size_t end = body.len;
    while (secrets.count && end > 0 && isspace((unsigned char)body.data[end - 1]))
        end--;
    if (!secrets.count || end < 2 || body.data[end - 1] != '}') {
        sleet_buf_append(out, body.data, body.len);
        return;
    }
    sleet_buf_append(out, body.data, end - 1);
    while (isspace((unsigned char)out->data[out->len - 1]) && out->len > 1)
        out->len--;
    for (size_t i = 0; i < secrets.count; i++) {
        sleet_buf_append_text(out, out->data[out->len - 1] == '{' ? "" : ",");
        sleet_json_write_string(out, sleet_str_of(secrets.items[i].name));
        sleet_buf_append_text(out, ":");
        sleet_json_write_string(out, sleet_str_of(secrets.items[i].value));
    }
    sleet_buf_append_text(out, "}");
}

static void write_body(const sleet_request_reader *reader, sleet_buf *out)
{
    sleet_str body = reader->values[BODY].text;
    sleet_pairs secrets = reader->config->secret_fields;
    if (reader->format == SLEET_BODY_JSON) {
        write_json(out, body, secrets);
        return;
    }
    sleet_buf_append(out, body.data, body.len);
    for (size_t i = 0; reader->format == SLEET_BODY_FORM && i < secrets.count; i++) {
        sleet_buf_append_text(out, out->len ? "&" : "");
        sleet_append_percent_encoded(out, sleet_str_of(secrets.items[i].name));
        sleet_buf_append_text(out, "=");
        sleet_append_percent_encoded(out, sleet_str_of(secrets.items[i].value));
    }
}

void sleet_request_restore(sleet_request_reader *reader, sleet_str record, sleet_request *request)
{
    const sleet_http_sink_config *config = reader->config;
    sleet_str id = {0};
    sleet_error err;
    if (!sleet_request_check(reader, record, &id, &err))
        abort();
    sleet_buf_append(&request->url, reader->url.data, reader->url.len);
    curl_easy_setopt(request->handle, CURLOPT_CUSTOMREQUEST, config->method);
    sleet_request_header(request, SLEET_IDEMPOTENCY_HEADER ": %.*s", (int)id.len, id.data);

    bool has_type = false;
    for (const sleet_pair *at = config->headers.items; at != config->headers.items + config->headers.count;
         at++) {
        sleet_request_header(request, "%s: %s", at->name, at->value);
        has_type = has_type || strcasecmp(at->name, "Content-Type") == 0;
    }
    request->body = (sleet_str){0};
    if (reader->format == SLEET_BODY_NONE)
        return;
    if (!has_type)
        sleet_request_header(request, "Content-Type: %s", content_types[reader->format]);
    write_body(reader, &request->storage);
    request->body = sleet_buf_str(&request->storage);
}
