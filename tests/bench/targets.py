"""What Sleet aims for, and whether a set of results meets it."""

from dataclasses import dataclass, replace
from typing import Literal

from bench.catalog import EXACTLY_ONCE_PEERS, HEADLINE
from bench.jvm import PEERS
from bench.results import Results

_ALL_PEERS = tuple(PEERS)


@dataclass(frozen=True)
class Verdict:
    measure: str
    target: str
    outcome: Literal["met", "missed", "not measured"]
    sleet: float | None
    runs: int
    rival: str | None = None
    rival_figure: float | None = None
    rival_runs: int | None = None
    ratio: float | None = None


@dataclass(frozen=True)
class Target:
    """Bounds Sleet's median divided by the best rival's, or the median itself if there are no rivals."""

    measure: str
    scenario: str
    figure: str
    relation: Literal["at least", "at most"]
    bound: float
    rivals: tuple[str, ...] = EXACTLY_ONCE_PEERS
    rival_scenario: str | None = None
    system: str = "sleet"

    def best_rival(self, results: Results) -> tuple[float, str] | None:
        scenario = self.rival_scenario or self.scenario
        medians = ((results.median(scenario, name, self.figure), name) for name in self.rivals)
        measured = [(median, name) for median, name in medians if median]
        return (max if self.relation == "at least" else min)(measured, default=None)

    def judge(self, results: Results) -> Verdict:
        target = f"{self.relation} {self.bound:g}{'x' if self.rivals else ''}"
        own = results.median(self.scenario, self.system, self.figure)
        best = self.best_rival(results)
        runs = len(results.counted(self.scenario, self.system))
        if own is None or (self.rivals and not best):
            return Verdict(self.measure, target, "not measured", own, runs)
        if not best:
            return Verdict(self.measure, target, self._outcome(own), own, runs)
        figure, rival = best
        rival_runs = len(results.counted(self.rival_scenario or self.scenario, rival))
        ratio = own / figure
        return Verdict(
            self.measure, target, self._outcome(ratio), own, runs, rival, figure, rival_runs, ratio
        )

    def _outcome(self, value: float) -> Literal["met", "missed"]:
        return (
            "met"
            if (value >= self.bound if self.relation == "at least" else value <= self.bound)
            else "missed"
        )


_HEADLINE_RATIOS = [
    Target(
        "Readings per CPU-second, against exactly-once peers", HEADLINE, "readings_per_cpu_s", "at least", 3
    ),
    Target(
        "Readings per CPU-second, against Storm", HEADLINE, "readings_per_cpu_s", "at least", 10, ("storm",)
    ),
    Target("CPU ns per reading, against the floor", HEADLINE, "cpu_ns", "at most", 2, ("floor",)),
    Target("Readings per second, draining a backlog", HEADLINE, "readings_per_s", "at least", 2, _ALL_PEERS),
]

TARGETS = [
    *_HEADLINE_RATIOS,
    # The peers load no rules, and so do less.
    *(replace(t, measure=f"1,000 rules. {t.measure}", system="sleet-rules") for t in _HEADLINE_RATIOS),
    Target("1,000,000 devices: readings per CPU-second", "million", "readings_per_cpu_s", "at least", 2),
    Target("1,000,000 devices: bytes per device", "million", "bytes_per_device", "at most", 1024, ()),
    Target("No keys: CPU ns, against Java's keys", "unkeyed", "cpu_ns", "at most", 1.6, ("sleet",), HEADLINE),
    Target(
        "librdkafka's keys: CPU ns, against Java's", "crc32", "cpu_ns", "at most", 1.6, ("sleet",), HEADLINE
    ),
    Target("Avro: CPU ns, against JSON", "avro", "cpu_ns", "at most", 1, ("sleet",), HEADLINE),
    Target("Word count: sentences per CPU-second", "word-count", "readings_per_cpu_s", "at least", 3),
    Target("p99 ms to a visible alert, 1,000 a second", "latency-1k", "p99_ms", "at most", 0.5),
    Target("p99 ms to a visible alert, 50,000 a second", "latency-50k", "p99_ms", "at most", 0.5),
    Target("Peak MB, 10,000 devices", HEADLINE, "peak_mb", "at most", 0.2, _ALL_PEERS),
    Target("50 sensors: peak MB", "idle", "peak_mb", "at most", 0.1, _ALL_PEERS),
    Target("50 sensors: % of a core", "idle", "cpu_percent", "at most", 0.1, _ALL_PEERS),
    Target("Seconds from start to first output", "recovery", "start_s", "at most", 0.5),
    Target("Seconds to recover from kill -9", "recovery", "recovery_s", "at most", 0.5),
]
