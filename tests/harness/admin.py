"""What operators and their tools do to topics and groups behind Sleet's back."""

from collections.abc import Mapping

from confluent_kafka import ConsumerGroupTopicPartitions, IsolationLevel, TopicPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    OffsetSpec,
    ResourceType,
)

from harness.kafka import Kafka
from harness.waiting import wait_until


def add_partitions(kafka: Kafka, topic: str, total: int) -> None:
    kafka.admin.create_partitions([NewPartitions(topic, total)])[topic].result()
    wait_until(lambda: kafka.partition_counts(topic)[topic] == total, f"{total} partitions")
    kafka.await_topic(topic)


def delete_topic(kafka: Kafka, topic: str) -> None:
    kafka.admin.delete_topics([topic])[topic].result()
    wait_until(lambda: topic not in kafka.partition_counts(topic), f"{topic} to go")


def expire_all(kafka: Kafka, topic: str) -> None:
    """Moves the start of each partition to its end, as retention does in time."""
    places = [TopicPartition(topic, partition, end) for partition, end in kafka.end_offsets(topic).items()]
    for answer in kafka.admin.delete_records(places).values():
        answer.result()


def configure_topic(kafka: Kafka, topic: str, name: str, value: str) -> None:
    entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([resource])[resource].result()
    wait_until(
        lambda: kafka.admin.describe_configs([resource])[resource].result()[name].value == value,
        f"{name} to change",
    )


def set_offsets(kafka: Kafka, group: str, topic: str, offsets: Mapping[int, int]) -> None:
    """As `kafka-consumer-groups --reset-offsets` does, with no metadata."""
    places = [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]
    answers = kafka.admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, places)])
    assert not any(place.error for place in answers[group].result().topic_partitions)


def delete_group(kafka: Kafka, group: str) -> None:
    kafka.admin.delete_consumer_groups([group])[group].result()


def has_open_transaction(kafka: Kafka, topic: str) -> bool:
    ends = kafka.end_offsets(topic)
    latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
    request = {TopicPartition(topic, partition): latest for partition in ends}
    answers = kafka.admin.list_offsets(request, isolation_level=IsolationLevel.READ_COMMITTED)
    return any(answer.result().offset < ends[place.partition] for place, answer in answers.items())
