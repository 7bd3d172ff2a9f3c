#include "engine/outbox.h"

static void put_topic(sleet_buf *outbox, const char *name)
{
    wire_put_str(outbox, (sleet_str){name, strlen(name) + 1});
}

void sleet_outbox_start(sleet_buf *outbox, const sleet_graph *graph)
{
    wire_put_varint(outbox, graph->output_topic_count + 1);
    for (size_t i = 0; i < graph->output_topic_count; i++)
        put_topic(outbox, graph->output_topics[i]);
    put_topic(outbox, graph->forward_topic);
}

void sleet_outbox_add(sleet_buf *records, sleet_topic_ref topic, int32_t partition, sleet_str key,
                      sleet_str value, const sleet_header *headers, size_t header_count)
{
    wire_put_varint(records, topic);
    wire_put_varint(records, (uint64_t)partition + 1);
    wire_put_varint(records, key.data ? key.len + 1 : 0);
    if (key.data)
        sleet_buf_append(records, key.data, key.len);
    wire_put_str(records, value);
    wire_put_varint(records, header_count);
    for (size_t i = 0; i < header_count; i++) {
        wire_put_str(records, headers[i].name);
        wire_put_str(records, headers[i].value);
    }
}

void sleet_outbox_open(sleet_outbox_reader *reader, sleet_str outbox)
{
    reader->bytes = wire_read(outbox);
    reader->topic_count = outbox.len ? wire_get_bounded(&reader->bytes, SLEET_OUTBOX_TOPICS_MAX) : 0;
    for (size_t i = 0; i < reader->topic_count; i++) {
        sleet_str name = wire_get_str(&reader->bytes);
        if (name.len == 0 || name.data[name.len - 1] != '\0')
            wire_fail(&reader->bytes);
        reader->topics[i] = name.data;
    }
}

bool sleet_outbox_next(sleet_outbox_reader *reader, sleet_output *output)
{
    wire_reader *bytes = &reader->bytes;
    if (bytes->left == 0)
        return false;

    uint64_t topic = wire_get_varint(bytes);
    if (topic >= reader->topic_count) {
        wire_fail(bytes);
        return false;
    }
    output->topic = reader->topics[topic];
    output->partition = (int32_t)wire_get_bounded(bytes, INT32_MAX) - 1;
    uint64_t key_size = wire_get_varint(bytes);
    output->key = key_size ? wire_get_bytes(bytes, key_size - 1) : (sleet_str){0};
    output->value = wire_get_str(bytes);
    output->header_count = wire_get_bounded(bytes, SLEET_HEADERS_MAX);
    for (size_t i = 0; i < output->header_count; i++) {
        output->headers[i].name = wire_get_str(bytes);
        output->headers[i].value = wire_get_str(bytes);
    }
    return !bytes->failed;
}
