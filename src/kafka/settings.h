/* How to reach Kafka, as a topology file gives it. */
#ifndef SLEET_KAFKA_SETTINGS_H
#define SLEET_KAFKA_SETTINGS_H

#include <sleet/option.h>

typedef struct sleet_kafka_settings {
    const char *brokers;
    sleet_pairs properties; /* librdkafka properties for every client. */
    sleet_pairs consumer;
    sleet_pairs producer;
    bool in_process; /* librdkafka's own broker, which answers no questions about topics' settings. */
} sleet_kafka_settings;

#endif
