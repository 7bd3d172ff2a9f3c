/* The Lua behind incidents.c. Each script gets all of INCIDENT_KEYS, and can safely run twice. */
#ifndef SLEET_NOTIFY_INCIDENT_SCRIPTS_H
#define SLEET_NOTIFY_INCIDENT_SCRIPTS_H

/*
 * records    hash  incident -> worst severity (1 byte), what held it (1), opening time (8), tag of
 *                  device (16), latest alert
 * open       zset  incidents by opening time
 * past       zset  incidents by end
 * expiry     zset  past incidents by when they were recorded as such
 * current    zset  tag of device, tag of type and id of each open incident, in that order
 * by_device  zset  tag of device and id of every incident
 * acks       hash  incident -> severity (1), time (8), name
 * live_acks  hash  open incident -> severity
 * silences   hash  id -> end (15 digits), silence
 * revision   text  changes with `live_acks`, `silences` and `reset`
 * refusals   list  newest first
 * reset      text  when the detector last forgot what was open
 * withdrawn  hash  past incident that a reset ended -> its opening time
 */
#define INCIDENT_KEYS                                                                                        \
    "records open past expiry current acks live_acks silences revision refusals reset withdrawn by_device"
#define INCIDENT_KEY_COUNT 13

#define INCIDENT_PRELUDE                                                                                     \
    "local records, open, past, expiry, current, acks, live_acks, silences, revision, refusals, reset, "     \
    "withdrawn, by_device = "                                                                                \
    "unpack(KEYS)\n"                                                                                         \
    "local function open_under(tags)\n"                                                                      \
    "  return ipairs(redis.call('ZRANGEBYLEX', current, '[' .. tags, '(' .. tags .. '\\255'))\n"             \
    "end\n"

/* For scripts whose first argument is the time now. Writes wait for `flush`, as one command costs less than
 * many. `busy` holds the ids and tags that would read wrongly until then. */
#define INCIDENT_ENDINGS                                                                                     \
    "local queues, busy = {}, {}\n"                                                                          \
    "local function queue(verb, key, first, second)\n"                                                       \
    "  local commands = queues[verb] or {}\n"                                                                \
    "  local command = commands[key] or {verb, key}\n"                                                       \
    "  local size = #command\n"                                                                              \
    "  queues[verb], commands[key] = commands, command\n"                                                    \
    "  command[size + 1], command[size + 2] = first, second\n"                                               \
    "  if size > 4000 then commands[key] = nil; redis.call(unpack(command)) end\n"                           \
    "end\n"                                                                                                  \
    "local function flush()\n"                                                                               \
    "  for _, commands in pairs(queues) do\n"                                                                \
    "    for _, command in pairs(commands) do redis.call(unpack(command)) end\n"                             \
    "  end\n"                                                                                                \
    "  queues, busy = {}, {}\n"                                                                              \
    "end\n"                                                                                                  \
    "local function file(id, at)\n"                                                                          \
    "  queue('ZADD', past, at, id)\n"                                                                        \
    "  queue('ZADD', expiry, ARGV[1], id)\n"                                                                 \
    "end\n"                                                                                                  \
    "local function close(id, tags, at)\n"                                                                   \
    "  busy[id], busy[tags] = true, true\n"                                                                  \
    "  queue('ZREM', open, id)\n"                                                                            \
    "  queue('ZREM', current, tags .. id)\n"                                                                 \
    "  queue('HDEL', live_acks, id)\n"                                                                       \
    "  file(id, at)\n"                                                                                       \
    "end\n"                                                                                                  \
    "local function withdraw(id, tags)\n"                                                                    \
    "  local opened = redis.call('ZSCORE', open, id)\n"                                                      \
    "  if not opened then return end\n"                                                                      \
    "  queue('HSET', withdrawn, id, opened)\n"                                                               \
    "  close(id, tags, redis.call('GET', reset) or ARGV[1])\n"                                               \
    "end\n"

/* ARGV: now, the oldest time to keep, then five for each note. An incident ends any earlier one of its device
 * and type, whose resolution a rebuild may have lost. One that a reset ended goes on if it is heard of again.
 * Returns how many it expired. */
