"""Runs scenarios on a stack of their own, saving after every run."""

import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bench import jvm
from bench.backlog import Backlog
from bench.repeats import turns
from bench.report import number
from bench.results import Results, Run
from bench.scenario import Scenario
from bench.system import Figures
from bench.testbed import Options, Testbed
from bench.workload import BUILD
from harness.paths import SLEET_BIN
from harness.stack import private_stack

_BROKER_WARM_UP_READINGS = 2_000_000


def _first_match(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else "unknown"


def _describe_setup(options: Options) -> dict[str, str]:
    def output(*command: str | Path) -> str:
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

    model = _first_match(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    pom = (jvm.SOURCES / "pom.xml").read_text()
    peers = {"Flink": "flink", "Kafka Streams": "kafka", "Storm": "storm"}
    return {
        "Machine": f"{len(os.sched_getaffinity(0))} cores of {model}, {memory_gib:.0f} GiB, broker included",
        "Sleet": _first_match(r"(.*)", output(SLEET_BIN, "--version")),
        "Java": _first_match(r"(.*)", output(options.java, "--version")),
        **{name: _first_match(rf"<{key}.version>(.*)<", pom) for name, key in peers.items()},
        "Readings": f"{options.readings:,}, after {options.warm_up:,} more to warm a JVM",
    }


def _attempt(scenario: str, system: str, measure: Callable[[str], Figures]) -> Run:
    began = time.monotonic()
    try:
        run = Run(scenario, system, measure(system))
    except Exception as error:  # Whatever one system does wrong, the others still get their turn.
        run = Run(scenario, system, failure=str(error) or repr(error))
    figures = " ".join(f"{name}={number(value)}" for name, value in run.figures.items())
    outcome = f"FAILED: {run.failure}" if run.failure else figures
    print(f"bench: {scenario} {system} ({time.monotonic() - began:.0f} s): {outcome}", file=sys.stderr)
    return run


def _runs(scenario: Scenario, testbed: Testbed, systems: Iterator[str]) -> Iterator[Run]:
    try:
        with scenario.prepared(testbed) as measure:
            for system in systems:
                yield _attempt(scenario.name, system, measure)
    except subprocess.CalledProcessError as error:
        print(f"bench: {scenario.name}: FAILED: no input: {error}", file=sys.stderr)
        yield from (Run(scenario.name, system, failure=f"no input: {error}") for system in scenario.systems)


def _warm_broker(testbed: Testbed) -> None:
    """Has its JIT compile fetches and transactions, which the first system would otherwise pay for."""
    share = _BROKER_WARM_UP_READINGS / testbed.options.readings
    warm_up = Backlog("broker-warm-up", "Not recorded", ("sleet",), share=share, excursion_one_in=2)
    list(_runs(warm_up, testbed, iter(warm_up.systems)))


def run_all(
    scenarios: Sequence[Scenario],
    options: Options,
    repeats: int,
    other_repeats: int,
    results: Results,
    path: Path,
) -> None:
    began = time.monotonic()
    jvm.build(jvm.PEERS[name] for scenario in scenarios for name in scenario.systems if name in jvm.PEERS)
    results.setup = _describe_setup(options)
    with (
        tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as directory,
        private_stack(BUILD / "bench-stack") as stack,
    ):
        testbed = Testbed(stack, Path(directory), options)
        testbed.prime_broker()
        _warm_broker(testbed)
        for scenario in scenarios:
            results.forget(scenario.name, scenario.systems)
            for run in _runs(scenario, testbed, turns(scenario, repeats, other_repeats, results)):
                results.runs.append(run)
                results.save(path)
        # A client that outlived the broker would complain.
        del testbed.kafka
        gc.collect()
    print(f"bench: done in {(time.monotonic() - began) / 60:.1f} minutes", file=sys.stderr)
