/*
 * The store's Lua scripts. Those for a shard take its head, changes and archive as keys, and its token first.
 *
 * A failing script keeps its earlier writes. So each reads all it touches first, which finds a wrong type,
 * and its first write needs memory, which a full server refuses; after that Redis lets it run to the end.
 */
#ifndef SLEET_REDIS_SCRIPTS_H
#define SLEET_REDIS_SCRIPTS_H

enum script_result {
    SCRIPT_DONE,
    SCRIPT_FENCED,
    SCRIPT_INCOMPLETE,
    SCRIPT_NOT_A_HASH
};

enum follow_answer {
    FOLLOW_TOKEN,
    FOLLOW_HEAD,
    FOLLOW_AT,
    FOLLOW_CURSOR,
    FOLLOW_BLOBS
};

#define LAYOUT_KEY "%s:layout"
#define SHARD_KEY "%s:{%d}:%s"

/* Stored in place of an outbox, so that a missing one is damage and is never taken for published. */
#define NO_OUTBOX "none"

#define READ_HEAD "local s = redis.call('HMGET', KEYS[1], 'token', 'head', 'blobs', 'archived')\n"
#define REQUIRE_TOKEN_AND_HEAD "if s[1] ~= ARGV[1] or (s[2] or '0') ~= ARGV[2] then return 1 end\n"
#define REQUIRE_COMPLETE                                                                                     \
    "if redis.call('LLEN', KEYS[2]) ~= tonumber(s[3] or 0) or\n"                                             \
    "   redis.call('HLEN', KEYS[3]) ~= tonumber(s[4] or 0) then return 2 end\n"

// clang-format off

/* Returns the previous token, head, cursor and outbox. Without a head, the other keys are leftovers. */
static const char take_script[] =
    READ_HEAD
    "local stored = redis.call('HMGET', KEYS[1], 'cursor', 'outbox')\n"
    "if not s[2] and not stored[1] then\n"
    "  redis.call('HSET', KEYS[1], 'token', ARGV[1], 'blobs', 0, 'archived', 0)\n"
    "  redis.call('UNLINK', KEYS[2], KEYS[3])\n"
    "  return {false, false, false, false}\n"
    "end\n"
    "if not s[2] or not stored[2] or #stored[2] == 0 then return 2 end\n"
    REQUIRE_COMPLETE
    "redis.call('HSET', KEYS[1], 'token', ARGV[1])\n"
    "return {s[1], s[2], stored[1], stored[2]}\n";

/* Token, previous head, head, time, cursor, outbox, changes, spent blobs. Then for the archive and for each
 * further key, which is a shared map: how many fields are set and how many deleted, the former with their
 * values, and the latter. `unpack` takes a few thousand values at most. */
static const char write_script[] =
    READ_HEAD
    REQUIRE_TOKEN_AND_HEAD
    REQUIRE_COMPLETE
    "for k = 4, #KEYS do\n"
    "  local kind = redis.call('TYPE', KEYS[k]).ok\n"
    "  if kind ~= 'hash' and kind ~= 'none' then return 3 end\n"
    "end\n"
    "redis.call('HSET', KEYS[1], 'head', ARGV[3], 'at', ARGV[4], 'cursor', ARGV[5], 'outbox', ARGV[6])\n"
    "if #ARGV[7] > 0 then redis.call('RPUSH', KEYS[2], ARGV[7]) end\n"
    "if ARGV[8] ~= '0' then redis.call('LTRIM', KEYS[2], ARGV[8], -1) end\n"
    "local last = 8\n"
    "for k = 3, #KEYS do\n"
    "  local first, set = last + 3, last + 2 + 2 * ARGV[last + 1]\n"
    "  last = set + ARGV[last + 2]\n"
    "  for i = first, set, 4000 do redis.call('HSET', KEYS[k], unpack(ARGV, i, math.min(i + 3999, set))) end\n"
    "  for i = set + 1, last, 4000 do redis.call('HDEL', KEYS[k], unpack(ARGV, i, math.min(i + 3999, last))) end\n"
    "end\n"
    "redis.call('HSET', KEYS[1], 'blobs', redis.call('LLEN', KEYS[2]), 'archived', redis.call('HLEN', KEYS[3]))\n"
    "return 0\n";

/* Its one key is the layout's. It takes this replica's layout and one to replace, and returns the one in force. */
static const char layout_script[] =
    "local stored = redis.call('GET', KEYS[1])\n"
    "if stored and (stored ~= ARGV[2] or stored == '') then return stored end\n"
    "redis.call('SET', KEYS[1], ARGV[1])\n"
    "return ARGV[1]\n";

/* Token, head. Deleting first lets it run on a full server. */
static const char trim_script[] =
    READ_HEAD
    REQUIRE_TOKEN_AND_HEAD
    "redis.call('HDEL', KEYS[1], 'outbox')\n"
    "redis.call('HSET', KEYS[1], 'outbox', '" NO_OUTBOX "')\n"
    "return 0\n";

/* Token, head, first and last index. */
static const char read_changes_script[] =
    READ_HEAD
    REQUIRE_TOKEN_AND_HEAD
    "return redis.call('LRANGE', KEYS[2], ARGV[3], ARGV[4])\n";

/* For a reader with no token of its own, so it takes no archive key. It takes the token that was last seen, the first
 * index and a size in bytes, and answers as in `follow_answer`. */
static const char follow_script[] =
    "local answer = redis.call('HMGET', KEYS[1], 'token', 'head', 'at', 'cursor')\n"
    "local index, room = tonumber(ARGV[2]), tonumber(ARGV[3])\n"
    "while answer[1] == ARGV[1] and room > 0 do\n"
    "  local blob = redis.call('LINDEX', KEYS[2], index)\n"
    "  if not blob then break end\n"
    "  answer[#answer + 1], index, room = blob, index + 1, room - #blob - 1024\n"
    "end\n"
    "return answer\n";

// clang-format on

#endif
