"""The triggers topology, posting to a server on loopback that answers at once."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from bench.backlog import Backlog
from bench.native import SleetSystem
from bench.scenario import Measure
from bench.system import Figures
from bench.testbed import Testbed
from bench.workload import TOOLS, RunFailed
from harness.process import Process
from harness.records import Record

_KINDS = ("view", "signup", "view", "click", "purchase", "view", "click")
_START_MS = 1_700_000_000_000

Event = dict[str, Any]


def _event(number: int, users: int) -> Event:
    user = f"user-{number % users}"
    return {
        "eventId": f"event-{number}",
        "event": _KINDS[number % len(_KINDS)],
        "userId": user,
        "email": f"{user}@example.com" if number % 10 else "",
        "amount": number % 9973 / 100,
        "timestamp": _START_MS + number,
        "page": f"/products/{number % 311}",
    }


def _request(event: Event) -> Event:
    user = {"id": event["userId"], "email": event["email"]}
    return {"event": event["event"], "user": user, "value": event["amount"], "timestamp": event["timestamp"]}


def _check(printed: str, expected: list[Event]) -> None:
    """Nothing fails in a run, so nothing may be repeated. The sort keeps each user's order of arrival."""

    def by_user(requests: list[Event]) -> list[Event]:
        return sorted(requests, key=lambda request: request["user"]["id"])

    received = [json.loads(line) for line in printed.splitlines()]
    if by_user(received) != by_user(expected):
        raise RunFailed(
            f"wrong output\nthe {len(received)} requests differ from the {len(expected)} expected"
        )


@dataclass(frozen=True, kw_only=True)
class Triggers(Backlog):
    """Events, keyed by user, in place of readings. The server's CPU is not counted."""

    @contextmanager
    def prepared(self, testbed: Testbed) -> Iterator[Measure]:
        count = int(testbed.options.readings * self.share)
        events = [_event(number, self.devices) for number in range(count)]
        expected = [_request(e) for e in events if e["event"] in ("signup", "purchase") and e["email"]]
        with testbed.input_topic(self.partitions) as topic:
            testbed.kafka.produce(
                topic, (Record(e["userId"].encode(), json.dumps(e).encode()) for e in events)
            )
            job = replace(self.job(topic, testbed.options), topology="triggers")

            def measure(_: str) -> Figures:
                with (
                    SleetSystem(testbed, job) as system,
                    closing(
                        Process([TOOLS / "bench-endpoint"], os.environ, system.directory / "server")
                    ) as server,
                ):
                    system.sleet.env["SLEET_TRIGGERS_URL"] = server.wait_for_log(r"(http://\S+)\n")[1]
                    system.sleet.override_topology(
                        {"spouts": [{"id": "events", "type": "kafka", "topic": topic}]}
                    )
                    system.create_outputs()
                    # Requests wait in a topic of their own, as forwarded tuples do.
                    figures = system.figures(system.drain(count, forwarded=True))
                    _check(server.stdout, expected)
                    return figures | {"requests_per_s": figures["readings_per_s"] * len(expected) / count}

            yield measure
