#include "cli/demo_view.h"

#include <inttypes.h>
#include <time.h>

#include <sleet/json.h>

#include "cli/command.h"
#include "kafka/client.h"
#include "notify/notifier.h"
#include "service/stop.h"
#include "temperature/timestamp.h"

#define POLL_MS 100

/* Fifty sensors reach their tenth reading together, which would bury the alerts. */
#define LAST_AVERAGE_SHOWN "sensor-002"

enum {
    DEVICE,
    STATUS,
    SEVERITY,
    MESSAGE,
    AVERAGE,
    COUNT,
    MIN,
    MAX,
    FINAL,
    TRIGGERED_AT,
    HOUR_BUCKET,
    FIELDS
};

static const char *const sources[FIELDS] = {"deviceId", "status",      "severity",  "message",
                                            "average",  "count",       "min",       "max",
                                            "final",    "triggeredAt", "hourBucket"};

#define TEXT(value) (int)(value).text.len, (value).text.data

static void write_time(sleet_buf *text)
{
    time_t now = time(NULL);
    struct tm parts;
    text->len += strftime(sleet_buf_reserve(text, 16), 16, "%H:%M:%S  ", localtime_r(&now, &parts));
}

static bool describe_alert(const sleet_json_value *alert, sleet_str record, sleet_buf *text, sleet_error *err)
{
    write_time(text);
    sleet_buf_printf(text, "%-8.*s  %.*s  %-8.*s  %.*s\n", TEXT(alert[STATUS]), TEXT(alert[DEVICE]),
                     TEXT(alert[SEVERITY]), TEXT(alert[MESSAGE]));
    sleet_buf preview = {0};
    bool ok = sleet_notify_preview(record, &preview, err);
    for (const char *line = sleet_buf_text(&preview); *line;) {
        size_t len = strcspn(line, "\n");
        sleet_buf_printf(text, "%20s%.*s\n", "", (int)len, line);
        line += len + (line[len] == '\n');
    }
    sleet_buf_free(&preview);
    return ok;
}

static void describe_average(const sleet_json_value *hour, sleet_buf *text)
{
    if (strncmp(hour[DEVICE].text.data, LAST_AVERAGE_SHOWN, strlen(LAST_AVERAGE_SHOWN)) > 0)
        return;
    write_time(text);
    sleet_buf_printf(text, "average   %.*s  %.2f°C over %" PRId64 " readings %s, from %.2f to %.2f\n",
                     TEXT(hour[DEVICE]), hour[AVERAGE].f64, hour[COUNT].i64,
                     hour[FINAL].i64 ? "in the past hour" : "this hour", hour[MIN].f64, hour[MAX].f64);
}

static bool show(sleet_json_reader *json, sleet_str record, int64_t start_ms, sleet_error *err)
{
    sleet_json_value values[FIELDS];
    sleet_buf text = {0};
    bool ok = sleet_json_read(json, record, values, err);
    if (ok && values[STATUS].kind == SLEET_JSON_STRING && values[TRIGGERED_AT].i64 >= start_ms)
        ok = describe_alert(values, record, &text, err);
    else if (ok && values[AVERAGE].kind == SLEET_JSON_F64 && values[HOUR_BUCKET].i64 >= start_ms / HOUR_MS)
        describe_average(values, &text);
    ok = ok && cli_write_stdout(&text, err);
    sleet_buf_free(&text);
    return ok;
}

bool demo_view_run(const sleet_topology *topology, int64_t start_ms, sleet_error *err)
{
    const sleet_pair fixed[] = {
        {"group.id", "demo-view"}, {"enable.auto.commit", "false"}, {"fetch.wait.max.ms", "100"}, {0}};
    rd_kafka_t *consumer = sleet_kafka_open(
        RD_KAFKA_CONSUMER, sleet_kafka_conf(&topology->kafka, RD_KAFKA_CONSUMER, "demo", NULL, fixed, err),
        err);
    if (!consumer)
        return false;
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(2);
    for (size_t i = 0; i < topology->graph.output_topic_count; i++)
        rd_kafka_topic_partition_list_add(topics, topology->graph.output_topics[i], 0)->offset = 0;
    bool ok = sleet_kafka_ok(rd_kafka_assign(consumer, topics), "read the outputs", err);
    rd_kafka_topic_partition_list_destroy(topics);

    sleet_json_reader *json = sleet_json_reader_new(sources, FIELDS);
    while (ok && !sleet_stopping) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer, POLL_MS);
        if (!message)
            continue;
        if (!message->err)
            ok = show(json, (sleet_str){message->payload, message->len}, start_ms, err);
        rd_kafka_message_destroy(message);
    }
    sleet_json_reader_free(json);
    rd_kafka_consumer_close(consumer);
    sleet_kafka_close(consumer);
    return ok;
}
