/* A blocking connection to one Redis server, to the master that Sentinel names, or to a cluster. It opens on
 * demand and reopens after a fault. For one thread at a time.
 *
 * For a cluster's sake, a command's keys must share a hash tag, and its first argument must be one of them
 * (for EVAL, the first key). Commands with no key reach any master, or see sleet_redis_each_master. */
#ifndef SLEET_REDIS_CONNECTION_H
#define SLEET_REDIS_CONNECTION_H

#include <hiredis/hiredis.h>

#include <sleet/buffer.h>

typedef struct sleet_redis sleet_redis;

/* Parses a URL as in url.h, without connecting. Errors never quote the URL. */
sleet_redis *sleet_redis_new(const char *url, sleet_error *err);
void sleet_redis_free(sleet_redis *redis);

/* Checks a URL and the files that it names, without connecting. `uses_maps` is for those of shared.h. */
bool sleet_redis_check(const char *url, bool uses_maps, sleet_error *err);

/* The next command connects anew. */
void sleet_redis_close(sleet_redis *redis);

/* Queues a command for a pipeline. After any failure, the whole pipeline is gone. */
bool sleet_redis_send(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err);

/* The next reply, for freeReplyObject. An error reply is a failure: SLEET_ERR_CONFIG if credentials were
 * refused, SLEET_ERR_FATAL if a key has the wrong type, else SLEET_ERR_RETRY. The command may have run. */
redisReply *sleet_redis_receive(sleet_redis *redis, sleet_error *err);

/* Send, then receive. */
redisReply *sleet_redis_call(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err);

/* Keys may be in one command if this is the same for them, as it always is outside a cluster. */
unsigned sleet_redis_slot(const sleet_redis *redis, sleet_str key);

typedef bool sleet_redis_visit_fn(sleet_redis *redis, void *context, sleet_error *err);

/* Calls `visit` once for each master, to which all its commands then go. No pipeline may be under way. */
bool sleet_redis_each_master(sleet_redis *redis, sleet_redis_visit_fn *visit, void *context,
                             sleet_error *err);

#endif
