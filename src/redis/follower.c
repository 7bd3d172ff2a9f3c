#include "redis/follower.h"

#include <inttypes.h>
#include <stdlib.h>

#include "redis/command.h"
#include "redis/packing.h"
#include "redis/scripts.h"
#include "runtime/cursor.h"

#define PAGE_BYTES (4 << 20)
#define PAGE_FIELDS 1000

/* How far one shard's list of blobs has been read. */
typedef struct place {
    uint64_t token; /* Under another, the list may have been rolled back. */
    uint64_t first;
    uint64_t next;
    bool known;
} place;

struct sleet_follower {
    char *name;
    sleet_redis *redis;
    place *places;
    size_t place_count;
    sleet_buf blob;
};

sleet_follower *sleet_follower_new(const char *url, const char *name, sleet_error *err)
{
    sleet_redis *redis = sleet_redis_new(url, err);
    if (!redis)
        return NULL;
    sleet_follower *follower = sleet_alloc(1, sizeof *follower);
    follower->name = sleet_format("%s", name);
    follower->redis = redis;
    return follower;
}

void sleet_follower_free(sleet_follower *follower)
{
    if (!follower)
        return;
    sleet_redis_free(follower->redis);
    sleet_buf_free(&follower->blob);
    free(follower->places);
    free(follower->name);
    free(follower);
}

bool sleet_follower_count_shards(sleet_follower *follower, int32_t *count, sleet_error *err)
{
    sleet_command command = {0};
    sleet_command_add_words(&command, "GET");
    sleet_command_addf(&command, LAYOUT_KEY, follower->name);
    redisReply *reply = sleet_command_call(&command, follower->redis, err);
    if (!reply)
        return false;
    *count = reply->type == REDIS_REPLY_STRING ? sleet_layout_homes(reply->str) : 0;
    freeReplyObject(reply);
    return true;
}

void sleet_follower_rewind(sleet_follower *follower)
{
    follower->place_count = 0;
}

static place *place_of(sleet_follower *follower, int32_t shard)
{
    for (; follower->place_count <= (size_t)shard; follower->place_count++) {
        follower->places = sleet_realloc(follower->places, follower->place_count + 1, sizeof(place));
        follower->places[follower->place_count] = (place){0};
    }
    return &follower->places[shard];
}

/* Finds which blobs the list holds. */
static bool read_extent(int32_t shard, redisReply *const *head, place *extent, sleet_error *err)
{
    sleet_str cursor = sleet_reply_str(head[FOLLOW_CURSOR]);
    *extent = (place){.token = sleet_reply_number(head[FOLLOW_TOKEN])};
    if (cursor.len == 0)
        return true;
    if (!sleet_unseal(&cursor, shard, "cursor", err))
        return false;
    wire_reader reader = wire_read(cursor);
    sleet_cursor_get(&reader, sleet_reply_number(head[FOLLOW_HEAD]), &(sleet_cursor){0});
    extent->first = wire_get_varint(&reader);
    extent->next = wire_get_varint(&reader);
    return !reader.failed || sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("unreadable summary"));
}

static bool read_blob(sleet_follower *follower, int32_t shard, const redisReply *packed,
                      sleet_follow_fn *on_key, void *context, sleet_error *err)
{
    if (!sleet_unpack(sleet_reply_str(packed), &follower->blob, err))
        return false;
    sleet_str blob = sleet_buf_str(&follower->blob);
    if (!sleet_unseal(&blob, shard, "list of changes", err))
        return false;
    wire_reader reader = wire_read(blob);
    if (wire_get_varint(&reader) != follower->places[shard].next++)
        wire_fail(&reader);
    for (sleet_stored_key key = {0}; sleet_stored_next(&reader, &key);)
        on_key(context, &key);
    return !reader.failed || sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("unreadable changes"));
}

static redisReply *ask_for_page(sleet_follower *follower, int32_t shard, const place *at, sleet_error *err)
{
    sleet_command command = {0};
    sleet_command_add_words(&command, "EVAL");
    sleet_command_add(&command, sleet_str_of(follow_script));
    sleet_command_add_words(&command, "2");
    sleet_command_addf(&command, SHARD_KEY, follower->name, shard, "head");
    sleet_command_addf(&command, SHARD_KEY, follower->name, shard, "changes");
    sleet_command_addf(&command, "%" PRIu64, at->token);
    sleet_command_addf(&command, "%" PRIu64, at->next - at->first);
    sleet_command_addf(&command, "%d", PAGE_BYTES);
    return sleet_command_call(&command, follower->redis, err);
}

bool sleet_follower_poll(sleet_follower *follower, int32_t shard, sleet_follow_fn *on_key, void *context,
                         sleet_followed *result, sleet_error *err)
{
    place *at = place_of(follower, shard);
    *result = (sleet_followed){0};
    bool ok = true;
    for (bool more = true; ok && more;) {
        place extent = {0};
        redisReply *reply = ask_for_page(follower, shard, at, err);
        ok = reply && read_extent(shard, reply->element, &extent, err);
        /* The page was asked for by position, so it is of no use if the list has been trimmed since. */
        bool aimed = extent.token == at->token && extent.first == at->first;
        if (!at->known || extent.token != at->token || at->next < extent.first || at->next > extent.next) {
            *at = (place){extent.token, extent.first, extent.first, true};
            result->whole = true;
            aimed = false;
        }
        at->first = extent.first;
        for (size_t i = FOLLOW_BLOBS; ok && aimed && i < reply->elements; i++)
            ok = read_blob(follower, shard, reply->element[i], on_key, context, err);
        more = at->next < extent.next;
        if (ok && more && aimed && reply->elements == FOLLOW_BLOBS)
            ok = sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("some of its changes are missing"));
        result->checkpoint_ms = ok ? (int64_t)sleet_reply_number(reply->element[FOLLOW_AT]) : 0;
        freeReplyObject(reply);
    }
    sleet_buf_free(&follower->blob);
    if (!ok)
        *at = (place){0};
    return ok || sleet_error_prefix(err, "shard %d", shard);
}

bool sleet_follower_read_archive(sleet_follower *follower, int32_t shard, const char *bolt, sleet_str key,
                                 int64_t first, int64_t last, sleet_archived_fn *on_value, void *context,
                                 sleet_error *err)
{
    sleet_buf *fields = sleet_alloc(PAGE_FIELDS, sizeof *fields);
    bool ok = true;
    for (; ok && first <= last; first += PAGE_FIELDS) {
        sleet_command command = {0};
        sleet_command_add_words(&command, "HMGET");
        sleet_command_addf(&command, SHARD_KEY, follower->name, shard, "archive");
        for (int64_t i = 0; i < PAGE_FIELDS && first + i <= last; i++) {
            fields[i].len = 0;
            sleet_archive_field(&fields[i], bolt, first + i, key);
            sleet_command_add(&command, sleet_buf_str(&fields[i]));
        }
        redisReply *reply = sleet_command_call(&command, follower->redis, err);
        ok = reply != NULL;
        for (size_t i = 0; ok && i < reply->elements; i++) {
            sleet_str value = sleet_reply_str(reply->element[i]);
            if (value.len && (ok = sleet_archive_check(shard, sleet_buf_str(&fields[i]), &value, err)))
                on_value(context, first + (int64_t)i, value);
        }
        freeReplyObject(reply);
    }
    for (size_t i = 0; i < PAGE_FIELDS; i++)
        sleet_buf_free(&fields[i]);
    free(fields);
    return ok;
}
