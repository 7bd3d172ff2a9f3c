"""The drivers' own view of Kafka, which has to outlast broker restarts."""

from typing import Any

from confluent_kafka import Consumer, TopicPartition

from harness.kafka import Kafka

_TIMEOUT_S = 3


class PatientKafka(Kafka):
    """Reconnects promptly and says nothing about it."""

    def __init__(self, brokers: str) -> None:
        super().__init__(brokers)
        self._onlookers: dict[str, Consumer] = {}

    def committed_offsets(self, group: str, topic: str) -> dict[int, int]:
        """Asks through a consumer that never joins. After a restart the admin client can hang."""
        if group not in self._onlookers:
            config = {"group.id": group, "isolation.level": "read_uncommitted", "enable.auto.commit": False}
            self._onlookers[group] = Consumer(self._config(config))
        places = [TopicPartition(topic, n) for n in range(self.partition_counts(topic).get(topic, 0))]
        return {
            place.partition: place.offset for place in self._onlookers[group].committed(places, _TIMEOUT_S)
        }

    def _config(self, extra: dict[str, Any] | None = None) -> dict[str, Any]:
        return super()._config({"log_level": 0, "reconnect.backoff.max.ms": 200} | (extra or {}))
