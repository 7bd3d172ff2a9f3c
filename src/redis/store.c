#include "redis/store.h"

#include <inttypes.h>
#include <stdlib.h>

#include "redis/command.h"
#include "redis/maps.h"
#include "redis/packing.h"
#include "redis/scripts.h"

/* A page of blobs aims at this size, as Redis is blocked while it copies one. */
#define PAGE_BYTES (4 << 20)
#define PAGE_BLOBS_MAX 32
#define PIPELINE_BYTES (1 << 20)

#define WRONG_TYPE SLEET_DAMAGED("a Redis key has the wrong type")

typedef struct redis_store {
    sleet_store interface;
    const char *name;
    sleet_redis *redis;
    sleet_redis_maps *maps; /* Workers read while the committer writes. */
} redis_store;

static void add_key(sleet_command *command, const redis_store *store, int32_t shard, const char *part)
{
    sleet_command_addf(command, SHARD_KEY, store->name, shard, part);
}

static sleet_command script_command_with(const redis_store *store, const char *script, int32_t shard,
                                         uint64_t token, const sleet_str *more_keys, size_t count)
{
    sleet_command command = {0};
    sleet_command_add_words(&command, "EVAL");
    sleet_command_add(&command, sleet_str_of(script));
    sleet_command_addf(&command, "%zu", 3 + count);
    add_key(&command, store, shard, "head");
    add_key(&command, store, shard, "changes");
    add_key(&command, store, shard, "archive");
    for (size_t i = 0; i < count; i++)
        sleet_command_add(&command, more_keys[i]);
    sleet_command_addf(&command, "%" PRIu64, token);
    return command;
}

static sleet_command script_command(const redis_store *store, const char *script, int32_t shard,
                                    uint64_t token)
{
    return script_command_with(store, script, shard, token, NULL, 0);
}

/* Turns a script's refusal into an error. */
static redisReply *receive_result(sleet_redis *redis, sleet_error *err)
{
    redisReply *reply = sleet_redis_receive(redis, err);
    if (!reply && err->kind == SLEET_ERR_FATAL)
        sleet_fail(err, SLEET_ERR_FATAL, WRONG_TYPE);
    if (!reply || reply->type != REDIS_REPLY_INTEGER || reply->integer == SCRIPT_DONE)
        return reply;
    if (reply->integer == SCRIPT_FENCED)
        sleet_fail(err, SLEET_ERR_RETRY, "Redis refused: another replica took the shard, or Redis lost data");
    else if (reply->integer == SCRIPT_NOT_A_HASH)
        sleet_fail(err, SLEET_ERR_CONFIG,
                   "a bolt stores to a Redis key that is not a hash: name another, or delete it");
    else
        sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("parts of it are missing from Redis"));
    freeReplyObject(reply);
    return NULL;
}

static redisReply *call_script(redis_store *store, sleet_command *command, sleet_error *err)
{
    return sleet_command_send(command, store->redis, err) ? receive_result(store->redis, err) : NULL;
}

static void append_reply(sleet_buf *buf, const redisReply *reply)
{
    sleet_str text = sleet_reply_str(reply);
    sleet_buf_append(buf, text.data, text.len);
}

/* INFO, because hosted services often disable CONFIG. */
static bool check_eviction(sleet_redis *redis, void *unused, sleet_error *err)
{
    (void)unused;
    static const char label[] = "maxmemory_policy:";
    sleet_command command = {0};
    sleet_command_add_words(&command, "INFO memory");
    redisReply *reply = sleet_command_call(&command, redis, err);
    if (!reply)
        return false;
    const char *found = reply->type == REDIS_REPLY_STRING ? strstr(reply->str, label) : NULL;
    sleet_str policy = sleet_str_of("noeviction");
    if (found)
        policy = (sleet_str){found + strlen(label), strcspn(found + strlen(label), "\r\n")};
    bool ok = sleet_str_equal(policy, sleet_str_of("noeviction")) ||
              sleet_fail(err, SLEET_ERR_CONFIG,
                         "Redis has maxmemory-policy %.*s, which could drop state; set it to noeviction",
                         (int)policy.len, policy.data);
    freeReplyObject(reply);
    return ok;
}

