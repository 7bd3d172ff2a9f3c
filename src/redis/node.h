/* One socket to one Redis server, which connects and logs in on demand. Any failure closes it. */
#ifndef SLEET_REDIS_NODE_H
#define SLEET_REDIS_NODE_H

#include <hiredis/hiredis.h>

#include "redis/url.h"

typedef struct sleet_redis_node sleet_redis_node;

/* Copies `host`. `url` and `login` must outlive the node. */
sleet_redis_node *sleet_node_new(const sleet_redis_url *url, const sleet_redis_login *login, const char *host,
                                 int port);
void sleet_node_free(sleet_redis_node *node);

const char *sleet_node_host(const sleet_redis_node *node);
bool sleet_node_is_at(const sleet_redis_node *node, const char *host, int port);
bool sleet_node_is_open(const sleet_redis_node *node);
void sleet_node_close(sleet_redis_node *node);

/* A command as it goes over the wire. The caller frees it. */
sleet_buf sleet_node_encode(const sleet_str *arguments, size_t count);

/* Queues a copy of an encoded command. */
bool sleet_node_send(sleet_redis_node *node, sleet_str command, sleet_error *err);

/* The next reply, which may be an error. */
redisReply *sleet_node_read(sleet_redis_node *node, sleet_error *err);

/* Passes a reply on, unless it is an error: that it frees and turns into a failure. Accepts NULL. */
redisReply *sleet_node_accept(sleet_redis_node *node, redisReply *reply, sleet_error *err);

/* Sends the words, which end with NULL, then reads and accepts. Nothing else may be under way. */
redisReply *sleet_node_ask(sleet_redis_node *node, const char *const *words, sleet_error *err);

/* Appends the password in a login's file, if it has one. */
bool sleet_login_read_file(const sleet_redis_login *login, sleet_buf *password, sleet_error *err);

/* Closes the node, and fails with its address before `cause`. Returns false. */
bool sleet_node_fail(sleet_redis_node *node, sleet_error_kind kind, const char *cause, sleet_error *err);

#endif
