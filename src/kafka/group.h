/* Membership of the consumer group. This client only decides ownership and never fetches, so back-pressure
 * cannot cost the membership, and a rebalance cannot meet a batch. */
#ifndef SLEET_KAFKA_GROUP_H
#define SLEET_KAFKA_GROUP_H

#include "kafka/client.h"
#include "kafka/identity.h"
#include "runtime/broker.h"
#include "topology/topology.h"

/* Starts with its first three members set and the rest zeroed. */
typedef struct sleet_group {
    const sleet_topology *topology;
    sleet_identity *identity;
    int wake_fd;

    rd_kafka_t *client;
    rd_kafka_queue_t *events;
    rd_kafka_consumer_group_metadata_t *membership; /* As of the last assignment. */
    sleet_buf partitions;                           /* Of int32_t. */
    sleet_group_change change;                      /* From the callback to the poll. */
    bool joined;
    bool assigned;
    bool releasing;
    bool broken; /* The client has to be replaced. */
} sleet_group;

bool sleet_group_open(sleet_group *group, sleet_error *err);

/* Leaves the group, so that the others take over at once. */
void sleet_group_close(sleet_group *group);

/* As in runtime/broker.h. */
bool sleet_group_join(sleet_group *group, sleet_error *err);
sleet_group_event sleet_group_poll(sleet_group *group);
void sleet_group_release(sleet_group *group);

#endif