static bool prepare(sleet_store *self, sleet_str layout, sleet_str outdated, sleet_buf *stored_layout,
                    sleet_error *err)
{
    redis_store *store = (redis_store *)self;
    if (!sleet_redis_each_master(store->redis, check_eviction, NULL, err))
        return false;
    sleet_command command = {0};
    sleet_command_add_words(&command, "EVAL");
    sleet_command_add(&command, sleet_str_of(layout_script));
    sleet_command_add_words(&command, "1");
    sleet_command_addf(&command, LAYOUT_KEY, store->name);
    sleet_command_add(&command, layout);
    sleet_command_add(&command, outdated);
    redisReply *reply = call_script(store, &command, err);
    if (!reply)
        return false;
    append_reply(stored_layout, reply);
    freeReplyObject(reply);
    return true;
}

static bool take(sleet_store *self, int32_t shard, uint64_t token, sleet_stored *stored, sleet_error *err)
{
    redis_store *store = (redis_store *)self;
    /* After a fail-over, the archive must not be read from the old master while the new one takes writes. */
    sleet_redis_maps_close(store->maps);
    sleet_command command = script_command(store, take_script, shard, token);
    redisReply *reply = call_script(store, &command, err);
    if (!reply)
        return false;
    stored->previous_token = sleet_reply_number(reply->element[0]);
    stored->head = sleet_reply_number(reply->element[1]);
    append_reply(&stored->cursor, reply->element[2]);

    /* Writes compare the head as text, so any other spelling would be refused for ever. */
    char *spelling = sleet_format("%" PRIu64, stored->head);
    bool ok = reply->element[1]->type == REDIS_REPLY_NIL ||
              (stored->head && sleet_str_equal(sleet_reply_str(reply->element[1]), sleet_str_of(spelling))) ||
              sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("its head is not a checkpoint's number"));
    sleet_str outbox = sleet_reply_str(reply->element[3]);
    ok = ok &&
         (sleet_str_equal(outbox, sleet_str_of(NO_OUTBOX)) || sleet_unpack(outbox, &stored->outbox, err));
    free(spelling);
    freeReplyObject(reply);
    return ok;
}

static bool read_changes(sleet_store *self, int32_t shard, uint64_t token, uint64_t head,
                         sleet_blob_fn *on_blob, void *context, sleet_error *err)
{
    redis_store *store = (redis_store *)self;
    for (size_t from = 0, page = 2;;) {
        sleet_command command = script_command(store, read_changes_script, shard, token);
        sleet_command_addf(&command, "%" PRIu64, head);
        sleet_command_addf(&command, "%zu", from);
        sleet_command_addf(&command, "%zu", from + page - 1);
        redisReply *reply = call_script(store, &command, err);
        if (!reply)
            return false;

        bool ok = true;
        size_t count = reply->elements;
        size_t bytes = 0;
        sleet_buf blob = {0};
        for (size_t i = 0; ok && i < count; i++) {
            bytes += reply->element[i]->len;
            ok = sleet_unpack(sleet_reply_str(reply->element[i]), &blob, err) &&
                 on_blob(context, sleet_buf_str(&blob), err);
        }
        sleet_buf_free(&blob);
        freeReplyObject(reply);
        if (!ok || count < page)
            return ok;
        from += count;
        if (bytes > PAGE_BYTES)
            page = (page + 1) / 2;
        else if (page < PAGE_BLOBS_MAX && bytes < PAGE_BYTES / 2)
            page *= 2;
    }
}

