/*
 * What the http_sink bolt shares with the thread that sends its requests (delivery/sink.h).
 *
 * The bolt publishes each request to a topic as a JSON object: `version`, `id` (the Idempotency-Key), a
 * member "url.FIELD" for each field in the URL, and `format` and `body` unless there is no body. The rest of
 * the URL, the headers and the secret fields may be credentials, and are added only when the request is sent.
 */
#ifndef SLEET_COMPONENTS_HTTP_SINK_H
#define SLEET_COMPONENTS_HTTP_SINK_H

#include "components/http_template.h"

#define SLEET_REQUEST_VERSION 1
#define SLEET_REQUEST_URL_MEMBER "url."
#define SLEET_IDEMPOTENCY_HEADER "Idempotency-Key"

typedef enum sleet_body_format {
    SLEET_BODY_JSON,
    SLEET_BODY_FORM,
    SLEET_BODY_TEXT,
    SLEET_BODY_NONE,
} sleet_body_format;

/* As the options and the records spell them, but for SLEET_BODY_NONE. */
extern const char *const sleet_body_format_names[SLEET_BODY_NONE];

typedef struct sleet_http_sink_config {
    const sleet_config *url_option; /* NULL when unset, which only `sleet run` minds. */
    const char *method;
    const sleet_config *body_options[SLEET_BODY_NONE];
    sleet_pairs headers;
    sleet_pairs secret_fields;
    const sleet_config *key_option;
    const sleet_config *id_option;
    double rate;
    int64_t concurrency;
    int64_t timeout_ms;
    int64_t retries;
    int64_t remember_ms;
    bool urgent;

    const sleet_config *entry;
    const sleet_field *input;
    uint64_t seed; /* Tells this sink's ids from any other's. */
    sleet_topic_ref topic;
    sleet_field_ref key;
    sleet_template url;
    sleet_template id;
    sleet_template body; /* Unused for JSON with no option, which is the whole tuple. */
    sleet_body_format format;
} sleet_http_sink_config;

#endif
