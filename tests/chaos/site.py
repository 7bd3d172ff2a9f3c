"""Replicas on a private stack, each behind proxies that can cut it off, with mock email and SMS."""

import os
import re
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from confluent_kafka import KafkaException

from chaos.client import PatientKafka
from harness.deployment import Deployment
from harness.mocks import MockService, SendGridMock, TwilioMock
from harness.process import Process
from harness.proxy import Proxy
from harness.records import ALERTS, FORWARD
from harness.stack import PrivateStack, Server, private_stack
from harness.waiting import wait_until

REPLICAS = 3
PARTITIONS = 6
SESSION_S = 3
REQUEST_TIMEOUT_S = 2
_REMARKABLE_WAIT_S = 10

Link = dict[Server, Proxy]


@dataclass
class Site:
    stack: PrivateStack
    deployment: Deployment
    links: list[Link]
    channels: dict[str, MockService]
    replicas: dict[Process, Link] = field(default_factory=dict)
    """Those that should be alive."""
    stopping: list[Process] = field(default_factory=list)
    redis_snapshots: list[Path] = field(default_factory=list)

    def start_replica(self) -> Process:
        """On the least used link. It may not be ready yet."""
        link = min(self.links, key=[*self.replicas.values()].count)
        replica = self.deployment.start(
            env={
                "SLEET_BROKERS": f"127.0.0.1:{link['kafka'].port}",
                "SLEET_REDIS_URL": f"redis://127.0.0.1:{link['redis'].port}",
            }
        )
        self.replicas[replica] = link
        replica.wait_for_log("http: listening")
        return replica

    def stop_replica(self, replica: Process) -> None:
        """Waits only briefly: it may be held up by a fault that is mended after this returns."""
        self.check_replicas_alive()
        del self.replicas[replica]
        replica.signal(signal.SIGTERM)
        with suppress(TimeoutError):
            wait_until(lambda: replica.status is not None, "it to exit", SESSION_S)
        self.stopping.append(replica)

    def await_exits(self) -> None:
        """One that was still held up when the faults ended may have run out of patience, and said so."""
        for replica in self.stopping:
            gave_up = replica.status is not None and "stopping without waiting" in replica.log
            replica.wait(1 if gave_up else 0)
        self.stopping.clear()

    def stop_all_replicas(self) -> None:
        self.check_replicas_alive()
        while self.replicas:
            self.replicas.popitem()[0].terminate()

    def kill_replica(self, replica: Process) -> None:
        del self.replicas[replica]
        replica.kill()

    def check_replicas_alive(self) -> None:
        for replica in self.replicas:
            if replica.status is not None:
                name = replica.directory.name
                raise AssertionError(
                    f"{name} exited by itself, with {replica.status}:\n{replica.log[-2000:]}"
                )

    def losses_logged(self) -> int:
        return sum(process.log.count(": Redis lost data") for process in self.deployment.processes)

    def await_progress(self) -> None:
        """Until every replica is ready, and input that comes after this call is processed and notified."""
        deployment = self.deployment
        self._await_commits(deployment.group, deployment.input, beyond=1)
        self._await_commits(deployment.group, deployment.topic(FORWARD))
        for channel in self.channels:
            self._await_commits(f"{deployment.group}-notify-{channel}", deployment.topic(ALERTS))
        for replica in self.replicas:
            replica.wait_ready()

    def _await_commits(self, group: str, topic: str, beyond: int = 0) -> None:
        kafka = self.deployment.kafka
        ends: dict[int, int] = {}

        def reached() -> bool:
            self.check_replicas_alive()
            try:
                ends.update(ends or kafka.end_offsets(topic))
                committed = kafka.committed_offsets(group, topic)
            except KafkaException:
                return False
            return bool(ends) and all(
                max(committed.get(number, 0), 0) >= end + beyond for number, end in ends.items()
            )

        what, began = f"group {group} to get through {topic}", time.monotonic()
        wait_until(reached, what)
        if (waited := time.monotonic() - began) > _REMARKABLE_WAIT_S:
            print(f" (waited {waited:.0f} s for {what})", end="", file=sys.stderr)


@contextmanager
def open_site(directory: Path, guarantee: str) -> Iterator[Site]:
    with ExitStack() as resources:
        enter = resources.enter_context
        links: list[Link] = [{"kafka": enter(Proxy()), "redis": enter(Proxy())} for _ in range(REPLICAS)]
        os.environ["SLEET_STACK_RELAYS"] = " ".join(str(link["kafka"].port) for link in links)
        stack = enter(private_stack(directory / "stack"))
        for log in ("kafka.log", "redis.log"):
            # A second name, which outlives the stack.
            (directory / log).hardlink_to(stack.directory / log)
        ports = dict(re.findall(r"(\w+)_PORT=(\d+)", (stack.directory / "stack.env").read_text()))
        for number, link in enumerate(links):
            link["kafka"].target_port = int(ports["RELAYED"]) + number
            link["redis"].target_port = int(ports["REDIS"])

        channels: dict[str, MockService] = {"email": enter(SendGridMock()), "sms": enter(TwilioMock())}
        deployment = enter(Deployment(stack, directory))
        deployment.kafka = PatientKafka(stack.brokers)
        deployment.env |= channels["email"].env() | channels["sms"].env()
        deployment.env |= {"SLEET_GUARANTEE": guarantee, "SLEET_WORKERS": "2"}
        _shorten_timeouts(deployment, guarantee)
        deployment.init(PARTITIONS)
        yield Site(stack, deployment, links, channels)


def _shorten_timeouts(deployment: Deployment, guarantee: str) -> None:
    session_ms = SESSION_S * 1000
    consumer = {
        "session.timeout.ms": session_ms,
        "heartbeat.interval.ms": session_ms // 10,
        "topic.metadata.refresh.interval.ms": 1000,
    }
    producer = {"transaction.timeout.ms" if guarantee == "exactly_once" else "message.timeout.ms": session_ms}
    channels = yaml.safe_load(deployment.topology.read_text())["notify"]["channels"]
    deployment.override_topology(
        {
            "kafka": {"consumer": consumer, "producer": producer},
            "notify": {
                "channels": [channel | {"timeout": f"{REQUEST_TIMEOUT_S}s"} for channel in channels],
                # Commits would otherwise wait for messages to be grouped.
                "policy": {"group_window": 0, "rate_limit": 0, "cooldown": 0, "long_over": "3650d"},
            },
        }
    )
