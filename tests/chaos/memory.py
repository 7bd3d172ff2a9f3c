"""How much memory Sleet and its Redis hold."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chaos.site import Site
from harness.process import Process

MB = 1e6


@dataclass(frozen=True)
class Sample:
    rss_mb: float
    """Of all replicas."""
    state_mb: float
    """The shards' heads and lists of changes."""
    archive_mb: float
    stray_keys: int
    """Those beyond the shards' own and one ledger entry for each message."""
    redis_mb: float


def peak_rss_mb(process: Process) -> float:
    return _status_mb(process, "VmHWM")


def sample(site: Site) -> Sample:
    name = site.deployment.group
    shards = range(len(site.deployment.kafka.end_offsets(site.deployment.input)))
    redis: Any = site.stack.redis()
    with redis:
        head, changes, archive = (
            sum(redis.memory_usage(f"{name}:{{{shard}}}:{part}", samples=0) or 0 for shard in shards) / MB
            for part in ("head", "changes", "archive")
        )
        keys, used = redis.dbsize(), redis.info("memory")["used_memory"]
    messages = sum(len(service.accepted) for service in site.channels.values())
    return Sample(
        rss_mb=sum(_status_mb(replica, "VmRSS") for replica in site.replicas),
        state_mb=head + changes,
        archive_mb=archive,
        stray_keys=max(0, keys - 1 - 3 * len(shards) - messages),
        redis_mb=used / MB,
    )


def _status_mb(process: Process, field: str) -> float:
    [kibibytes] = re.findall(rf"{field}:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    return int(kibibytes) * 1024 / MB
