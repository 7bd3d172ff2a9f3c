/* One blocking Redis connection that opens on demand and reopens after a fault. For one thread at a time. */
#ifndef SLEET_REDIS_CONNECTION_H
#define SLEET_REDIS_CONNECTION_H

#include <hiredis/hiredis.h>

#include <sleet/buffer.h>

typedef struct sleet_redis sleet_redis;

/* Parses redis://[[user]:password@]host[:port][/database] without connecting. Errors never quote the URL. */
sleet_redis *sleet_redis_new(const char *url, sleet_error *err);
void sleet_redis_free(sleet_redis *redis);

/* Queues a command for a pipeline. After any failure, the whole pipeline is gone. */
bool sleet_redis_send(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err);

/* The next reply, for freeReplyObject. An error reply is a failure: SLEET_ERR_CONFIG if credentials were
 * refused, SLEET_ERR_FATAL if a key has the wrong type, else SLEET_ERR_RETRY. The command may have run. */
redisReply *sleet_redis_receive(sleet_redis *redis, sleet_error *err);

/* Send, then receive. */
redisReply *sleet_redis_call(sleet_redis *redis, const sleet_str *arguments, size_t count, sleet_error *err);

#endif