static const char record_script[] = INCIDENT_PRELUDE INCIDENT_ENDINGS
    "local function add(id, tags, kind, at, record)\n"
    "  if kind ~= 'late' then\n"
    "    for _, other in open_under(tags) do\n"
    "      local opened = redis.call('ZSCORE', open, other:sub(33))\n"
    "      if tonumber(opened or 0) <= tonumber(at) then close(other:sub(33), tags, at) end\n"
    "    end\n"
    "  end\n"
    "  queue('HSET', records, id, record)\n"
    "  queue('ZADD', by_device, '0', tags:sub(1, 16) .. id)\n"
    "  if kind ~= 'firing' then return file(id, at) end\n"
    "  busy[tags] = true\n"
    "  queue('ZADD', open, at, id)\n"
    "  queue('ZADD', current, '0', tags .. id)\n"
    "end\n"
    "local function update(id, tags, kind, at, record, known)\n"
    "  local resumed = redis.call('HGET', withdrawn, id)\n"
    "  if resumed then\n"
    "    redis.call('HDEL', withdrawn, id)\n"
    "    for _, key in ipairs({past, expiry}) do redis.call('ZREM', key, id) end\n"
    "    redis.call('ZADD', open, resumed, id)\n"
    "    redis.call('ZADD', current, 0, tags .. id)\n"
    "  end\n"
    "  if kind == 'withdrawn' then withdraw(id, tags)\n"
    "  elseif kind ~= 'late' and redis.call('ZSCORE', open, id) then\n"
    "    local worst = string.char(math.max(known:byte(), record:byte()))\n"
    "    queue('HSET', records, id, worst .. known:sub(2, 26) .. record:sub(27))\n"
    "    if kind == 'resolved' then close(id, tags, at) end\n"
    "  end\n"
    "end\n"
    "for i = 3, #ARGV, 5 do\n"
    "  local id, tags, kind, at, record = unpack(ARGV, i, i + 4)\n"
    "  if busy[id] or busy[tags] then flush() end\n"
    "  busy[id] = true\n"
    "  local known = redis.call('HGET', records, id)\n"
    "  if known then update(id, tags, kind, at, record, known)\n"
    "  elseif kind ~= 'withdrawn' then add(id, tags, kind, at, record) end\n"
    "end\n"
    "flush()\n"
    "local old = redis.call('ZRANGEBYSCORE', expiry, '-inf', ARGV[2], 'LIMIT', 0, 1000)\n"
    "for _, id in ipairs(old) do\n"
    "  redis.call('ZREM', by_device, (redis.call('HGET', records, id) or ''):sub(11, 26) .. id)\n"
    "end\n"
    "if #old > 0 then\n"
    "  for _, key in ipairs({records, acks, withdrawn}) do redis.call('HDEL', key, unpack(old)) end\n"
    "  for _, key in ipairs({past, expiry}) do redis.call('ZREM', key, unpack(old)) end\n"
    "end\n"
    "return #old\n";

/* ARGV: now, a new revision. Returns how many incidents are still open. */
static const char reset_script[] =
    INCIDENT_PRELUDE INCIDENT_ENDINGS "redis.call('SET', reset, ARGV[1])\n"
                                      "redis.call('SET', revision, ARGV[2])\n"
                                      "for _, member in ipairs(redis.call('ZRANGE', current, 0, 999)) do\n"
                                      "  withdraw(member:sub(33), member:sub(1, 32))\n"
                                      "  redis.call('ZREM', current, member)\n"
                                      "end\n"
                                      "flush()\n"
                                      "return redis.call('ZCARD', current)\n";

/* ARGV: 'open' or 'past', the first rank, the last, and optionally a device's tag. Returns the total, then
 * record, score and ack of each. */
