#include "postgres/writer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"

#define LINGER_MS 200 /* The least time between two batches that are not full. */
#define PING_EVERY_MS 5000
#define RELOAD_EVERY_MS 1000
#define TURN_RECORDS 100000 /* Rejects fill no batch, and the group must still be served. */
#define STOP_KAFKA_MS 3000

static int64_t oldest(void *context, int32_t partition)
{
    const sleet_history_writer *writer = context;
    const int64_t *firsts = (const int64_t *)writer->firsts.data;
    return (size_t)partition < writer->firsts.len / sizeof *firsts ? firsts[partition] : INT64_MAX;
}

static void hold_commits(sleet_history_writer *writer, const rd_kafka_message_t *record)
{
    if (oldest(writer, record->partition) != INT64_MAX)
        return;
    if (writer->firsts.len == 0)
        writer->oldest_ms = sleet_later(rd_kafka_message_timestamp(record, NULL), 0);
    while (writer->firsts.len <= (size_t)record->partition * sizeof(int64_t))
        sleet_buf_append(&writer->firsts, &(int64_t){INT64_MAX}, sizeof(int64_t));
    ((int64_t *)writer->firsts.data)[record->partition] = record->offset;
}

static void free_commits(sleet_history_writer *writer)
{
    writer->firsts.len = 0;
    writer->oldest_ms = 0;
    if (writer->held)
        hold_commits(writer, writer->held);
}

/* Sets `more` if it left records in the subscription. */
static bool fill(sleet_history_writer *writer, bool *more, sleet_error *err)
{
    sleet_batch *batch = &writer->session.batch;
    for (size_t taken = 0; taken < TURN_RECORDS && !sleet_batch_is_full(batch); taken++) {
        if (!writer->held && !(writer->held = sleet_subscription_next(writer->subscription)))
            return true;
        hold_commits(writer, writer->held);
        if (!sleet_history_source_read(writer->source, writer->held, batch, err)) {
            if (err->kind != SLEET_ERR_INPUT)
                return false;
            sleet_count(&writer->skipped, 1);
        }
        rd_kafka_message_destroy(writer->held);
        writer->held = NULL;
    }
    *more = true;
    return true;
}

/* Returns when to call again. */
static int64_t take_turn(sleet_history_writer *writer)
{
    sleet_session *session = &writer->session;
    if (session->failing && sleet_steady_ms() < writer->stored_ms + SLEET_SESSION_RETRY_MS)
        return writer->stored_ms + SLEET_SESSION_RETRY_MS;

    sleet_error err;
    bool more = false;
    bool decoded = fill(writer, &more, &err);
    int64_t due_ms = writer->stored_ms + (writer->firsts.len ? LINGER_MS : PING_EVERY_MS);
    if (decoded && !more && !session->failing && sleet_steady_ms() < due_ms)
        return due_ms;

    bool stored = sleet_session_store(session, &err);
    if (stored)
        free_commits(writer);
    sleet_session_note(session, stored && decoded, &err);
    writer->stored_ms = sleet_steady_ms();
    return 0;
}

/* Whoever gets the partitions next reads the unstored records again. */
static void release(sleet_history_writer *writer)
{
    if (writer->held)
        rd_kafka_message_destroy(writer->held);
    writer->held = NULL;
    sleet_subscription_release(writer->subscription);
    sleet_batch_clear(&writer->session.batch);
    free_commits(writer);
}

static void *run(void *argument)
{
    sleet_history_writer *writer = argument;
    int64_t reload_ms = 0;
    for (int64_t due_ms = 0; sleet_session_wait(&writer->session, due_ms);) {
        if (sleet_steady_ms() >= reload_ms) {
            sleet_history_source_reload(writer->source);
            reload_ms = sleet_steady_ms() + RELOAD_EVERY_MS;
        }
        due_ms = take_turn(writer);
        due_ms = sleet_earlier(due_ms, sleet_subscription_serve(writer->subscription));
        if (sleet_subscription_revoked(writer->subscription))
            release(writer);
    }
    if (writer->held)
        rd_kafka_message_destroy(writer->held);
    sleet_subscription_close(writer->subscription, sleet_steady_ms() + STOP_KAFKA_MS);
    return NULL;
}

sleet_history_writer *sleet_history_writer_new(const sleet_topology *topology, const sleet_node *node,
                                               const sleet_pg_settings *settings,
                                               sleet_history_source *source)
{
    sleet_history_writer *writer = sleet_alloc(1, sizeof *writer);
    writer->source = source;
    writer->bolt = node->id;
    /* Another database gets another group, and so all that the topic holds. */
    writer->group =
        sleet_format("%s-history-%08" PRIx32 "-%s", topology->name, settings->destination, node->id);
    writer->name = sleet_format("history of %s", node->id);
    writer->subscription_source = (sleet_subscription_source){.kafka = &topology->kafka,
                                                              .topic = sleet_history_source_topic(source),
                                                              .group = writer->group,
                                                              .name = writer->name,
                                                              .oldest = oldest,
                                                              .context = writer};
    writer->session.name = writer->name;
    writer->session.pg.settings = settings;
    writer->session.batch.table = sleet_history_source_table(source);
    return writer;
}

bool sleet_history_writer_start(sleet_history_writer *writer, sleet_error *err)
{
    if (!sleet_session_open(&writer->session, err))
        return false;
    writer->subscription = sleet_subscription_new(&writer->subscription_source, &writer->no_messages,
                                                  writer->session.wake_fd, err);
    if (!writer->subscription)
        return false;
    if (sleet_session_start(&writer->session, run, writer, err))
        return true;
    sleet_subscription_close(writer->subscription, sleet_steady_ms() + STOP_KAFKA_MS);
    return false;
}

void sleet_history_writer_free(sleet_history_writer *writer)
{
    sleet_session_close(&writer->session);
    sleet_history_source_free(writer->source);
    sleet_buf_free(&writer->firsts);
    free(writer->group);
    free(writer->name);
    free(writer);
}
