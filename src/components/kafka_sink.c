/* Publishes each tuple in the topic's format, or one of its fields as it is. */
#include <stdlib.h>

#include <sleet/codec.h>

#include "components/registry.h"

struct sink_config {
    sleet_topic_ref topic;
    /* Not field options, which could not tell "unset" from the first field. */
    const sleet_config *key_name;
    const sleet_config *value_name;
    const sleet_config *format;
    bool urgent;

    const char *topic_name;
    sleet_field_ref key;
    sleet_field_ref value;
    sleet_encoder *encoder;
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
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct sink_config, key_name),
     .help = "Input field that keys the records. Without it they have no key."},
    {.name = "value",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct sink_config, value_name),
     .help = "String or bytes field to publish as it is, in place of the whole tuple."},
    SLEET_FORMAT_OPTION(struct sink_config, format),
    {.name = "urgent",
     .type = SLEET_OPTION_BOOL,
     .default_text = "false",
     .offset = offsetof(struct sink_config, urgent),
     .help = "Start a checkpoint as soon as a record waits."},
    {0},
};

/* `name` may be NULL. */
static bool bind_field(const sleet_setup *setup, const sleet_config *name, bool may_be_int,
                       sleet_field_ref *field, sleet_error *err)
{
    if (!name)
        return true;
    if (!sleet_setup_field(setup, name, field, err))
        return false;
    sleet_type type = setup->inputs->fields[*field].type;
    return type == SLEET_STRING || type == SLEET_BYTES || (type == SLEET_I64 && may_be_int) ||
           sleet_config_fail(name, err, "%s: field \"%s\" is of type %s, but a %s is %s", name->name,
                             name->text, sleet_type_name(type), name->name,
                             may_be_int ? "a string, bytes or an int" : "a string or bytes");
}

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct sink_config *config = memory;
    if (!bind_field(setup, config->key_name, true, &config->key, err) ||
        !bind_field(setup, config->value_name, false, &config->value, err))
        return false;
    if (config->value_name && config->format)
        return sleet_config_fail(config->format, err, "a value is published as it is, and takes no format");
    config->topic_name = sleet_config_get(setup->entry, "topic")->text;
    config->encoder = sleet_encoder_new(config->format, NULL, setup->inputs->fields, err);
    return config->encoder != NULL;
}

static bool start(void *memory, sleet_error *err)
{
    struct sink_config *config = memory;
    return sleet_encoder_start(config->encoder, config->topic_name, err);
}

static void release(void *memory)
{
    struct sink_config *config = memory;
    sleet_encoder_free(config->encoder);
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
    const struct sink_config *config = sink->config;
    sink->value.len = 0;
    if (!config->value_name && !sleet_encoder_write(config->encoder, in, &sink->value, err))
        return false;
    sleet_str value = config->value_name ? sleet_tuple_str(in, config->value) : sleet_buf_str(&sink->value);
    return sleet_publish(out, config->topic, record_key(sink, in), value, config->urgent, err);
}

const sleet_bolt_type sleet_kafka_sink_bolt = {
    .component =
        {
            .name = "kafka_sink",
            .help = "Publishes each tuple to a Kafka topic, as JSON or Avro.",
            .config_size = sizeof(struct sink_config),
            .options = options,
            .declare = declare,
            .start = start,
            .release = release,
            .open = open_sink,
            .close = close_sink,
        },
    .execute = execute,
};
