"""Which faults happen, and which together. A seed fixes the order, victims and lengths, not the timing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from random import Random

from chaos.faults import Kind
from chaos.site import Site
from harness.records import AVERAGES


@dataclass(frozen=True)
class Episode:
    """Overlapping faults and the recovery from them. Times are monotonic."""

    kinds: Sequence[Kind]
    began: float
    mended: float
    recovered: float
    losses_logged: int
    averages_end: dict[int, int]

    @property
    def name(self) -> str:
        return name_of(self.kinds)


def name_of(kinds: Sequence[Kind]) -> str:
    return " + ".join(kind.name for kind in kinds)


def plan(rng: Random, kinds: Sequence[Kind], count: int, overlap: float) -> Iterator[list[Kind]]:
    """Has every kind once before any twice. `overlap` is the chance that a fault has company."""
    waiting = rng.sample(kinds, min(count, len(kinds)))
    waiting += rng.choices(kinds, [kind.weight for kind in kinds], k=count - len(waiting))
    rng.shuffle(waiting)
    while waiting:
        together = [waiting.pop()]
        for chance in (overlap, overlap / 3):
            others = [kind for kind in waiting if kind.target not in {taken.target for taken in together}]
            if not others or rng.random() >= chance:
                break
            waiting.remove(others[0])
            together.append(others[0])
        yield together


def play(site: Site, rng: Random, kinds: Sequence[Kind]) -> Episode:
    began, losses = time.monotonic(), site.losses_logged()
    with ExitStack() as faults:
        ends = []
        for kind in kinds:
            time.sleep(rng.uniform(0, 0.3))
            ends.append(faults.enter_context(kind.inject(site, rng)) + time.monotonic())
        time.sleep(max(0, max(ends) - time.monotonic()))
    mended = time.monotonic()
    site.await_exits()
    site.await_progress()
    averages_end = site.deployment.kafka.end_offsets(site.deployment.topic(AVERAGES))
    return Episode(kinds, began, mended, time.monotonic(), site.losses_logged() - losses, averages_end)
