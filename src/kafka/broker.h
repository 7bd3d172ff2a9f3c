/* The runtime's broker, on librdkafka. */
#ifndef SLEET_KAFKA_BROKER_H
#define SLEET_KAFKA_BROKER_H

#include "runtime/broker.h"
#include "topology/topology.h"

/* Does not wait for Kafka. The topology must outlive the broker. */
sleet_broker *sleet_kafka_broker_new(const sleet_topology *topology, sleet_error *err);

/* Leaves the consumer group. */
void sleet_kafka_broker_free(sleet_broker *broker);

#endif
