"""Checks that memory stays flat: over time under a steady load, and under a tenfold backlog."""

import argparse
import re
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from chaos.load import Load
from chaos.memory import Sample, peak_rss_mb, sample
from chaos.site import PARTITIONS, Site, open_site
from chaos.workspace import run_driver
from harness.deployment import Deployment
from harness.stack import Stack

REPLICAS = 2
SAMPLES = 60
# For each figure that must stay flat, the growth that is put down to noise: a share, plus megabytes.
STEADY_SLACK = {"rss_mb": (0.05, 2.0), "state_mb": (0.25, 0.1)}
BACKLOG_GROWTH = 1.5
BACKLOG_DEVICES = 10_000
BACKLOG_PATIENCE_S = 900


def seconds(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d*)([smh])", text)):
        raise argparse.ArgumentTypeError(f"want a time such as 90s, 20m or 2h, not {text!r}")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "ops/soak", description=__doc__, epilog="SLEET_BIN names another binary."
    )
    option = parser.add_argument
    option("--duration", type=seconds, default="20m", help="of the steady load (default: 20m)")
    option("--rate", type=int, default=1000, help="readings a second (default: 1000)")
    option("--backlog", type=int, default=1_000_000, help="readings in the smaller one (default: 1000000)")
    option("--seed", type=int, default=1, help="of the steady load (default: 1)")
    option("--keep", action="store_true", help="keep the logs of a run that passed")
    arguments = parser.parse_args()
    if arguments.rate < 100 or arguments.backlog < 1:
        parser.error("--rate must be at least 100, and --backlog at least 1")
    return arguments


def watch_steady_load(site: Site, arguments: argparse.Namespace) -> list[Sample]:
    samples = []
    with Load(site.deployment.kafka, site.deployment.input, arguments.seed, arguments.rate) as load:
        for _ in range(REPLICAS):
            site.start_replica()
        site.await_progress()
        began = time.monotonic()
        for number in range(1, SAMPLES + 1):
            time.sleep(max(0, began + arguments.duration * number / SAMPLES - time.monotonic()))
            site.check_replicas_alive()
            samples.append(now := sample(site))
            figures = " ".join(f"{name}={round(value, 2)}" for name, value in vars(now).items())
            print(f"readings={load.delivered} {figures}", file=sys.stderr)
        site.await_progress()
        lasted = time.monotonic() - began
    site.stop_all_replicas()
    print(f"steady load: {load.delivered:,} readings in {lasted:.0f} s, on {REPLICAS} replicas")
    return samples


def is_flat(samples: list[Sample]) -> bool:
    """Compares the last quarter with the second; the first is for warming up."""
    quarter = len(samples) // 4
    stray_keys = max(each.stray_keys for each in samples)
    flat = stray_keys == 0
    for name in ("rss_mb", "state_mb", "archive_mb", "redis_mb"):
        values = [getattr(each, name) for each in samples]
        early, late = statistics.median(values[quarter : 2 * quarter]), statistics.median(values[-quarter:])
        verdict = "grows with the hours and messages kept"
        if name in STEADY_SLACK:
            share, megabytes = STEADY_SLACK[name]
            limit = early * (1 + share) + megabytes
            flat &= late <= limit
            verdict = f"{'flat' if late <= limit else 'GROWING'}, limit {limit:.2f}"
        print(f"  {name:11}{early:8.2f} in the second quarter,{late:8.2f} in the last ({verdict})")
    print(f"  keys in Redis that nothing accounts for: {stray_keys}")
    return flat


def backlog_peak_mb(stack: Stack, directory: Path, size: int) -> float:
    with Deployment(stack, directory / f"backlog-{size}") as deployment:
        deployment.init(PARTITIONS)
        fleet = ("--devices", str(BACKLOG_DEVICES), "--rate", str(10**9), "--count", str(size))
        deployment.run("simulate", deployment.topology, *fleet, timeout=BACKLOG_PATIENCE_S)
        replica = deployment.start()
        replica.wait_ready()
        replica.wait_until(lambda: deployment.uncommitted() == 0, "the backlog's end", BACKLOG_PATIENCE_S)
        peak = peak_rss_mb(replica)
        replica.terminate()
    print(f"backlog of {size:,} readings: peak RSS {peak:.1f} MB", flush=True)
    return peak


def run(arguments: argparse.Namespace, directory: Path) -> bool:
    with open_site(directory, "exactly_once") as site:
        flat = is_flat(watch_steady_load(site, arguments))
        small, large = (backlog_peak_mb(site.stack, directory, arguments.backlog * n) for n in (1, 10))
    print(f"  ten times the backlog takes {large / small:.2f} times the memory (limit {BACKLOG_GROWTH})")
    return flat and large <= small * BACKLOG_GROWTH


if __name__ == "__main__":
    options = parse_arguments()
    run_driver("soak", partial(run, options), options.keep)
