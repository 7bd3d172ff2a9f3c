"""Each kind of fault: a context that breaks something, gives the seconds it should last, and mends it."""

import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Literal

from confluent_kafka.admin import NewPartitions  # type: ignore[attr-defined]

from chaos.site import REPLICAS, REQUEST_TIMEOUT_S, SESSION_S, Site
from harness import mocks
from harness.proxy import Proxy
from harness.stack import Server

_REDIS_TIMEOUT_S = 5


@dataclass(frozen=True)
class Kind:
    name: str
    target: str
    """Faults with one target never overlap."""
    inject: Callable[[Site, Random], AbstractContextManager[float]]
    weight: int
    explains_repeats: bool = True
    """A crash, freeze or time-out, or no ledger: the cases in which a notification may be sent twice."""
    loses_data: Literal["never", "maybe", "always"] = "never"


def _briefly(rng: Random) -> float:
    return rng.uniform(0.3, 1.5)


def _past(timeout_s: float, rng: Random) -> float:
    return timeout_s + rng.uniform(0.5, 1.5)


@contextmanager
def _kill(site: Site, rng: Random) -> Iterator[float]:
    for replica in rng.sample([*site.replicas], rng.choice((1, 1, 1, 2))):
        site.kill_replica(replica)
        site.start_replica()
    yield 0


@contextmanager
def _kill_and_leave_dead(site: Site, rng: Random) -> Iterator[float]:
    site.kill_replica(rng.choice([*site.replicas]))
    yield _past(SESSION_S, rng)
    site.start_replica()


@contextmanager
def _freeze(site: Site, rng: Random) -> Iterator[float]:
    replica = rng.choice([*site.replicas])
    replica.signal(signal.SIGSTOP)
    yield _past(SESSION_S, rng)
    replica.signal(signal.SIGCONT)


@contextmanager
def _rolling_restart(site: Site, rng: Random) -> Iterator[float]:
    """Does not wait for readiness, which an overlapping fault may withhold."""
    for replica in [*site.replicas]:
        site.stop_replica(replica)
        site.start_replica()
        time.sleep(rng.uniform(0, 0.8))
    yield 0


@contextmanager
def _add_replica(site: Site, rng: Random) -> Iterator[float]:
    if len(site.replicas) > REPLICAS:
        site.stop_replica(rng.choice([*site.replicas]))
    site.start_replica()
    yield 0


@contextmanager
def _remove_replica(site: Site, rng: Random) -> Iterator[float]:
    site.stop_replica(rng.choice([*site.replicas]))
    yield _briefly(rng)
    if len(site.replicas) < REPLICAS:
        site.start_replica()


@contextmanager
def _add_partition(site: Site, _: Random) -> Iterator[float]:
    kafka, topic = site.deployment.kafka, site.deployment.input
    count = len(kafka.end_offsets(topic)) + 1
    kafka.admin.create_partitions([NewPartitions(topic, count)])[topic].result()
    yield 0


@contextmanager
def _restart(server: Server, cleanly: bool, site: Site, rng: Random) -> Iterator[float]:
    (site.stack.stop if cleanly else site.stack.kill)(server)
    yield _briefly(rng)
    site.stack.up()


@contextmanager
def _roll_redis_back(site: Site, rng: Random) -> Iterator[float]:
    """To a moment ago, or to where an earlier rollback began."""
    data = site.stack.directory / "redis"
    with site.stack.redis() as redis:
        redis.save()
    snapshots = site.redis_snapshots
    snapshots.append((data / "dump.rdb").rename(data / f"snapshot-{len(snapshots)}.rdb"))
    yield _briefly(rng)
    site.stack.kill("redis")
    shutil.rmtree(data / "appendonlydir", ignore_errors=True)
    # A snapshot is a valid append-only file.
    shutil.copy(rng.choice(snapshots[-2:]), data / "appendonly.aof")
    site.stack.up()


@contextmanager
def _flush_redis(site: Site, _: Random) -> Iterator[float]:
    with site.stack.redis() as redis:
        redis.flushall()
    yield 0


@contextmanager
def _fill_redis(site: Site, rng: Random) -> Iterator[float]:
    with site.stack.redis() as redis:
        redis.config_set("maxmemory", 1)
        yield _briefly(rng)
        redis.config_set("maxmemory", 0)


@contextmanager
def _cut(server: Server, silently: bool, site: Site, rng: Random) -> Iterator[float]:
    """Usually for one replica, which leaves it with half a view of the world; otherwise for all."""
    links = site.links if rng.random() < 0.3 else [rng.choice([*site.replicas.values()])]
    timeout_s = SESSION_S if server == "kafka" else _REDIS_TIMEOUT_S
    with ExitStack() as cuts:
        for link in links:
            cuts.enter_context((Proxy.black_hole if silently else Proxy.resetting)(link[server]))
        yield _past(timeout_s, rng) if silently or rng.random() < 0.2 else _briefly(rng)


@contextmanager
def _fail_services(fault: mocks.Fault | None, site: Site, rng: Random) -> Iterator[float]:
    """Without a fault they accept messages, but answer too late."""
    services = rng.sample([*site.channels.values()], rng.choice((1, 2)))
    for service in services:
        if fault:
            service.fail(fault)
        else:
            service.hold_answers()
    yield _briefly(rng) if fault and fault.status else _past(REQUEST_TIMEOUT_S, rng)
    for service in services:
        service.heal()


KINDS = (
    Kind("kill", "replica", _kill, 8),
    Kind("kill-left-dead", "replica", _kill_and_leave_dead, 4),
    Kind("freeze", "replica", _freeze, 6),
    Kind("rolling-restart", "replica", _rolling_restart, 3, explains_repeats=False),
    Kind("add-replica", "replica", _add_replica, 3, explains_repeats=False),
    Kind("remove-replica", "replica", _remove_replica, 4, explains_repeats=False),
    Kind("broker-restart", "kafka", partial(_restart, "kafka", True), 1),
    Kind("broker-kill", "kafka", partial(_restart, "kafka", False), 1),
    Kind("add-partition", "kafka", _add_partition, 1, explains_repeats=False),
    Kind("kafka-reset", "kafka", partial(_cut, "kafka", False), 4),
    Kind("kafka-black-hole", "kafka", partial(_cut, "kafka", True), 3),
    Kind("redis-restart", "redis", partial(_restart, "redis", True), 2),
    # Redis puts off writing its log while the disk is busy.
    Kind("redis-kill", "redis", partial(_restart, "redis", False), 2, loses_data="maybe"),
    # An overlapping fault may have stopped all checkpoints since the snapshot.
    Kind("redis-rollback", "redis", _roll_redis_back, 3, loses_data="maybe"),
    Kind("redis-flush", "redis", _flush_redis, 1, loses_data="always"),
    Kind("redis-full", "redis", _fill_redis, 3),
    Kind("redis-reset", "redis", partial(_cut, "redis", False), 3),
    Kind("redis-black-hole", "redis", partial(_cut, "redis", True), 2),
    Kind("notify-hang", "notify", partial(_fail_services, mocks.HANG), 1, explains_repeats=False),
    Kind("notify-slow", "notify", partial(_fail_services, None), 1),
    Kind("notify-429", "notify", partial(_fail_services, mocks.Fault(429, 1)), 2, explains_repeats=False),
    Kind("notify-500", "notify", partial(_fail_services, mocks.Fault(500)), 2, explains_repeats=False),
)
