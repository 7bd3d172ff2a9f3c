#include "delivery/ledger.h"

#include <inttypes.h>
#include <stdlib.h>

#include <xxhash.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/wait.h"
#include "base/wire.h"
#include "redis/command.h"

#define KEY_VERSION "v1"
#define RECENT_ENTRIES 4096
#define PATIENCE_MS 1000
#define RETRY_MS 1000
#define EXIT_MS 100

struct batch {
    sleet_digest identities[SLEET_LEDGER_BATCH];
    size_t count;
};

struct sleet_ledger {
    /* The thread's own. It frees the ledger, since it may be stuck on Redis for longer than anyone waits. */
    sleet_redis *redis;
    char *topology;
    char *name;
    int64_t remember_ms;

    pthread_t thread;
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    bool closing;
    bool unreadable;
    bool unwritable;
    int64_t retry_at_ms;

    struct batch question;
    uint64_t asked;
    uint64_t answered;
    bool answer[SLEET_LEDGER_BATCH];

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

static void add_key(const sleet_ledger *ledger, sleet_command *command, sleet_digest identity)
{
    sleet_command_addf(command, "%s:notified:" KEY_VERSION ":%016" PRIx64 "%016" PRIx64, ledger->topology,
                       identity.high, identity.low);
}

/* A command for each key, as a cluster keeps them apart. */
static bool read_batch(sleet_ledger *ledger, const struct batch *batch, bool *found, sleet_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < batch->count; i++) {
        sleet_command command = {0};
        sleet_command_add_words(&command, "EXISTS");
        add_key(ledger, &command, batch->identities[i]);
        ok = sleet_command_send(&command, ledger->redis, err);
    }
    for (size_t i = 0; ok && i < batch->count; i++) {
        redisReply *reply = sleet_redis_receive(ledger->redis, err);
        ok = reply != NULL;
        found[i] = ok && reply->integer;
        freeReplyObject(reply);
    }
    return ok;
}

static bool write_batch(sleet_ledger *ledger, const struct batch *batch, sleet_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < batch->count; i++) {
        sleet_command command = {0};
        sleet_command_add_words(&command, "SET");
        add_key(ledger, &command, batch->identities[i]);
        sleet_command_add_words(&command, "1 PX");
        sleet_command_addf(&command, "%" PRId64, ledger->remember_ms);
        ok = sleet_command_send(&command, ledger->redis, err);
    }
    for (size_t i = 0; ok && i < batch->count; i++) {
        redisReply *reply = sleet_redis_receive(ledger->redis, err);
        ok = reply != NULL;
        freeReplyObject(reply);
    }
    return ok;
}

/* Reads into `found`, or writes if that is NULL, with the lock released meanwhile. */
static bool call(sleet_ledger *ledger, const struct batch *batch, bool *found, sleet_error *err)
{
    pthread_mutex_unlock(&ledger->lock);
    bool ok = false;
    /* An idle connection may have been closed long ago, which says nothing about Redis now. */
    for (int attempt = 0; !ok && attempt < 2; attempt++)
        ok = found ? read_batch(ledger, batch, found, err) : write_batch(ledger, batch, err);
    pthread_mutex_lock(&ledger->lock);
    return ok;
}

/* `cause` is NULL for a success. Logs only changes. */
static void note_health(sleet_ledger *ledger, bool *faulty, const char *cause)
{
    bool was_faulty = ledger->unreadable || ledger->unwritable;
    *faulty = cause != NULL;
    if (cause)
        ledger->retry_at_ms = sleet_steady_ms() + RETRY_MS;
    if (cause && !was_faulty)
        sleet_log(SLEET_LOG_WARN, "%s: sending without the ledger, so a message may repeat: %s", ledger->name,
                  cause);
    else if (was_faulty && !ledger->unreadable && !ledger->unwritable)
        sleet_log(SLEET_LOG_INFO, "%s: the ledger is back", ledger->name);
    pthread_cond_broadcast(&ledger->changed);
}

static void answer_question(sleet_ledger *ledger)
{
    uint64_t asked = ledger->asked;
    const struct batch question = ledger->question;
    bool found[SLEET_LEDGER_BATCH] = {0};
    sleet_error err;
    bool ok = call(ledger, &question, found, &err);
    memcpy(ledger->answer, found, sizeof found);
    ledger->answered = asked;
    note_health(ledger, &ledger->unreadable, ok ? NULL : err.message);
}

static void write_oldest(sleet_ledger *ledger)
{
    if (ledger->added - ledger->written > RECENT_ENTRIES)
        ledger->written = ledger->added - RECENT_ENTRIES;
    struct batch batch = {0};
    for (uint64_t at = ledger->written; at < ledger->added && batch.count < SLEET_LEDGER_BATCH; at++)
        batch.identities[batch.count++] = ledger->recent[at % RECENT_ENTRIES];
    sleet_error err;
    bool ok = call(ledger, &batch, NULL, &err);
    if (ok)
        ledger->written += batch.count;
    note_health(ledger, &ledger->unwritable, ok ? NULL : err.message);
}

static void destroy(sleet_ledger *ledger)
{
    pthread_cond_destroy(&ledger->changed);
    pthread_mutex_destroy(&ledger->lock);
    sleet_redis_free(ledger->redis);
    free(ledger->topology);
    free(ledger->name);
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

sleet_ledger *sleet_ledger_new(const char *redis_url, const char *topology, const char *name,
                               int64_t remember_ms, sleet_error *err)
{
    sleet_redis *redis = sleet_redis_new(redis_url, err);
    if (!redis)
        return NULL;
    sleet_ledger *ledger = sleet_alloc(1, sizeof *ledger);
    ledger->redis = redis;
    ledger->topology = sleet_format("%s", topology);
    ledger->name = sleet_format("%s", name);
    ledger->remember_ms = remember_ms;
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

/* Returns whether Redis's answer came. */
static bool ask(sleet_ledger *ledger, const sleet_digest *identities, size_t count)
{
    int64_t deadline_ms = sleet_steady_ms() + PATIENCE_MS;
    memcpy(ledger->question.identities, identities, count * sizeof *identities);
    ledger->question.count = count;
    ledger->asked++;
    pthread_cond_broadcast(&ledger->changed);
    while (ledger->answered < ledger->asked && sleet_wait_until(&ledger->changed, &ledger->lock, deadline_ms))
        continue;
    if (ledger->answered == ledger->asked)
        return true;
    note_health(ledger, &ledger->unreadable, "Redis did not answer in time");
    return false;
}

void sleet_ledger_find(sleet_ledger *ledger, const sleet_digest *identities, size_t count, bool *found)
{
    pthread_mutex_lock(&ledger->lock);
    bool answered = !ledger->unreadable && ask(ledger, identities, count);
    for (size_t i = 0; i < count; i++)
        found[i] = (answered && ledger->answer[i]) || is_recent(ledger, identities[i]);
    pthread_mutex_unlock(&ledger->lock);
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
