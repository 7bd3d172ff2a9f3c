"""The temperature topology on a stack, under a prefix that no other deployment has."""

import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.kafka import Kafka, Keying
from harness.paths import SLEET_BIN
from harness.process import Process
from harness.reading import Reading
from harness.records import ALERTS, AVERAGES, READINGS, REJECTS, Outputs, Record
from harness.sleet import Sleet, encode
from harness.stack import Stack


def as_record(item: Reading | Record) -> Record:
    return item if isinstance(item, Record) else Record(item.device_id.encode(), encode(item))


class Deployment(Sleet):
    def __init__(self, stack: Stack, directory: Path, binary: Path = SLEET_BIN) -> None:
        super().__init__(directory, binary)
        self.stack = stack
        self.kafka = Kafka(stack.brokers)
        self.prefix = f"t{uuid.uuid4().hex[:10]}-"
        self.group = f"{self.prefix}temperature"
        self.input = self.topic(READINGS)
        self.env |= {
            "SLEET_BROKERS": stack.brokers,
            "SLEET_REDIS_URL": stack.redis_url,
            "SLEET_PREFIX": self.prefix,
        }

    def topic(self, name: str) -> str:
        return self.prefix + name

    def init(self, partitions: int = 3) -> None:
        self.run("init", self.topology, "--partitions", str(partitions))
        self.kafka.await_topic(self.input)

    def start(self, *options: str, env: Mapping[str, str] | None = None) -> Process:
        """One more replica. It may not be ready yet."""
        return self.spawn("run", self.topology, *options, env=env)

    def run_until_end(self, env: Mapping[str, str] | None = None) -> Process:
        return self.run("run", self.topology, "--until-end", env=env)

    def produce(self, items: Iterable[Reading | Record], keying: Keying = "java") -> None:
        self.kafka.produce(self.input, map(as_record, items), keying)

    def produce_with_kcat(self, items: Iterable[Reading | Record], keying: Keying = "java") -> None:
        self.kafka.produce_with_kcat(self.input, map(as_record, items), keying)

    def uncommitted(self) -> int:
        return self.kafka.uncommitted(self.group, self.input)

    def wait_committed(self, replica: Process) -> None:
        """Waits until the group has committed all input. Forwarded tuples may still be on their way."""
        replica.wait_until(lambda: self.uncommitted() == 0, "all input to be committed")

    def outputs(self) -> Outputs:
        return Outputs.of(*(self.kafka.read(self.topic(name)) for name in (ALERTS, AVERAGES, REJECTS)))

    def redis_keys(self) -> list[bytes]:
        with self.stack.redis() as redis:
            return [*redis.scan_iter(f"{self.group}:*", count=1000)]
