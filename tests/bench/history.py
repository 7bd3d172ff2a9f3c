"""Compares storing a backlog in PostgreSQL with psql's COPY of the same readings into the same table."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.workload import RunFailed, Workload, now_ms
from harness.deployment import Deployment
from harness.private_postgres import PrivatePostgres
from harness.stack import shared_stack

TARGET = 0.5
_INTERVAL_MS = 60_000
_PATIENCE_S = 3600


def _seconds(server: PrivatePostgres, work: Callable[[], object]) -> float:
    server.run("CHECKPOINT")
    start = time.monotonic()
    work()
    return time.monotonic() - start


def _measure(site: Deployment, server: PrivatePostgres, workload: Workload) -> dict[str, float]:
    """Seconds. Sleet's include its start, its stop, and storing the averages and alerts too."""
    table = f'"sleet_{site.group}".readings'
    site.init()
    subprocess.run(
        [*workload.producer(site.input), f"kafka.bootstrap.servers={site.stack.brokers}"], check=True
    )

    def run(url: str) -> None:
        site.run("run", site.topology, "--until-end", env={"SLEET_POSTGRES_URL": url}, timeout=_PATIENCE_S)

    def copy(form: str) -> float:
        source = f"'{site.directory / form}' (FORMAT {form})"
        server.run(f"\\copy (TABLE {table}) TO {source}", f"TRUNCATE {table}")
        return _seconds(server, lambda: server.run(f"\\copy {table} FROM {source}"))

    run("")
    seconds = {"Sleet": _seconds(server, lambda: run(server.url))}
    if (stored := int(server.run(f"SELECT count(*) FROM {table}"))) != workload.readings:
        raise RunFailed(f"{stored} of {workload.readings} readings were stored")
    seconds |= {f"psql, {form}": copy(form) for form in ("csv", "binary")}
    server.run("SET client_min_messages = warning", f'DROP SCHEMA "sleet_{site.group}" CASCADE')
    for deletion in site.kafka.admin.delete_topics([*site.kafka.partition_counts(site.prefix)]).values():
        deletion.result()
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser("ops/bench-history", description=__doc__)
    parser.add_argument("--readings", type=int, default=2_000_000, metavar="N", help="default: %(default)s")
    parser.add_argument("--devices", type=int, default=10_000, metavar="N", help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="the median counts")
    args = parser.parse_args()
    start_ms = now_ms() - (args.readings // args.devices + 1) * _INTERVAL_MS
    workload = Workload(args.devices, args.readings, start_ms, _INTERVAL_MS, probes_fail=False)

    runs = []
    with PrivatePostgres(durable=True) as server:
        for _ in range(args.repeats):
            with tempfile.TemporaryDirectory() as folder, Deployment(shared_stack(), Path(folder)) as site:
                runs.append(_measure(site, server, workload))
    rates = {name: args.readings / statistics.median(run[name] for run in runs) for name in runs[0]}
    for name, rate in rates.items():
        print(f"{name:14}{rate:12,.0f} readings/s")
    share = rates.pop("Sleet") / max(rates.values())
    print(f"Sleet has {share:.2f} of the faster COPY's rate; the target is {TARGET}")
    return int(share < TARGET)


if __name__ == "__main__":
    sys.exit(main())
