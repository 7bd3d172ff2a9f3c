"""Scenarios that time a system over input that is already there."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bench.native import SleetSystem
from bench.scenario import PARTITIONS, Measure, Scenario, open_system
from bench.system import Drained, Figures, Job, System
from bench.testbed import Options, Testbed
from bench.workload import HOUR_MS, Workload, now_ms

HISTORY_HOURS = 720


def _figures(system: System, drained: Drained) -> Figures:
    cost, readings = drained.cost, drained.readings
    return {
        "readings": readings,
        "readings_per_cpu_s": readings / cost.cpu,
        "readings_per_s": readings / cost.seconds,
        "cpu_ns": cost.cpu / readings * 1e9,
        "broker_cpu_ns": cost.broker_cpu / readings * 1e9,
        **({"redis_cpu_ns": cost.redis_cpu / readings * 1e9} if cost.redis_cpu else {}),
        **system.memory(),
    }


@dataclass(frozen=True, kw_only=True)
class Backlog(Scenario):
    """One topic, produced once, that every system drains."""

    share: float = 0.2  # Of --readings.
    devices: int = 10_000
    interval_ms: int = 10_000
    partitions: int = PARTITIONS
    excursion_one_in: int = 100
    malformed: bool = False
    keyed: bool = True
    forwarded: bool = False
    closes_hours: bool = True
    producer: tuple[str, ...] = ()
    peer_commit_ms: int = 3000

    def workload(self, options: Options) -> Workload:
        """Ends in the present hour, which the clock cannot close. Its last round closes the one before."""
        readings = int(options.readings * self.share) + (options.warm_up if self.has_peers else 0)
        rounds = max(2, -(-readings // self.devices))
        start_ms = now_ms() // HOUR_MS * HOUR_MS - (rounds - 1) * self.interval_ms * self.closes_hours
        return Workload(
            self.devices,
            rounds * self.devices,
            start_ms,
            self.interval_ms,
            excursion_one_in=self.excursion_one_in,
            malformed=self.malformed,
            keyed=self.keyed,
        )

    def job(self, topic: str) -> Job:
        return Job(topic, self.partitions, self.devices, "throughput", self.peer_commit_ms)

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        workload = self.workload(testbed.options)
        with testbed.input_topic(self.partitions) as topic:
            testbed.produce(workload, topic, properties=self.producer)
            os.sync()  # Or the first system would run beside the kernel's write-back.

            def measure(name: str) -> Figures:
                with open_system(name, testbed, self.job(topic)) as system:
                    figures = _figures(system, system.drain(workload.readings, forwarded=self.forwarded))
                    system.check(workload)
                    return figures | {"bytes_per_device": figures["peak_mb"] * 1e6 / self.devices}

            yield measure


@dataclass(frozen=True, kw_only=True)
class History(Backlog):
    """Sleet first stores an hourly reading per device for 30 days. Its next run is the one timed."""

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        timed = self.workload(testbed.options)
        workload = replace(
            timed,
            readings=timed.readings + HISTORY_HOURS * self.devices,
            prelude_rounds=HISTORY_HOURS,
            prelude_start_ms=(timed.start_ms // HOUR_MS - HISTORY_HOURS) * HOUR_MS,
            prelude_interval_ms=HOUR_MS,
        )

        def measure(name: str) -> Figures:
            first = workload.prelude_readings
            with (
                testbed.input_topic(self.partitions) as topic,
                open_system(name, testbed, self.job(topic)) as system,
            ):
                testbed.produce_prelude(workload, topic)
                if isinstance(system, SleetSystem):
                    system.start("--until-end")
                    system.await_exit()
                testbed.produce(workload, topic, first)
                figures = _figures(system, system.drain(workload.readings, first))
                system.check(workload)
                return figures

        yield measure


@dataclass(frozen=True, kw_only=True)
class Replay(Backlog):
    """`sleet replay` from a file to a file."""

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        workload = self.workload(testbed.options)
        path = testbed.directory / "readings.jsonl"
        with path.open("wb") as lines:
            subprocess.run(workload.producer("-"), stdout=lines, check=True)

        def measure(_: str) -> Figures:
            with SleetSystem(testbed, self.job("unused")) as system:
                system.sleet.env["SLEET_PREFIX"] = ""
                begin = system.mark(running=False)
                system.sleet.spawn("replay", system.sleet.topology, path)
                figures = _figures(system, Drained(workload.readings, system.await_exit() - begin))
                with (system.process.directory / "stdout").open("rb") as printed:
                    workload.check("-", stdin=printed)
                return figures

        yield measure
        path.unlink()
