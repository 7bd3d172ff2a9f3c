/* The one question about a topic that any client can ask. */
#ifndef SLEET_KAFKA_PARTITIONS_H
#define SLEET_KAFKA_PARTITIONS_H

#include "kafka/client.h"

/* Sets `count` to 0 if there is no such topic. */
bool sleet_admin_count_partitions(rd_kafka_t *admin, const char *topic, int timeout_ms, int32_t *count,
                                  sleet_error *err);

#endif
