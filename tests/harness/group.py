"""Steering a group of replicas, and seeing where it stands."""

import json
from itertools import count

from confluent_kafka import murmur2

from harness.admin import configure_topic
from harness.deployment import Deployment
from harness.process import Process
from harness.records import FORWARD, REJECTS, Json, Record
from harness.waiting import wait_until


def quicken(deployment: Deployment, session_s: int = 10) -> None:
    """Brisk checkpoints and rebalances. Shorten the session only to have a replica time out."""
    consumer = {
        "session.timeout.ms": session_s * 1000,
        "heartbeat.interval.ms": 200,
        "topic.metadata.refresh.interval.ms": 1000,
    }
    producer = {"transaction.timeout.ms": min(session_s, 10) * 1000}
    deployment.override_topology(
        {"checkpoint_interval": "200ms", "kafka": {"consumer": consumer, "producer": producer}}
    )


def await_sharing(replicas: list[Process], shards: int) -> None:
    """Returns when all are ready and hold `shards` between them, as evenly as can be."""
    even = sorted((shards + number) // len(replicas) for number in range(len(replicas)))

    def share(replica: Process) -> float:
        metrics = replica.metrics()
        return metrics.total("sleet_shards_owned") if metrics.total("sleet_ready") else -1

    replicas[0].wait_until(lambda: sorted(map(share, replicas)) == even, f"shares of {even}")


def start_sharing(deployment: Deployment, replicas: int, shards: int) -> list[Process]:
    started = [deployment.start() for _ in range(replicas)]
    await_sharing(started, shards)
    return started


def await_applied(deployment: Deployment, replica: Process) -> None:
    """Returns when all input is committed, and so is all that it forwarded."""
    deployment.wait_committed(replica)
    kafka, topic = deployment.kafka, deployment.topic(FORWARD)
    ends = kafka.end_offsets(topic)

    def applied() -> bool:
        committed = kafka.committed_offsets(deployment.group, topic)
        return all(committed.get(partition, 0) >= end for partition, end in ends.items())

    replica.wait_until(applied, "forwarded tuples to be committed")


def await_empty_group(deployment: Deployment) -> None:
    wait_until(lambda: deployment.kafka.member_count(deployment.group) == 0, "the group to be empty")


def status(deployment: Deployment) -> list[Json]:
    printed = deployment.run("status", deployment.topology, "--format", "json").stdout
    return [json.loads(line) for line in printed.splitlines()]


def device_at_home(shard: int, shards: int, name: str = "device") -> str:
    ids = (f"{name}-{number}" for number in count())
    return next(each for each in ids if murmur2(each.encode(), shards) == shard)


def block_publishing(deployment: Deployment, partitions: int) -> None:
    """Makes the topics, so that a checkpoint with UNPUBLISHABLE in it reaches Redis but not Kafka."""
    deployment.kafka.create_topic(deployment.topic(REJECTS), 1, {"cleanup.policy": "compact"})
    deployment.init(partitions)


def unblock_publishing(deployment: Deployment) -> None:
    configure_topic(deployment.kafka, deployment.topic(REJECTS), "cleanup.policy", "delete")


# Its reject has no key, which a compacted topic refuses.
UNPUBLISHABLE = Record(None, b"not json", partition=0)
