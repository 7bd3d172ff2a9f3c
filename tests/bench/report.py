"""Results as Markdown tables or as JSON."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from bench.catalog import SCENARIOS, UNTUNED
from bench.results import Results, Spread
from bench.scenario import Scenario
from bench.targets import TARGETS

_COLUMNS = {
    "readings": "Readings timed",
    "readings_per_cpu_s": "Readings per CPU-second",
    "readings_per_s": "Readings per second",
    "requests_per_s": "Requests per second",
    "cpu_ns": "CPU ns per reading",
    "redis_cpu_ns": "of which Redis",
    "broker_cpu_ns": "Broker's CPU ns",
    "cpu_percent": "% of a core",
    "redis_cpu_percent": "of which Redis",
    "broker_cpu_percent": "Broker's %",
    "wakeups_per_s": "Wake-ups per second",
    "peak_mb": "Peak MB",
    "redis_peak_mb": "of which Redis",
    "alerts": "Alerts timed",
    "p50_ms": "p50 ms",
    "p99_ms": "p99 ms",
    "max_ms": "Slowest ms",
    "commit_ms": "Best commit interval, ms",
    "start_s": "Start, s",
    "recovery_s": "Recovery, s",
}
_WITH_RANGE = {"readings_per_cpu_s", "readings_per_s", "cpu_percent", "p99_ms", "start_s", "recovery_s"}


def number(value: float | None) -> str:
    """Three significant digits."""
    if value is None:
        return ""
    rounded = float(f"{value:.3g}")
    return f"{rounded / 1e6:g}M" if rounded >= 1e6 else f"{rounded:,g}"


def _cell(figure: str, spread: Spread | None) -> str:
    if spread is None:
        return ""
    if figure in _WITH_RANGE and spread.lowest != spread.highest:
        return f"{number(spread.median)} ({number(spread.lowest)} to {number(spread.highest)})"
    return number(spread.median)


def _table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = [*rows]
    if not body:
        return ""
    widths = [max(map(len, column)) for column in zip(head, *body, strict=True)]
    lines = [head, ["-" * width for width in widths], *body]
    padded = (" | ".join(map(str.ljust, line, widths)) for line in lines)
    return f"### {title}\n\n" + "".join(f"| {line} |\n" for line in padded)


def _targets(results: Results) -> str:
    rows = [
        [
            v.measure,
            number(v.sleet),
            f"{number(v.rival_figure)} ({v.rival})" if v.rival else "",
            f"{number(v.ratio)}x" if v.ratio else "",
            f"{v.runs} and {v.rival_runs}" if v.rival else str(v.runs),
            v.target,
            v.outcome,
        ]
        for v in (target.judge(results) for target in TARGETS)
    ]
    return _table("Targets", ["Measure", "Sleet", "Against", "Ratio", "Runs", "Target", "Outcome"], rows)


def _compared(results: Results, scenario: Scenario) -> str:
    by_system = {
        name: spreads for name in scenario.systems if (spreads := results.spreads(scenario.name, name))
    }
    figures = [figure for figure in _COLUMNS if any(figure in spreads for spreads in by_system.values())]
    rows = (
        [name, str(len(results.counted(scenario.name, name))), *(_cell(f, spreads.get(f)) for f in figures)]
        for name, spreads in by_system.items()
    )
    return _table(scenario.title, ["System", "Runs", *(_COLUMNS[figure] for figure in figures)], rows)


def _untuned(results: Results) -> str:
    figures = ["readings_per_s", "cpu_ns", "redis_cpu_ns", "peak_mb", "redis_peak_mb"]
    rows = []
    for scenario in UNTUNED:
        if spreads := results.spreads(scenario.name, "sleet"):
            floor = results.median(scenario.name, "floor", "cpu_ns")
            ratio = f"{number(spreads['cpu_ns'].median / floor)}x" if floor else ""
            runs = str(len(results.counted(scenario.name, "sleet")))
            cells = (_cell(f, spreads.get(f)) for f in figures)
            rows.append([scenario.title, runs, *cells, number(floor), ratio])
    head = ["Input", "Runs", *(_COLUMNS[figure] for figure in figures), "Floor's CPU ns", "Against the floor"]
    return _table("Sleet on what nobody tunes", head, rows)


def as_markdown(results: Results) -> str:
    failures = (
        [run.scenario, run.system, run.failure.partition("\n")[0]] for run in results.runs if run.failure
    )
    tables = [
        _table("Set-up", ["Item", "Value"], results.setup.items()),
        *(_compared(results, scenario) for scenario in SCENARIOS.values() if scenario not in UNTUNED),
        _untuned(results),
        _table("Runs that did not count", ["Scenario", "System", "Cause"], failures),
        _targets(results),
    ]
    return "\n".join(filter(None, tables))


def as_json(results: Results) -> str:
    figures = {
        name: {
            system: {figure: spread._asdict() for figure, spread in spreads.items()}
            for system in scenario.systems
            if (spreads := results.spreads(name, system))
        }
        for name, scenario in SCENARIOS.items()
    }
    targets = [asdict(target.judge(results)) for target in TARGETS]
    return json.dumps({**asdict(results), "figures": figures, "targets": targets}, indent=1) + "\n"
