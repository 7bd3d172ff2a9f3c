"""Scenarios that time a system over input that is already there."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache

from bench.native import SleetSystem
from bench.scenario import PARTITIONS, Measure, Scenario, open_system
from bench.system import Figures, Job
from bench.testbed import Options, Testbed
from bench.workload import HOUR_MS, Format, Workload, now_ms

HISTORY_HOURS = 720

# Storm is ten times slower, so this keeps it busy for as long as the others.
_STORM_SHARE = 0.2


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
    format: Format = Format.JSON
    peer_commit_ms: int = 3000

    def warm_up(self, options: Options) -> int:
        return options.warm_up if self.has_peers else 0

    def workload(self, options: Options) -> Workload:
        """Ends in the present hour, which the clock cannot close. Its last round closes the one before."""
        readings = int(options.readings * self.share) + self.warm_up(options)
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
            format=self.format,
        )

    def job(self, topic: str, options: Options) -> Job:
        warm_up = self.warm_up(options)
        return Job(
            topic, self.partitions, self.devices, "throughput", self.peer_commit_ms, warm_up, self.format
        )

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        with ExitStack() as topics:

            @cache
            def produced(share: float) -> tuple[Workload, str]:
                workload = replace(self, share=share).workload(testbed.options)
                topic = topics.enter_context(testbed.input_topic(self.partitions))
                testbed.produce(workload, topic, properties=self.producer)
                os.sync()  # Or the first system would run beside the kernel's write-back.
                return workload, topic

            def measure(name: str) -> Figures:
                workload, topic = produced(self.share * (_STORM_SHARE if name == "storm" else 1))
                with open_system(name, testbed, self.job(topic, testbed.options)) as system:
                    figures = system.figures(system.drain(workload.readings, forwarded=self.forwarded))
                    system.check(workload)
                    return figures | {"bytes_per_device": figures["peak_mb"] * 1e6 / self.devices}

            yield measure


@dataclass(frozen=True, kw_only=True)
class WordCount(Backlog):
    """Sentences of ten words with no keys, in place of readings."""

    format: Format = Format.SENTENCES
    keyed: bool = False
    forwarded: bool = True

    def warm_up(self, options: Options) -> int:
        return super().warm_up(options) // 2

    def job(self, topic: str, options: Options) -> Job:
        return replace(super().job(topic, options), topology="word-count")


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
                open_system(name, testbed, self.job(topic, testbed.options)) as system,
            ):
                testbed.produce_prelude(workload, topic)
                if isinstance(system, SleetSystem):
                    system.start("--until-end")
                    system.await_exit()
                testbed.produce(workload, topic, first)
                figures = system.figures(system.drain(workload.readings, first))
                system.check(workload)
                return figures

        yield measure
