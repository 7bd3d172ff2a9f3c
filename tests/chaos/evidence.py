"""What a run left in Kafka and at the mock services."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from chaos.schedule import Episode
from chaos.site import Site
from harness.mocks import Attempt
from harness.model import Prediction, predict
from harness.reading import Reading
from harness.records import ALERTS, AVERAGES, REJECTS, Record


def is_rebuilt(record: Record) -> bool:
    return "sleet-rebuilt" in record.headers


@dataclass(frozen=True)
class Input:
    readings: list[Reading]

    @cached_property
    def prediction(self) -> Prediction:
        return predict(self.readings)


@dataclass(frozen=True)
class Evidence:
    exactly_once: bool
    episodes: list[Episode]
    input: Input
    alerts: list[Record]
    averages: list[Record]
    rejects: list[Record]
    accepted: dict[str, list[Attempt]]
    """By channel."""

    def episode_of(self, average: Record) -> int:
        """The index of the episode in which it was published, or the last."""
        ends = [episode.averages_end[average.partition or 0] for episode in self.episodes]
        return min(bisect_right(ends, average.offset or 0), len(ends) - 1)

    def news(self, records: list[Record]) -> list[Record]:
        """Those that claim to be new. Without transactions, a byte-identical copy makes no such claim."""
        unmarked = [record for record in records if not is_rebuilt(record)]
        if self.exactly_once:
            return unmarked
        return [
            *{(record.key, record.value, *record.headers.items()): record for record in unmarked}.values()
        ]


def gather(site: Site, exactly_once: bool, episodes: list[Episode]) -> Evidence:
    deployment = site.deployment
    read = deployment.kafka.read
    values = (record.json() for record in read(deployment.input) if record.value)
    readings = [
        Reading(v["deviceId"], v["timestamp"], v["temperature"], v["unit"], v["location"]) for v in values
    ]
    alerts, averages, rejects = (read(deployment.topic(name)) for name in (ALERTS, AVERAGES, REJECTS))
    for name, records in (("alerts", alerts), ("averages", averages), ("rejects", rejects)):
        (deployment.directory / f"{name}.txt").write_text("".join(f"{record}\n" for record in records))
    accepted = {
        name: [attempt for attempt in service.attempts if attempt.status == service.success]
        for name, service in site.channels.items()
    }
    return Evidence(exactly_once, episodes, Input(readings), alerts, averages, rejects, accepted)
