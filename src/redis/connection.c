#include "redis/connection.h"

#include <stdlib.h>

#include "redis/cluster.h"
#include "redis/sentinel.h"
#include "redis/tls.h"

struct sleet_redis {
    sleet_redis_url url;
    sleet_cluster *cluster; /* Does all the work, if not NULL. */
    sleet_redis_node *node; /* The server, or the master that Sentinel last named. */
    sleet_sentinels sentinels;
};

sleet_redis *sleet_redis_new(const char *url, sleet_error *err)
{
    sleet_redis *redis = sleet_alloc(1, sizeof *redis);
    const sleet_redis_url *parsed = &redis->url;
    if (!sleet_redis_url_parse(&redis->url, url, err)) {
        sleet_redis_free(redis);
        return NULL;
    }
    if (parsed->form == SLEET_REDIS_CLUSTER)
        redis->cluster = sleet_cluster_new(parsed);
    else /* Under Sentinel it is never opened, but replaced. */
        redis->node = sleet_node_new(parsed, &parsed->login, parsed->hosts[0].name, parsed->hosts[0].port);
    return redis;
}

void sleet_redis_free(sleet_redis *redis)
{
    if (!redis)
        return;
    sleet_cluster_free(redis->cluster);
    sleet_node_free(redis->node);
    sleet_arena_free(&redis->url.memory);
    free(redis);
}

bool sleet_redis_check(const char *url, bool uses_maps, sleet_error *err)
{
    sleet_redis_url parsed = {0};
    sleet_buf passwords = {0};
    bool ok = sleet_redis_url_parse(&parsed, url, err) &&
              sleet_login_read_file(&parsed.login, &passwords, err) &&
              sleet_login_read_file(&parsed.sentinel_login, &passwords, err) &&
              (!parsed.tls || sleet_tls_check(&parsed, err));
    sleet_buf_free(&passwords);
    if (ok && uses_maps && parsed.form == SLEET_REDIS_CLUSTER)
        ok = sleet_fail(err, SLEET_ERR_CONFIG,
                        "Redis Cluster cannot write a hash in one step with a shard's state, so redis_store, "
                        "redis_lookup and other users of shared maps need a single server or Sentinel");
    sleet_arena_free(&parsed.memory);
    return ok;
}

void sleet_redis_close(sleet_redis *redis)
{
    if (redis->cluster)
        sleet_cluster_close(redis->cluster);
    else
        sleet_node_close(redis->node);
}

/* Sentinel is asked for every new connection, since whatever ended the last may have been a fail-over. */
static bool ensure_master(sleet_redis *redis, sleet_error *err)
{
    if (redis->url.form != SLEET_REDIS_SENTINEL || sleet_node_is_open(redis->node))
        return true;
    sleet_redis_node *master = sleet_sentinel_find(&redis->sentinels, &redis->url, err);
    if (!master)
        return false;
    sleet_node_free(redis->node);
    redis->node = master;
    return true;
}

bool sleet_redis_send(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err)
{
    if (redis->cluster)
        return sleet_cluster_send(redis->cluster, arguments, count, err);
    sleet_buf command = sleet_node_encode(arguments, count);
    bool ok = ensure_master(redis, err) && sleet_node_send(redis->node, sleet_buf_str(&command), err);
    sleet_buf_free(&command);
    return ok;
}

redisReply *sleet_redis_receive(sleet_redis *redis, sleet_error *err)
{
    return redis->cluster ? sleet_cluster_receive(redis->cluster, err)
                          : sleet_node_accept(redis->node, sleet_node_read(redis->node, err), err);
}

redisReply *sleet_redis_call(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err)
{
    return sleet_redis_send(redis, arguments, count, err) ? sleet_redis_receive(redis, err) : NULL;
}

unsigned sleet_redis_slot(const sleet_redis *redis, sleet_str key)
{
    return redis->cluster ? sleet_cluster_slot(key) : 0;
}

bool sleet_redis_each_master(sleet_redis *redis, sleet_redis_visit_fn *visit, void *context, sleet_error *err)
{
    return redis->cluster ? sleet_cluster_each_master(redis->cluster, visit, redis, context, err)
                          : visit(redis, context, err);
}
