"""The promises about Kafka's topics. Each check yields one line for each breach."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from chaos.evidence import Evidence, is_rebuilt
from chaos.load import keeps_order
from harness.compare import TOLERANCE, alert_differences, average_differences, reject_differences
from harness.model import Rules, predict_faults
from harness.reading import Reading
from harness.records import Json, Outputs, Record

Hour = tuple[str, int]


def alert_identity(alert: Json) -> tuple[str, str, str]:
    return alert["alertId"], alert["status"], alert["severity"]


def check_alerts(evidence: Evidence) -> Iterator[str]:
    """An unkeyed device's alerts depend on the order in which its partitions are read, so have no model."""
    news = [record.json() for record in evidence.news(evidence.alerts)]
    ordered = [alert for alert in news if keeps_order(alert["deviceId"])]
    prediction = evidence.input.prediction
    expected = [alert for alert in prediction.alerts if keeps_order(alert["deviceId"])]
    yield from alert_differences(Outputs(ordered, [], []), replace(prediction, alerts=expected))

    yield from _fault_differences(ordered, evidence.input.readings)

    published = Counter(alert_identity(alert) for alert in news if not _rebuild_may_guess(alert))
    yield from (
        f"{identity} was published {times} times" for identity, times in published.items() if times > 1
    )
    yield from (
        f"{a['alertId']}: the device never fell silent"
        for a in news
        if (a["type"], a["status"]) == ("SENSOR_OFFLINE", "FIRING")
    )
    for record in {record.value: record for record in evidence.alerts if is_rebuilt(record)}.values():
        alert = record.json()
        repeatable = keeps_order(alert["deviceId"]) and not _rebuild_may_guess(alert)
        if repeatable and alert_identity(alert) not in published:
            yield f"{alert_identity(alert)} is marked as rebuilt, but was never published before"


def _rebuild_may_guess(alert: Json) -> bool:
    """A rebuild infers silence from timestamps, which are old here, and it reorders unkeyed readings."""
    return alert["type"] == "SENSOR_OFFLINE" or (
        alert["type"] == "SENSOR_FAULT" and not keeps_order(alert["deviceId"])
    )


def _fault_differences(alerts: list[Json], readings: list[Reading]) -> Iterator[str]:
    published = defaultdict(list)
    for alert in alerts:
        if alert["type"] == "SENSOR_FAULT":
            published[alert["deviceId"]].append((alert["status"], alert["severity"]))
    by_device = sorted(readings, key=lambda reading: reading.device_id)
    for device, received in groupby(by_device, lambda reading: reading.device_id):
        if keeps_order(device) and published[device] != (wanted := [*predict_faults(received)]):
            yield f"{device}: the faults are {published[device]}, not {wanted}"


def check_hours(evidence: Evidence) -> Iterator[str]:
    """The last record of each hour is exact, and none is missing or repeated unmarked."""
    everything = [record.json() for record in evidence.averages]
    once_each = {_signature(average): average for average in everything}
    for last in Outputs([], everything, []).hours.values():
        once_each[_signature(last)] = once_each.pop(_signature(last))
    yield from average_differences(Outputs([], [*once_each.values()], []), evidence.input.prediction)
    for average, explained in unmarked_repeats(evidence):
        if not explained:
            yield f"the average {_signature(average)} was published again"


def unmarked_repeats(evidence: Evidence) -> Iterator[tuple[Json, bool]]:
    """Each with whether a rebuild between its two copies explains it.

    A rebuild replays input but not the clock, so what a timer had closed can be closed again by new input.
    It also counts an unkeyed device's readings in another order.
    """
    earlier: dict[tuple[object, ...], Record] = {}
    for record in evidence.news(evidence.averages):
        average = record.json()
        if first := earlier.get(_signature(average)):
            between = evidence.episodes[evidence.episode_of(first) : evidence.episode_of(record) + 1]
            may_repeat = average["final"] or not keeps_order(average["deviceId"])
            yield average, may_repeat and any(episode.losses_logged for episode in between)
        earlier[_signature(average)] = record


def check_running_averages(evidence: Evidence) -> Iterator[str]:
    """Every record, not only the last: a later rebuild would put a wrong figure right, and so hide it."""
    hours = _temperatures_by_hour(evidence.input.readings)
    for record in {record.value: record for record in evidence.averages}.values():
        average = record.json()
        temperatures = hours[average["deviceId"], average["hourBucket"]]
        count = average["count"]
        if count > len(temperatures):
            yield f"{average} counts more than the hour's {len(temperatures)} readings"
        elif count == len(temperatures) or keeps_order(average["deviceId"]):
            mean = statistics.fmean(temperatures[:count])
            if not math.isclose(average["average"], mean, rel_tol=0, abs_tol=TOLERANCE):
                yield f"{average} should have the average {mean}"


def check_rejects(evidence: Evidence) -> Iterator[str]:
    news = evidence.news(evidence.rejects)
    yield from reject_differences(Outputs([], [], news), evidence.input.prediction)
    sources = Counter(record.headers["sleet-source"] for record in news)
    yield from (f"{source} was rejected {times} times" for source, times in sources.items() if times > 1)


def check_rebuilds(evidence: Evidence) -> Iterator[str]:
    """State is rebuilt only when Redis lost some, and never silently."""
    for number, episode in enumerate(evidence.episodes, 1):
        losses = {kind.loses_data for kind in episode.kinds}
        if episode.losses_logged and losses == {"never"}:
            yield f"episode {number} ({episode.name}) lost no data, but a replica said so"
        if not episode.losses_logged and "always" in losses:
            yield f"episode {number} ({episode.name}) lost data, and no replica said so"
    marked = sum(map(is_rebuilt, evidence.alerts + evidence.averages + evidence.rejects))
    if marked and not any(episode.losses_logged for episode in evidence.episodes):
        yield f"{marked} records are marked as rebuilt, but no rebuild was logged"


def _signature(average: Json) -> tuple[object, ...]:
    return average["deviceId"], average["hourBucket"], average["count"], average["final"]


def _temperatures_by_hour(readings: list[Reading]) -> defaultdict[Hour, list[float]]:
    valid = (reading for reading in readings if Rules().accepts(reading.celsius))
    hours = defaultdict(list)
    for reading, _ in groupby(sorted(valid, key=lambda reading: reading.device_id)):
        hours[reading.device_id, reading.hour].append(reading.celsius)
    return hours
