"""Measures Sleet beside Flink, Kafka Streams, Storm and a program that only consumes and decodes.

Tables go to standard output and progress to standard error. A run counts only if its output passes the
check; the exit status is 1 if any did not. Run it on an otherwise quiet machine.
"""

import argparse
import signal
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from bench import chart, report
from bench.catalog import HEADLINE, SCENARIOS, UNTUNED
from bench.results import Results
from bench.runner import run_all
from bench.scenario import SYSTEMS, Scenario
from bench.testbed import Options
from bench.workload import BUILD

_FULL = {
    "readings": 10_000_000,
    "warm_up": 2_000_000,
    "seconds": 4,
    "repeats": 5,
    "other_repeats": 1,
    "scenarios": [*SCENARIOS],
}
_QUICK = {
    "readings": 2_000_000,
    "warm_up": 1_000_000,
    "seconds": 4,
    "repeats": 1,
    "other_repeats": 1,
    "scenarios": [HEADLINE, "unkeyed", "avro", "word-count", "latency-1k", "idle", "recovery"],
}

_EPILOG = "\n".join(
    [
        "scenarios:",
        *(f"  {name:16} {scenario.title}" for name, scenario in SCENARIOS.items()),
        f"  {'untuned':16} All from {UNTUNED[0].name} on",
        "",
        f"systems: {', '.join(SYSTEMS)} (rules: with 1,000 rules; alo: at least once)",
        "",
        "environment:",
        "  SLEET_BIN        measure this binary instead of building one",
        "  SLEET_BUILD_DIR  where Sleet and the benchmark's tools are built (default: build)",
    ]
)


def _names(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"no '{unknown[0]}'; choose from {', '.join(known)}")
        return names

    return parse


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ops/bench",
        description=__doc__,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--quick", action="store_true", help="the main scenarios, smaller and once each: under 10 minutes")
    add("--scenarios", type=_names([*SCENARIOS, "untuned"]), metavar="A,B", help="default: all")
    add("--systems", type=_names(SYSTEMS), default=SYSTEMS, metavar="A,B", help="default: all")
    add("--repeats", type=_count, metavar="N", help="runs of each system that decides a target (5)")
    add("--other-repeats", type=_count, metavar="N", help="of the rest, such as a peer far behind (1)")
    add(
        "--readings",
        type=_count,
        metavar="N",
        help="timed in a full backlog (10000000); others scale with it",
    )
    add("--warm-up", type=_count, metavar="N", help="readings a JVM gets before it is timed (2000000)")
    add("--seconds", type=_count, metavar="N", help="how long latency and idle cost are measured (4)")
    add(
        "--latency-commit-ms",
        type=_count,
        nargs="+",
        default=[20, 100],
        metavar="N",
        help="commit intervals that each peer tries for latency (20 100)",
    )
    add("--java", default="java", metavar="PATH", help="the peers' JVM, 17 or later")
    add("--results", type=Path, default=BUILD / "bench.json", metavar="FILE", help="saved after every run")
    add("--update", action="store_true", help="keep the saved results of whatever is not run again")
    add("--report", action="store_true", help="run nothing; print the saved results")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--chart", type=Path, metavar="FILE", help=f"also draw {HEADLINE} as SVG")
    return parser


def _chosen(names: list[str], systems: Collection[str]) -> list[Scenario]:
    narrowed = (
        replace(scenario, systems=tuple(system for system in scenario.systems if system in systems))
        for scenario in SCENARIOS.values()
        if scenario.name in names or ("untuned" in names and scenario in UNTUNED)
    )
    return [scenario for scenario in narrowed if scenario.systems]


def main() -> int:
    parser = _parser()
    parser.set_defaults(**(_QUICK if parser.parse_args().quick else _FULL))
    args = parser.parse_args()
    try:
        results = Results.load(args.results) if args.update or args.report else Results()
    except (OSError, ValueError) as error:
        parser.error(f"{args.results}: {error}")

    cut_short = False
    if not args.report:
        if not (scenarios := _chosen(args.scenarios, args.systems)):
            parser.error("none of those systems takes part in those scenarios")
        options = Options(args.readings, args.warm_up, args.seconds, args.latency_commit_ms, args.java)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            run_all(scenarios, options, args.repeats, args.other_repeats, results, args.results)
        except KeyboardInterrupt:
            cut_short = True

    sys.stdout.write(report.as_json(results) if args.json else report.as_markdown(results))
    if args.chart:
        try:
            args.chart.write_text(chart.as_svg(results))
        except (OSError, ValueError) as error:
            parser.error(f"{args.chart}: {error}")
    return int(cut_short or any(run.failure for run in results.runs))


if __name__ == "__main__":
    sys.exit(main())
