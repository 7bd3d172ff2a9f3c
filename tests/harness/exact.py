"""What "exact" means for a deployment's outputs, with and without the repeats that the guarantees allow."""

from collections import Counter
from collections.abc import Iterator, Sequence

from harness.compare import alert_differences, assert_agrees, average_differences, reject_differences
from harness.deployment import Deployment
from harness.kafka import Keying
from harness.model import Prediction, predict
from harness.reading import Reading
from harness.records import ALERTS, AVERAGES, REJECTS, Outputs, Record

REBUILT = "sleet-rebuilt"


def published(deployment: Deployment) -> list[list[Record]]:
    """The alerts, averages and rejects."""
    return [deployment.kafka.read(deployment.topic(name)) for name in (ALERTS, AVERAGES, REJECTS)]


def assert_exact(deployment: Deployment, readings: Sequence[Reading], keying: Keying = "java") -> None:
    """Every output once, and none from a rebuild."""
    topics = published(deployment)
    # Without keys a device's readings have no order, and alerts depend on it.
    checks = (average_differences, reject_differences) if keying == "none" else ()
    assert_agrees(Outputs.of(*topics), predict(readings), *checks)
    assert not [record for topic in topics for record in topic if REBUILT in record.headers]


def assert_exact_with_repeats(deployment: Deployment, prediction: Prediction) -> int:
    """Exact once byte-identical records are dropped. Returns how many those were."""
    topics = published(deployment)
    distinct = [*map(_distinct, topics)]
    assert_agrees(Outputs.of(*distinct), prediction)
    assert_agrees(Outputs.of(*topics), prediction, _last_average_differences)
    return sum(map(len, topics)) - sum(map(len, distinct))


def assert_exact_after_rebuild(deployment: Deployment, readings: Sequence[Reading]) -> list[Record]:
    """Unmarked alerts come once, marked ones only repeat them, and the last averages hold.

    Returns the marked alerts.
    """
    alerts, averages, rejects = published(deployment)
    if deployment.env.get("SLEET_GUARANTEE") == "at_least_once":
        alerts, rejects = _distinct(alerts), _distinct(rejects)
    prediction = predict(readings)
    news = Outputs.of(*([r for r in topic if REBUILT not in r.headers] for topic in (alerts, [], rejects)))
    assert_agrees(news, prediction, alert_differences, reject_differences)
    paged = Counter((alert["alertId"], alert["status"], alert["severity"]) for alert in news.alerts)
    assert [alert for alert, times in paged.items() if times > 1] == []

    marked = [record for record in alerts if REBUILT in record.headers]
    known = news.limit_alerts
    assert [alert for alert in Outputs.of(marked, [], []).limit_alerts if alert not in known] == []
    assert_agrees(Outputs.of([], averages, []), prediction, _last_average_differences)
    return marked


def _distinct(records: list[Record]) -> list[Record]:
    return [*{(record.key, record.value, *record.headers.items()): record for record in records}.values()]


def _last_average_differences(outputs: Outputs, prediction: Prediction) -> Iterator[str]:
    distinct = {(a["deviceId"], a["hourBucket"], a["count"], a["final"]): a for a in outputs.averages}
    lasts = outputs.hours
    earlier = [a for a in distinct.values() if a is not lasts[a["deviceId"], a["hourBucket"]]]
    return average_differences(Outputs([], [*earlier, *lasts.values()], []), prediction)
