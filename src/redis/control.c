#include "redis/control.h"

#include <inttypes.h>

#include "base/wire.h"
#include "redis/command.h"

#define LAYOUT_SUFFIX ":layout"

/* Calls `each(field, started, reading, figures)` for the live replicas and `gone(field)` for the others. */
#define VISIT_REPLICAS                                                                                       \
    "local time = redis.call('TIME')\n"                                                                      \
    "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"                                              \
    "local function visit(each, gone)\n"                                                                     \
    "  local all = redis.call('HGETALL', KEYS[1])\n"                                                         \
    "  for i = 1, #all, 2 do\n"                                                                              \
    "    local seen, started, reading, figures = all[i + 1]:match('^1 (%d+) (%d+) (%d) (.*)$')\n"            \
    "    if seen and now - seen <= 5000 then each(all[i], started, reading, figures)\n"                      \
    "    elseif seen then gone(all[i]) end\n"                                                                \
    "  end\n"                                                                                                \
    "end\n"

// clang-format off
static const char report_script[] =
    VISIT_REPLICAS
    "local since = now\n"
    "visit(function(field, started) if field == ARGV[1] then since = started end end,\n"
    "      function(field) redis.call('HDEL', KEYS[1], field) end)\n"
    "return redis.call('HSET', KEYS[1], ARGV[1], string.format('1 %d %d %d ', now, since, ARGV[2]) .. ARGV[3])\n";

static const char describe_script[] =
    VISIT_REPLICAS
    "local facts = {redis.call('HEXISTS', KEYS[1], 'inactive'), 0, 0, 0}\n"
    "visit(function(_, started, reading, figures)\n"
    "  facts[2], facts[3], facts[4] = facts[2] + 1, facts[3] + reading, math.max(facts[4], now - started)\n"
    "  facts[#facts + 1] = figures\n"
    "end, function() end)\n"
    "return facts\n";
// clang-format on

static sleet_command command_on(const char *verb, const char *script, const char *name)
{
    sleet_command command = {0};
    sleet_command_add_words(&command, verb);
    if (script) {
        sleet_command_add(&command, sleet_str_of(script));
        sleet_command_add_words(&command, "1");
    }
    sleet_command_addf(&command, "%s:control", name);
    return command;
}

static bool call_for_number(sleet_command *command, sleet_redis *redis, int64_t *number, sleet_error *err)
{
    redisReply *reply = sleet_command_call(command, redis, err);
    if (!reply)
        return false;
    if (number)
        *number = reply->integer;
    freeReplyObject(reply);
    return true;
}

bool sleet_control_is_active(sleet_redis *redis, const char *name, bool *active, sleet_error *err)
{
    sleet_command command = command_on("HEXISTS", NULL, name);
    sleet_command_add_words(&command, "inactive");
    int64_t inactive = 0;
    bool ok = call_for_number(&command, redis, &inactive, err);
    *active = !inactive;
    return ok;
}

bool sleet_control_set_active(sleet_redis *redis, const char *name, bool active, sleet_error *err)
{
    sleet_command command = command_on(active ? "HDEL" : "HSET", NULL, name);
    sleet_command_add_words(&command, active ? "inactive" : "inactive 1");
    return call_for_number(&command, redis, NULL, err);
}

bool sleet_control_report(sleet_redis *redis, const char *name, uint64_t replica, bool reading,
                          sleet_str figures, sleet_error *err)
{
    sleet_command command = command_on("EVAL", report_script, name);
    sleet_command_addf(&command, "replica:%" PRIx64, replica);
    sleet_command_addf(&command, "%d", reading);
    sleet_command_add(&command, figures);
    return call_for_number(&command, redis, NULL, err);
}

bool sleet_control_leave(sleet_redis *redis, const char *name, uint64_t replica, sleet_error *err)
{
    sleet_command command = command_on("HDEL", NULL, name);
    sleet_command_addf(&command, "replica:%" PRIx64, replica);
    return call_for_number(&command, redis, NULL, err);
}

bool sleet_control_describe_figures(sleet_redis *redis, const char *name, sleet_control_facts *facts,
                                    sleet_buf *figures, sleet_error *err)
{
    sleet_command command = command_on("EVAL", describe_script, name);
    redisReply *reply = sleet_command_call(&command, redis, err);
    if (!reply)
        return false;
    *facts = (sleet_control_facts){.active = !reply->element[0]->integer,
                                   .replicas = reply->element[1]->integer,
                                   .reading = reply->element[2]->integer,
                                   .uptime_ms = reply->element[3]->integer};
    facts->known = !facts->active || facts->replicas;
    for (size_t i = reply->elements - (size_t)facts->replicas; figures && i < reply->elements; i++)
        wire_put_str(figures, sleet_reply_str(reply->element[i]));
    freeReplyObject(reply);
    return true;
}

bool sleet_control_describe(sleet_redis *redis, const char *name, sleet_control_facts *facts,
                            sleet_error *err)
{
    sleet_command command = {0};
    sleet_command_add_words(&command, "EXISTS");
    sleet_command_addf(&command, "%s" LAYOUT_SUFFIX, name);
    int64_t has_state = 0;
    if (!call_for_number(&command, redis, &has_state, err) ||
        !sleet_control_describe_figures(redis, name, facts, NULL, err))
        return false;
    facts->known = facts->known || has_state;
    return true;
}

bool sleet_control_list(sleet_redis *redis, sleet_buf *names, sleet_error *err)
{
    sleet_buf keys = {0};
    bool ok = sleet_redis_scan(redis, "*" LAYOUT_SUFFIX, &keys, err);
    for (size_t at = 0; ok && at < keys.len; at += strlen(keys.data + at) + 1) {
        const char *key = keys.data + at;
        if (strcmp(strchrnul(key, ':'), LAYOUT_SUFFIX) == 0)
            sleet_buf_printf(names, "%.*s%c", (int)strcspn(key, ":"), key, 0);
    }
    sleet_buf_free(&keys);
    return ok;
}
