"""A deployment's state in Redis, to copy, lose and bring back."""

from harness.deployment import Deployment

Snapshot = dict[bytes, bytes]

# One script, so that a running replica never sees or leaves half of it.
_DUMP = """
local found = {}
for _, key in ipairs(redis.call('KEYS', ARGV[1])) do
  table.insert(found, {key, redis.call('DUMP', key)})
end
return found
"""
_RESTORE = """
for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end
for i = 2, #ARGV, 2 do redis.call('RESTORE', ARGV[i], 0, ARGV[i + 1]) end
"""


def shard_key(deployment: Deployment, shard: int, part: str) -> str:
    return f"{deployment.group}:{{{shard}}}:{part}"


def snapshot(deployment: Deployment) -> Snapshot:
    with deployment.stack.redis() as redis:
        return dict(redis.eval(_DUMP, 0, f"{deployment.group}:*"))


def restore(deployment: Deployment, saved: Snapshot) -> None:
    """What a restart from an old dump, or a failover, does to this deployment alone."""
    with deployment.stack.redis() as redis:
        redis.eval(_RESTORE, 0, f"{deployment.group}:*", *(part for pair in saved.items() for part in pair))


def flush(deployment: Deployment) -> None:
    restore(deployment, {})
