"""A steady, seeded stream of readings that reach Sleet by every route."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, Self

from confluent_kafka import KafkaError, Message

from harness.fleet import fleet
from harness.kafka import Kafka
from harness.reading import HOUR, PAST, Reading
from harness.sleet import encode
from harness.waiting import PATIENCE_S

Route = Literal["home", "pinned", "unkeyed"]

DEVICES = 120
_ROUTES: tuple[Route, ...] = ("home", "home", "home", "pinned", "pinned", "unkeyed", "home")
# The fleet is made a stretch at a time. Devices whose clocks overrun one begin the next with late readings.
_STRETCH_READINGS = 40
_STRETCH_MS = 2 * HOUR
_TICK_S = 0.02

ROUTE_OF: dict[str, Route] = dict(
    zip(
        sorted(reading.device_id for reading in fleet(0, DEVICES, each=1, repeats=False)),
        itertools.cycle(_ROUTES),
    )
)
"""At home a device is where Java's producer puts it. Pinned, it is in another partition, and so forwarded."""


def keeps_order(device_id: str) -> bool:
    return ROUTE_OF[device_id] != "unkeyed"


def readings(seed: int) -> Iterator[Reading]:
    """Endless. A device uses a timestamp once, but for true repeats, so no two alerts share an id."""
    used: defaultdict[str, set[int]] = defaultdict(set)
    previous: dict[str, Reading] = {}
    for stretch in itertools.count():
        start = PAST + stretch * _STRETCH_MS
        for reading in fleet(seed << 32 | stretch, DEVICES, _STRETCH_READINGS, start=start):
            device = reading.device_id
            if reading.timestamp not in used[device] or (reading == previous[device] and keeps_order(device)):
                used[device].add(reading.timestamp)
                previous[device] = reading
                yield reading


class Load:
    """A context manager that produces in the background. What a dead broker cannot take waits for it."""

    def __init__(self, kafka: Kafka, topic: str, seed: int, rate: int) -> None:
        self.delivered = 0
        self.errors: list[KafkaError] = []
        self._topic = topic
        self._producer = kafka.producer(extra={"topic.metadata.refresh.interval.ms": 1000, "linger.ms": 10})
        self._partitions = self._place_devices(len(kafka.end_offsets(topic)))
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._produce, args=(seed, rate), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        if failure is None and (self._producer.flush(PATIENCE_S) or self.errors):
            raise RuntimeError(f"the load was not all delivered: {self.errors[:3]}")

    def _place_devices(self, count: int) -> dict[str, int]:
        """Learns each home from a tombstone. Added partitions move no device, so each keeps its order."""
        places: dict[str, int] = {}

        def note(error: KafkaError | None, message: Message) -> None:
            key, home = message.key(), message.partition()
            if error is not None or key is None or home is None:
                raise RuntimeError(f"cannot produce to {self._topic}: {error}")
            places[key.decode()] = (home + (ROUTE_OF[key.decode()] == "pinned")) % count

        for device in filter(keeps_order, ROUTE_OF):
            self._producer.produce(self._topic, None, device.encode(), on_delivery=note)
        self._producer.flush(PATIENCE_S)
        return places

    def _note_delivery(self, error: KafkaError | None, _: Message) -> None:
        if error is None:
            self.delivered += 1
        else:
            self.errors.append(error)

    def _produce(self, seed: int, rate: int) -> None:
        source = readings(seed)
        started, sent = time.monotonic(), 0
        while not self._stopping.wait(_TICK_S):
            due = int((time.monotonic() - started) * rate)
            for reading in itertools.islice(source, due - sent):
                device = reading.device_id
                self._producer.produce(
                    self._topic,
                    encode(reading),
                    device.encode() if keeps_order(device) else None,
                    partition=self._partitions.get(device, -1),
                    on_delivery=self._note_delivery,
                )
            sent = due
            self._producer.poll(0)
