#include "notify/keeper.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/wire.h"

#define BATCH_SUBJECTS 1000
#define RETRY_MS 1000
#define HURRY_MS 3000

/* Time enough to learn from Kafka whether this replica was replaced. If not, it takes the channel back. */
#define OUTVOTED_MS 5000

#define PRELUDE "local owner, born, hurry, subjects = unpack(KEYS)\n"

/* ARGV: token, now. Returns when the channel first ran, and 1 if that is now. */
static const char claim_script[] = PRELUDE "redis.call('SET', owner, ARGV[1])\n"
                                           "local new = redis.call('SETNX', born, ARGV[2])\n"
                                           "return {tonumber(redis.call('GET', born)) or 0, new}\n";

static const char check_script[] =
    PRELUDE "return {redis.call('GET', owner) == ARGV[1] and 1 or 0, redis.call('EXISTS', owner),\n"
            "        redis.call('EXISTS', hurry)}\n";

/* ARGV: token, then keys and values. Returns 0 if the token is not the owner's. */
static const char save_script[] =
    PRELUDE "if redis.call('GET', owner) ~= ARGV[1] then return 0 end\n"
            "for i = 2, #ARGV, 2 do\n"
            "  if ARGV[i + 1] == '' then redis.call('HDEL', subjects, ARGV[i])\n"
            "  else redis.call('HSET', subjects, ARGV[i], ARGV[i + 1]) end\n"
            "end\n"
            "return 1\n";

static void add_key(const sleet_keeper *keeper, sleet_command *command, const char *part)
{
    sleet_command_addf(command, SLEET_NOTIFY_KEY "channel:%s:%s", keeper->topology, keeper->channel, part);
}

static sleet_command begin(const sleet_keeper *keeper, const char *script)
{
    static const char *const parts[] = {"owner", "born", "hurry", "subjects"};
    sleet_command command = {0};
    sleet_command_add_words(&command, "EVAL");
    sleet_command_add(&command, sleet_str_of(script));
    sleet_command_addf(&command, "%zu", SLEET_COUNT(parts));
    for (size_t i = 0; i < SLEET_COUNT(parts); i++)
        add_key(keeper, &command, parts[i]);
    sleet_command_addf(&command, "%016" PRIx64, keeper->token);
    return command;
}

static redisReply *call(sleet_keeper *keeper, sleet_command *command, sleet_error *err)
{
    return sleet_link_call(sleet_incidents_link(keeper->incidents), command, err);
}

static void note_failure(sleet_keeper *keeper, const sleet_error *err)
{
    if (!keeper->failing)
        sleet_log(SLEET_LOG_WARN, "channel %s: planning without Redis, so a restart may repeat messages: %s",
                  keeper->channel, err->message);
    keeper->failing = true;
    keeper->retry_ms = sleet_steady_ms() + RETRY_MS;
}

static bool claim(sleet_keeper *keeper, sleet_error *err)
{
    sleet_command command = begin(keeper, claim_script);
    sleet_command_addf(&command, "%" PRId64, keeper->situation.born_ms);
    redisReply *reply = call(keeper, &command, err);
    if (!reply)
        return false;
    keeper->situation.born_ms = reply->element[0]->integer;
    keeper->is_new = reply->element[1]->integer;
    keeper->claimed = true;
    keeper->outvoted = false;
    freeReplyObject(reply);
    return true;
}

static bool load(sleet_keeper *keeper, sleet_error *err)
{
    size_t damaged = 0;
    uint64_t cursor = 0;
    do {
        sleet_command command = {0};
        sleet_command_add_words(&command, "HSCAN");
        add_key(keeper, &command, "subjects");
        sleet_command_addf(&command, "%" PRIu64, cursor);
        sleet_command_add_words(&command, "COUNT");
        sleet_command_addf(&command, "%d", BATCH_SUBJECTS);
        redisReply *reply = call(keeper, &command, err);
        if (!reply)
            return false;
        cursor = strtoull(reply->element[0]->str, NULL, 10);
        const redisReply *pairs = reply->element[1];
        for (size_t i = 0; i + 1 < pairs->elements; i += 2)
            damaged += !sleet_planner_restore(keeper->planner, sleet_reply_str(pairs->element[i]),
                                              sleet_reply_str(pairs->element[i + 1]));
        freeReplyObject(reply);
    } while (cursor);
    if (damaged)
        sleet_log(SLEET_LOG_WARN,
                  "channel %s: what it knew of %zu incidents is damaged, so they may be told again",
                  keeper->channel, damaged);
    keeper->loaded = true;
    return true;
}

