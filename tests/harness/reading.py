"""A well-formed reading."""

import time
from dataclasses import dataclass

from harness.records import Json

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# 2024-03-01T00:00:00Z: on the hour, and long enough ago for a year of readings to be in the past.
PAST = 1_709_251_200_000


def now() -> int:
    return time.time_ns() // 1_000_000


@dataclass(frozen=True)
class Reading:
    device_id: str
    timestamp: int
    temperature: float
    unit: str = "Celsius"
    location: str = ""

    @property
    def hour(self) -> int:
        return self.timestamp // HOUR

    @property
    def celsius(self) -> float:
        match self.unit.lower():
            case "celsius":
                return self.temperature
            case "fahrenheit":
                return round((self.temperature - 32) / 1.8, 6)
            case "kelvin":
                return round(self.temperature - 273.15, 6)
        raise ValueError(f"unknown unit {self.unit!r}")

    def json(self) -> Json:
        return {
            "deviceId": self.device_id,
            "temperature": self.temperature,
            "timestamp": self.timestamp,
            "unit": self.unit,
            "location": self.location,
        }
