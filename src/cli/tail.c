#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include <sleet/json.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/record_view.h"
#include "kafka/admin.h"
#include "service/stop.h"
#include "topology/paths.h"

#define POLL_MS 100
#define WRITE_FROM_BYTES (64 << 10)
#define REGISTRY_PATIENCE_MS 10000

enum {
    TOPOLOGY,
    SCHEMA,
    SINCE,
    COUNT,
    UNTIL_END
};

typedef struct tail {
    const char *topic;
    int64_t since_ms; /* Negative for everything. */
    int64_t records_left;
    bool until_end;

    cli_record_view *view;
    rd_kafka_t *consumer;
    int32_t partition_count;
    int64_t *ends; /* By partition, with --until-end; 0 once reached. */
    int32_t unfinished;
    sleet_buf json;
    sleet_buf lines;
} tail;

static bool has_text(const sleet_config *node, const char *text)
{
    return node && strcmp(node->text, text) == 0;
}

/* That of the sink that writes the topic; for an input or the rejects, that of a bolt that decodes. */
static const sleet_config *avro_format_in(const sleet_topology *topology, const char *topic)
{
    const sleet_graph *graph = &topology->graph;
    bool holds_input = sleet_input_named(graph, sleet_str_of(topic)) < graph->input_count ||
                       strcmp(topic, graph->output_topics[graph->rejects_topic]) == 0;
    const sleet_config *bolts = sleet_config_get(topology->file, "bolts");
    for (size_t i = 0; bolts && i < bolts->count; i++) {
        const sleet_config *format = sleet_config_get(&bolts->items[i], "format");
        const sleet_config *written = sleet_config_get(&bolts->items[i], "topic");
        if ((has_text(format, "avro") || has_text(sleet_config_get(format, "type"), "avro")) &&
            (written ? has_text(written, topic) : holds_input))
            return format;
    }
    return NULL;
}

static void write_headers(const rd_kafka_message_t *message, sleet_buf *json)
{
    rd_kafka_headers_t *headers = NULL;
    const char *name = NULL;
    const void *value = NULL;
    size_t len = 0;
    sleet_buf_append_text(json, ",\"headers\":{");
    rd_kafka_message_headers(message, &headers);
    for (size_t i = 0; headers && !rd_kafka_header_get_all(headers, i, &name, &value, &len); i++) {
        sleet_buf_append_text(json, i ? "," : "");
        sleet_json_write_string(json, sleet_str_of(name));
        sleet_buf_append_text(json, ":");
        cli_view_bytes((sleet_str){value, len}, json);
    }
    sleet_buf_append_text(json, "}");
}

static bool print_record(tail *self, const rd_kafka_message_t *message, sleet_error *err)
{
    sleet_buf *json = &self->json;
    json->len = 0;
    sleet_buf_append_text(json, "{\"key\":");
    cli_view_bytes((sleet_str){message->key, message->key_len}, json);
    sleet_buf_append_text(json, ",");
    size_t before_value = json->len;
    int64_t deadline_ms = sleet_steady_ms() + REGISTRY_PATIENCE_MS;
    while (!cli_view_value(self->view, (sleet_str){message->payload, message->len}, json, err)) {
        if (sleet_stopping || sleet_steady_ms() > deadline_ms)
            return sleet_stopping;
        json->len = before_value;
    }
    write_headers(message, json);
    sleet_buf_printf(json, ",\"partition\":%" PRId32 ",\"offset\":%" PRId64 ",\"timestamp\":%" PRId64 "}",
                     message->partition, message->offset, rd_kafka_message_timestamp(message, NULL));
    cli_view_line(sleet_buf_str(json), &self->lines);
    self->records_left--;
    return true;
}

/* A commit's marker takes an offset, so the last one may only show as the partition's end. */
static void note_progress(tail *self, int32_t partition, int64_t next_offset)
{
    if (self->ends[partition] && next_offset >= self->ends[partition]) {
        self->ends[partition] = 0;
        self->unfinished--;
    }
}

