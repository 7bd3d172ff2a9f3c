"""Shows that the checks can fail: each run ends by spoiling its own evidence, and the checks must object."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from chaos.checks import check_alerts, check_hours, check_rebuilds, check_rejects, check_running_averages
from chaos.evidence import Evidence
from chaos.load import keeps_order
from chaos.notifications import REPEATS_PER_FAULT, check_notifications
from harness.records import Record

Check = Callable[[Evidence], Iterator[str]]


def forgeries(real: Evidence) -> Iterator[tuple[str, Check, Evidence]]:
    alert = next(
        record
        for record in real.news(real.alerts)
        if record.json()["type"] == "HIGH_TEMPERATURE" and keeps_order(record.json()["deviceId"])
    )
    others = [record for record in real.alerts if record.value != alert.value]
    marked = replace(alert, headers={"sleet-rebuilt": "true"})
    # Without transactions a byte-identical repeat is allowed.
    repeat = alert if real.exactly_once else _altered(alert, message="another")
    yield "a lost alert", check_alerts, replace(real, alerts=others)
    yield "a repeated alert", check_alerts, replace(real, alerts=[*real.alerts, repeat])
    yield "a new alert marked as rebuilt", check_alerts, replace(real, alerts=[marked, *others])

    last = real.averages[-1]
    overcounted = _altered(last, count=last.json()["count"] + 1)
    first = next(record for record in real.averages if keeps_order(record.json()["deviceId"]))
    skewed = _altered(first, average=first.json()["average"] + 1e-6)
    yield "a reading counted twice", check_hours, replace(real, averages=[*real.averages, overcounted])
    running = next(
        r for r in real.news(real.averages) if keeps_order(r.json()["deviceId"]) and not r.json()["final"]
    )
    twice = [_altered(running, note="another"), *real.averages]
    yield "a repeated average", check_hours, replace(real, averages=twice)
    yield "an average off by a millionth", check_running_averages, replace(real, averages=[skewed])

    yield "a lost reject", check_rejects, replace(real, rejects=real.news(real.rejects)[1:])
    yield "a silent rebuild", check_rebuilds, replace(real, alerts=[marked], episodes=[])

    emails, texts = real.accepted["email"], real.accepted["sms"]
    flood = emails + emails[-1:] * (4 * REPEATS_PER_FAULT)
    yield "no SMS", check_notifications, replace(real, accepted={"email": emails, "sms": []})
    yield "a flood of emails", check_notifications, replace(real, accepted={"email": flood, "sms": texts})


def _altered(record: Record, **fields: object) -> Record:
    return replace(record, value=json.dumps(record.json() | fields).encode())
