/* Renders each tuple as an HTTP request and publishes it to a topic of its own, so that a slow endpoint never
 * holds up the topology. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include <xxhash.h>

#include "base/hash.h"
#include "base/wire.h"
#include "components/fields.h"
#include "components/http_sink.h"
#include "components/registry.h"
#include "components/value.h"
#include "engine/graph.h"

/* With Kafka's default limits, this leaves room for the headers of a reject. */
#define RECORD_BYTES_MAX 900000
#define URL_BYTES_MAX 8000
#define CONCURRENCY_MAX 256
#define TIMEOUT_MS_MAX 60000
#define RETRIES_MAX 1000000
#define RATE_MIN 0.001
#define OPTION(member) offsetof(sleet_http_sink_config, member)

const char *const sleet_body_format_names[SLEET_BODY_NONE] = {"json", "form", "text"};

struct lineage {
    int64_t origin;
    uint64_t offset;
    uint64_t index;
};

/* Tuples of one lineage follow each other on their worker, but `parallelism` can share a sink among several.
 */
struct caller {
    const sleet_collector *out;
    struct lineage last;
    uint64_t siblings; /* Tuples before this one with the same lineage. */
};

struct sink {
    const sleet_http_sink_config *config;
    struct caller callers[SLEET_WORKERS_MAX];
    sleet_buf text;
    sleet_buf record;
};

static const sleet_option options[] = {
    {.name = "url",
     .type = SLEET_OPTION_NODE,
     .offset = OPTION(url_option),
     .help = "Where to send, with {{field}} in its path or query. Only `sleet run` needs it."},
    {.name = "method",
     .type = SLEET_OPTION_STRING,
     .default_text = "POST",
     .offset = OPTION(method),
     .help = "POST, PUT, PATCH, DELETE or GET."},
    {.name = "json",
     .type = SLEET_OPTION_NODE,
     .offset = OPTION(body_options[SLEET_BODY_JSON]),
     .help = "A JSON body with {{field}} as values or in strings. By default, the whole tuple."},
    {.name = "form",
     .type = SLEET_OPTION_NODE,
     .offset = OPTION(body_options[SLEET_BODY_FORM]),
     .help = "A form body: a mapping of names to texts with {{field}}."},
    {.name = "text",
     .type = SLEET_OPTION_NODE,
     .offset = OPTION(body_options[SLEET_BODY_TEXT]),
     .help = "A plain-text body with {{field}}."},
    {.name = "headers",
     .type = SLEET_OPTION_PAIRS,
     .offset = OPTION(headers),
     .help = "Fixed headers, such as Authorization. They are never stored."},
    {.name = "secret_fields",
     .type = SLEET_OPTION_PAIRS,
     .offset = OPTION(secret_fields),
     .help = "Fixed members of a JSON object or a form. They are never stored."},
    {.name = "key",
     .type = SLEET_OPTION_NODE,
     .offset = OPTION(key_option),
     .help = "Input field: requests with the same value go one at a time, in order."},
    {.name = "idempotency_key",
     .type = SLEET_OPTION_NODE,
     .offset = OPTION(id_option),
     .help = "Text with {{field}} that identifies a request. By default, its place in the input."},
    {.name = "rate",
     .type = SLEET_OPTION_F64,
     .default_text = "0",
     .offset = OPTION(rate),
     .help = "The most requests a second, or 0 for no limit."},
    {.name = "concurrency",
     .type = SLEET_OPTION_I64,
     .default_text = "16",
     .offset = OPTION(concurrency),
     .help = "The most requests in flight from one replica."},
    {.name = "timeout",
     .type = SLEET_OPTION_DURATION,
     .default_text = "10s",
     .offset = OPTION(timeout_ms),
     .help = "How long one request may take."},
    {.name = "retries",
     .type = SLEET_OPTION_I64,
     .default_text = "20",
     .offset = OPTION(retries),
     .help = "Reject a request after this many failed retries while others succeed. 0 for never."},
    {.name = "remember",
     .type = SLEET_OPTION_DURATION,
     .default_text = "1h",
     .offset = OPTION(remember_ms),
     .help = "How long Redis remembers a sent request, to prevent a repeat. 0s for not at all."},
    {.name = "urgent",
     .type = SLEET_OPTION_BOOL,
     .default_text = "false",
     .offset = OPTION(urgent),
     .help = "Start a checkpoint as soon as a request waits."},
    {0},
};

static const sleet_config *option_node(const sleet_http_sink_config *config, const char *name)
{
    const sleet_config *node = sleet_config_get(config->entry, name);
    return node ? node : config->entry;
}

