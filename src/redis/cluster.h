/* Sends each command to the Redis Cluster node that holds its first key, and follows slots as they move.
 * Replies come in the order of the commands. Any failure drops the pipeline and the map of slots. */
#ifndef SLEET_REDIS_CLUSTER_H
#define SLEET_REDIS_CLUSTER_H

#include "redis/connection.h"
#include "redis/url.h"

typedef struct sleet_cluster sleet_cluster;

/* Does not connect yet. `url` must outlive it. */
sleet_cluster *sleet_cluster_new(const sleet_redis_url *url);
void sleet_cluster_free(sleet_cluster *cluster);
void sleet_cluster_close(sleet_cluster *cluster);

unsigned sleet_cluster_slot(sleet_str key);

/* As in connection.h. */
bool sleet_cluster_send(sleet_cluster *cluster, const sleet_str *arguments, size_t count, sleet_error *err);
redisReply *sleet_cluster_receive(sleet_cluster *cluster, sleet_error *err);
bool sleet_cluster_each_master(sleet_cluster *cluster, sleet_redis_visit_fn *visit, sleet_redis *redis,
                               void *context, sleet_error *err);

#endif
