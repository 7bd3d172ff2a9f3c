"""Scenarios that time a command over a file of readings."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bench.backlog import Backlog
from bench.native import SleetSystem
from bench.scenario import Measure
from bench.system import Drained, Figures
from bench.testbed import Options, Testbed
from bench.workload import Format, Workload


def _timed(system: SleetSystem, command: str, path: Path, workload: Workload) -> Figures:
    begin = system.mark(running=False)
    system.sleet.spawn(command, system.sleet.topology, path)
    return system.figures(Drained(workload.readings, system.await_exit() - begin))


@dataclass(frozen=True, kw_only=True)
class Replay(Backlog):
    """`sleet replay` from a file to a file."""

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        workload = self.workload(testbed.options)
        path = testbed.directory / ("readings.csv" if self.format is Format.CSV else "readings.jsonl")
        with path.open("wb") as lines:
            subprocess.run(workload.producer("-"), stdout=lines, check=True)
        yield lambda _: self.measure(testbed, workload, path)
        path.unlink()

    def measure(self, testbed: Testbed, workload: Workload, path: Path) -> Figures:
        with SleetSystem(testbed, self.job("unused", testbed.options)) as system:
            system.sleet.env["SLEET_PREFIX"] = ""
            figures = _timed(system, "replay", path, workload)
            with (system.process.directory / "stdout").open("rb") as printed:
                workload.check("-", stdin=printed)
            return figures


@dataclass(frozen=True, kw_only=True)
class Import(Replay):
    """`sleet import` from a file to the input topic. A run of the topology, not timed, is then checked."""

    def workload(self, options: Options) -> Workload:
        """An import keeps rejects from the topic, where the check would miss them."""
        return replace(super().workload(options), probes_fail=False)

    def measure(self, testbed: Testbed, workload: Workload, path: Path) -> Figures:
        with (
            testbed.input_topic(self.partitions) as topic,
            SleetSystem(testbed, self.job(topic, testbed.options)) as system,
        ):
            system.create_outputs()
            figures = _timed(system, "import", path, workload)
            system.start("--until-end")
            system.await_exit()
            system.check(workload)
            return figures
