"""The peers in tests/bench/peers: building them, their JVM options, and timing them once warm."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from bench import usage
from bench.system import Drained, Job, System
from bench.testbed import Testbed
from bench.workload import RunFailed
from harness.process import Process

SOURCES = Path(__file__).parent / "peers"

# Compiling is warm-up whenever it happens, so these threads are never charged.
_COMPILERS = r"C[12] CompilerThre|Sweeper"
# What a LocalCluster runs beside the worker: ZooKeeper, Nimbus, the supervisor and their clients.
_STORM_DAEMONS = (
    r"NIO|SyncThread|ProcessThread|SessionTracker|RequestThrottl|ConnnectionExpi|main-"
    r"|nimbus|timer|FileBlobStore|RocksDbMetrics|SLOT_|AsyncLocalizer|heartbeat-timer"
)
_CORES = len(os.sched_getaffinity(0))
_MIN_HEAP_MB = 256
_FOOTPRINT_HEAP_MB = 64


@dataclass(frozen=True)
class Peer:
    module: str
    exactly_once: bool
    heap_bytes_per_device: int  # About four times its live state, so that full collections are rare.
    uncharged_threads: str = _COMPILERS


PEERS = {
    "flink": Peer("flink", True, 2000),
    "streams": Peer("streams", True, 4000),
    "flink-alo": Peer("flink", False, 2000),
    "streams-alo": Peer("streams", False, 4000),
    "storm": Peer("storm", False, 1000, f"{_COMPILERS}|{_STORM_DAEMONS}"),
}


def _classpath_file(module: str) -> Path:
    return SOURCES / module / "target" / "classpath"


def build(peers: Iterable[Peer]) -> None:
    """A module that fails leaves no class path, so its runs are reported as failed and the rest go on."""
    modules = sorted({peer.module for peer in peers})
    for module in modules:
        _classpath_file(module).unlink(missing_ok=True)
    if modules:
        maven = ["mvn", "--batch-mode", "--quiet", "--fail-at-end", "--also-make"]
        subprocess.run([*maven, "--projects", ",".join(modules), "package"], cwd=SOURCES, stdout=sys.stderr)


class PeerSystem(System):
    def __init__(self, peer: Peer, testbed: Testbed, job: Job) -> None:
        super().__init__(testbed, job)
        self.peer = peer
        self.exactly_once = peer.exactly_once

    def start(self, *properties: str) -> None:
        dependencies = _classpath_file(self.peer.module)
        if not dependencies.exists():
            raise RunFailed(f"Maven could not build {self.peer.module}")
        state = self.directory / "state"
        state.mkdir(exist_ok=True)
        settings = [
            f"brokers={self.testbed.stack.brokers}",
            f"input={self.job.topic}",
            f"group={self.group}",
            f"outputs={self.output_stem}",
            f"format={self.job.format.name}",
            f"state={state}",
            f"exactly-once={self.exactly_once}",
            f"commit-ms={self.job.commit_ms}",
            f"goal={self.job.goal}",
            f"threads={1 if self.job.goal == 'footprint' else _CORES}",
            *properties,
        ]
        command = [
            self.testbed.options.java,
            *self._jvm_options(),
            *(f"-Dbench.{setting}" for setting in settings),
            "-cp",
            f"{dependencies.parent / 'classes'}:{dependencies.read_text()}",
            f"sleet.bench.{self.peer.module.capitalize()}Peer",
        ]
        self.processes.append(Process(command, os.environ, self.directory / f"process-{len(self.processes)}"))

    def drain(self, backlog: int, first: int = 0, forwarded: bool = False) -> Drained:
        """The clock stops at the last reading; CPU counts on until it is committed."""
        self.start(f"warm-up={self.job.warm_up}", f"backlog={backlog}")
        warm = self._await_progress("warm")
        begin = self.mark()
        if warm >= backlog:
            raise RunFailed("the warm-up took the whole backlog")
        self._await_progress("drained")
        drained = self.mark()
        self.await_committed(backlog)
        if forwarded and self.peer.module == "streams":
            self.watch(self._has_committed_sums, "its repartitioned commits", step=0.05)
        return Drained(backlog - warm, replace(self.mark(), seconds=drained.seconds) - begin)

    def committed(self) -> int:
        if self.peer.module != "flink":
            return super().committed()
        printed = "".join(process.stdout for process in self.processes)
        checkpoints = map(json.loads, re.findall(r"bench: offsets (.*\])\n", printed))
        return sum(map(max, zip_longest(*checkpoints, fillvalue=0)))

    def progress(self) -> object:
        return self.committed() if self.peer.module == "flink" else super().progress()

    def cpu_seconds(self) -> float:
        return super().cpu_seconds() - usage.thread_cpu_seconds(self.process.pid, self.peer.uncharged_threads)

    def _has_committed_sums(self) -> bool:
        topic = f"{self.group}-sums-repartition"
        settled = not self.testbed.has_open_transaction(self.prefix)
        return settled and self.testbed.has_caught_up(self.group, topic, writers=_CORES)

    def _await_progress(self, word: str) -> int:
        return int(self.watch(lambda: re.search(rf"bench: {word} (\d+)\n", self.process.stdout), word)[1])

    def _jvm_options(self) -> list[str]:
        if self.job.goal == "footprint":
            heap_mb = _FOOTPRINT_HEAP_MB
            tuning = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms16m", "-Xss512k"]
        else:
            heap_mb = max(_MIN_HEAP_MB, self.job.devices * self.peer.heap_bytes_per_device // 2**20)
            tuning = ["-XX:+UseParallelGC", f"-Xms{heap_mb}m", "-XX:NewRatio=1"]
        return [
            f"-Xmx{heap_mb}m",
            *tuning,
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:-UseDynamicNumberOfCompilerThreads",  # One that ended could not be left out of the CPU time.
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            f"-Djava.io.tmpdir={self.directory}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        ]
