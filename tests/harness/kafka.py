"""An outside Kafka client: produces as users' programs do, and reads only what is committed."""

import subprocess
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec  # type: ignore[attr-defined]

from harness.records import Record
from harness.waiting import PATIENCE_S, wait_until

Keying = Literal["java", "librdkafka", "none"]
KEYINGS: tuple[Keying, ...] = ("java", "librdkafka", "none")

_PARTITIONERS = {"java": "murmur2_random", "librdkafka": "consistent_random", "none": "random"}


class Kafka:
    def __init__(self, brokers: str) -> None:
        self.brokers = brokers
        self.admin = AdminClient(self._config())

    def create_topic(self, topic: str, partitions: int, config: dict[str, str] | None = None) -> None:
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        self.await_topic(topic)

    def await_topic(self, topic: str) -> None:
        """Creation returns before the broker serves the new partitions."""

        def served() -> bool:
            try:
                return bool(self.end_offsets(topic))
            except KafkaException:
                return False

        wait_until(served, f"topic {topic}")

    def partition_counts(self, prefix: str) -> dict[str, int]:
        # Listing all topics, unlike asking for one, never creates any.
        topics = self.admin.list_topics(timeout=PATIENCE_S).topics
        return {name: len(topic.partitions) for name, topic in topics.items() if name.startswith(prefix)}

    def end_offsets(self, topic: str) -> dict[int, int]:
        """Each partition's end, counting open transactions. Empty if the topic is missing."""
        count = self.partition_counts(topic).get(topic, 0)
        if not count:
            return {}
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        request = {TopicPartition(topic, partition): latest for partition in range(count)}
        answers = self.admin.list_offsets(request, isolation_level=IsolationLevel.READ_UNCOMMITTED)
        return {place.partition: answer.result().offset for place, answer in answers.items()}

    def committed_offsets(self, group: str, topic: str) -> dict[int, int]:
        count = self.partition_counts(topic).get(topic, 0)
        places = self._ask_coordinator(group, [TopicPartition(topic, n) for n in range(count or 1)])
        return {place.partition: place.offset for place in places if place.offset >= 0}

    def _ask_coordinator(self, group: str, places: list[TopicPartition]) -> list[TopicPartition]:
        """Through a consumer that never joins: the admin client can crash while a coordinator loads."""
        config = {"group.id": group, "enable.auto.commit": False, "isolation.level": "read_uncommitted"}
        answers: list[TopicPartition] = []
        with Consumer(self._config(config)) as consumer:

            def answered() -> bool:
                with suppress(KafkaException):
                    answers.extend(consumer.committed(places, PATIENCE_S))
                return bool(answers)

            wait_until(answered, f"the coordinator of {group}")
        return answers

    def uncommitted(self, group: str, topic: str) -> int:
        """How many offsets lie between the group's commits and the topic's end."""
        committed = self.committed_offsets(group, topic)
        ends = self.end_offsets(topic)
        return sum(abs(end - max(committed.get(partition, 0), 0)) for partition, end in ends.items())

    def member_count(self, group: str) -> int:
        self._ask_coordinator(group, [TopicPartition("any", 0)])
        return len(self.admin.describe_consumer_groups([group])[group].result().members)

    def producer(self, keying: Keying = "java", extra: dict[str, Any] | None = None) -> Producer:
        """Keeps each partition's order, and deals unkeyed records out one by one."""
        config = {
            "partitioner": _PARTITIONERS[keying],
            "enable.idempotence": True,
            "sticky.partitioning.linger.ms": 0,
        }
        return Producer(self._config(config | (extra or {})))

    def produce(self, topic: str, records: Iterable[Record], keying: Keying = "java") -> None:
        send(self.producer(keying), topic, records, keyed=keying != "none")

    def produce_with_kcat(self, topic: str, records: Iterable[Record], keying: Keying = "java") -> None:
        command = ["kcat", "-P", "-b", self.brokers, "-t", topic, "-X", "enable.idempotence=true"]
        if keying == "none":
            lines = [record.value or b"" for record in records]
        else:
            command += ["-K", "\t", "-X", f"partitioner={_PARTITIONERS[keying]}"]
            lines = [b"%s\t%s" % (record.key or b"", record.value or b"") for record in records]
        subprocess.run(command, input=b"\n".join(lines) + b"\n", check=True, timeout=PATIENCE_S)

    def read(self, topic: str, timeout: float = PATIENCE_S) -> list[Record]:
        """Everything committed up to the topic's present end, in each partition's order.

        Waits for transactions open at that point, since a commit returns before its markers are written.
        """
        ends = {partition: end for partition, end in self.end_offsets(topic).items() if end}
        if not ends:
            return []
        config = {
            "group.id": f"reader-{uuid.uuid4().hex}",
            "isolation.level": "read_committed",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 20,
            "fetch.queue.backoff.ms": 10,
        }
        records = []
        deadline = time.monotonic() + timeout
        with Consumer(self._config(config)) as consumer:
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in ends])
            while ends:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"{topic}: partitions never became readable up to {ends}")
                if (message := consumer.poll(0.1)) is None:
                    continue
                error, partition, offset = message.error(), message.partition(), message.offset()
                if error is None:
                    records.append(_record(message))
                elif error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                elif partition in ends and offset is not None and offset >= ends[partition]:
                    del ends[partition]
        return records

    def _config(self, extra: dict[str, Any] | None = None) -> dict[str, Any]:
        return {"bootstrap.servers": self.brokers, "log_level": 3} | (extra or {})


def send(producer: Producer, topic: str, records: Iterable[Record], keyed: bool = True) -> None:
    """Returns once the broker has every record."""
    errors: list[KafkaError] = []

    def note(error: KafkaError | None, _: object) -> None:
        if error is not None:
            errors.append(error)

    for count, record in enumerate(records, 1):
        producer.produce(
            topic,
            record.value,
            record.key if keyed else None,
            partition=-1 if record.partition is None else record.partition,
            headers=[*record.headers.items()],
            on_delivery=note,
        )
        if count % 50_000 == 0:  # Half of what the producer's queue holds.
            producer.flush(PATIENCE_S)
    unsent = producer.flush(PATIENCE_S)
    if unsent or errors:
        raise RuntimeError(f"producing to {topic}: {unsent} unsent, errors {errors[:3]}")


def _record(message: Any) -> Record:
    headers = {name: (value or b"").decode(errors="replace") for name, value in message.headers() or []}
    return Record(message.key(), message.value(), headers, message.partition(), message.offset())
