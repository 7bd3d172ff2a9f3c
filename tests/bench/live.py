"""Scenarios in which readings arrive on a fixed schedule, each stamped with the time it is due."""

import json
import math
import statistics
import subprocess
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaException, TopicPartition

from bench import usage
from bench.jvm import PEERS
from bench.scenario import PARTITIONS, Measure, Scenario, open_system
from bench.system import Figures, Job, System
from bench.testbed import Options, Testbed
from bench.workload import RunFailed, Workload, now_ms

_PRODUCER_START_MS = 500
_SETTLE_S = 3
_IDLE_COMMIT_S = 5
_RECOVERY_LOAD_S = 4


class Sighting(NamedTuple):
    triggered_ms: int
    seen_ms: float


class AlertWatcher:
    """A read_committed consumer of the alerts published from now on."""

    def __init__(self, system: System, consumer: Consumer) -> None:
        self.consumer = consumer
        self.sightings: list[Sighting] = []
        topic = f"{system.group}-alerts"
        ends = system.testbed.kafka.end_offsets(topic)
        consumer.assign([TopicPartition(topic, partition, end) for partition, end in ends.items()])

    def poll(self, seconds: float = 0.05) -> Sighting | None:
        """Waits for the next high-temperature alert."""
        while (message := self.consumer.poll(seconds)) is not None:
            seen_ms = time.time() * 1000
            if error := message.error():
                raise KafkaException(error)
            alert = json.loads(message.value() or b"")
            if alert["type"] == "HIGH_TEMPERATURE":
                self.sightings.append(Sighting(alert["triggeredAt"], seen_ms))
                return self.sightings[-1]
        return None

    def first_since(self, triggered_ms: int) -> Sighting | None:
        while (sighting := self.poll()) and sighting.triggered_ms < triggered_ms:
            pass
        return sighting


@contextmanager
def _watching(system: System) -> Iterator[AlertWatcher]:
    config = {
        "bootstrap.servers": system.testbed.stack.brokers,
        "group.id": f"{system.group}-watcher",
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "fetch.wait.max.ms": 100,
    }
    with Consumer(config) as consumer:
        yield AlertWatcher(system, consumer)


@contextmanager
def _pacing(system: System, workload: Workload) -> Iterator[subprocess.Popen[bytes]]:
    """Leaving waits until all is sent and committed."""
    command = workload.producer(system.job.topic, workload.prelude_readings, paced=True)
    with subprocess.Popen([*command, system.testbed.client]) as producer:
        try:
            yield producer
        except BaseException:
            producer.kill()
            raise
    if producer.returncode:
        raise RunFailed("the producer failed")
    system.await_committed(workload.readings)


def _sleep_until(unix_ms: int) -> None:
    time.sleep(max(0, unix_ms - now_ms()) / 1000)


@dataclass(frozen=True, kw_only=True)
class Live(Scenario):
    """Each run has a topic of its own, which starts with a backlog: the prelude."""

    devices: int
    interval_ms: int
    excursion_one_in: int

    @abstractmethod
    def job(self, topic: str) -> Job: ...

    @abstractmethod
    def prelude_rounds(self, options: Options) -> int: ...

    @abstractmethod
    def run(self, system: System, prelude: Workload) -> tuple[Figures, Workload]:
        """Returns the figures and all that was produced."""

    def scheduled(self, prelude: Workload, seconds: int) -> Workload:
        readings = seconds * 1000 * self.devices // self.interval_ms
        return replace(prelude, readings=prelude.readings + readings, start_ms=now_ms() + _PRODUCER_START_MS)

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        yield lambda name: self.measure(testbed, name)

    def measure(self, testbed: Testbed, name: str) -> Figures:
        rounds = self.prelude_rounds(testbed.options)
        prelude = Workload(
            self.devices,
            rounds * self.devices,
            start_ms=0,
            interval_ms=self.interval_ms,
            prelude_rounds=rounds,
            prelude_start_ms=now_ms() - rounds,
            prelude_interval_ms=1,
            excursion_one_in=self.excursion_one_in,
        )
        with (
            testbed.input_topic(PARTITIONS) as topic,
            open_system(name, testbed, self.job(topic)) as system,
        ):
            testbed.produce(prelude, topic)
            figures, workload = self.run(system, prelude)
            system.check(workload)
            return figures


