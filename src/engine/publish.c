/* Puts outputs and rejects in the outbox. Sizes are checked here, as an output that the broker refuses would
 * block its shard once it is durable. */
#include <inttypes.h>
#include <stdio.h>

#include <sleet/json.h>

#include "engine/internal.h"
#include "engine/outbox.h"

/* More than the headers of an output, and of a reject, can take. */
#define OUTPUT_HEADER_ROOM 32
#define REJECT_HEADER_ROOM 2048
#define SOURCE_NAME_BYTES_MAX 512

sleet_buf *publish_outbox(sleet_shard *shard, size_t lane_index)
{
    lane *into = &shard->lanes[lane_index];
    if (into->outputs.len == 0) {
        sleet_buf_reserve(&into->outputs, into->outputs_before + into->outputs_before / 8);
        sleet_outbox_start(&into->outputs, shard->engine->graph);
        into->outputs_start = into->outputs.len;
    }
    return &into->outputs;
}

/* `headers` has room for one more. */
static void publish_output(worker *self, const flow *flow, sleet_topic_ref topic, sleet_str key,
                           sleet_str value, sleet_header *headers, size_t header_count)
{
    if (flow->rebuilt)
        headers[header_count++] = (sleet_header){sleet_str_of("sleet-rebuilt"), sleet_str_of("true")};
    sleet_buf *outputs = publish_outbox(flow->shard, self->index);
    size_t before = outputs->len;
    sleet_outbox_add(outputs, topic, -1, key, value, headers, header_count);
    self->pending.output_bytes += outputs->len - before;
}

static size_t payload_room(const sleet_engine *engine, size_t header_room)
{
    size_t limit = engine->options.max_output_bytes;
    return limit > header_room ? limit - header_room : 0;
}

bool sleet_publish(sleet_collector *out, sleet_topic_ref topic, sleet_str key, sleet_str value, bool urgent,
                   sleet_error *err)
{
    const sleet_engine *engine = out->worker->engine;
    if (topic >= engine->graph->output_topic_count)
        return sleet_fail(err, SLEET_ERR_FATAL, "%s published to an undeclared topic", out->node->id);
    if (key.len + value.len > payload_room(engine, OUTPUT_HEADER_ROOM))
        return sleet_reject(err, "too_large", "an output of %zu bytes is too large for topic %s",
                            key.len + value.len, engine->graph->output_topics[topic]);
    sleet_header headers[1];
    publish_output(out->worker, out->flow, topic, key, value, headers, 0);
    sleet_count(&out->emitted, 1);
    out->flow->shard->lanes[out->worker->index].urgent |= urgent;
    out->worker->pending.urgent |= urgent;
    return true;
}

static void count_reject(worker *self, const char *reason)
{
    size_t at = 0;
    while (at + 1 < REJECT_REASONS_MAX && self->reasons[at] && strcmp(self->reasons[at], reason) != 0)
        at++;
    if (!self->reasons[at])
        self->reasons[at] = at + 1 < REJECT_REASONS_MAX ? reason : "other";
    sleet_count(&self->rejects[at], 1);
}

static void describe_source(const sleet_engine *engine, const flow *flow, sleet_buf *text)
{
    const sleet_graph *graph = engine->graph;
    const char *file_name = engine->options.source_name;
    size_t input = flow->origin < 0 ? 0 : sleet_shard_input(graph, flow->origin);
    /* A spout's own records count from 1, as a file's lines do. */
    bool own = !engine->options.replay && sleet_input_is_own(graph, input);
    sleet_str name = sleet_str_of(file_name && !own ? file_name : graph->inputs[input].name);
    size_t skipped = name.len > SOURCE_NAME_BYTES_MAX ? name.len - SOURCE_NAME_BYTES_MAX : 0;
    sleet_buf_append(text, name.data + skipped, name.len - skipped);
    if (flow->origin < 0)
        return;
    if (!file_name && !own) {
        sleet_buf_append_text(text, ":");
        sleet_json_write_i64(text, sleet_shard_partition(graph, flow->origin));
    }
    sleet_buf_append_text(text, ":");
    sleet_json_write_i64(text, (int64_t)flow->mark.offset + own);
}

/* A record that gives many tuples is copied for one of them at most, or its rejects would grow with the
 * square of its size. */
static bool carries_record(const sleet_graph *graph, const flow *flow, const sleet_tuple *tuple)
{
    if (!flow->record)
        return false;
    bool whole = !tuple || (!flow->record_spent && flow->mark.index <= 1);
    for (size_t spout = 0; !whole && spout < graph->input_count; spout++)
        whole = tuple->source == graph->nodes[spout].id;
    return whole;
}

/* Returns false, and publishes nothing, if `why` is a fault of more than this tuple. */
bool publish_reject(worker *self, flow *flow, const sleet_tuple *tuple, const sleet_error *why)
{
    if (why->kind != SLEET_ERR_INPUT)
        return false;
    count_reject(self, why->reason);

    sleet_buf *scratch = &self->scratch;
    scratch->len = 0;
    describe_source(self->engine, flow, scratch);
    size_t source_len = scratch->len;
    bool whole = carries_record(self->engine->graph, flow, tuple);
    flow->record_spent = true;
    if (!whole && tuple)
        sleet_json_write_tuple(scratch, tuple);
    sleet_str key = whole ? flow->record->key : flow->key;
    sleet_str value =
        whole ? flow->record->value : (sleet_str){scratch->data + source_len, scratch->len - source_len};

    sleet_header headers[5] = {
        {sleet_str_of("sleet-reason"), sleet_str_of(why->reason)},
        {sleet_str_of("sleet-detail"), sleet_str_of(why->message)},
        {sleet_str_of("sleet-source"), {scratch->data, source_len}},
    };
    size_t header_count = 3;
    size_t room = payload_room(self->engine, REJECT_HEADER_ROOM);
    char size_text[24];
    if (key.len + value.len > room) {
        snprintf(size_text, sizeof size_text, "%zu", value.len);
        headers[header_count++] = (sleet_header){sleet_str_of("sleet-truncated"), sleet_str_of(size_text)};
        key.len = key.len < room / 2 ? key.len : room / 2;
        value.len = value.len < room - key.len ? value.len : room - key.len;
    }
    publish_output(self, flow, self->engine->graph->rejects_topic, key, value, headers, header_count);
    return true;
}
