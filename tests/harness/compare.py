"""Differences between what Sleet published and what the model predicts, one readable line each."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest

from harness.model import Prediction
from harness.records import Json, Outputs

Check = Callable[[Outputs, Prediction], Iterable[str]]

# Room for a different order of summation, and none for a rounded average.
TOLERANCE = 1e-9


def alert_differences(outputs: Outputs, prediction: Prediction) -> Iterator[str]:
    """The first difference for each device and type; later ones usually follow from it."""
    actual, expected = _by_stream(outputs.limit_alerts), _by_stream(prediction.alerts)
    for stream in sorted(actual.keys() | expected.keys()):
        for number, (got, want) in enumerate(zip_longest(actual[stream], expected[stream]), 1):
            if difference := _difference(got, want):
                yield f"{stream}, alert {number}: {difference}"
                break


def average_differences(outputs: Outputs, prediction: Prediction) -> Iterator[str]:
    published = Counter((a["deviceId"], a["hourBucket"], a["count"], a["final"]) for a in outputs.averages)
    counts = {record[:3] for record in published}
    hours = outputs.hours
    for key in sorted(hours.keys() | prediction.hours.keys()):
        name = "{}, hour {}".format(*key)
        if difference := _difference(hours.get(key), prediction.hours.get(key)):
            yield f"{name}: {difference}"
        elif skipped := [n for n in range(10, hours[key]["count"] + 1, 10) if (*key, n) not in counts]:
            yield f"{name}: no average at reading {skipped}"
    for (device, hour, count, final), times in published.items():
        if times > 1:
            yield f"{device}, hour {hour}: count {count} with final {final} was published {times} times"


def reject_differences(outputs: Outputs, prediction: Prediction) -> Iterator[str]:
    actual = Counter(outputs.reject_reasons)
    if actual != prediction.rejects:
        yield f"rejects: got {dict(actual)}, want {dict(prediction.rejects)}"


def assert_agrees(outputs: Outputs, prediction: Prediction, *checks: Check) -> None:
    """Makes the checks given, or all three."""
    checks = checks or (alert_differences, average_differences, reject_differences)
    found = [line for check in checks for line in check(outputs, prediction)]
    if found:
        raise AssertionError("\n  ".join([f"{len(found)} differences from the model:", *found[:20]]))


def _by_stream(alerts: Iterable[Json]) -> defaultdict[str, list[Json]]:
    streams = defaultdict(list)
    for alert in alerts:
        streams[f"{alert['deviceId']} {alert['type']}"].append(alert)
    return streams


def _difference(got: Json | None, want: Json | None) -> str:
    if got is None:
        return f"missing {want}"
    if want is None:
        return f"unexpected {got}"
    wrong = [name for name in want if not _same(got.get(name), want[name])]
    return "; ".join(f"{name} is {got.get(name)!r}, want {want[name]!r}" for name in wrong)


def _same(got: object, want: object) -> bool:
    if isinstance(got, int | float) and isinstance(want, float):
        return math.isclose(got, want, rel_tol=0, abs_tol=TOLERANCE)
    return got == want
