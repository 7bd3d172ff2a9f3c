#include "kafka/group.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"

#define LEAVE_TIMEOUT_MS 4000

/* librdkafka's one opaque pointer is taken by logging, and the callback runs inside our own poll. */
static _Thread_local sleet_group *polling;

static void forget_membership(sleet_group *group)
{
    if (group->membership)
        rd_kafka_consumer_group_metadata_destroy(group->membership);
    group->membership = NULL;
}

static void on_assigned(sleet_group *group, const rd_kafka_topic_partition_list_t *partitions)
{
    group->partitions.len = 0;
    const sleet_graph *graph = &group->topology->graph;
    for (int i = 0; i < partitions->cnt; i++) {
        size_t input = sleet_input_named(graph, sleet_str_of(partitions->elems[i].topic));
        int32_t shard = sleet_shard_number(graph, input, partitions->elems[i].partition);
        if (input < graph->input_count)
            sleet_buf_append(&group->partitions, &shard, sizeof shard);
    }
    /* Captured with the ownership, so that a later generation can never vouch for this one's work. */
    forget_membership(group);
    group->membership = rd_kafka_consumer_group_metadata(group->client);
    group->change = SLEET_GROUP_ASSIGNED;
    group->assigned = true;

    rd_kafka_topic_partition_list_t *nothing = rd_kafka_topic_partition_list_new(0);
    rd_kafka_assign(group->client, nothing);
    rd_kafka_topic_partition_list_destroy(nothing);
}

/* A revocation is answered in sleet_group_release; until then the rebalance waits for this member. */
static void on_rebalance(rd_kafka_t *client, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *partitions, void *role)
{
    (void)role;
    sleet_group *group = polling;
    if (code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS)
        on_assigned(group, partitions);
    else
        group->change = rd_kafka_assignment_lost(client) ? SLEET_GROUP_LOST : SLEET_GROUP_REVOKED;
}

bool sleet_group_open(sleet_group *group, sleet_error *err)
{
    if (group->client)
        return true;
    const sleet_pair defaults[] = {
        {"client.id", group->identity->name},

        {"session.timeout.ms", "10000"},
        {"heartbeat.interval.ms", "1000"},
        {"topic.metadata.refresh.interval.ms", "5000"}, /* How soon added partitions are noticed. */
        {0},
    };
    const sleet_pair fixed[] = {
        {"group.id", group->topology->name},
        {"group.instance.id", group->identity->name},
        {"enable.auto.commit", "false"},
        {"isolation.level", "read_committed"},
        {"partition.assignment.strategy", "range"},
        {0},
    };
    rd_kafka_conf_t *conf =
        sleet_kafka_conf(&group->topology->kafka, RD_KAFKA_CONSUMER, "group", defaults, fixed, err);
    if (conf)
        rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    group->client = sleet_kafka_open(RD_KAFKA_CONSUMER, conf, err);
    if (!group->client)
        return false;
    rd_kafka_poll_set_consumer(group->client);
    group->events = rd_kafka_queue_get_consumer(group->client);
    rd_kafka_queue_io_event_enable(group->events, group->wake_fd, "g", 1);
    return true;
}

bool sleet_group_join(sleet_group *group, sleet_error *err)
{
    if (group->joined)
        rd_kafka_unsubscribe(group->client);
    group->joined = true;
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < group->topology->graph.input_count; i++)
        rd_kafka_topic_partition_list_add(topics, group->topology->graph.inputs[i].name,
                                          RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(group->client, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return !code ||
           sleet_fail(err, SLEET_ERR_FATAL, "Kafka: cannot join the group: %s", rd_kafka_err2str(code));
}

/* Serves one event, if there is one. */
static void serve(sleet_group *group, int wait_ms)
{
    polling = group;
    rd_kafka_message_t *message = rd_kafka_consumer_poll(group->client, wait_ms);
    polling = NULL;
    if (!message)
        return;
    if (message->err)
        sleet_log(SLEET_LOG_WARN, "kafka group: %s", rd_kafka_message_errstr(message));
    rd_kafka_message_destroy(message);
}

sleet_group_event sleet_group_poll(sleet_group *group)
{
    sleet_group_event event = {0};
    if (group->releasing || !group->client)
        return event;
    group->change = SLEET_GROUP_UNCHANGED;
    do
        serve(group, 0);
    while (group->change == SLEET_GROUP_UNCHANGED && rd_kafka_queue_length(group->events) > 0);

    event.change = group->change;
    if (rd_kafka_fatal_error(group->client, NULL, 0)) {
        group->broken = true;
        event.change = SLEET_GROUP_LOST;
    }
    event.partitions = (const int32_t *)group->partitions.data;
    event.count = group->partitions.len / sizeof(int32_t);
    group->releasing = event.change == SLEET_GROUP_REVOKED || event.change == SLEET_GROUP_LOST;
    return event;
}

static void destroy_client(sleet_group *group)
{
    rd_kafka_queue_io_event_enable(group->events, -1, NULL, 0);
    rd_kafka_queue_destroy(group->events);
    sleet_kafka_close(group->client);
    group->client = NULL;
    group->joined = group->broken = false;
}

static void unassign(sleet_group *group)
{
    rd_kafka_assign(group->client, NULL);
    group->releasing = group->assigned = false;
}

void sleet_group_release(sleet_group *group)
{
    unassign(group);
    if (!group->broken)
        return;

    /* A consumer's one fatal error is being fenced by another with its name. */
    sleet_log(SLEET_LOG_WARN, "the group has another member called %s; taking a random name",
              group->identity->name);
    destroy_client(group);
    sleet_identity_randomise(group->identity);
    sleet_error err;
    if (!sleet_group_open(group, &err) || !sleet_group_join(group, &err)) {
        sleet_log(SLEET_LOG_ERROR, "%s", err.message);
        _Exit(1);
    }
}

/* While leaving there is nothing left to save, so a revocation is answered at once. */
static void serve_while_leaving(sleet_group *group)
{
    group->change = SLEET_GROUP_UNCHANGED;
    serve(group, 5);
    if (group->change == SLEET_GROUP_REVOKED || group->change == SLEET_GROUP_LOST)
        unassign(group);
}

/* A static member does not leave when it closes, only when it unsubscribes, and not in mid-rebalance. */
static void leave(sleet_group *group)
{
    int64_t deadline_ms = sleet_steady_ms() + LEAVE_TIMEOUT_MS;
    if (group->releasing)
        unassign(group);
    do
        serve_while_leaving(group);
    while (!group->assigned && sleet_steady_ms() < deadline_ms);

    rd_kafka_unsubscribe(group->client);
    while (group->assigned && sleet_steady_ms() < deadline_ms)
        serve_while_leaving(group);

    rd_kafka_error_t *error = rd_kafka_consumer_close_queue(group->client, group->events);
    while (!error && !rd_kafka_consumer_closed(group->client) && sleet_steady_ms() < deadline_ms)
        serve_while_leaving(group);
    rd_kafka_error_destroy(error);
}

void sleet_group_close(sleet_group *group)
{
    if (group->client && group->joined && !group->broken)
        leave(group);
    if (group->client)
        destroy_client(group);
    forget_membership(group);
    sleet_buf_free(&group->partitions);
}