static bool check_limits(const sleet_http_sink_config *config, sleet_error *err)
{
    if (config->rate != 0 && config->rate < RATE_MIN)
        return sleet_config_fail(option_node(config, "rate"), err, "rate must be 0, or at least %g",
                                 RATE_MIN);
    if (config->concurrency < 1 || config->concurrency > CONCURRENCY_MAX)
        return sleet_config_fail(option_node(config, "concurrency"), err, "concurrency must be from 1 to %d",
                                 CONCURRENCY_MAX);
    if (config->timeout_ms <= 0 || config->timeout_ms > TIMEOUT_MS_MAX)
        return sleet_config_fail(option_node(config, "timeout"), err, "timeout must be from 1ms to %ds",
                                 TIMEOUT_MS_MAX / 1000);
    return (config->retries >= 0 && config->retries <= RETRIES_MAX) ||
           sleet_config_fail(option_node(config, "retries"), err, "retries must be from 0 to %d",
                             RETRIES_MAX);
}

static bool check_header(sleet_pair header, const sleet_config *node, sleet_error *err)
{
    static const char *const reserved[] = {SLEET_IDEMPOTENCY_HEADER, "Content-Length", "Transfer-Encoding"};
    for (size_t i = 0; i < SLEET_COUNT(reserved); i++)
        if (strcasecmp(header.name, reserved[i]) == 0)
            return sleet_config_fail(node, err, "Sleet sets the header %s itself", reserved[i]);
    for (const char *at = header.name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
            return sleet_config_fail(node, err, "a header's name is letters, digits, '-', '_' and '.'");
    if (strpbrk(header.value, "\r\n"))
        return sleet_config_fail(node, err, "the header %s holds a line break", header.name);
    return !strstr(header.value, "{{") ||
           sleet_config_fail(node, err, "the header %s holds {{, but headers cannot use fields", header.name);
}

static bool declare_body(sleet_http_sink_config *config, const sleet_setup *setup, sleet_error *err)
{
    enum {
        POST,
        PUT,
        PATCH,
        DELETE,
        GET
    };
    static const char *const methods[] = {"POST", "PUT", "PATCH", "DELETE", "GET", NULL};
    static bool (*const readers[])(sleet_template *, const sleet_setup *, const sleet_config *,
                                   sleet_error *) = {sleet_template_json, sleet_template_form,
                                                     sleet_template_text};
    const sleet_config *method_node = sleet_config_get(config->entry, "method");
    size_t method = POST;
    if (method_node && !sleet_choose(method_node, methods, &method, err))
        return false;

    config->format = SLEET_BODY_NONE;
    for (sleet_body_format format = 0; format < SLEET_BODY_NONE; format++) {
        const sleet_config *node = config->body_options[format];
        if (!node)
            continue;
        if (method == GET || config->format != SLEET_BODY_NONE)
            return sleet_config_fail(
                node, err, method == GET ? "a GET has no body" : "give only one of json, form and text");
        config->format = format;
        if (!readers[format](&config->body, setup, node, err))
            return false;
    }
    if (config->format == SLEET_BODY_NONE && method < DELETE)
        config->format = SLEET_BODY_JSON;

    const sleet_config *json = config->body_options[SLEET_BODY_JSON];
    const char *start = json ? json->text + strspn(json->text, " \t\r\n") : "{";
    bool is_object = config->format == SLEET_BODY_JSON && start[0] == '{' && start[1] != '{';
    return config->secret_fields.count == 0 || is_object || config->format == SLEET_BODY_FORM ||
           sleet_config_fail(option_node(config, "secret_fields"), err,
                             "secret_fields need a body that is a JSON object or a form");
}

static bool declare_identity(sleet_http_sink_config *config, const sleet_setup *setup, sleet_error *err)
{
    if (config->key_option && (!sleet_setup_field(setup, config->key_option, &config->key, err) ||
                               !sleet_check_placement(setup, config->key_option, &config->key, 1, err)))
        return false;
    if (!config->id_option)
        return true;
    return sleet_template_text(&config->id, setup, config->id_option, err) &&
           (config->id.fields ||
            sleet_config_fail(config->id_option, err,
                              "idempotency_key has no {{field}}, so only one request would go"));
}

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    sleet_http_sink_config *config = memory;
    config->entry = setup->entry;
    config->input = setup->inputs[0].fields;
    bool ok = check_limits(config, err) && declare_body(config, setup, err) &&
              declare_identity(config, setup, err) &&
              (!config->url_option || sleet_template_url(&config->url, setup, config->url_option, err));
    for (size_t i = 0; ok && i < config->headers.count; i++)
        ok = check_header(config->headers.items[i], option_node(config, "headers"), err);

    char *topic = sleet_format("%s-requests-%s", setup->topology, setup->id);
    config->seed = XXH3_64bits(topic, strlen(topic));
    ok = ok && sleet_setup_topic(setup, topic, &config->topic, err);
    free(topic);
    return ok;
}

static void release(void *memory)
{
    sleet_http_sink_config *config = memory;
    sleet_template_free(&config->url);
    sleet_template_free(&config->id);
    sleet_template_free(&config->body);
}

static void *open_sink(const void *config)
{
    struct sink *sink = sleet_alloc(1, sizeof *sink);
    sink->config = config;
    return sink;
}

static void close_sink(void *self)
{
    struct sink *sink = self;
    sleet_buf_free(&sink->text);
    sleet_buf_free(&sink->record);
    free(sink);
}

