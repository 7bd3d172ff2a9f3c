#include "delivery/sink.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "delivery/stored_request.h"
#include "engine/outbox.h"
#include "kafka/writer.h"

#define WARN_EVERY_MS 10000

/* How late a timer may wake without lowering the rate. */
#define PACE_SLACK_S 0.01

struct sleet_sink {
    const sleet_topology *topology;
    const sleet_http_sink_config *config;
    char *name;
    sleet_subscription_source source;
    sleet_courier *courier;

    /* The courier's thread's own. */
    sleet_request_reader *reader;
    sleet_writer *writer; /* NULL until there is a reject. */
    sleet_buf rejects;    /* An outbox. */
    int64_t warn_at_ms;
};

/* A message's body is its record's value, and its note the record's key. */
static void add_reject(sleet_sink *sink, const sleet_message *message, const char *reason, const char *detail)
{
    const sleet_graph *graph = &sink->topology->graph;
    char *source =
        sleet_format("%s:%" PRId32 ":%" PRId64, sink->source.topic, message->partition, message->offset);
    const sleet_header headers[] = {
        {sleet_str_of("sleet-reason"), sleet_str_of(reason)},
        {sleet_str_of("sleet-detail"), sleet_str_of(detail)},
        {sleet_str_of("sleet-source"), sleet_str_of(source)},
    };
    if (sink->rejects.len == 0)
        sleet_outbox_start(&sink->rejects, graph);
    sleet_outbox_add(&sink->rejects, graph->rejects_topic, -1, sleet_buf_str(&message->note),
                     sleet_buf_str(&message->body), headers, SLEET_COUNT(headers));
    if (sleet_steady_ms() >= sink->warn_at_ms) {
        sink->warn_at_ms = sleet_steady_ms() + WARN_EVERY_MS;
        sleet_log(SLEET_LOG_ERROR, "%s: the request at %s goes to %s: %s", sink->name, source,
                  graph->output_topics[graph->rejects_topic], detail);
    }
    free(source);
}

static bool publish_rejects(void *owner, sleet_error *err)
{
    sleet_sink *sink = owner;
    if (!sink->writer)
        sink->writer = sleet_writer_new(sink->topology, NULL, SIZE_MAX, err);
    const sleet_str outbox = sleet_buf_str(&sink->rejects);
    bool published = sink->writer && sleet_writer_publish(sink->writer, &outbox, 1, NULL, NULL, err);
    if (!published) {
        sleet_writer_free(sink->writer);
        sink->writer = NULL;
    }
    sink->rejects.len = 0;
    return published;
}

static void attempted(void *owner, const sleet_message *message, const sleet_outcome *outcome)
{
    if (outcome && outcome->verdict == SLEET_REFUSED)
        add_reject(owner, message, "http_refused", outcome->cause);
}

static bool admit(void *owner, const rd_kafka_message_t *record)
{
    sleet_sink *sink = owner;
    sleet_message message = {.partition = record->partition, .offset = record->offset};
    sleet_buf_append(&message.body, record->payload, record->len);
    if (record->key)
        sleet_buf_append(&message.note, record->key, record->key_len);

    sleet_str id;
    sleet_error err;
    if (sleet_request_check(sink->reader, sleet_buf_str(&message.body), &id, &err)) {
        const sleet_str identity[] = {sleet_str_of(sink->source.topic), id};
        const sleet_str key = sleet_buf_str(&message.note);
        message.identity = sleet_digest_of(identity, SLEET_COUNT(identity));
        message.lane = record->key ? sleet_digest_of(&key, 1) : message.identity;
        sleet_backlog_add(sleet_courier_backlog(sink->courier), &message, sleet_steady_ms());
        return true;
    }

    sleet_courier_skip(sink->courier, record, &err);
    add_reject(sink, &message, err.reason, err.message);
    if (!publish_rejects(sink, &err))
        sleet_log(SLEET_LOG_ERROR, "%s: that record stays only in %s: %s", sink->name, sink->source.topic,
                  err.message);
    sleet_buf_free(&message.body);
    sleet_buf_free(&message.note);
    return true;
}

static void prepare(const void *context, const sleet_message *message, sleet_request *request)
{
    const sleet_sink *sink = context;
    sleet_request_restore(sink->reader, sleet_buf_str(&message->body), request);
}

/* A URL with fields in it names something of one request's own, such as a user. */
static void judge(const void *context, const sleet_response *response, sleet_outcome *outcome)
{
    const sleet_sink *sink = context;
    if (sink->config->url.fields && (response->status == 404 || response->status == 410))
        outcome->verdict = SLEET_REFUSED;
}

sleet_sink *sleet_sink_new(const sleet_topology *topology, const sleet_node *bolt)
{
    const sleet_http_sink_config *config = bolt->config;
    const char *topic = topology->graph.output_topics[config->topic];
    sleet_sink *sink = sleet_alloc(1, sizeof *sink);
    sink->topology = topology;
    sink->config = config;
    sink->name = sleet_format("sink %s", bolt->id);
    sink->source = (sleet_subscription_source){
        .kafka = &topology->kafka,
        .topic = topic,
        .group = topic,
        .name = sink->name,
        .sole = config->rate > 0, /* So that the rate holds for the whole group. */
    };
    sink->reader = sleet_request_reader_new(config);
    sink->courier = sleet_courier_new(&(sleet_errand){
        .topology = topology,
        .id = bolt->id,
        .source = &sink->source,
        .endpoint = {sink, config->timeout_ms, (size_t)config->concurrency, prepare, judge},
        .pace = {.rate = config->rate, .burst = 1 + config->rate * PACE_SLACK_S},
        .remember_ms = config->remember_ms,
        .strikes = (unsigned)config->retries,
        .owner = sink,
        .admit = admit,
        .attempted = attempted,
        .keep_refusals = publish_rejects,
    });
    return sink;
}

bool sleet_sink_start(sleet_sink *sink, sleet_error *err)
{
    if (!sink->config->url_option)
        return sleet_config_fail(sink->config->entry, err, "%s has no url to send to", sink->name);
    return sleet_courier_start(sink->courier, err);
}

void sleet_sink_free(sleet_sink *sink)
{
    if (!sink)
        return;
    sleet_courier_free(sink->courier);
    sleet_request_reader_free(sink->reader);
    sleet_writer_free(sink->writer);
    sleet_buf_free(&sink->rejects);
    free(sink->name);
    free(sink);
}

sleet_courier *sleet_sink_courier(const sleet_sink *sink)
{
    return sink->courier;
}