static bool take(tail *self, const rd_kafka_message_t *message, sleet_error *err)
{
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        note_progress(self, message->partition, INT64_MAX);
        return true;
    }
    if (message->err)
        return sleet_kafka_ok(message->err, "read the topic", err);
    bool wanted = !self->until_end || message->offset < self->ends[message->partition];
    note_progress(self, message->partition, message->offset + 1);
    return !wanted || print_record(self, message, err);
}

static bool follow(tail *self, sleet_error *err)
{
    bool ok = true;
    while (ok && !sleet_stopping && self->records_left && (!self->until_end || self->unfinished)) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(self->consumer, self->lines.len ? 0 : POLL_MS);
        ok = !message || take(self, message, err);
        if (message)
            rd_kafka_message_destroy(message);
        if (ok && (!message || self->lines.len >= WRITE_FROM_BYTES))
            ok = cli_write_stdout(&self->lines, err);
    }
    return cli_write_stdout(&self->lines, err) && ok;
}

/* Every partition, at the first offset from a time on, or at RD_KAFKA_OFFSET_BEGINNING or _END. */
static rd_kafka_topic_partition_list_t *offsets_at(const tail *self, int64_t time_ms, sleet_error *err)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(self->partition_count);
    for (int32_t partition = 0; partition < self->partition_count; partition++)
        rd_kafka_topic_partition_list_add(list, self->topic, partition)->offset = time_ms;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(self->consumer, list, SLEET_KAFKA_TIMEOUT_MS);
    for (int i = 0; !code && i < list->cnt; i++)
        code = list->elems[i].err;
    if (sleet_kafka_ok(code, "find the topic's offsets", err))
        return list;
    rd_kafka_topic_partition_list_destroy(list);
    return NULL;
}

static bool assign(tail *self, sleet_error *err)
{
    if (!sleet_admin_count_partitions(self->consumer, self->topic, SLEET_KAFKA_TIMEOUT_MS,
                                      &self->partition_count, err))
        return false;
    if (self->partition_count == 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "there is no topic %s", self->topic);

    self->ends = sleet_alloc((size_t)self->partition_count, sizeof *self->ends);
    rd_kafka_topic_partition_list_t *list = offsets_at(self, RD_KAFKA_OFFSET_END, err);
    if (!list)
        return false;
    for (int i = 0; i < list->cnt; i++) {
        self->ends[list->elems[i].partition] = list->elems[i].offset;
        self->unfinished += list->elems[i].offset != 0;
    }
    rd_kafka_topic_partition_list_destroy(list);

    list = offsets_at(self, self->since_ms < 0 ? RD_KAFKA_OFFSET_BEGINNING : self->since_ms, err);
    if (!list)
        return false;
    for (int i = 0; i < list->cnt; i++)
        if (list->elems[i].offset < 0)
            list->elems[i].offset = self->ends[list->elems[i].partition];
    bool ok = sleet_kafka_ok(rd_kafka_assign(self->consumer, list), "read the topic", err);
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}

static bool print_topic(tail *self, const sleet_kafka_settings *kafka, const sleet_config *format,
                        sleet_error *err)
{
    const sleet_pair defaults[] = {{"fetch.wait.max.ms", "100"}, {0}};
    const sleet_pair fixed[] = {{"group.id", "sleet-tail"}, /* Required, but never joined. */
                                {"enable.auto.commit", "false"},
                                {"enable.partition.eof", "true"},
                                {"auto.offset.reset", "earliest"},
                                {"isolation.level", "read_committed"},
                                {0}};
    const char *suffix = strrchr(self->topic, '-');
    self->view = cli_record_view_new(format, suffix && strcmp(suffix, "-forward") == 0, err);
    if (self->view)
        self->consumer = sleet_kafka_open(
            RD_KAFKA_CONSUMER, sleet_kafka_conf(kafka, RD_KAFKA_CONSUMER, "tail", defaults, fixed, err), err);
    bool ok = self->consumer && assign(self, err) && follow(self, err);

    if (self->consumer)
        rd_kafka_consumer_close(self->consumer);
    sleet_kafka_close(self->consumer);
    cli_record_view_free(self->view);
    sleet_buf_free(&self->json);
    sleet_buf_free(&self->lines);
    free(self->ends);
    return ok;
}

