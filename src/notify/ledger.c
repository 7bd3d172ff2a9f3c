#include "notify/ledger.h"

#include <inttypes.h>
#include <stdlib.h>

#include <xxhash.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/wire.h"
#include "notify/deadline.h"
#include "redis/connection.h"

#define KEY_VERSION "v1"
#define TTL_SECONDS "604800"
#define RECENT_ENTRIES 4096
#define PATIENCE_MS 1000
#define RETRY_MS 1000
#define EXIT_MS 100

struct sleet_ledger {
    /* The thread's own. It frees the ledger, since it may be stuck on Redis for longer than anyone waits. */
    sleet_redis *redis;
    char *topology;
    char *channel;

    pthread_t thread;
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    bool closing;
    bool unreadable;
    bool unwritable;
    int64_t retry_at_ms;

    sleet_digest question;
    uint64_t asked;
    uint64_t answered;
    bool answer;

    sleet_digest recent[RECENT_ENTRIES]; /* A ring. */
    uint64_t added;
    uint64_t written;
};

sleet_digest sleet_digest_of(const sleet_str *parts, size_t count)
{
    sleet_buf joined = {0};
    for (size_t i = 0; i < count; i++) {
        wire_put_word(&joined, parts[i].len);
        sleet_buf_append(&joined, parts[i].data, parts[i].len);
    }
    XXH128_hash_t hash = XXH3_128bits(joined.data, joined.len);
    sleet_buf_free(&joined);
    return (sleet_digest){hash.high64, hash.low64};
}

/* SET or EXISTS, with the lock released meanwhile. */
static redisReply *call(sleet_ledger *ledger, bool write, sleet_digest identity, sleet_error *err)
{
    pthread_mutex_unlock(&ledger->lock);
    char *key = sleet_format("%s:notified:" KEY_VERSION ":%016" PRIx64 "%016" PRIx64, ledger->topology,
                             identity.high, identity.low);
    const sleet_str command[] = {sleet_str_of(write ? "SET" : "EXISTS"), sleet_str_of(key), sleet_str_of("1"),
                                 sleet_str_of("EX"), sleet_str_of(TTL_SECONDS)};
    size_t count = write ? SLEET_COUNT(command) : 2;
    redisReply *reply = sleet_redis_call(ledger->redis, command, count, err);
    /* An idle connection may have been closed long ago, which says nothing about Redis now. */
    if (!reply)
        reply = sleet_redis_call(ledger->redis, command, count, err);
    free(key);
    pthread_mutex_lock(&ledger->lock);
    return reply;
}

/* `cause` is NULL for a success. Logs only changes. */
static void note_health(sleet_ledger *ledger, bool *faulty, const char *cause)
{
    bool was_faulty = ledger->unreadable || ledger->unwritable;
    *faulty = cause != NULL;
    if (cause)
        ledger->retry_at_ms = sleet_steady_ms() + RETRY_MS;
    if (cause && !was_faulty)
        sleet_log(SLEET_LOG_WARN, "channel %s: sending without the ledger, so a message may repeat: %s",
                  ledger->channel, cause);
    else if (was_faulty && !ledger->unreadable && !ledger->unwritable)
        sleet_log(SLEET_LOG_INFO, "channel %s: the ledger is back", ledger->channel);
    pthread_cond_broadcast(&ledger->changed);
}

static void answer_question(sleet_ledger *ledger)
{
    uint64_t asked = ledger->asked;
    sleet_error err;
    redisReply *reply = call(ledger, false, ledger->question, &err);
    ledger->answer = reply && reply->integer == 1;
    ledger->answered = asked;
    note_health(ledger, &ledger->unreadable, reply ? NULL : err.message);
    freeReplyObject(reply);
}

static void write_oldest(sleet_ledger *ledger)
{
    if (ledger->added - ledger->written > RECENT_ENTRIES)
        ledger->written = ledger->added - RECENT_ENTRIES;
    sleet_error err;
    redisReply *reply = call(ledger, true, ledger->recent[ledger->written % RECENT_ENTRIES], &err);
    if (reply)
        ledger->written++;
    note_health(ledger, &ledger->unwritable, reply ? NULL : err.message);
    freeReplyObject(reply);
}

