"""What the temperature topology should publish, worked out from the documented rules alone.

It takes each device's whole history at once and shares no code or shape with the bolts. It does not
model the clock: readings ahead of it, and alerts about silent sensors, are left to other tests.
"""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from harness.reading import HOUR, MINUTE, Reading
from harness.records import Json

HISTORY_HOURS = 720
SEVERITY_RANK = {"MEDIUM": 1, "HIGH": 2, "CRITICAL": 3}


@dataclass(frozen=True)
class Rules:
    """The `defaults` of a rules file."""

    high: float = 35
    low: float | None = None
    cooldown: int = 5 * MINUTE
    valid: tuple[float, float] | None = None

    @property
    def valid_range(self) -> tuple[float, float]:
        lowest_limit = self.high if self.low is None else self.low
        return self.valid or (min(-50, lowest_limit - 60), max(100, self.high + 30))

    def accepts(self, celsius: float) -> bool:
        floor, ceiling = self.valid_range
        return floor <= celsius <= ceiling

    def yaml(self) -> str:
        settings = {
            "high": self.high,
            "low": self.low,
            "cooldown": f"{self.cooldown // 1000}s",
            "valid": self.valid and list(self.valid),
        }
        return "defaults:\n" + "".join(f"  {k}: {v}\n" for k, v in settings.items() if v is not None)


@dataclass
class Prediction:
    alerts: list[Json] = field(default_factory=list)
    """In order for each device and type, with every field but `message`."""
    hours: dict[tuple[str, int], Json] = field(default_factory=dict)
    """The last average of each device and hour. It has `final` only where a later reading closed the hour."""
    rejects: Counter[str] = field(default_factory=Counter)


def predict(readings: Iterable[Reading], rules: Rules | None = None) -> Prediction:
    rules = rules or Rules()
    prediction = Prediction()
    histories: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        if rules.accepts(reading.celsius):
            histories[reading.device_id].append(reading)
        else:
            prediction.rejects["out_of_range"] += 1

    for received in histories.values():
        history = [next(repeats) for _, repeats in groupby(received, lambda r: (r.timestamp, r.celsius))]
        newest_so_far = accumulate((reading.timestamp for reading in history), max)
        pairs = [*zip(history, newest_so_far, strict=True)]

        arrivals = [(reading, reading.timestamp < newest) for reading, newest in pairs]
        prediction.alerts += _alerts(arrivals, _Bound(rules.high, upper=True), rules.cooldown)
        if rules.low is not None:
            prediction.alerts += _alerts(arrivals, _Bound(rules.low, upper=False), rules.cooldown)

        kept = [reading for reading, newest in pairs if newest // HOUR - reading.hour <= HISTORY_HOURS]
        prediction.rejects += Counter(too_late=len(history) - len(kept))
        prediction.hours |= {(a["deviceId"], a["hourBucket"]): a for a in _averages(kept)}
    return prediction


def predict_faults(received: Iterable[Reading], rules: Rules | None = None) -> Iterator[tuple[str, str]]:
    """The status and severity of each SENSOR_FAULT record, for one device's readings."""
    rules = rules or Rules()
    severities: list[str] = []
    for accepted, run in groupby(received, lambda reading: rules.accepts(reading.celsius)):
        if accepted:
            yield from (("RESOLVED", severity) for severity in severities[-1:])
            continue
        ever_too_hot = accumulate((reading.celsius > rules.valid_range[1] for reading in run), max)
        severities = ["CRITICAL" if too_hot else "HIGH" for too_hot, _ in groupby(ever_too_hot)]
        yield from (("FIRING", severity) for severity in severities)


@dataclass(frozen=True)
class _Bound:
    threshold: float
    upper: bool

    def severity(self, celsius: float) -> str | None:
        """None while the temperature is within the bound."""

        def beyond(margin: float) -> bool:
            return celsius > self.threshold + margin if self.upper else celsius < self.threshold - margin

        if not beyond(0):
            return None
        frozen = not self.upper and self.threshold > 0 and celsius <= 0
        return "CRITICAL" if frozen or beyond(10) else "HIGH" if beyond(5) else "MEDIUM"

    def alert(self, reading: Reading, severity: str, **differences: object) -> Json:
        alert_id = f"{'TEMP' if self.upper else 'LOW'}_{reading.device_id}_{reading.timestamp}"
        return {
            "alertId": alert_id,
            "incidentId": alert_id,
            "type": "HIGH_TEMPERATURE" if self.upper else "LOW_TEMPERATURE",
            "status": "FIRING",
            "deviceId": reading.device_id,
            "temperature": reading.celsius,
            "threshold": self.threshold,
            "location": reading.location,
            "triggeredAt": reading.timestamp,
            "severity": severity,
            "late": False,
        } | differences


def _alerts(arrivals: Iterable[tuple[Reading, bool]], bound: _Bound, cooldown: int) -> list[Json]:
    """The only state is the list of alerts so far."""
    sent: list[Json] = []

    def latest(**wanted: object) -> Json | None:
        return next((alert for alert in reversed(sent) if wanted.items() <= alert.items()), None)

    def silences(earlier: Json | None, reading: Reading, severity: str) -> bool:
        return (
            earlier is not None
            and abs(reading.timestamp - earlier["triggeredAt"]) <= cooldown
            and SEVERITY_RANK[earlier["severity"]] >= SEVERITY_RANK[severity]
        )

    for reading, late in arrivals:
        severity = bound.severity(reading.celsius)
        if late:
            if severity and not any(
                silences(latest(status="FIRING", late=kind), reading, severity) for kind in (False, True)
            ):
                sent.append(bound.alert(reading, severity, late=True))
            continue
        last = latest(late=False)
        if last is None or last["status"] == "RESOLVED":
            if severity:
                sent.append(bound.alert(reading, severity))
        elif severity:
            if not silences(last, reading, severity):
                sent.append(bound.alert(reading, severity, incidentId=last["incidentId"]))
        elif reading.timestamp > last["triggeredAt"]:
            sent.append(
                bound.alert(reading, last["severity"], incidentId=last["incidentId"], status="RESOLVED")
            )
    return sent


def _averages(history: list[Reading]) -> Iterator[Json]:
    by_hour = sorted(history, key=lambda reading: reading.hour)
    for hour, members in groupby(by_hour, lambda reading: reading.hour):
        readings = [*members]
        temperatures = [reading.celsius for reading in readings]
        average: Json = {
            "deviceId": readings[0].device_id,
            "hourBucket": hour,
            "average": statistics.fmean(temperatures),
            "count": len(temperatures),
            "min": min(temperatures),
            "max": max(temperatures),
        }
        # The rules do not say which location an hour has if the device moved during it.
        if len({reading.location for reading in readings}) == 1:
            average["location"] = readings[0].location
        if hour < by_hour[-1].hour:
            average["final"] = True
        yield average
