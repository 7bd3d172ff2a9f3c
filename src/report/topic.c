#include "report/topic.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "kafka/admin.h"
#include "kafka/reader.h"
#include "temperature/bolts.h"

#define FETCH_RECORDS 1024
#define WAIT_MS 100
#define PATIENCE_MS 15000

/* A bounded report trusts a record's timestamp to be no further than this behind its reading's. */
#define PRODUCER_SKEW_MS DAY_MS

struct scan;
typedef bool record_fn(struct scan *scan, const sleet_record *record, sleet_error *err);

struct scan {
    struct evidence *evidence;
    rd_kafka_t *admin;
    sleet_table rejected; /* By `sleet-source`: when. */
    sleet_buf source;
    struct intake intake;

    /* Of the topic being read. The offsets are by partition, and an end is 0 once reached. */
    const char *topic;
    record_fn *on_record;
    sleet_offset *starts;
    sleet_offset *ends;
    size_t unfinished;
};

static bool take(struct scan *scan, const sleet_fetched *fetched, sleet_error *err)
{
    if (fetched->kind == SLEET_FETCHED_OUT_OF_RANGE)
        return sleet_fail(err, SLEET_ERR_RETRY, "Kafka: %s lost records while it was read; try again",
                          scan->topic);
    int64_t *end = &scan->ends[fetched->record.partition].offset;
    bool is_record = fetched->kind == SLEET_FETCHED_RECORD;
    bool wanted = is_record && fetched->record.offset < *end;
    if (*end && (!is_record || fetched->record.offset + 1 >= *end)) {
        *end = 0;
        scan->unfinished--;
    }
    return !wanted || scan->on_record(scan, &fetched->record, err);
}

static bool fetch_all(struct scan *scan, sleet_reader *reader, int woken, sleet_error *err)
{
    sleet_fetched fetched[FETCH_RECORDS];
    for (int64_t heard_ms = sleet_steady_ms(); scan->unfinished;) {
        size_t count = sleet_reader_fetch(reader, fetched, FETCH_RECORDS);
        for (size_t i = 0; i < count; i++)
            if (!take(scan, &fetched[i], err))
                return false;
        if (count)
            heard_ms = sleet_steady_ms();
        else if (sleet_steady_ms() - heard_ms > PATIENCE_MS)
            return sleet_fail(err, SLEET_ERR_RETRY, "Kafka: %s is not being delivered", scan->topic);
        else if (poll(&(struct pollfd){.fd = woken, .events = POLLIN}, 1, WAIT_MS) > 0 &&
                 read(woken, fetched, sizeof fetched) < 0)
            continue;
        if (!sleet_evidence_within_bounds(scan->evidence, 2 * scan->rejected.bytes, err))
            return false;
    }
    return true;
}

/* Leaves `starts` with only the partitions that have something to read. */
static bool find_offsets(struct scan *scan, const sleet_graph *graph, size_t count, sleet_error *err)
{
    const struct evidence *evidence = scan->evidence;
    int64_t since_ms = evidence->from_ms - EVIDENCE_MARGIN_MS - PRODUCER_SKEW_MS;
    bool seeks = evidence->deadline_ms != SLEET_NEVER && since_ms > 0;
    for (size_t i = 0; i < count; i++)
        scan->starts[i].partition = scan->ends[i].partition = (int32_t)i;
    if (!sleet_offsets_at(scan->admin, graph, RD_KAFKA_OFFSET_END, scan->ends, count, err) ||
        !sleet_offsets_at(scan->admin, graph, seeks ? since_ms : RD_KAFKA_OFFSET_BEGINNING, scan->starts,
                          count, err))
        return false;
    scan->unfinished = 0;
    for (size_t i = 0; i < count; i++)
        if (scan->starts[i].offset >= 0 && scan->starts[i].offset < scan->ends[i].offset)
            scan->starts[scan->unfinished++] = scan->starts[i];
    return true;
}

static bool read_partitions(struct scan *scan, const sleet_topology *view, sleet_error *err)
{
    int wake[2];
    if (pipe2(wake, O_NONBLOCK | O_CLOEXEC) != 0)
        return sleet_fail(err, SLEET_ERR_RETRY, "cannot make a pipe: too many files are open");
    sleet_reader *reader = sleet_reader_new(view, scan->starts, scan->unfinished, wake[1], err);
    bool ok = reader && fetch_all(scan, reader, wake[0], err);
    sleet_reader_free(reader);
    close(wake[0]);
    close(wake[1]);
    return ok;
}

/* A topic that does not exist is empty. */
static bool read_topic(struct scan *scan, const char *topic, bool with_metadata, record_fn *on_record,
                       sleet_error *err)
{
    /* The reader takes a topology, so it is shown one that has this topic alone. */
    const sleet_topology view = {.kafka = scan->evidence->topology->kafka,
                                 .graph = {.inputs = {{.name = topic}},
                                           .input_count = 1,
                                           .forward_topic = topic,
                                           .reads_metadata = with_metadata}};
    int32_t count = 0;
    if (!sleet_admin_count_partitions(scan->admin, topic, SLEET_KAFKA_TIMEOUT_MS, &count, err))
        return false;
    scan->topic = topic;
    scan->on_record = on_record;
    scan->starts = sleet_alloc((size_t)count, sizeof *scan->starts);
    scan->ends = sleet_alloc((size_t)count, sizeof *scan->ends);
    bool ok = find_offsets(scan, &view.graph, (size_t)count, err) &&
              (!scan->unfinished || read_partitions(scan, &view, err));
    free(scan->starts);
    free(scan->ends);
    return ok;
}

