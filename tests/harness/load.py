"""A steady trickle of readings, for tests that need work in flight while something happens."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from harness.deployment import Deployment, as_record
from harness.kafka import Keying, send
from harness.process import Process
from harness.reading import Reading

_READINGS_PER_STEP = 15
_STEP_S = 0.05


class Load:
    """Produces `readings` in order for as long as its `with` block lasts; `sent` then holds those it did."""

    def __init__(self, deployment: Deployment, readings: Sequence[Reading], keying: Keying) -> None:
        self.sent: list[Reading] = []
        self._deployment = deployment
        self._readings = readings
        self._keying = keying
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        self._work = self._pool.submit(self._produce)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._pool.shutdown()
        self._work.result()

    def await_work_by(self, *replicas: Process) -> None:
        """Returns when each replica has read some more, or nothing is left to send."""
        for replica in replicas:
            self._await_reading(replica)

    def _await_reading(self, replica: Process) -> None:
        def read() -> float:
            return replica.metrics().total("sleet_records_read_total")

        goal = read() + 4 * _READINGS_PER_STEP
        replica.wait_until(lambda: read() >= goal or self._work.done(), "more records to be read")

    def _produce(self) -> None:
        producer = self._deployment.kafka.producer(self._keying)
        while len(self.sent) < len(self._readings) and not self._stopping.wait(_STEP_S):
            step = self._readings[len(self.sent) : len(self.sent) + _READINGS_PER_STEP]
            send(producer, self._deployment.input, map(as_record, step), keyed=self._keying != "none")
            self.sent += step
