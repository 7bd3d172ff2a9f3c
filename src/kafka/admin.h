/* Topics, offsets and group members, as seen from outside the consumer group. */
#ifndef SLEET_KAFKA_ADMIN_H
#define SLEET_KAFKA_ADMIN_H

#include "kafka/partitions.h"
#include "runtime/broker.h"
#include "topology/topology.h"

/* Sees the true end of a partition, and reads committed offsets without waiting for transactions. Close it
 * with sleet_kafka_close. */
rd_kafka_t *sleet_admin_open(const sleet_topology *topology, sleet_error *err);

/* As in runtime/broker.h. */
sleet_offset *sleet_admin_list_shards(rd_kafka_t *admin, const sleet_graph *graph, int32_t *count,
                                      sleet_error *err);

#define SLEET_DEFAULT_PARTITIONS 8

/* Creates the missing topics, and those that a Kafka spout reads only if `input_partitions` is above 0.
 * Others follow the inputs in partitions and replication factor.
 */
bool sleet_admin_create_topics(rd_kafka_t *admin, const sleet_graph *graph, int32_t input_partitions,
                               sleet_error *err);

/* Lowers `bytes` to the smallest max.message.bytes among the topics that Sleet writes. */
bool sleet_admin_message_limit(rd_kafka_t *admin, const sleet_graph *graph, size_t *bytes, sleet_error *err);

/* offsets.c */

rd_kafka_topic_partition_list_t *sleet_offsets_to_list(const sleet_graph *graph, const sleet_offset *offsets,
                                                       size_t count);

/* Replaces each offset with the first at or after a time. RD_KAFKA_OFFSET_BEGINNING and _END stand for the
 * two ends; a time after the last record gives -1. */
bool sleet_offsets_at(rd_kafka_t *client, const sleet_graph *graph, int64_t time_ms, sleet_offset *offsets,
                      size_t count, sleet_error *err);
bool sleet_offsets_committed(rd_kafka_t *client, const sleet_graph *graph, sleet_offset *offsets,
                             size_t count, sleet_error *err);

/* The broker takes this from a current member, or from anyone while the group is empty. */
bool sleet_offsets_commit(rd_kafka_t *client, const sleet_graph *graph, const sleet_offset *offsets,
                          size_t count, sleet_error *err);

/* members.c */

/* Fills `owners` with the name of each shard's owner, for free(), or leaves NULL. */
bool sleet_admin_owners(rd_kafka_t *admin, const sleet_topology *topology, const sleet_offset *shards,
                        char **owners, int32_t count, size_t *member_count, sleet_error *err);

#endif
