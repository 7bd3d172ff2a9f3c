/* The demo's stand-ins: librdkafka's in-process broker, and a redis-server on a private socket. */
#ifndef SLEET_CLI_DEMO_SERVERS_H
#define SLEET_CLI_DEMO_SERVERS_H

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <sys/types.h>

#include "engine/graph.h"

#define DEMO_PARTITIONS 4

/* Starts zeroed. */
typedef struct demo_servers {
    rd_kafka_t *host;
    rd_kafka_mock_cluster_t *cluster;
    char *folder;
    char *rules_path;
    char *redis_url;
    pid_t redis_pid;
} demo_servers;

/* Call before any thread starts, as it forks. Stop them whatever the outcome. */
bool demo_servers_start(demo_servers *servers, sleet_error *err);
bool demo_servers_put_rules(demo_servers *servers, const char *text, sleet_error *err);
void demo_servers_create_topics(const demo_servers *servers, const sleet_graph *graph);
void demo_servers_stop(demo_servers *servers);

#endif
