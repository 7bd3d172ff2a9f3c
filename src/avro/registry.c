#include "avro/registry.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <curl/curl.h>

#include <sleet/json.h>

#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"
#define REQUEST_MS_MAX 5000L
#define RESPONSE_BYTES_MAX (8 * SLEET_AVRO_SCHEMA_BYTES_MAX)
#define PARTS_MAX 128

/* The registry's own codes. A bare 404 may come from a proxy or a wrong URL, and proves nothing. */
enum {
    NO_SUBJECT = 40401,
    NO_SCHEMA = 40403,
};

struct sleet_schema_registry {
    const sleet_registry_settings *settings;
    CURL *handle;
    struct curl_slist *headers;
    sleet_buf response;
    _Atomic bool cancelled;
};

/* A schema and those that it refers to, each after the ones that it needs. */
typedef struct parts {
    sleet_str texts[PARTS_MAX];
    size_t count;
    json_t *answers; /* By path; they own the texts. */
} parts;

static bool has_control_character(const char *text)
{
    for (; text && *text; text++)
        if ((unsigned char)*text < ' ')
            return true;
    return false;
}

bool sleet_schema_registry_check(const sleet_registry_settings *settings, sleet_error *err)
{
    CURLU *url = curl_url();
    bool sound = (strncmp(settings->url, "http://", 7) == 0 || strncmp(settings->url, "https://", 8) == 0) &&
                 curl_url_set(url, CURLUPART_URL, settings->url, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    if (!sound)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "registry must be one URL, such as https://example.com:8081");
    if (settings->credentials && settings->token)
        return sleet_fail(err, SLEET_ERR_CONFIG, "the registry takes credentials or a token, not both");
    if (settings->credentials && !strchr(settings->credentials, ':'))
        return sleet_fail(err, SLEET_ERR_CONFIG, "credentials must be USER:PASSWORD");
    return !(has_control_character(settings->credentials) || has_control_character(settings->token)) ||
           sleet_fail(err, SLEET_ERR_CONFIG,
                      "the registry's secret holds a line break or a control character");
}

static size_t keep_response(const char *bytes, size_t size, size_t count, void *context)
{
    sleet_buf *response = context;
    sleet_buf_append(response, bytes, size * count);
    return response->len <= (size_t)RESPONSE_BYTES_MAX ? size * count : 0;
}

static int is_cancelled(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return ((sleet_schema_registry *)context)->cancelled;
}

sleet_schema_registry *sleet_schema_registry_new(const sleet_registry_settings *settings)
{
    sleet_schema_registry *registry = sleet_alloc(1, sizeof *registry);
    CURL *handle = registry->handle = curl_easy_init();
    registry->settings = settings;
    registry->headers = curl_slist_append(NULL, "Accept: " MEDIA_TYPE ", application/json");
    registry->headers = curl_slist_append(registry->headers, "Content-Type: " MEDIA_TYPE);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, registry->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "sleet/" SLEET_VERSION);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, REQUEST_MS_MAX);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_response);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &registry->response);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, registry);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_USERPWD, settings->credentials);
    curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, settings->token);
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, settings->token ? CURLAUTH_BEARER : CURLAUTH_BASIC);
    if (settings->ca_file)
        curl_easy_setopt(handle, CURLOPT_CAINFO, settings->ca_file);
    return registry;
}

void sleet_schema_registry_free(sleet_schema_registry *registry)
{
    if (!registry)
        return;
    curl_easy_cleanup(registry->handle);
    curl_slist_free_all(registry->headers);
    sleet_buf_free(&registry->response);
    free(registry);
}