static const char list_script[] = INCIDENT_PRELUDE
    "local index, found = ARGV[1] == 'open' and open or past, {}\n"
    "local function add(id, score)\n"
    "  found[#found + 1] = redis.call('HGET', records, id) or ''\n"
    "  found[#found + 1] = tonumber(score)\n"
    "  found[#found + 1] = redis.call('HGET', acks, id) or ''\n"
    "end\n"
    "if not ARGV[4] then\n"
    "  found[1] = redis.call('ZCARD', index)\n"
    "  local page = redis.call('ZREVRANGE', index, ARGV[2], ARGV[3], 'WITHSCORES')\n"
    "  for i = 1, #page, 2 do add(page[i], page[i + 1]) end\n"
    "  return found\n"
    "end\n"
    "local own, members = {}, redis.call('ZRANGEBYLEX', by_device, '[' .. ARGV[4], '(' .. ARGV[4] .. "
    "'\\255')\n"
    "for rank, member in ipairs(members) do\n"
    "  local score = redis.call('ZSCORE', index, member:sub(17))\n"
    "  if score then own[#own + 1] = {tonumber(score), rank} end\n"
    "end\n"
    "table.sort(own, function(a, b) return a[1] > b[1] or (a[1] == b[1] and a[2] > b[2]) end)\n"
    "found[1] = #own\n"
    "for i = ARGV[2] + 1, math.min(ARGV[3] + 1, #own) do add(members[own[i][2]]:sub(17), own[i][1]) end\n"
    "return found\n";

/* ARGV: an incident, its tag if taken as a device, time and name, a new revision. The first acknowledgement
 * stands until the incident worsens. Returns the ids, or 1 for an incident that is over. */
static const char ack_script[] =
    INCIDENT_PRELUDE "local ids = {}\n"
                     "if redis.call('ZSCORE', open, ARGV[1]) then ids = {ARGV[1]}\n"
                     "elseif redis.call('ZSCORE', past, ARGV[1]) then return 1\n"
                     "else for i, member in open_under(ARGV[2]) do ids[i] = member:sub(33) end end\n"
                     "for _, id in ipairs(ids) do\n"
                     "  local severity = redis.call('HGET', records, id):sub(1, 1)\n"
                     "  if redis.call('HGET', live_acks, id) ~= severity then\n"
                     "    redis.call('HSET', acks, id, severity .. ARGV[3])\n"
                     "    redis.call('HSET', live_acks, id, severity)\n"
                     "    redis.call('SET', revision, ARGV[4])\n"
                     "  end\n"
                     "end\n"
                     "return ids\n";

/* ARGV: id, value, now, the most silences, a new revision. Returns 0 if there is no room. */
static const char silence_script[] =
    INCIDENT_PRELUDE "local all = redis.call('HGETALL', silences)\n"
                     "for i = 1, #all, 2 do\n"
                     "  if tonumber(all[i + 1]:sub(1, 15)) <= tonumber(ARGV[3]) then redis.call('HDEL', "
                     "silences, all[i]) end\n"
                     "end\n"
                     "if redis.call('HLEN', silences) >= tonumber(ARGV[4]) then return 0 end\n"
                     "redis.call('HSET', silences, ARGV[1], ARGV[2])\n"
                     "redis.call('SET', revision, ARGV[5])\n"
                     "return 1\n";

/* ARGV: id, a new revision. */
static const char unsilence_script[] =
    INCIDENT_PRELUDE "local removed = redis.call('HDEL', silences, ARGV[1])\n"
                     "redis.call('SET', revision, ARGV[2])\n"
                     "return removed\n";

/* ARGV: the revision that the caller has. Returns nothing more if that is the latest. */
static const char controls_script[] =
    INCIDENT_PRELUDE "local latest = redis.call('GET', revision) or '1'\n"
                     "if latest == ARGV[1] then return {} end\n"
                     "return {latest, redis.call('HVALS', silences), redis.call('HGETALL', live_acks),\n"
                     "        redis.call('GET', reset) or '0'}\n";

/* ARGV: a refusal, the last rank to keep. */
static const char refuse_script[] = INCIDENT_PRELUDE
    "if redis.call('LINDEX', refusals, 0) ~= ARGV[1] then redis.call('LPUSH', refusals, ARGV[1]) end\n"
    "return redis.call('LTRIM', refusals, 0, ARGV[2])\n";

static const char refusals_script[] = INCIDENT_PRELUDE "return redis.call('LRANGE', refusals, 0, -1)\n";

#endif