/* Adds the arguments for those of the changes that are to one hash. */
static void add_changes(sleet_command *command, const sleet_shared_change *changes, size_t count,
                        sleet_str map)
{
    size_t set = 0;
    size_t deleted = 0;
    for (size_t i = 0; i < count; i++)
        if (sleet_str_equal(changes[i].map, map))
            ++*(changes[i].value.data ? &set : &deleted);
    sleet_command_addf(command, "%zu", set);
    sleet_command_addf(command, "%zu", deleted);
    for (size_t i = 0; set && i < count; i++) {
        if (!changes[i].value.data || !sleet_str_equal(changes[i].map, map))
            continue;
        sleet_command_add(command, changes[i].key);
        sleet_command_add(command, changes[i].value);
    }
    for (size_t i = 0; deleted && i < count; i++)
        if (!changes[i].value.data && sleet_str_equal(changes[i].map, map))
            sleet_command_add(command, changes[i].key);
}

static void add_archive(sleet_command *command, const sleet_buf *archive)
{
    sleet_buf changes = {0};
    for (wire_reader reader = wire_read(sleet_buf_str(archive)); reader.left;) {
        sleet_shared_change change = {.key = wire_get_str(&reader)};
        sleet_str value = wire_get_str(&reader);
        change.value = value.len ? value : (sleet_str){0};
        sleet_buf_append(&changes, &change, sizeof change);
    }
    add_changes(command, (sleet_shared_change *)changes.data, changes.len / sizeof(sleet_shared_change),
                (sleet_str){0});
    sleet_buf_free(&changes);
}

/* Appends each map's name once, and returns how many there are. */
static size_t list_maps(const sleet_shared_change *changes, size_t count, sleet_buf *names)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < found && !sleet_str_equal(((sleet_str *)names->data)[at], changes[i].map))
            at++;
        if (at == found)
            sleet_buf_append(names, &changes[i].map, sizeof(sleet_str));
        found += at == found;
    }
    return found;
}

static bool send_write(redis_store *store, const sleet_write *write, sleet_error *err)
{
    sleet_buf outbox = {0};
    sleet_buf changes = {0};
    sleet_pack(sleet_buf_str(&write->outbox), &outbox);
    sleet_pack(sleet_buf_str(&write->delta.changes), &changes);

    size_t shared_count = 0;
    sleet_shared_change *shared = sleet_shared_changes(sleet_buf_str(&write->delta.shared), &shared_count);
    sleet_buf names = {0};
    size_t map_count = list_maps(shared, shared_count, &names);
    const sleet_str *maps = (const sleet_str *)names.data;

    sleet_command command =
        script_command_with(store, write_script, write->shard, write->token, maps, map_count);
    sleet_command_addf(&command, "%" PRIu64, write->previous_head);
    sleet_command_addf(&command, "%" PRIu64, write->head);
    sleet_command_addf(&command, "%" PRId64, write->at_ms);
    sleet_command_add(&command, sleet_buf_str(&write->cursor));
    sleet_command_add(&command, outbox.len ? sleet_buf_str(&outbox) : sleet_str_of(NO_OUTBOX));
    sleet_command_add(&command, sleet_buf_str(&changes));
    sleet_command_addf(&command, "%zu", write->delta.spent_blobs);
    add_archive(&command, &write->delta.archive);
    for (size_t i = 0; i < map_count; i++)
        add_changes(&command, shared, shared_count, maps[i]);
    bool ok = sleet_command_send(&command, store->redis, err);
    free(shared);
    sleet_buf_free(&names);
    sleet_buf_free(&outbox);
    sleet_buf_free(&changes);
    return ok;
}

/* Reads every reply even after a refusal, so that none is left for a later command. */
static bool receive_results(redis_store *store, size_t count, sleet_error *err)
{
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        sleet_error later;
        redisReply *reply = receive_result(store->redis, ok ? err : &later);
        ok &= reply != NULL;
        freeReplyObject(reply);
    }
    return ok;
}

static bool write_shards(sleet_store *self, const sleet_write *writes, size_t count, sleet_error *err)
{
    redis_store *store = (redis_store *)self;
    size_t sent = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (!send_write(store, &writes[i], err))
            return false;
        sent++;
        /* hiredis holds a copy of the whole pipeline. */
        bytes += writes[i].outbox.len + writes[i].delta.changes.len + writes[i].delta.archive.len +
                 writes[i].delta.shared.len;
        if (bytes >= PIPELINE_BYTES || i + 1 == count) {
            if (!receive_results(store, sent, err))
                return false;
            sent = bytes = 0;
        }
    }
    return true;
}