void sleet_schema_registry_cancel(sleet_schema_registry *registry)
{
    registry->cancelled = true;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void explain(long status, const json_t *answer, sleet_error *err)
{
    json_int_t code = json_integer_value(json_object_get(answer, "error_code"));
    if (status == 401 || status == 403)
        sleet_fail(err, SLEET_ERR_RETRY, "Schema Registry: the credentials were refused (HTTP %ld)", status);
    else if (status == 404 && code >= NO_SUBJECT && code <= NO_SCHEMA)
        sleet_reject(err, "unknown_schema", "Schema Registry: %.200s", text_at(answer, "message"));
    else
        sleet_fail(err, SLEET_ERR_RETRY, "Schema Registry: it answered HTTP %ld %.400s", status,
                   text_at(answer, "message"));
}

/* A POST if there is a body. The answer is an object that has `key`. */
static json_t *request(sleet_schema_registry *registry, const char *path, const char *body, const char *key,
                       long *status, sleet_error *err)
{
    sleet_str base = sleet_str_of(registry->settings->url);
    while (base.data[base.len - 1] == '/')
        base.len--;
    char *url = sleet_format("%.*s%s", (int)base.len, base.data, path);
    curl_easy_setopt(registry->handle, CURLOPT_URL, url);
    free(url);
    if (body)
        curl_easy_setopt(registry->handle, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(registry->handle, CURLOPT_HTTPGET, 1L);

    registry->response.len = 0;
    CURLcode result = curl_easy_perform(registry->handle);
    if (result != CURLE_OK) {
        sleet_fail(err, SLEET_ERR_RETRY, "Schema Registry: %s", curl_easy_strerror(result));
        return NULL;
    }
    curl_easy_getinfo(registry->handle, CURLINFO_RESPONSE_CODE, status);
    json_t *answer = json_loads(sleet_buf_text(&registry->response), 0, NULL);
    if (*status / 100 == 2 && json_object_get(answer, key))
        return answer;
    explain(*status, answer, err);
    json_decref(answer);
    return NULL;
}

static void write_subject(sleet_buf *path, const char *subject)
{
    char *escaped = curl_easy_escape(NULL, subject, 0);
    sleet_buf_printf(path, "/subjects/%s", escaped);
    curl_free(escaped);
}

static bool gather(sleet_schema_registry *registry, const char *path, parts *found, sleet_error *err)
{
    if (json_object_get(found->answers, path))
        return true;
    if (json_object_size(found->answers) == PARTS_MAX)
        return sleet_fail(err, SLEET_ERR_CONFIG, "it has %d references or more", PARTS_MAX);
    long status = 0;
    json_t *answer = request(registry, path, NULL, "schema", &status, err);
    if (!answer)
        return false;
    json_object_set_new(found->answers, path, answer);
    const char *type = text_at(answer, "schemaType");
    if (*type && strcmp(type, "AVRO") != 0)
        return sleet_fail(err, SLEET_ERR_CONFIG, "it is %.40s, not Avro", type);

    const json_t *references = json_object_get(answer, "references");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(references); i++) {
        const json_t *reference = json_array_get(references, i);
        sleet_buf next = {0};
        write_subject(&next, text_at(reference, "subject"));
        sleet_buf_printf(&next, "/versions/%lld", json_integer_value(json_object_get(reference, "version")));
        ok = gather(registry, sleet_buf_text(&next), found, err);
        sleet_buf_free(&next);
    }
    found->texts[found->count++] = sleet_str_of(text_at(answer, "schema"));
    return ok;
}

sleet_avro_schema *sleet_schema_registry_fetch(sleet_schema_registry *registry, uint32_t id, sleet_error *err)
{
    parts found = {.answers = json_object()};
    char *path = sleet_format("/schemas/ids/%" PRIu32, id);
    sleet_avro_schema *schema =
        gather(registry, path, &found, err) ? sleet_avro_schema_parse(found.texts, found.count, err) : NULL;
    json_decref(found.answers);
    free(path);
    return schema;
}

bool sleet_schema_registry_identify(sleet_schema_registry *registry, const char *subject,
                                    const sleet_avro_schema *schema, bool may_add, uint32_t *id,
                                    sleet_error *err)
{
    char *text = json_dumps(schema->root->declaration, JSON_COMPACT | JSON_ENCODE_ANY);
    sleet_buf body = {0};
    sleet_buf_append_text(&body, "{\"schema\":");
    sleet_json_write_string(&body, sleet_str_of(text));
    sleet_buf_append_text(&body, "}");
    sleet_buf path = {0};
    write_subject(&path, subject);
    sleet_buf_append_text(&path, may_add ? "/versions" : "");

    long status = 0;
    json_t *answer = request(registry, sleet_buf_text(&path), sleet_buf_text(&body), "id", &status, err);
    bool ok = answer != NULL;
    if (ok) {
        *id = (uint32_t)json_integer_value(json_object_get(answer, "id"));
    } else {
        if (status == 409 || status == 422 || err->kind == SLEET_ERR_INPUT)
            err->kind = SLEET_ERR_CONFIG;
        sleet_error_prefix(err, "cannot %s the schema of subject %s", may_add ? "register" : "find", subject);
    }
    json_decref(answer);
    sleet_buf_free(&path);
    sleet_buf_free(&body);
    free(text);
    return ok;
}
