#include "kafka/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "kafka/admin.h"
#include "kafka/group.h"
#include "kafka/reader.h"
#include "kafka/writer.h"

typedef struct kafka_broker {
    sleet_broker interface;
    const sleet_topology *topology;
    int wake_pipe[2];
    sleet_identity identity;
    rd_kafka_t *admin;
    sleet_group group;
    sleet_reader *reader;
    sleet_writer *writer;
} kafka_broker;

static bool join(sleet_broker *self, sleet_error *err)
{
    return sleet_group_join(&((kafka_broker *)self)->group, err);
}

static sleet_group_event poll_group(sleet_broker *self)
{
    return sleet_group_poll(&((kafka_broker *)self)->group);
}

static void drop_writer(kafka_broker *broker)
{
    sleet_writer_free(broker->writer);
    broker->writer = NULL;
}

static void release(sleet_broker *self)
{
    kafka_broker *broker = (kafka_broker *)self;
    /* The transactional id goes with the name that is about to change. */
    if (broker->group.broken)
        drop_writer(broker);
    sleet_group_release(&broker->group);
}

static void stop_reading(sleet_broker *self)
{
    kafka_broker *broker = (kafka_broker *)self;
    sleet_reader_free(broker->reader);
    broker->reader = NULL;
}

static bool start_reading(sleet_broker *self, const sleet_offset *positions, size_t count, sleet_error *err)
{
    kafka_broker *broker = (kafka_broker *)self;
    stop_reading(self);
    if (count == 0)
        return true;
    broker->reader = sleet_reader_new(broker->topology, positions, count, broker->wake_pipe[1], err);
    return broker->reader != NULL;
}

static size_t fetch(sleet_broker *self, sleet_fetched *fetched, size_t most)
{
    kafka_broker *broker = (kafka_broker *)self;
    return broker->reader ? sleet_reader_fetch(broker->reader, fetched, most) : 0;
}

static void wait_for_wake(sleet_broker *self, int64_t most_ms)
{
    struct pollfd wake = {.fd = ((kafka_broker *)self)->wake_pipe[0], .events = POLLIN};
    char drained[256];
    if (poll(&wake, 1, (int)most_ms) > 0)
        (void)!read(wake.fd, drained, sizeof drained);
}

static void wake(sleet_broker *self)
{
    /* A full pipe is as good as a write. */
    (void)!write(((kafka_broker *)self)->wake_pipe[1], "w", 1);
}

/* A failed publish drops the writer, so an output topic that was deleted or limited meanwhile is noticed
 * here. */
static bool ensure_writer(kafka_broker *broker, sleet_error *err)
{
    if (broker->writer)
        return true;
    const sleet_topology *topology = broker->topology;
    size_t message_limit = SIZE_MAX;
    if (!sleet_admin_create_topics(broker->admin, &topology->graph, 0, err) ||
        (!topology->kafka.in_process &&
         !sleet_admin_message_limit(broker->admin, &topology->graph, &message_limit, err)))
        return false;
    char *id = sleet_format("%s-%s", topology->name, broker->identity.name);
    broker->writer = sleet_writer_new(topology, topology->exactly_once ? id : NULL, message_limit, err);
    free(id);
    return broker->writer != NULL;
}

static bool prepare(sleet_broker *self, sleet_broker_facts *facts, sleet_error *err)
{
    kafka_broker *broker = (kafka_broker *)self;
    const char *topic = broker->topology->graph.forward_topic;
    if (!ensure_writer(broker, err) ||
        !sleet_admin_count_partitions(broker->admin, topic, SLEET_KAFKA_TIMEOUT_MS, &facts->home_count, err))
        return false;
    facts->max_output_bytes = sleet_writer_record_limit(broker->writer);
    return facts->home_count > 0 || sleet_fail(err, SLEET_ERR_RETRY, "topic %s is not there yet", topic);
}

