/* Publishes outboxes, in transactions or not. After any failure the writer must be freed: making a new one
 * with the same transactional id settles whatever the old one left open. */
#ifndef SLEET_KAFKA_WRITER_H
#define SLEET_KAFKA_WRITER_H

#include "kafka/client.h"
#include "topology/topology.h"

typedef struct sleet_writer sleet_writer;

/* `transactional_id` is NULL for at_least_once. No batch grows past `message_limit`. */
sleet_writer *sleet_writer_new(const sleet_topology *topology, const char *transactional_id,
                               size_t message_limit, sleet_error *err);
void sleet_writer_free(sleet_writer *writer);

/* The largest key, value and headers that the writer takes in one record. */
size_t sleet_writer_record_limit(const sleet_writer *writer);

/* Returns once all is delivered. A transaction also commits `offsets`, unless that list is empty. The
 * outboxes are not copied, so after a failure they must outlive the writer. */
bool sleet_writer_publish(sleet_writer *writer, const sleet_str *outboxes, size_t count,
                          const rd_kafka_topic_partition_list_t *offsets,
                          const rd_kafka_consumer_group_metadata_t *membership, sleet_error *err);

#endif
