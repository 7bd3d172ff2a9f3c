#include "redis/command.h"

#include <stdarg.h>
#include <stdlib.h>

void sleet_command_add(sleet_command *command, sleet_str argument)
{
    sleet_buf_append(&command->arguments, &argument, sizeof argument);
}

void sleet_command_addf(sleet_command *command, const char *format, ...)
{
    sleet_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    sleet_buf_vprintf(&text, format, arguments);
    va_end(arguments);
    sleet_buf_append(&command->owned, &text.data, sizeof text.data);
    sleet_command_add(command, sleet_buf_str(&text));
}

void sleet_command_add_words(sleet_command *command, const char *words)
{
    while (*words) {
        size_t len = strcspn(words, " ");
        sleet_command_add(command, (sleet_str){words, len});
        words += len + (words[len] == ' ');
    }
}

void sleet_command_clear(sleet_command *command)
{
    for (size_t i = 0; i < command->owned.len / sizeof(char *); i++)
        free(((char **)command->owned.data)[i]);
    sleet_buf_free(&command->owned);
    sleet_buf_free(&command->arguments);
}

bool sleet_command_send(sleet_command *command, sleet_redis *redis, sleet_error *err)
{
    bool ok = sleet_redis_send(redis, (const sleet_str *)command->arguments.data,
                               command->arguments.len / sizeof(sleet_str), err);
    sleet_command_clear(command);
    return ok;
}

redisReply *sleet_command_call(sleet_command *command, sleet_redis *redis, sleet_error *err)
{
    return sleet_command_send(command, redis, err) ? sleet_redis_receive(redis, err) : NULL;
}

typedef struct search {
    const char *pattern;
    sleet_buf *keys;
} search;

static bool scan_master(sleet_redis *redis, void *context, sleet_error *err)
{
    const search *wanted = context;
    sleet_command scan = {0};
    sleet_command_add_words(&scan, "SCAN 0");
    for (bool more = true; more;) {
        sleet_command_add_words(&scan, "COUNT 1000 MATCH");
        sleet_command_add(&scan, sleet_str_of(wanted->pattern));
        redisReply *reply = sleet_command_call(&scan, redis, err);
        if (!reply)
            return false;
        for (size_t i = 0; i < reply->element[1]->elements; i++)
            sleet_buf_printf(wanted->keys, "%s%c", reply->element[1]->element[i]->str, 0);
        more = strcmp(reply->element[0]->str, "0") != 0;
        if (more) {
            sleet_command_add_words(&scan, "SCAN");
            sleet_command_addf(&scan, "%s", reply->element[0]->str);
        }
        freeReplyObject(reply);
    }
    return true;
}

bool sleet_redis_scan(sleet_redis *redis, const char *pattern, sleet_buf *keys, sleet_error *err)
{
    return sleet_redis_each_master(redis, scan_master, &(search){pattern, keys}, err);
}

bool sleet_redis_unlink(sleet_redis *redis, sleet_buf *keys, sleet_error *err)
{
    bool ok = true;
    while (ok && keys->len) {
        unsigned slot = sleet_redis_slot(redis, sleet_str_of(keys->data));
        sleet_command command = {0};
        sleet_buf others = {0};
        sleet_command_add_words(&command, "UNLINK");
        for (size_t at = 0; at < keys->len; at += strlen(keys->data + at) + 1) {
            sleet_str key = sleet_str_of(keys->data + at);
            if (sleet_redis_slot(redis, key) == slot)
                sleet_command_add(&command, key);
            else
                sleet_buf_append(&others, key.data, key.len + 1);
        }
        redisReply *reply = sleet_command_call(&command, redis, err);
        ok = reply != NULL;
        freeReplyObject(reply);
        sleet_buf_free(keys);
        *keys = others;
    }
    return ok;
}

sleet_str sleet_reply_str(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_STRING ? (sleet_str){reply->str, reply->len} : (sleet_str){0};
}

uint64_t sleet_reply_number(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_STRING ? strtoull(reply->str, NULL, 10) : 0;
}
