/* A Redis connection for a thread that has better things to do than wait: a thread of its own makes the
 * calls. For one calling thread. */
#ifndef SLEET_NOTIFY_LINK_H
#define SLEET_NOTIFY_LINK_H

#include <stdint.h>

#include "redis/command.h"

typedef struct sleet_link sleet_link;

/* Connects to nothing. */
sleet_link *sleet_link_new(const char *url, int64_t patience_ms, sleet_error *err);
void sleet_link_free(sleet_link *link);

/* As sleet_command_call, but the command may run twice. Once patience has run out, calls fail at once until
 * Redis answers again. */
redisReply *sleet_link_call(sleet_link *link, sleet_command *command, sleet_error *err);

#endif