static void destroy(sleet_ledger *ledger)
{
    pthread_cond_destroy(&ledger->changed);
    pthread_mutex_destroy(&ledger->lock);
    sleet_redis_free(ledger->redis);
    free(ledger->topology);
    free(ledger->channel);
    free(ledger);
}

static void *serve(void *argument)
{
    sleet_ledger *ledger = argument;
    pthread_mutex_lock(&ledger->lock);
    while (!ledger->closing) {
        bool faulty = ledger->unreadable || ledger->unwritable;
        bool may_retry = !faulty || sleet_steady_ms() >= ledger->retry_at_ms;
        bool must_write = ledger->written < ledger->added;
        /* A full Redis still answers questions. The last question doubles as the probe of a dead one. */
        if (ledger->unreadable ? may_retry : ledger->answered < ledger->asked)
            answer_question(ledger);
        else if (must_write && may_retry)
            write_oldest(ledger);
        else if (faulty)
            sleet_wait_until(&ledger->changed, &ledger->lock, ledger->retry_at_ms);
        else
            pthread_cond_wait(&ledger->changed, &ledger->lock);
    }
    pthread_mutex_unlock(&ledger->lock);
    destroy(ledger);
    return NULL;
}

sleet_ledger *sleet_ledger_new(const char *redis_url, const char *topology, const char *channel,
                               sleet_error *err)
{
    sleet_redis *redis = sleet_redis_new(redis_url, err);
    if (!redis)
        return NULL;
    sleet_ledger *ledger = sleet_alloc(1, sizeof *ledger);
    ledger->redis = redis;
    ledger->topology = sleet_format("%s", topology);
    ledger->channel = sleet_format("%s", channel);
    pthread_mutex_init(&ledger->lock, NULL);
    pthread_cond_init(&ledger->changed, NULL);
    if (pthread_create(&ledger->thread, NULL, serve, ledger) == 0)
        return ledger;
    destroy(ledger);
    sleet_fail(err, SLEET_ERR_FATAL, "cannot start the ledger's thread");
    return NULL;
}

static bool is_recent(const sleet_ledger *ledger, sleet_digest identity)
{
    for (size_t i = 0; i < RECENT_ENTRIES && i < ledger->added; i++)
        if (sleet_digest_equal(ledger->recent[i], identity))
            return true;
    return false;
}

static bool ask(sleet_ledger *ledger, sleet_digest identity)
{
    int64_t deadline_ms = sleet_steady_ms() + PATIENCE_MS;
    ledger->question = identity;
    ledger->asked++;
    pthread_cond_broadcast(&ledger->changed);
    while (ledger->answered < ledger->asked && sleet_wait_until(&ledger->changed, &ledger->lock, deadline_ms))
        continue;
    if (ledger->answered == ledger->asked)
        return ledger->answer;
    note_health(ledger, &ledger->unreadable, "Redis did not answer in time");
    return false;
}

bool sleet_ledger_has(sleet_ledger *ledger, sleet_digest identity)
{
    pthread_mutex_lock(&ledger->lock);
    bool has = is_recent(ledger, identity) || (!ledger->unreadable && ask(ledger, identity));
    pthread_mutex_unlock(&ledger->lock);
    return has;
}

void sleet_ledger_add(sleet_ledger *ledger, sleet_digest identity)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->recent[ledger->added++ % RECENT_ENTRIES] = identity;
    pthread_cond_broadcast(&ledger->changed);
    pthread_mutex_unlock(&ledger->lock);
}

void sleet_ledger_flush(sleet_ledger *ledger)
{
    int64_t deadline_ms = sleet_steady_ms() + PATIENCE_MS;
    pthread_mutex_lock(&ledger->lock);
    ledger->retry_at_ms = 0;
    pthread_cond_broadcast(&ledger->changed);
    while (ledger->written < ledger->added && sleet_wait_until(&ledger->changed, &ledger->lock, deadline_ms))
        continue;
    pthread_mutex_unlock(&ledger->lock);
}

void sleet_ledger_free(sleet_ledger *ledger)
{
    if (!ledger)
        return;
    pthread_t thread = ledger->thread;
    pthread_mutex_lock(&ledger->lock);
    ledger->closing = true;
    pthread_cond_broadcast(&ledger->changed);
    pthread_mutex_unlock(&ledger->lock);
    sleet_join_by(thread, sleet_steady_ms() + EXIT_MS);
}