static bool publish(sleet_broker *self, const sleet_str *outboxes, size_t outbox_count,
                    const sleet_offset *offsets, size_t offset_count, sleet_error *err)
{
    kafka_broker *broker = (kafka_broker *)self;
    const sleet_graph *graph = &broker->topology->graph;
    if (!ensure_writer(broker, err))
        return false;
    rd_kafka_topic_partition_list_t *list = sleet_offsets_to_list(graph, offsets, offset_count);
    bool ok =
        sleet_writer_publish(broker->writer, outboxes, outbox_count, list, broker->group.membership, err);
    rd_kafka_topic_partition_list_destroy(list);
    if (!ok)
        drop_writer(broker);
    return ok && (broker->topology->exactly_once ||
                  sleet_offsets_commit(broker->group.client, graph, offsets, offset_count, err));
}

static sleet_offset *list_shards(sleet_broker *self, int32_t *count, sleet_error *err)
{
    kafka_broker *broker = (kafka_broker *)self;
    return sleet_admin_list_shards(broker->admin, &broker->topology->graph, count, err);
}

static bool query(sleet_broker *self, sleet_offset_query query, sleet_offset *offsets, size_t count,
                  sleet_error *err)
{
    kafka_broker *broker = (kafka_broker *)self;
    const sleet_graph *graph = &broker->topology->graph;
    switch (query) {
    case SLEET_QUERY_START:
        return sleet_offsets_at(broker->admin, graph, RD_KAFKA_OFFSET_BEGINNING, offsets, count, err);
    case SLEET_QUERY_END:
        return sleet_offsets_at(broker->admin, graph, RD_KAFKA_OFFSET_END, offsets, count, err);
    case SLEET_QUERY_COMMITTED:
        return sleet_offsets_committed(broker->admin, graph, offsets, count, err);
    case SLEET_QUERY_READABLE_END:
        return sleet_offsets_at(broker->group.client, graph, RD_KAFKA_OFFSET_END, offsets, count, err);
    default:
        /* A new writer first settles this replica's own last transaction. */
        return ensure_writer(broker, err) &&
               (sleet_offsets_committed(broker->group.client, graph, offsets, count, err) ||
                sleet_error_prefix(err, "the last owner's transaction may still be open"));
    }
}

sleet_broker *sleet_kafka_broker_new(const sleet_topology *topology, sleet_error *err)
{
    kafka_broker *broker = sleet_alloc(1, sizeof *broker);
    if (pipe2(broker->wake_pipe, O_NONBLOCK | O_CLOEXEC) != 0) {
        sleet_fail(err, SLEET_ERR_FATAL, "cannot make a pipe: %s", strerror(errno));
        free(broker);
        return NULL;
    }
    broker->interface = (sleet_broker){.join = join,
                                       .poll_group = poll_group,
                                       .release = release,
                                       .start_reading = start_reading,
                                       .stop_reading = stop_reading,
                                       .fetch = fetch,
                                       .wait = wait_for_wake,
                                       .wake = wake,
                                       .prepare = prepare,
                                       .publish = publish,
                                       .list_shards = list_shards,
                                       .query = query};
    broker->topology = topology;
    sleet_identity_claim(&broker->identity, topology->name);
    broker->group =
        (sleet_group){.topology = topology, .identity = &broker->identity, .wake_fd = broker->wake_pipe[1]};
    broker->admin = sleet_admin_open(topology, err);
    if (broker->admin && sleet_group_open(&broker->group, err))
        return &broker->interface;
    sleet_kafka_broker_free(&broker->interface);
    return NULL;
}

void sleet_kafka_broker_free(sleet_broker *self)
{
    kafka_broker *broker = (kafka_broker *)self;
    if (!broker)
        return;
    sleet_group_close(&broker->group);
    stop_reading(self);
    drop_writer(broker);
    sleet_kafka_close(broker->admin);
    sleet_identity_release(&broker->identity);
    close(broker->wake_pipe[0]);
    close(broker->wake_pipe[1]);
    free(broker);
}
