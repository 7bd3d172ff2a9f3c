"""Seeded readings from a troublesome fleet."""

import heapq
import random
from collections.abc import Iterator
from dataclasses import replace

from harness.reading import HOUR, MINUTE, PAST, SECOND, Reading

_IDS = ("sensor-{}", "site:4:probe:{}", "kühlraum {}", "{}", "a4:c1:38:00:00:{}")
_LOCATIONS = ("Warehouse A - Zone 1", 'Dock "7" \\ north', "冷蔵庫", "")
_UNITS = ("Celsius", "Celsius", "Fahrenheit", "celsius", "Kelvin", "FAHRENHEIT", "Celsius")
# Exactly on and just past each step of severity.
_EXCESSES = (0, 0.1, 2, 5, 5.1, 7.5, 10, 10.1, 18)
# Some add up to exactly the default cooldown; 0 gives two readings one timestamp.
_INTERVALS = (0, SECOND, 30 * SECOND, MINUTE, MINUTE, MINUTE, MINUTE, 5 * MINUTE, 5 * MINUTE + 1)
_LATENESS = (1, 2 * MINUTE, 5 * MINUTE, 20 * MINUTE, 3 * HOUR, 50 * HOUR)


def fleet(
    seed: int, devices: int = 20, each: int = 200, high: float = 35, start: int = PAST, repeats: bool = True
) -> list[Reading]:
    """Incidents above `high`, late and impossible readings, gaps, mixed units and freezers, as they arrive.

    Turn `repeats` off where order is lost on the way, since a repeat is known by following its original.
    """
    rng = random.Random(seed)
    streams = [[*_device(rng, number, each, high, start, repeats)] for number in range(devices)]
    return [reading for _, reading in heapq.merge(*streams, key=lambda sent: sent[0])]


def archive(device_id: str, days: int, start: int = PAST) -> list[Reading]:
    """One calm reading on each hour, in order."""
    return [Reading(device_id, start + hour * HOUR, 4 + hour % 17 / 4) for hour in range(days * 24)]


def _device(
    rng: random.Random, number: int, count: int, high: float, clock: int, repeats: bool
) -> Iterator[tuple[int, Reading]]:
    """Readings, each with the time it was sent."""
    is_freezer = number % 4 == 3
    usual = min(-25, high - 7) if is_freezer else high - 4
    device = Reading(
        device_id=_IDS[number % len(_IDS)].format(number),
        timestamp=clock,
        temperature=usual,
        unit=_UNITS[number % len(_UNITS)],
        location=_LOCATIONS[number % len(_LOCATIONS)],
    )
    sent: set[Reading] = set()
    in_incident = False
    while len(sent) < count:
        clock += 2 * HOUR if rng.random() < 0.01 else rng.choice(_INTERVALS)
        if not is_freezer and rng.random() < (0.12 if in_incident else 0.05):
            in_incident = not in_incident
        celsius = high + rng.choice(_EXCESSES) if in_incident else round(usual + rng.uniform(-3, 3), 1)
        timestamp = clock
        trouble = rng.random()
        if trouble < 0.06:
            timestamp -= rng.choice(_LATENESS)
        elif trouble < 0.07:
            celsius = rng.choice((-200, 850))
        reading = replace(device, timestamp=timestamp, temperature=_in_unit(celsius, device.unit))
        if reading in sent:
            continue
        sent.add(reading)
        yield clock, reading
        if repeats and rng.random() < 0.03:
            yield clock, reading


def _in_unit(celsius: float, unit: str) -> float:
    converted = {"c": celsius, "f": celsius * 1.8 + 32, "k": celsius + 273.15}
    return round(converted[unit[0].lower()], 2)
