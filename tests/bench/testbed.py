"""The servers, files and options that all runs share."""

import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import OffsetSpec  # type: ignore[attr-defined]

from bench.workload import RunFailed, Workload
from harness.kafka import Kafka
from harness.stack import PrivateStack
from harness.waiting import PATIENCE_S, wait_until

STALL_S = 30


@dataclass(frozen=True)
class Options:
    readings: int
    warm_up: int
    seconds: int
    latency_commit_ms: list[int]
    java: str


def fresh_prefix() -> str:
    return f"b{uuid.uuid4().hex[:8]}-"


class Testbed:
    def __init__(self, stack: PrivateStack, directory: Path, options: Options) -> None:
        self.stack = stack
        self.directory = directory
        self.options = options
        self.kafka = Kafka(stack.brokers)
        self.client = f"kafka.bootstrap.servers={stack.brokers}"

    def prime_broker(self) -> None:
        """Has it create its internal topics, which the first system would otherwise wait for."""
        producer = self.kafka.producer(extra={"transactional.id": "primer"})
        producer.init_transactions(PATIENCE_S)
        with Consumer({"bootstrap.servers": self.stack.brokers, "group.id": "primer"}) as consumer:

            def coordinated() -> bool:
                try:
                    return bool(consumer.committed([TopicPartition("primer", 0)], PATIENCE_S))
                except KafkaException:
                    return False

            wait_until(coordinated, "the group coordinator")

    def committed_offsets(self, group: str) -> dict[tuple[str, int], int]:
        """By topic and partition. The wait is bounded here, so that a stuck client cannot hold a run."""
        answers = self.kafka.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])
        try:
            places = answers[group].result(STALL_S).topic_partitions
        except TimeoutError:
            raise RunFailed(f"the driver's request for offsets had no answer in {STALL_S} s") from None
        return {(place.topic, place.partition): max(place.offset, 0) for place in places}

    def has_caught_up(self, group: str, topic: str, writers: int) -> bool:
        """The marker of each writer's last transaction may lie beyond the committed offset."""
        committed = self.committed_offsets(group)
        ends = self.kafka.end_offsets(topic)
        return all(committed.get((topic, partition), 0) >= end - writers for partition, end in ends.items())

    def has_open_transaction(self, prefix: str) -> bool:
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        counts = self.kafka.partition_counts(prefix)
        places = {TopicPartition(topic, n): latest for topic, count in counts.items() for n in range(count)}

        def total(level: IsolationLevel) -> int:
            answers = self.kafka.admin.list_offsets(places, isolation_level=level)
            return sum(answer.result().offset for answer in answers.values())

        return total(IsolationLevel.READ_COMMITTED) < total(IsolationLevel.READ_UNCOMMITTED)

    @contextmanager
    def input_topic(self, partitions: int) -> Iterator[str]:
        topic = f"{fresh_prefix()}readings"
        self.kafka.create_topic(topic, partitions)
        try:
            yield topic
        finally:
            self.delete_topics(topic)

    def produce(
        self, workload: Workload, topic: str, first: int = 0, properties: tuple[str, ...] = ()
    ) -> None:
        command = [*workload.producer(topic, first), self.client, *(f"kafka.{p}" for p in properties)]
        subprocess.run(command, check=True)

    def produce_prelude(self, workload: Workload, topic: str) -> None:
        self.produce(replace(workload, readings=workload.prelude_readings), topic)

    def delete_topics(self, prefix: str) -> None:
        if topics := [*self.kafka.partition_counts(prefix)]:
            for deletion in self.kafka.admin.delete_topics(topics).values():
                deletion.result()