static bool check(sleet_keeper *keeper, sleet_error *err)
{
    sleet_command command = begin(keeper, check_script);
    redisReply *reply = call(keeper, &command, err);
    if (!reply)
        return false;
    if (keeper->claimed && !reply->element[0]->integer) {
        /* With no owner at all, Redis has lost its data. */
        keeper->claimed = false;
        keeper->outvoted = reply->element[1]->integer;
        keeper->retry_ms = sleet_steady_ms() + (keeper->outvoted ? OUTVOTED_MS : 0);
        sleet_planner_unsave(keeper->planner);
    }
    keeper->situation.hurry = reply->element[2]->integer;
    freeReplyObject(reply);
    return true;
}

static void open_planner(sleet_keeper *keeper)
{
    keeper->situation.controls = &keeper->controls;
    keeper->situation.born_ms = keeper->situation.old_ms = keeper->situation.now_ms;
    keeper->planner = sleet_planner_new(&keeper->situation);
    keeper->token = sleet_random();
    keeper->claimed = keeper->loaded = keeper->outvoted = false;
    keeper->refreshed_ms = keeper->retry_ms = 0;
}

/* A full Redis refuses a claim, but can still be read. */
static void ask_redis(sleet_keeper *keeper)
{
    sleet_error err;
    bool may_claim = !keeper->claimed && sleet_steady_ms() >= keeper->retry_ms;
    if (may_claim && !claim(keeper, &err)) {
        keeper->outvoted = false;
        note_failure(keeper, &err);
    }
    if (!check(keeper, &err) || !sleet_incidents_controls(keeper->incidents, &keeper->controls, &err) ||
        (!keeper->loaded && !load(keeper, &err))) {
        keeper->situation.hurry = false;
        note_failure(keeper, &err);
    }
}

void sleet_keeper_refresh(sleet_keeper *keeper, int64_t fresh_ms)
{
    keeper->situation.now_ms = sleet_wall_ms();
    if (!keeper->planner)
        open_planner(keeper);
    if (sleet_steady_ms() - keeper->refreshed_ms < (keeper->failing ? RETRY_MS : fresh_ms))
        return;
    uint64_t revision = keeper->controls.revision;
    bool hurry = keeper->situation.hurry;
    ask_redis(keeper);
    keeper->refreshed_ms = sleet_steady_ms();
    keeper->situation.now_ms = sleet_wall_ms();
    if (revision != keeper->controls.revision || hurry != keeper->situation.hurry)
        sleet_planner_review(keeper->planner);
}

/* Returns whether to go on. */
static bool save_some(sleet_keeper *keeper, sleet_buf *changes)
{
    size_t count = sleet_planner_changes(keeper->planner, BATCH_SUBJECTS, changes);
    if (count == 0)
        return false;
    sleet_command command = begin(keeper, save_script);
    for (wire_reader reader = wire_read(sleet_buf_str(changes)); reader.left;)
        sleet_command_add(&command, wire_get_str(&reader));
    sleet_error err;
    redisReply *reply = call(keeper, &command, &err);
    bool saved = reply && reply->integer;
    if (!reply)
        note_failure(keeper, &err);
    if (saved)
        sleet_planner_saved(keeper->planner, count);
    if (saved && keeper->failing)
        sleet_log(SLEET_LOG_INFO, "channel %s: Redis is back", keeper->channel);
    keeper->failing = keeper->failing && !saved;
    freeReplyObject(reply);
    return saved;
}

void sleet_keeper_save(sleet_keeper *keeper)
{
    if (!keeper->planner || !keeper->claimed || sleet_steady_ms() < keeper->retry_ms)
        return;
    sleet_buf changes = {0};
    while (save_some(keeper, &changes))
        changes.len = 0;
    sleet_buf_free(&changes);
}

void sleet_keeper_hurry(sleet_keeper *keeper)
{
    sleet_command command = {0};
    sleet_error err;
    sleet_command_add_words(&command, "SET");
    add_key(keeper, &command, "hurry");
    sleet_command_add_words(&command, "1 PX");
    sleet_command_addf(&command, "%d", HURRY_MS);
    freeReplyObject(call(keeper, &command, &err));
}

void sleet_keeper_release(sleet_keeper *keeper)
{
    sleet_planner_free(keeper->planner);
    keeper->planner = NULL;
}
