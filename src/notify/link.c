#include "notify/link.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/wait.h"
#include "topology/arena.h"

#define PROBE_EVERY_MS 1000
#define EXIT_MS 100

struct sleet_link {
    sleet_redis *redis; /* The thread's own. It frees the link, since it may be stuck on Redis. */
    int64_t patience_ms;
    pthread_t thread;
    bool started;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    bool closing;
    bool stalled;
    sleet_arena memory;
    sleet_str *arguments; /* Not NULL while a call is under way. */
    size_t count;
    redisReply *reply;
    sleet_error err;
};

static redisReply *call_unlocked(sleet_link *link, const sleet_str *arguments, size_t count, sleet_error *err)
{
    pthread_mutex_unlock(&link->lock);
    redisReply *reply = sleet_redis_call(link->redis, arguments, count, err);
    pthread_mutex_lock(&link->lock);
    return reply;
}

static void answer(sleet_link *link)
{
    link->reply = call_unlocked(link, link->arguments, link->count, &link->err);
    /* An idle connection may have been closed long ago, which says nothing about Redis now. */
    if (!link->reply && !link->stalled)
        link->reply = call_unlocked(link, link->arguments, link->count, &link->err);
    if (link->stalled)
        freeReplyObject(link->reply);
    sleet_arena_free(&link->memory);
    link->arguments = NULL;
    pthread_cond_broadcast(&link->changed);
}

static void probe(sleet_link *link)
{
    const sleet_str ping = sleet_str_of("PING");
    sleet_error err;
    redisReply *reply = call_unlocked(link, &ping, 1, &err);
    link->stalled = !reply;
    freeReplyObject(reply);
    if (link->stalled && !link->closing)
        sleet_wait_until(&link->changed, &link->lock, sleet_steady_ms() + PROBE_EVERY_MS);
}

static void destroy(sleet_link *link)
{
    pthread_cond_destroy(&link->changed);
    pthread_mutex_destroy(&link->lock);
    sleet_arena_free(&link->memory);
    sleet_redis_free(link->redis);
    free(link);
}

static void *serve(void *argument)
{
    sleet_link *link = argument;
    pthread_mutex_lock(&link->lock);
    while (!link->closing) {
        if (link->arguments)
            answer(link);
        else if (link->stalled)
            probe(link);
        else
            pthread_cond_wait(&link->changed, &link->lock);
    }
    pthread_mutex_unlock(&link->lock);
    destroy(link);
    return NULL;
}

sleet_link *sleet_link_new(const char *url, int64_t patience_ms, sleet_error *err)
{
    sleet_redis *redis = sleet_redis_new(url, err);
    if (!redis)
        return NULL;
    sleet_link *link = sleet_alloc(1, sizeof *link);
    link->redis = redis;
    link->patience_ms = patience_ms;
    pthread_mutex_init(&link->lock, NULL);
    pthread_cond_init(&link->changed, NULL);
    return link;
}

void sleet_link_free(sleet_link *link)
{
    if (!link)
        return;
    if (!link->started) {
        destroy(link);
        return;
    }
    pthread_t thread = link->thread;
    pthread_mutex_lock(&link->lock);
    link->closing = true;
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
    sleet_join_by(thread, sleet_steady_ms() + EXIT_MS);
}

/* Copies the arguments, which the thread may need after the caller has given up. */
static void hand_over(sleet_link *link, const sleet_command *command)
{
    link->count = command->arguments.len / sizeof(sleet_str);
    link->arguments = sleet_arena_copy(&link->memory, sleet_buf_str(&command->arguments));
    for (size_t i = 0; i < link->count; i++)
        link->arguments[i].data = sleet_arena_copy(&link->memory, link->arguments[i]);
    pthread_cond_broadcast(&link->changed);
}

static redisReply *await_reply(sleet_link *link, const sleet_command *command, sleet_error *err)
{
    int64_t deadline_ms = sleet_steady_ms() + link->patience_ms;
    if (!link->stalled) {
        hand_over(link, command);
        while (link->arguments && sleet_wait_until(&link->changed, &link->lock, deadline_ms))
            continue;
        link->stalled = link->arguments != NULL;
    }
    if (link->stalled) {
        sleet_fail(err, SLEET_ERR_RETRY, "Redis did not answer in time");
        return NULL;
    }
    if (!link->reply)
        *err = link->err;
    return link->reply;
}

redisReply *sleet_link_call(sleet_link *link, sleet_command *command, sleet_error *err)
{
    redisReply *reply = NULL;
    link->started = link->started || pthread_create(&link->thread, NULL, serve, link) == 0;
    pthread_mutex_lock(&link->lock);
    if (link->started)
        reply = await_reply(link, command, err);
    else
        sleet_fail(err, SLEET_ERR_RETRY, "cannot start a thread");
    pthread_mutex_unlock(&link->lock);
    sleet_command_clear(command);
    return reply;
}