static bool write_url_fields(struct sink *sink, const sleet_tuple *in, sleet_error *err)
{
    const sleet_template *url = &sink->config->url;
    sleet_buf *text = &sink->text;
    text->len = 0;
    if (url->fields && !sleet_template_render(url, in->values, text, err))
        return false;
    if (text->len > URL_BYTES_MAX)
        return sleet_reject(err, "bad_url", "the URL would be over %d bytes", URL_BYTES_MAX);

    for (size_t field = 0; field < in->count; field++) {
        if (!(url->fields >> field & 1))
            continue;
        text->len = 0;
        sleet_buf_printf(text, SLEET_REQUEST_URL_MEMBER "%s", in->fields[field].name);
        sleet_buf_append_text(&sink->record, ",");
        sleet_json_write_string(&sink->record, sleet_buf_str(text));
        text->len = 0;
        sleet_value_write(text, &in->values[field]);
        if (!sleet_is_utf8(sleet_buf_str(text)))
            return sleet_reject(err, "bad_url", "%s is not UTF-8", in->fields[field].name);
        sleet_buf_append_text(&sink->record, ":");
        sleet_json_write_string(&sink->record, sleet_buf_str(text));
    }
    return true;
}

static bool write_body(struct sink *sink, const sleet_tuple *in, sleet_error *err)
{
    const sleet_http_sink_config *config = sink->config;
    if (config->format == SLEET_BODY_NONE)
        return true;
    sink->text.len = 0;
    if (!config->body_options[config->format])
        sleet_json_write_tuple(&sink->text, in);
    else if (!sleet_template_render(&config->body, in->values, &sink->text, err))
        return false;
    sleet_buf_append_text(&sink->record, ",\"format\":\"");
    sleet_buf_append_text(&sink->record, sleet_body_format_names[config->format]);
    sleet_buf_append_text(&sink->record, "\",\"body\":");
    sleet_json_write_string(&sink->record, sleet_buf_str(&sink->text));
    return true;
}

/* The request so far is part of it, so that a topic that was made anew cannot repeat the id of another. */
static void describe_place(struct sink *sink, const sleet_collector *out)
{
    struct lineage lineage = {.origin = sleet_origin(out)};
    if (!sleet_lineage(out, &lineage.offset, &lineage.index))
        lineage.index = sleet_random();
    struct caller *caller = sink->callers;
    while (caller->out && caller->out != out)
        caller++;
    bool follows = caller->out && memcmp(&lineage, &caller->last, sizeof lineage) == 0;
    *caller = (struct caller){out, lineage, follows ? caller->siblings + 1 : 0};
    sleet_buf_append(&sink->text, &lineage, sizeof lineage);
    wire_put_word(&sink->text, caller->siblings);
    sleet_buf_append(&sink->text, sink->record.data, sink->record.len);
}

/* A hash, which is safe in a header and tells the endpoint nothing. */
static bool write_id(struct sink *sink, const sleet_tuple *in, const sleet_collector *out, sleet_error *err)
{
    const sleet_http_sink_config *config = sink->config;
    sink->text.len = 0;
    if (!config->id_option)
        describe_place(sink, out);
    else if (!sleet_template_render(&config->id, in->values, &sink->text, err))
        return false;
    else if (sink->text.len == config->id.text.len)
        return sleet_reject(err, "missing_field", "the fields of idempotency_key are empty");
    XXH128_hash_t id = XXH3_128bits_withSeed(sink->text.data, sink->text.len, config->seed);
    sleet_buf_printf(&sink->record, ",\"id\":\"%016" PRIx64 "%016" PRIx64 "\"}", id.high64, id.low64);
    return true;
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct sink *sink = self;
    const sleet_http_sink_config *config = sink->config;
    sink->record.len = 0;
    sleet_buf_append_text(&sink->record, "{\"version\":");
    sleet_json_write_i64(&sink->record, SLEET_REQUEST_VERSION);
    if (!write_url_fields(sink, in, err) || !write_body(sink, in, err) || !write_id(sink, in, out, err))
        return false;

    sleet_str key = {0};
    if (config->key_option) {
        sink->text.len = 0;
        sleet_value_write(&sink->text, &in->values[config->key]);
        key = sleet_buf_str(&sink->text);
    }
    if (key.len + sink->record.len > RECORD_BYTES_MAX)
        return sleet_reject(err, "too_large", "the request would be over %d bytes", RECORD_BYTES_MAX);
    return sleet_publish(out, config->topic, key, sleet_buf_str(&sink->record), config->urgent, err);
}

const sleet_bolt_type sleet_http_sink_bolt = {
    .component =
        {
            .name = "http_sink",
            .help = "Sends each tuple to an HTTP endpoint, with retries, from behind a topic of its own.",
            .config_size = sizeof(sleet_http_sink_config),
            .options = options,
            .declare = declare,
            .release = release,
            .open = open_sink,
            .close = close_sink,
        },
    .execute = execute,
};
