/* Builds one Redis command at a time from borrowed and formatted arguments. Starts zeroed. */
#ifndef SLEET_REDIS_COMMAND_H
#define SLEET_REDIS_COMMAND_H

#include <stdint.h>

#include "redis/connection.h"

typedef struct sleet_command {
    sleet_buf arguments; /* Of sleet_str. */
    sleet_buf owned;     /* Of char *. */
} sleet_command;

/* Borrowed until the command is sent. */
void sleet_command_add(sleet_command *command, sleet_str argument);
void sleet_command_addf(sleet_command *command, const char *format, ...) SLEET_PRINTF(2, 3);

/* Adds each word of a text that is split by single spaces. */
void sleet_command_add_words(sleet_command *command, const char *words);

void sleet_command_clear(sleet_command *command);

/* Both leave the command empty, whatever the outcome. */
bool sleet_command_send(sleet_command *command, sleet_redis *redis, sleet_error *err);
redisReply *sleet_command_call(sleet_command *command, sleet_redis *redis, sleet_error *err);

/* Appends the keys that match a pattern, with a zero after each. They may repeat. */
bool sleet_redis_scan(sleet_redis *redis, const char *pattern, sleet_buf *keys, sleet_error *err);

/* Deletes keys, listed as above, and takes them off the list. That is one step, or in a cluster one for each
 * slot, in the order of their first keys. */
bool sleet_redis_unlink(sleet_redis *redis, sleet_buf *keys, sleet_error *err);

/* Empty for anything but a string. */
sleet_str sleet_reply_str(const redisReply *reply);

/* A string's digits; 0 for anything else. */
uint64_t sleet_reply_number(const redisReply *reply);

#endif