/* The bytes are part of it, as a topic that was made anew uses its offsets again. */
static uint32_t reject_hash(sleet_str source, const sleet_record *record)
{
    return (uint32_t)sleet_hash(record->value, sleet_hash(source, 0));
}

/* Other rejects are told again by validating; these two depend on the clock and the rules of their time. */
static bool note_reject(struct scan *scan, const sleet_record *record, sleet_error *err)
{
    (void)err;
    sleet_str reason;
    sleet_str source;
    int64_t at_ms = 0;
    if (sleet_record_header(record, sleet_str_of("sleet-reason"), &reason) &&
        (sleet_str_equal(reason, sleet_str_of("future_timestamp")) ||
         sleet_str_equal(reason, sleet_str_of("out_of_range"))) &&
        sleet_record_header(record, sleet_str_of("sleet-source"), &source) && source.len <= UINT16_MAX &&
        sleet_record_time(record, &at_ms))
        sleet_table_put(&scan->rejected, source, reject_hash(source, record),
                        (sleet_str){(const char *)&at_ms, sizeof at_ms});
    return true;
}

static sleet_entry *find_reject(struct scan *scan, const sleet_record *record)
{
    if (scan->rejected.count == 0)
        return NULL;
    scan->source.len = 0;
    sleet_buf_printf(&scan->source, "%s:%" PRId32 ":%" PRId64, scan->topic, record->partition,
                     record->offset);
    sleet_str source = sleet_buf_str(&scan->source);
    return sleet_table_find(&scan->rejected, source, reject_hash(source, record));
}

static bool await_schema(const struct scan *scan, const sleet_record *record, sleet_error *err)
{
    for (int waited_ms = 0; !sleet_codec_admit(scan->intake.validator->config->codec, record->value, err);
         waited_ms += WAIT_MS) {
        if (waited_ms > PATIENCE_MS || !sleet_evidence_within_bounds(scan->evidence, 0, err))
            return false;
        poll(NULL, 0, WAIT_MS);
    }
    return true;
}

static bool take_message(struct scan *scan, const sleet_record *record, sleet_error *err)
{
    struct intake intake = scan->intake;
    const struct reading_config *config = intake.validator->config;
    sleet_entry *reject = find_reject(scan, record);
    if (reject && !config->shape.each)
        return true;
    /* The message's other readings counted, so it is judged again by the clock of that time. */
    if (reject)
        memcpy(&intake.now_ms, sleet_entry_value(reject), sizeof intake.now_ms);
    if (sleet_record_time(record, &intake.sent_ms))
        intake.sent_ms = sleet_earlier(intake.sent_ms, intake.now_ms);
    return (!sleet_codec_is_avro(config->codec) || await_schema(scan, record, err)) &&
           sleet_evidence_add_record(scan->evidence, &intake, record, err);
}

static bool read_input(struct scan *scan, const char *topic, const struct reading_config *running,
                       sleet_error *err)
{
    struct reading_config config = {.format = running->format,
                                    .shape = running->shape,
                                    .book = {.path = running->book.path},
                                    .codec = sleet_codec_new(running->format, "reading", err)};
    bool ok = config.codec && sleet_rulebook_open(&config.book, err);
    if (ok) {
        sleet_codec_start(config.codec);
        scan->intake = (struct intake){.validator = sleet_validator_open(&config), .now_ms = sleet_wall_ms()};
        bool with_metadata = scan->evidence->topology->graph.reads_metadata || config.shape.zone.change_count;
        ok = read_topic(scan, topic, with_metadata, take_message, err);
        sleet_validator_close(scan->intake.validator);
    }
    sleet_rulebook_release(&config.book);
    sleet_codec_free(config.codec);
    return ok;
}

bool sleet_evidence_read_topics(struct evidence *evidence, sleet_error *err)
{
    const sleet_graph *graph = &evidence->topology->graph;
    struct scan scan = {.evidence = evidence, .admin = sleet_admin_open(evidence->topology, err)};
    bool ok =
        scan.admin && read_topic(&scan, graph->output_topics[graph->rejects_topic], true, note_reject, err);
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (size_t i = 0; node->bolt == &sleet_temperature_reading_bolt && i < node->input_count; i++)
            for (size_t input = 0; ok && input < graph->input_count; input++)
                if (graph->inputs[input].spout == node->edges[i].from)
                    ok = read_input(&scan, graph->inputs[input].name, node->config, err);
    sleet_kafka_close(scan.admin);
    sleet_table_free(&scan.rejected);
    sleet_buf_free(&scan.source);
    return ok;
}
