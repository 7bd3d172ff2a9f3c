"""What every measured system has in common."""

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self, TypeVar

from bench import usage
from bench.testbed import STALL_S, Testbed, fresh_prefix
from bench.workload import Format, RunFailed, Workload
from harness.process import Process
from harness.waiting import wait_until

T = TypeVar("T")
Figures = dict[str, float]

_PROGRESS_STEP_S = 2


@dataclass(frozen=True)
class Job:
    """What a system is set up for. Only the peers tune themselves by `devices`, `goal` and `commit_ms`."""

    topic: str
    partitions: int
    devices: int
    goal: Literal["throughput", "latency", "recovery", "footprint"]
    commit_ms: int
    warm_up: int = 0  # Records of a backlog that a JVM gets before it is timed.
    format: Format = Format.JSON
    topology: Literal["temperature", "word-count", "triggers"] = "temperature"


@dataclass(frozen=True)
class Mark:
    """Running totals at one moment. `cpu` includes `redis_cpu`."""

    seconds: float
    cpu: float
    redis_cpu: float
    broker_cpu: float

    def __sub__(self, earlier: "Mark") -> "Mark":
        return Mark(
            *(now - then for now, then in zip(vars(self).values(), vars(earlier).values(), strict=True))
        )


@dataclass(frozen=True)
class Drained:
    readings: int
    cost: Mark


class System(ABC):
    """One run of one system, with output topics and state of its own, which leaving the context removes."""

    exactly_once = True

    def __init__(self, testbed: Testbed, job: Job) -> None:
        self.testbed = testbed
        self.job = job
        self.prefix = fresh_prefix()
        self.group = self.prefix + job.topology
        self.output_stem = self.group.removesuffix("-count")
        self.directory = testbed.directory / self.group
        self.directory.mkdir()
        self.processes: list[Process] = []
        self._peak_mb = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.testbed.delete_topics(self.prefix)
        shutil.rmtree(self.directory)

    @property
    def process(self) -> Process:
        return self.processes[-1]

    @abstractmethod
    def start(self) -> None:
        """Starts it, or starts it again on the state it left."""

    @abstractmethod
    def drain(self, backlog: int, first: int = 0, forwarded: bool = False) -> Drained:
        """Starts it and times its work on the topic's readings `first` to `backlog`."""

    def create_outputs(self) -> None:
        for name in ("counts",) if self.job.topology == "word-count" else ("alerts", "averages", "rejects"):
            self.testbed.kafka.create_topic(f"{self.output_stem}-{name}", self.job.partitions)

    def stop(self) -> None:
        for process in self.processes:
            process.close()

    def check(self, workload: Workload) -> None:
        """Ends the run. Offsets can show as committed a moment before the outputs do."""
        wait_until(
            lambda: not self.testbed.has_open_transaction(self.prefix), "its last transaction", STALL_S
        )
        self.stop()
        workload.check(self.output_stem, self.testbed.client, repeats=not self.exactly_once)

    def cpu_seconds(self) -> float:
        return usage.cpu_seconds(self.process.pid)

    def redis_cpu_seconds(self) -> float:
        return 0.0

    def mark(self, running: bool = True) -> Mark:
        redis = self.redis_cpu_seconds()
        own = self.cpu_seconds() if running else 0.0
        return Mark(time.monotonic(), own + redis, redis, usage.cpu_seconds(self.testbed.stack.pid("kafka")))

    def memory(self) -> Figures:
        self._note_peak()
        return {"peak_mb": self._peak_mb}

    def figures(self, drained: Drained) -> Figures:
        cost, readings = drained.cost, drained.readings
        return {
            "readings": readings,
            "readings_per_cpu_s": readings / cost.cpu,
            "readings_per_s": readings / cost.seconds,
            "cpu_ns": cost.cpu / readings * 1e9,
            "broker_cpu_ns": cost.broker_cpu / readings * 1e9,
            **({"redis_cpu_ns": cost.redis_cpu / readings * 1e9} if cost.redis_cpu else {}),
            **self.memory(),
        }

    def committed(self) -> int:
        offsets = self.testbed.committed_offsets(self.group)
        return sum(offset for (topic, _), offset in offsets.items() if topic == self.job.topic)

    def progress(self) -> object:
        """Changes while it gets work done, and not while it idles."""
        return self.testbed.committed_offsets(self.group)

    def await_committed(self, readings: int) -> None:
        self.watch(lambda: self.committed() >= readings, "its commits", step=0.05)

    def await_exit(self) -> Mark:
        self.watch(lambda: usage.has_exited(self.process.pid), "its exit")
        end = self.mark()
        self.process.wait()
        return end

    def watch(self, condition: Callable[[], T | None], what: str, step: float = 0.02) -> T:
        """Polls at a fixed step, since the moment it returns is a measurement. Gives up on a stall."""
        moved = sampled = time.monotonic()
        progress: object = None
        while True:
            self._note_peak()
            exited = usage.has_exited(self.process.pid)
            if value := condition():
                return value
            if exited:
                raise self._failure(f"exited before {what}")
            if (now := time.monotonic()) - sampled >= _PROGRESS_STEP_S:
                sampled = now
                if (latest := self.progress()) != progress:
                    moved, progress = now, latest
                elif now - moved >= STALL_S:
                    raise self._failure(f"no progress for {STALL_S} s before {what}\nstuck at {progress}")
            time.sleep(step)

    def _failure(self, what: str) -> RunFailed:
        return RunFailed(f"{what}\n{self.process.log[-3000:]}")

    def _note_peak(self) -> None:
        if self.processes:
            with suppress(FileNotFoundError):  # Already reaped.
                self._peak_mb = max(self._peak_mb, usage.peak_rss_mb(self.process.pid))
