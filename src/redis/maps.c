#include "redis/maps.h"

#include <pthread.h>
#include <stdlib.h>

#include "redis/command.h"

#define PIPELINE_COMMANDS 1024

struct sleet_redis_maps {
    pthread_mutex_t lock;
    sleet_redis *redis;
};

sleet_redis_maps *sleet_redis_maps_new(const char *url, sleet_error *err)
{
    sleet_redis *redis = sleet_redis_new(url, err);
    if (!redis)
        return NULL;
    sleet_redis_maps *maps = sleet_alloc(1, sizeof *maps);
    pthread_mutex_init(&maps->lock, NULL);
    maps->redis = redis;
    return maps;
}

void sleet_redis_maps_free(sleet_redis_maps *maps)
{
    if (!maps)
        return;
    pthread_mutex_destroy(&maps->lock);
    sleet_redis_free(maps->redis);
    free(maps);
}

void sleet_redis_maps_close(sleet_redis_maps *maps)
{
    pthread_mutex_lock(&maps->lock);
    sleet_redis_close(maps->redis);
    pthread_mutex_unlock(&maps->lock);
}

bool sleet_redis_maps_get(void *maps, sleet_str map, sleet_str key, sleet_buf *value, bool *found,
                          sleet_error *err)
{
    sleet_redis_maps *self = maps;
    const sleet_str command[] = {sleet_str_of("HGET"), map, key};
    redisReply *reply = NULL;
    pthread_mutex_lock(&self->lock);
    /* Twice, as this connection is often idle for long enough to have been closed. */
    for (int attempt = 0; attempt < 2 && !reply; attempt++)
        reply = sleet_redis_call(self->redis, command, SLEET_COUNT(command), err);
    pthread_mutex_unlock(&self->lock);
    if (!reply)
        return err->kind == SLEET_ERR_FATAL && sleet_error_prefix(err, "%.*s", (int)map.len, map.data);
    *found = reply->type != REDIS_REPLY_NIL;
    sleet_buf_append(value, sleet_reply_str(reply).data, sleet_reply_str(reply).len);
    freeReplyObject(reply);
    return true;
}

bool sleet_redis_maps_put(void *maps, const sleet_shared_change *changes, size_t count, sleet_error *err)
{
    sleet_redis_maps *self = maps;
    bool ok = true;
    pthread_mutex_lock(&self->lock);
    for (size_t sent = 0, answered = 0; ok && answered < count;) {
        for (; ok && sent < count && sent < answered + PIPELINE_COMMANDS; sent++) {
            const sleet_shared_change *each = &changes[sent];
            const sleet_str command[] = {sleet_str_of(each->value.data ? "HSET" : "HDEL"), each->map,
                                         each->key, each->value};
            ok = sleet_redis_send(self->redis, command, each->value.data ? 4 : 3, err);
        }
        for (; ok && answered < sent; answered++) {
            redisReply *reply = sleet_redis_receive(self->redis, err);
            ok = reply || sleet_error_prefix(err, "writing %.*s", (int)changes[answered].map.len,
                                             changes[answered].map.data);
            freeReplyObject(reply);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return ok;
}