@dataclass(frozen=True, kw_only=True)
class Latency(Live):
    commit_ms: int = 0

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        """Too short a commit interval overloads a peer and too long delays it. Its first turn tries each."""
        intervals_ms = dict.fromkeys(PEERS, testbed.options.latency_commit_ms)

        def measure(name: str) -> Figures:
            if name not in PEERS:
                return self.measure(testbed, name)
            tries = {ms: replace(self, commit_ms=ms).measure(testbed, name) for ms in intervals_ms[name]}
            best_ms = min(tries, key=lambda ms: tries[ms]["p99_ms"])
            intervals_ms[name] = [best_ms]
            return tries[best_ms] | {"commit_ms": best_ms}

        yield measure

    def job(self, topic: str) -> Job:
        return Job(topic, PARTITIONS, self.devices, "latency", self.commit_ms)

    def prelude_rounds(self, options: Options) -> int:
        return max(1, options.warm_up // 4 // self.devices)

    def run(self, system: System, prelude: Workload) -> tuple[Figures, Workload]:
        system.start()
        system.await_committed(prelude.readings)
        with _watching(system) as alerts:
            workload = self.scheduled(prelude, _SETTLE_S + system.testbed.options.seconds)
            with _pacing(system, workload) as producer:

                def caught_up() -> bool:
                    while alerts.poll():
                        pass
                    return producer.poll() is not None and system.committed() >= workload.readings

                system.watch(caught_up, "its commits", step=0)
            while alerts.poll(0.5):
                pass
        settled_ms = workload.start_ms + _SETTLE_S * 1000
        delays = [seen - triggered for triggered, seen in alerts.sightings if triggered >= settled_ms]
        cuts = statistics.quantiles(delays, n=100, method="inclusive")
        return {
            "alerts": len(delays),
            "p50_ms": cuts[49],
            "p99_ms": cuts[98],
            "max_ms": max(delays),
        }, workload


@dataclass(frozen=True, kw_only=True)
class Idle(Live):
    def job(self, topic: str) -> Job:
        return Job(topic, PARTITIONS, self.devices, "footprint", commit_ms=_IDLE_COMMIT_S * 1000)

    def prelude_rounds(self, options: Options) -> int:
        return 1

    def run(self, system: System, prelude: Workload) -> tuple[Figures, Workload]:
        system.start()
        system.await_committed(prelude.readings)
        # Whole commit intervals, so that every run pays for as many.
        seconds = math.ceil(system.testbed.options.seconds / _IDLE_COMMIT_S) * _IDLE_COMMIT_S
        workload = self.scheduled(prelude, _SETTLE_S + seconds)
        with _pacing(system, workload):
            _sleep_until(workload.start_ms + _SETTLE_S * 1000)
            begin, wakeups = system.mark(), usage.wakeups(system.process.pid)
            time.sleep(seconds)
            cost, wakeups = system.mark() - begin, usage.wakeups(system.process.pid) - wakeups
        return {
            "cpu_percent": cost.cpu / cost.seconds * 100,
            **({"redis_cpu_percent": cost.redis_cpu / cost.seconds * 100} if cost.redis_cpu else {}),
            "broker_cpu_percent": cost.broker_cpu / cost.seconds * 100,
            "wakeups_per_s": wakeups / cost.seconds,
            **system.memory(),
        }, workload


@dataclass(frozen=True, kw_only=True)
class Recovery(Live):
    """Times the first alert after a start, and the first about a reading sent after a kill -9 under load."""

    def job(self, topic: str) -> Job:
        return Job(topic, PARTITIONS, self.devices, "recovery", commit_ms=200)

    def prelude_rounds(self, options: Options) -> int:
        return 2

    def run(self, system: System, prelude: Workload) -> tuple[Figures, Workload]:
        with _watching(system) as alerts:
            started_ms = now_ms()
            system.start()
            first = system.watch(alerts.poll, "its first alert", step=0)
            system.await_committed(prelude.readings)
            workload = self.scheduled(prelude, _RECOVERY_LOAD_S)
            with _pacing(system, workload):
                _sleep_until(workload.start_ms + _RECOVERY_LOAD_S * 1000 // 2)
                system.process.kill()
                killed_ms = now_ms()
                system.start()
                fresh = system.watch(lambda: alerts.first_since(killed_ms), "an alert after the kill", step=0)
        figures = {
            "start_s": (first.seen_ms - started_ms) / 1000,
            "recovery_s": (fresh.seen_ms - killed_ms) / 1000,
        }
        return figures, workload
