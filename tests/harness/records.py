"""What Sleet publishes, in one shape whether it came from Kafka or from `sleet replay`."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

READINGS = "temperature-readings"
ALERTS = "temperature-alerts"
AVERAGES = "temperature-averages"
REJECTS = "temperature-rejects"
FORWARD = "temperature-forward"

Json = dict[str, Any]


@dataclass(frozen=True)
class Record:
    key: bytes | None
    value: bytes | None
    headers: dict[str, str] = field(default_factory=dict)
    partition: int | None = None
    offset: int | None = None

    def json(self) -> Json:
        assert self.value is not None, f"{self} has no value"
        value: Json = json.loads(self.value)
        return value


@dataclass(frozen=True)
class Outputs:
    alerts: list[Json]
    averages: list[Json]
    rejects: list[Record]

    @classmethod
    def of(cls, alerts: Iterable[Record], averages: Iterable[Record], rejects: Iterable[Record]) -> "Outputs":
        return cls([_keyed_by_device(r) for r in alerts], [_keyed_by_device(r) for r in averages], [*rejects])

    @classmethod
    def of_replay(cls, printed: str, prefix: str = "") -> "Outputs":
        topics: dict[str, list[Record]] = {prefix + name: [] for name in (ALERTS, AVERAGES, REJECTS)}
        # Not splitlines(): JSON strings may hold the other characters it splits on.
        for line in filter(None, printed.split("\n")):
            row = json.loads(line)
            key, value = row["key"], row["value"]
            text = value if isinstance(value, str) else json.dumps(value)
            record = Record(None if key is None else key.encode(), text.encode(), row["headers"])
            topics[row["topic"]].append(record)
        return cls.of(*topics.values())

    @property
    def limit_alerts(self) -> list[Json]:
        """Alerts about temperature, without those about the sensor itself."""
        return [a for a in self.alerts if a["type"] in ("HIGH_TEMPERATURE", "LOW_TEMPERATURE")]

    @property
    def hours(self) -> dict[tuple[str, int], Json]:
        """The last average of each device and hour."""
        return {(a["deviceId"], a["hourBucket"]): a for a in self.averages}

    @property
    def reject_reasons(self) -> list[str]:
        return [reject.headers["sleet-reason"] for reject in self.rejects]


def _keyed_by_device(record: Record) -> Json:
    value = record.json()
    assert record.key == value["deviceId"].encode(), f"not keyed by its deviceId: {record}"
    return value
