"""A strict reader of Prometheus's text format."""

import re
from dataclasses import dataclass

_LABEL = r'(\w+)="((?:[^"\\]|\\.)*)"'
_SAMPLE = re.compile(rf"(?P<name>[a-zA-Z_:][\w:]*)(?:\{{(?P<labels>(?:{_LABEL},?)*)\}})? (?P<value>\S+)")


@dataclass(frozen=True)
class Sample:
    name: str
    labels: dict[str, str]
    value: float


class Metrics:
    def __init__(self, text: str) -> None:
        self.samples = [_sample(line) for line in text.splitlines() if line and not line.startswith("#")]

    def total(self, name: str, **labels: str) -> float:
        """The sum of the series that carry these labels; 0 if there is none."""
        return sum(s.value for s in self.samples if s.name == name and labels.items() <= s.labels.items())

    def by(self, name: str, label: str) -> dict[str, float]:
        return {s.labels[label]: s.value for s in self.samples if s.name == name}

    def __contains__(self, name: str) -> bool:
        return any(sample.name == name for sample in self.samples)


def _sample(line: str) -> Sample:
    match = _SAMPLE.fullmatch(line)
    if not match:
        raise ValueError(f"not a Prometheus sample: {line!r}")
    return Sample(match["name"], dict(re.findall(_LABEL, match["labels"] or "")), float(match["value"]))