static bool trim(sleet_store *self, const sleet_write *writes, size_t count, sleet_error *err)
{
    redis_store *store = (redis_store *)self;
    size_t sent = 0;
    for (size_t i = 0; i < count; i++) {
        if (!writes[i].outbox.len)
            continue;
        sleet_command command = script_command(store, trim_script, writes[i].shard, writes[i].token);
        sleet_command_addf(&command, "%" PRIu64, writes[i].head);
        if (!sleet_command_send(&command, store->redis, err))
            return false;
        sent++;
    }
    return receive_results(store, sent, err);
}

/* Needs no fence: whatever is computed from a stale answer, the next write refuses. */
static bool read_archive(void *context, int32_t shard, sleet_str field, sleet_buf *value, sleet_error *err)
{
    const redis_store *store = context;
    char *key = sleet_format(SHARD_KEY, store->name, shard, "archive");
    size_t before = value->len;
    bool found = false;
    bool ok = sleet_redis_maps_get(store->maps, sleet_str_of(key), field, value, &found, err);
    free(key);
    if (!ok)
        return err->kind == SLEET_ERR_FATAL && sleet_fail(err, SLEET_ERR_FATAL, WRONG_TYPE);
    /* An empty value must not pass for an absent one. */
    return !found || value->len > before ||
           sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("an archive value is empty"));
}

static bool read_shared(void *context, sleet_str map, sleet_str key, sleet_buf *value, bool *found,
                        sleet_error *err)
{
    return sleet_redis_maps_get(((redis_store *)context)->maps, map, key, value, found, err);
}

sleet_store *sleet_redis_store_new(const char *url, const char *name, sleet_error *err)
{
    sleet_redis *redis = sleet_redis_new(url, err);
    if (!redis)
        return NULL;
    redis_store *store = sleet_alloc(1, sizeof *store);
    store->interface =
        (sleet_store){prepare, take, read_changes, write_shards, trim, read_archive, read_shared};
    store->name = name;
    store->redis = redis;
    store->maps = sleet_redis_maps_new(url, err);
    return &store->interface;
}

void sleet_redis_store_free(sleet_store *self)
{
    redis_store *store = (redis_store *)self;
    if (!store)
        return;
    sleet_redis_maps_free(store->maps);
    sleet_redis_free(store->redis);
    free(store);
}

bool sleet_redis_store_describe(sleet_store *self, int32_t shard, sleet_shard_facts *facts, sleet_error *err)
{
    redis_store *store = (redis_store *)self;
    sleet_command command = {0};
    sleet_command_add_words(&command, "HMGET");
    add_key(&command, store, shard, "head");
    sleet_command_add_words(&command, "head at archived");
    *facts = (sleet_shard_facts){0};
    redisReply *reply = sleet_command_call(&command, store->redis, err);
    /* A damaged shard must not keep `sleet reset` from clearing it. */
    if (!reply)
        return err->kind == SLEET_ERR_FATAL;
    *facts = (sleet_shard_facts){sleet_reply_number(reply->element[0]),
                                 (int64_t)sleet_reply_number(reply->element[1]),
                                 sleet_reply_number(reply->element[2])};
    freeReplyObject(reply);
    return true;
}

bool sleet_redis_store_erase(sleet_store *self, sleet_error *err)
{
    redis_store *store = (redis_store *)self;
    char *pattern = sleet_format("%s:{[0-9]*}:*", store->name);
    sleet_buf keys = {0};
    bool ok = sleet_redis_scan(store->redis, pattern, &keys, err);
    /* A shard's keys go in one step, so that none is left in part, and the layout goes last. */
    sleet_buf_printf(&keys, LAYOUT_KEY "%c", store->name, 0);
    ok = ok && sleet_redis_unlink(store->redis, &keys, err);
    sleet_buf_free(&keys);
    free(pattern);
    return ok;
}
