"""Breaks replicas, Kafka, Redis and the notification services under load, then checks every promise."""

import argparse
import secrets
import sys
import time
from functools import partial
from pathlib import Path
from random import Random

from chaos.checks import check_alerts, check_hours, check_rebuilds, check_rejects, check_running_averages
from chaos.evidence import Evidence, gather
from chaos.faults import KINDS
from chaos.forgeries import forgeries
from chaos.load import Load
from chaos.notifications import check_notifications
from chaos.schedule import Episode, name_of, plan, play
from chaos.site import REPLICAS, Site, open_site
from chaos.summary import summarise
from chaos.workspace import run_driver

CHECKS = (
    check_alerts,
    check_hours,
    check_running_averages,
    check_rejects,
    check_rebuilds,
    check_notifications,
)
BREACHES_SHOWN = 10


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "ops/chaos", description=__doc__, epilog="SLEET_BIN names another binary."
    )
    option = parser.add_argument
    names = [kind.name for kind in KINDS]
    option("--seed", type=int, default=secrets.randbelow(10**6), help="of faults and load (default: random)")
    option("--faults", type=int, default=200, help="how many (default: 200)")
    option("--short", action="store_true", help="each kind of fault once, overlapping where possible")
    option("--only", nargs="+", choices=names, default=names, metavar="KIND", help=", ".join(names))
    option("--guarantee", choices=("exactly_once", "at_least_once"), default="exactly_once")
    option("--rate", type=int, default=300, help="readings a second (default: 300)")
    option("--keep", action="store_true", help="keep the logs of a run that passed")
    arguments = parser.parse_args()
    if arguments.faults < 1 or arguments.rate < 100:
        parser.error("--faults must be at least 1, and --rate at least 100")
    return arguments


def inflict(site: Site, arguments: argparse.Namespace) -> list[Episode]:
    rng = Random(arguments.seed)
    kinds = [kind for kind in KINDS if kind.name in arguments.only]
    count, overlap = (len(kinds), 1.0) if arguments.short else (arguments.faults, 0.6)
    episodes = []
    for number, together in enumerate([*plan(rng, kinds, count, overlap)], 1):
        clock = time.strftime("%H:%M:%S", time.gmtime())
        print(f"{clock} episode {number}: {name_of(together)}", end="", file=sys.stderr, flush=True)
        episode = play(site, rng, together)
        lasted, recovery = episode.mended - episode.began, episode.recovered - episode.mended
        print(f" for {lasted:.1f} s, caught up {recovery:.1f} s later", file=sys.stderr)
        episodes.append(episode)
    return episodes


def experiment(site: Site, arguments: argparse.Namespace) -> Evidence:
    deployment = site.deployment
    with Load(deployment.kafka, deployment.input, arguments.seed, arguments.rate) as load:
        for _ in range(REPLICAS):
            site.start_replica()
        site.await_progress()
        episodes = inflict(site, arguments)
    site.stop_all_replicas()
    deployment.run_until_end()

    evidence = gather(site, arguments.guarantee == "exactly_once", episodes)
    if len(evidence.input.readings) != load.delivered:
        raise AssertionError(
            f"Kafka took {load.delivered} readings, but holds {len(evidence.input.readings)}"
        )
    if malformed := [request for service in site.channels.values() for request in service.malformed]:
        raise AssertionError(f"malformed notifications: {malformed[:BREACHES_SHOWN]}")
    return evidence


def judge(evidence: Evidence) -> bool:
    passed = True
    for check in CHECKS:
        if breaches := [*check(evidence)]:
            passed = False
            print(f"{check.__name__}: {len(breaches)} breaches", *breaches[:BREACHES_SHOWN], sep="\n  ")
    if not passed:
        return False
    caught = {name: any(check(forged)) for name, check, forged in forgeries(evidence)}
    print(f"{'forgeries':16}{sum(caught.values())} of {len(caught)} caught")
    for name in (name for name in caught if not caught[name]):
        print(f"the checks overlooked {name}")
    return all(caught.values())


def run(arguments: argparse.Namespace, directory: Path) -> bool:
    print(f"{'seed':16}{arguments.seed}, {arguments.guarantee}", flush=True)
    with open_site(directory, arguments.guarantee) as site:
        evidence = experiment(site, arguments)
    for name, figures in summarise(evidence).items():
        print(f"{name:16}{figures}")
    return judge(evidence)


if __name__ == "__main__":
    options = parse_arguments()
    run_driver("chaos", partial(run, options), options.keep)
