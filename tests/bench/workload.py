"""An input, and the C tools that produce it and check what a system made of it."""

import os
import subprocess
import time
from dataclasses import asdict, dataclass
from enum import IntEnum
from pathlib import Path
from typing import IO

from harness.paths import ROOT

BUILD = Path(os.environ.get("SLEET_BUILD_DIR", ROOT / "build"))
TOOLS = BUILD / "tests" / "bench"
HOUR_MS = 3_600_000


class RunFailed(Exception):
    """The run does not count."""


class Format(IntEnum):
    JSON = 0
    AVRO = 1
    CSV = 2
    SENTENCES = 3


def now_ms() -> int:
    return time.time_ns() // 1_000_000


@dataclass(frozen=True)
class Workload:
    """The tools take each field as an argument; tools/workload.h says what they mean."""

    devices: int
    readings: int
    start_ms: int
    interval_ms: int
    prelude_rounds: int = 0
    prelude_start_ms: int = 0
    prelude_interval_ms: int = 0
    excursion_one_in: int = 100
    malformed: bool = False
    probes_fail: bool = True
    keyed: bool = True
    format: Format = Format.JSON
    seed: int = 1

    @property
    def prelude_readings(self) -> int:
        return self.prelude_rounds * self.devices

    def producer(self, topic: str, first: int = 0, paced: bool = False) -> list[str]:
        return self._command("bench-produce", f"topic={topic}", f"first={first}", f"paced={paced:d}")

    def check(
        self, outputs: str, *client: str, repeats: bool = False, stdin: IO[bytes] | None = None
    ) -> None:
        tool = "bench-check-words" if self.format is Format.SENTENCES else "bench-check"
        command = self._command(tool, f"outputs={outputs}", f"repeats={repeats:d}", *client)
        done = subprocess.run(command, stdin=stdin, stderr=subprocess.PIPE, errors="replace")
        if done.returncode:
            raise RunFailed(f"wrong output\n{done.stderr}")

    def _command(self, tool: str, *extra: str) -> list[str]:
        return [str(TOOLS / tool), *(f"{name}={value:d}" for name, value in asdict(self).items()), *extra]