/* What a topology would say, for when none is given. */
static const char environment[] = "brokers: ${SLEET_BROKERS:-localhost:9092}\n"
                                  "registry: ${SLEET_REGISTRY_URL:-}\n"
                                  "credentials: ${SLEET_REGISTRY_CREDENTIALS:-}\n"
                                  "token: ${SLEET_REGISTRY_TOKEN:-}\n";

static const char *text_of(const sleet_config *settings, const char *name)
{
    const sleet_config *found = sleet_config_get(settings, name);
    return found ? found->text : "";
}

static bool run(const cli_arguments *arguments, const sleet_topology *unused, sleet_error *err)
{
    (void)unused;
    tail self = {.topic = arguments->operands[0],
                 .since_ms = -1,
                 .records_left = INT64_MAX,
                 .until_end = arguments->values[UNTIL_END]};
    if (!cli_duration(arguments, SINCE, &self.since_ms, err) ||
        !cli_integer(arguments, COUNT, 1, INT64_MAX, &self.records_left, err))
        return false;
    if (self.since_ms >= 0)
        self.since_ms = sleet_wall_ms() - self.since_ms;

    sleet_config *settings = sleet_config_parse("environment", sleet_str_of(environment), err);
    if (!settings)
        return false;
    const char *schema = arguments->values[SCHEMA];
    const char *registry = text_of(settings, "registry");
    const sleet_config keys[] = {{.name = "type", .text = "avro"},
                                 {.name = "schema", .text = schema ? schema : ""},
                                 {.name = "registry", .text = registry},
                                 {.name = "credentials", .text = text_of(settings, "credentials")},
                                 {.name = "token", .text = text_of(settings, "token")}};
    const sleet_config given = {.kind = SLEET_CONFIG_MAP, .items = keys, .count = SLEET_COUNT(keys)};
    const sleet_config *format = schema || *registry ? &given : NULL;
    sleet_kafka_settings kafka = {.brokers = text_of(settings, "brokers")};

    sleet_topology *topology = NULL;
    if (arguments->values[TOPOLOGY]) {
        char *path = sleet_find_topology(arguments->values[TOPOLOGY]);
        topology = sleet_topology_load(path, &sleet_builtin_registry, NULL, 0, err);
        free(path);
        if (!topology) {
            sleet_config_free(settings);
            return false;
        }
        kafka = topology->kafka;
        if (!schema && avro_format_in(topology, self.topic))
            format = avro_format_in(topology, self.topic);
    }
    sleet_stop_on_signals();
    signal(SIGPIPE, SIG_DFL); /* So that `| head` ends it quietly. */
    bool ok = (!topology || cli_require_servers(topology, err)) && print_topic(&self, &kafka, format, err);
    sleet_topology_free(topology);
    sleet_config_free(settings);
    return ok;
}

const cli_command cli_tail = {
    .name = "tail",
    .operands = {"TOPIC"},
    .summary = "Print a topic's committed records readably",
    .details =
        "Prints one JSON object a line, from the topic's start until interrupted, and commits nothing.\n"
        "It reads JSON, text, Avro and Sleet's forward topic. The brokers are SLEET_BROKERS, and the\n"
        "Schema Registry, if there is one, is SLEET_REGISTRY_URL.\n\n"
        "Example: sleet tail temperature-alerts --since 1h",
    .flags = {[TOPOLOGY] = {"topology", "FILE",
                            .help = "Take Kafka's settings and the topic's format from here"},
              [SCHEMA] = {"schema", "FILE", .help = "Read Avro with this schema"},
              [SINCE] = {"since", "TIME",
                         .help = "Start this long ago, such as 10m; 0s for new records only"},
              [COUNT] = {"count", "N", .help = "Stop after this many records"},
              [UNTIL_END] = {"until-end", .help = "Stop at the topic's present end"}},
    .run = run,
};
