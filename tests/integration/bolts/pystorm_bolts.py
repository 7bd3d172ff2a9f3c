"""Bolts as Storm users write them. The first argument names the one to run."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from pystorm import BatchingBolt, Bolt  # type: ignore[import-untyped]


def first_time(name: str) -> bool:
    """Remembered across restarts, in the working directory."""
    marker = Path(f"{name}.seen")
    fresh = not marker.exists()
    marker.touch()
    return fresh


class Obey(Bolt):  # type: ignore[misc]
    """Emits each line, and then does what the line says."""

    def process(self, tup: Any) -> None:
        line = tup.values.value
        self.emit([line])
        if line == "die" or (line == "die once" and first_time(line)):
            os._exit(3)
        elif line == "hang once" and first_time(line):
            helper = subprocess.Popen(["sleep", "600"])
            Path("pids").write_text(f"{os.getpid()} {helper.pid}\n")
            time.sleep(600)
        elif line == "raise":
            raise ValueError("no such luck")
        elif line == "fail":
            self.fail(tup)
        elif line == "babble":
            os.write(1, b"hello\nend\n")
        elif line == "flood":
            os.write(1, b"x" * (17 << 20))
        elif line == "null":
            self.emit([None])
        elif line == "two values":
            self.emit([1, 2])
        elif line == "stray stream":
            self.emit([line], stream="stray")
        elif line.startswith("big"):
            os.write(2, line.encode() + b"\n")


class Describe(Bolt):  # type: ignore[misc]
    def process(self, tup: Any) -> None:
        self.log("two\nlines", level="warn")
        self.report_metric("seen", 7)
        seen = {
            "conf": self.storm_conf,
            "context": self.context,
            "tuple": [tup.component, tup.stream, tup.task, tup.values._asdict()],
            "receivers": self.emit([True, 2**63 - 1, 1], stream="typed", need_task_ids=True),
            "environment": dict(os.environ),
            "arguments": sys.argv[2:],
            "descriptors": sorted(os.listdir("/proc/self/fd")),
        }
        self.emit([seen])


class AckFirst(Bolt):  # type: ignore[misc]
    auto_ack = False

    def process(self, tup: Any) -> None:
        if tup.values.value != "forget":
            self.ack(tup)
            self.emit([tup.values.value], anchors=[] if tup.values.value == "loose" else [tup])


class Direct(Bolt):  # type: ignore[misc]
    def process(self, tup: Any) -> None:
        tasks = sorted(int(task) for task, name in self.context["task->component"].items() if name == "next")
        task = tasks[int(tup.values.value)]
        self.emit([str(task)], direct_task=task)


class SayTask(Bolt):  # type: ignore[misc]
    def process(self, tup: Any) -> None:
        self.emit([f"{tup.values[0]} {self.task_id}"])


class Join(BatchingBolt):  # type: ignore[misc]
    """Emits each batch as one line."""

    def process_batch(self, key: None, tups: list[Any]) -> None:
        lines = [tup.values.value for tup in tups]
        self.emit([" ".join(lines)])
        if "raise" in lines:
            raise ValueError("bad batch")
        if "halfway" in lines and first_time("halfway"):
            self.ack(tups[0])
            os._exit(3)


class Ticker(Bolt):  # type: ignore[misc]
    def process_tick(self, tup: Any) -> None:
        self.emit(["tick"])


class SlowTicker(Obey):
    def process_tick(self, tup: Any) -> None:
        time.sleep(0.05)


class Unready(Bolt):  # type: ignore[misc]
    def initialize(self, conf: Any, context: Any) -> None:
        raise RuntimeError("no model file")


if __name__ == "__main__":
    globals()[sys.argv[1]]().run()
