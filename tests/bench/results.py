"""Every run's figures, in a file that is rewritten after each."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

FORMAT_VERSION = 1


@dataclass
class Run:
    scenario: str
    system: str
    figures: dict[str, float] = field(default_factory=dict)
    failure: str | None = None


class Spread(NamedTuple):
    median: float
    lowest: float
    highest: float


@dataclass
class Results:
    setup: dict[str, str] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_text())
        if saved.get("version") != FORMAT_VERSION:
            raise ValueError(f"not version {FORMAT_VERSION} of the results format")
        return cls(saved["setup"], [Run(**run) for run in saved["runs"]])

    def save(self, path: Path) -> None:
        draft = path.with_name(f"{path.name}.part")
        draft.write_text(json.dumps({"version": FORMAT_VERSION, **asdict(self)}, indent=1) + "\n")
        draft.replace(path)

    def forget(self, scenario: str, systems: tuple[str, ...]) -> None:
        self.runs = [run for run in self.runs if run.scenario != scenario or run.system not in systems]

    def counted(self, scenario: str, system: str) -> list[Run]:
        return [
            run for run in self.runs if (run.scenario, run.system) == (scenario, system) and not run.failure
        ]

    def spreads(self, scenario: str, system: str) -> dict[str, Spread]:
        runs = self.counted(scenario, system)
        names = dict.fromkeys(name for run in runs for name in run.figures)
        series = {name: [run.figures[name] for run in runs if name in run.figures] for name in names}
        return {name: Spread(statistics.median(all_), min(all_), max(all_)) for name, all_ in series.items()}

    def median(self, scenario: str, system: str, figure: str) -> float | None:
        spread = self.spreads(scenario, system).get(figure)
        return spread.median if spread else None
