"""Sleet and the floor. Their CPU counts from the start of the process, their clock from the first reading."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace

from bench import usage
from bench.system import Drained, Figures, Job, System
from bench.testbed import Testbed
from bench.workload import TOOLS, Format, RunFailed, Workload
from harness.paths import ROOT
from harness.process import Process
from harness.sleet import Sleet

_READ_TOTAL = "sleet_records_read_total"


def _last_moment_before(system: System, has_begun: Callable[[], bool]) -> float:
    moment = time.monotonic()

    def begun() -> bool:
        nonlocal moment
        asked = time.monotonic()
        if usage.has_exited(system.process.pid) or has_begun():
            return True
        moment = asked
        return False

    system.watch(begun, "its first reading", step=0.005)
    return moment


class Floor(System):
    def create_outputs(self) -> None:
        """It publishes nothing."""

    def start(self) -> None:
        command = [str(TOOLS / "bench-floor"), f"topic={self.job.topic}", self.testbed.client]
        self.processes.append(Process(command, os.environ, self.directory / "process"))

    def drain(self, backlog: int, first: int = 0, forwarded: bool = False) -> Drained:
        begin = self.mark(running=False)
        self.start()
        began = _last_moment_before(self, lambda: "bench: reading" in self.process.log)
        return Drained(backlog, self.await_exit() - replace(begin, seconds=began))

    def progress(self) -> object:
        """It commits nothing, and sleeps when it has no input."""
        return int(self.cpu_seconds())

    def check(self, workload: Workload) -> None:
        counts = [int(word) for word in self.process.stdout.split()]
        if counts != [workload.readings, 0 if workload.malformed else workload.readings]:
            raise RunFailed(f"read and decoded {counts} of {workload.readings}")


class SleetSystem(System):
    """A shipped topology with its default settings."""

    def __init__(self, testbed: Testbed, job: Job) -> None:
        super().__init__(testbed, job)
        self.sleet = Sleet(self.directory)
        self.sleet.topology = ROOT / "topologies" / f"{job.topology}.yaml"
        self.processes = self.sleet.processes
        self.sleet.env |= {
            "SLEET_BROKERS": testbed.stack.brokers,
            "SLEET_REDIS_URL": testbed.stack.redis_url,
            "SLEET_PREFIX": self.prefix,
            "SLEET_INPUT_TOPIC": job.topic,
            "SLEET_INPUT_FORMAT": "avro" if job.format is Format.AVRO else "json",
        }

    def __exit__(self, *details: object) -> None:
        self.sleet.__exit__()
        super().__exit__(*details)
        # Only a new Redis forgets its peak memory.
        stack = self.testbed.stack
        stack.kill("redis")
        shutil.rmtree(stack.directory / "redis")
        stack.up()

    def create_outputs(self) -> None:
        self.sleet.run("init", self.sleet.topology, "--partitions", str(self.job.partitions))
        for topic in self.testbed.kafka.partition_counts(self.prefix):
            self.testbed.kafka.await_topic(topic)

    def start(self, *options: str) -> None:
        self.sleet.spawn("run", self.sleet.topology, *options)

    def drain(self, backlog: int, first: int = 0, forwarded: bool = False) -> Drained:
        begin = self.mark(running=False)
        # Committed input may still be on its way through the forward topic, so only --until-end can tell.
        self.start(*["--until-end"] * forwarded)
        began = _last_moment_before(self, self._has_read)
        if forwarded:
            end = self.await_exit()
        else:
            self.await_committed(backlog)
            committed = self.mark()
            # Recording the last incidents delays no output, but its CPU counts.
            self.watch(self._has_recorded_incidents, "its incidents", step=0.05)
            end = replace(self.mark(), seconds=committed.seconds)
        return Drained(backlog - first, end - replace(begin, seconds=began))

    def progress(self) -> object:
        """A replay commits nothing, but prints."""
        printed = (self.process.directory / "stdout").stat().st_size
        return super().progress(), self.testbed.committed_offsets(f"{self.group}-incidents"), printed

    def redis_cpu_seconds(self) -> float:
        return usage.cpu_seconds(self.testbed.stack.pid("redis"))

    def memory(self) -> Figures:
        redis = usage.peak_rss_mb(self.testbed.stack.pid("redis"))
        return {"peak_mb": super().memory()["peak_mb"] + redis, "redis_peak_mb": redis}

    def _has_recorded_incidents(self) -> bool:
        return self.testbed.has_caught_up(f"{self.group}-incidents", f"{self.group}-alerts", writers=1)

    def _has_read(self) -> bool:
        return "http: listening" in self.process.log and self.process.metrics().total(_READ_TOTAL) > 0
