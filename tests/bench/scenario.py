"""What a scenario is, and the systems it can name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from bench.jvm import PEERS, PeerSystem
from bench.native import Floor, SleetSystem
from bench.rules import thousand_rules
from bench.system import Figures, Job, System
from bench.testbed import Testbed

SYSTEMS = ("sleet", "sleet-rules", "floor", *PEERS)
PARTITIONS = 8

# Runs the named system once, and raises unless its output passes the check.
Measure = Callable[[str], Figures]


@dataclass(frozen=True)
class Scenario(ABC):
    name: str
    title: str
    systems: tuple[str, ...] = ("sleet", "floor")

    @property
    def has_peers(self) -> bool:
        return any(system in PEERS for system in self.systems)

    @abstractmethod
    def prepared(self, testbed: Testbed) -> AbstractContextManager[Measure]:
        """Sets up what its runs share."""


@contextmanager
def open_system(name: str, testbed: Testbed, job: Job) -> Iterator[System]:
    system: System
    if name in PEERS:
        system = PeerSystem(PEERS[name], testbed, job)
    elif name == "floor":
        system = Floor(testbed, job)
    else:
        system = SleetSystem(testbed, job)
        if name == "sleet-rules":
            system.sleet.use_rules(thousand_rules())
    with system:
        system.create_outputs()
        yield system
