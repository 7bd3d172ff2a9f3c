/* Publishes each tuple as a JSON object of all its fields. */
#include <stdlib.h>

#include <sleet/json.h>

#include "components/registry.h"

struct sink_config {
    sleet_topic_ref topic;
    const char *key_name; /* Not a field option, which could not tell "unset" from the first field. */
    bool urgent;
    sleet_field_ref key;
};

struct sink {
    const struct sink_config *config;
    sleet_buf key_digits;
    sleet_buf value;
};

static const sleet_option options[] = {
    {.name = "topic",
     .type = SLEET_OPTION_TOPIC,
     .required = true,
     .offset = offsetof(struct sink_config, topic),
     .help = "Topic to publish to."},
    {.name = "key",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct sink_config, key_name),
     .help = "Input field that keys the records. Without it they have no key."},
    {.name = "urgent",
     .type = SLEET_OPTION_BOOL,
     .default_text = "false",
     .offset = offsetof(struct sink_config, urgent),
     .help = "Start a checkpoint as soon as a record waits."},
    {0},
};

static bool configure(void *memory, const sleet_field *input, sleet_error *err)
{
    struct sink_config *config = memory;
    if (!config->key_name)
        return true;

    while (input[config->key].name && strcmp(input[config->key].name, config->key_name) != 0)
        config->key++;
    const sleet_field *field = &input[config->key];
    if (!field->name)
        return sleet_fail(err, SLEET_ERR_CONFIG, "key: the input has no field \"%s\"", config->key_name);
    if (field->type == SLEET_BOOL || field->type == SLEET_F64)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "key: field \"%s\" is a %s, but a key is a string, bytes or an int", field->name,
                          sleet_type_name(field->type));
    return true;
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
    sleet_buf_free(&sink->key_digits);
    sleet_buf_free(&sink->value);
    free(sink);
}

static sleet_str record_key(struct sink *sink, const sleet_tuple *in)
{
    if (!sink->config->key_name)
        return (sleet_str){0};
    if (in->values[sink->config->key].type != SLEET_I64)
        return sleet_tuple_str(in, sink->config->key);
    sink->key_digits.len = 0;
    sleet_json_write_i64(&sink->key_digits, sleet_tuple_i64(in, sink->config->key));
    return sleet_buf_str(&sink->key_digits);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct sink *sink = self;
    sink->value.len = 0;
    sleet_json_write_tuple(&sink->value, in);
    return sleet_publish(out, sink->config->topic, record_key(sink, in), sleet_buf_str(&sink->value),
                         sink->config->urgent, err);
}

const sleet_bolt_type sleet_kafka_sink_bolt = {
    .component =
        {
            .name = "kafka_sink",
            .help = "Publishes each tuple to a Kafka topic as a JSON object.",
            .config_size = sizeof(struct sink_config),
            .options = options,
            .configure = configure,
            .open = open_sink,
            .close = close_sink,
        },
    .execute = execute,
};
