"""Which readings are accepted, how they are understood, and why the rest are rejected."""

import pytest

from harness.reading import DAY, HOUR, MINUTE, PAST, Reading, now
from harness.sleet import encode

ABSENT = object()
GOOD = Reading("good", PAST, 20.0)


def reading(**changes):
    fields = {"deviceId": "a", "temperature": 20, "timestamp": PAST} | changes
    return {name: value for name, value in fields.items() if value is not ABSENT}


BAD_LINES = {
    "malformed": [
        "not json",
        '{"deviceId": "a", "temperature": 20',
        encode(reading()).decode() + " trailing",
        "[1, 2]",
        "42",
        "[" * 5000,
        f'{{"deviceId": "a", "temperature": NaN, "timestamp": {PAST}}}',
        f'{{"deviceId": "a", "temperature": 1e999, "timestamp": {PAST}}}',
        *(reading(temperature=value) for value in ("warm", "NaN", "inf", "20 C", True, [20])),
        *(
            reading(timestamp=value)
            for value in ("yesterday", "2024-02-30T00:00:00Z", "2024-03-01T25:00:00Z")
        ),
    ],
    "missing_field": [
        "{}",
        *(
            reading(**{name: value})
            for name in ("deviceId", "temperature", "timestamp")
            for value in (ABSENT, None, "", "  ")
        ),
    ],
    "unknown_unit": [reading(unit="Rankine"), reading(unit="%")],
    "out_of_range": [
        reading(temperature=-50.001),
        reading(temperature=100.001),
        reading(temperature=213, unit="Fahrenheit"),
        reading(temperature=20, unit="Kelvin"),
    ],
    "future_timestamp": [reading(timestamp=now() + DAY), reading(timestamp="2200-01-01T00:00:00Z")],
}


@pytest.mark.parametrize("reason", BAD_LINES)
def test_rejects_with_the_reason_and_goes_on(sleet, reason):
    outputs = sleet.replay([*BAD_LINES[reason], GOOD])
    reasons = [(reject.value, reject.headers["sleet-reason"]) for reject in outputs.rejects]
    assert sorted(reasons) == sorted((encode(line), reason) for line in BAD_LINES[reason])
    assert all(r.headers["sleet-detail"] and r.headers["sleet-source"] for r in outputs.rejects)
    assert outputs.hours.keys() == {("good", GOOD.hour)}


@pytest.mark.parametrize("name", ["deviceId", "temperature", "timestamp"])
def test_names_the_missing_field(sleet, name):
    (reject,) = sleet.replay([reading(**{name: ABSENT}), GOOD]).rejects
    assert name in reject.headers["sleet-detail"]


def test_bytes_that_are_not_text_are_rejected_as_valid_json(sleet):
    line = encode(reading(location="Kühl")).decode().encode("latin-1")
    assert sleet.replay([line, GOOD]).reject_reasons == ["malformed"]


def test_the_bounds_themselves_are_accepted(sleet):
    outputs = sleet.replay(
        [
            reading(temperature=-50),
            reading(temperature=100),
            reading(deviceId="b", timestamp=now() + 9 * MINUTE),
        ]
    )
    assert outputs.rejects == []
    assert {device: hour["count"] for (device, _), hour in outputs.hours.items()} == {"a": 2, "b": 1}


def test_converts_units_to_exact_celsius(sleet):
    eight_degrees = {
        **dict.fromkeys(("Celsius", "CELSIUS", "C", "c", "°C", "degC"), 8),
        **dict.fromkeys(("Fahrenheit", "fahrenheit", "F", "°F", "degF"), 46.4),
        **dict.fromkeys(("Kelvin", "kelvin", "K"), 281.15),
    }
    sleet.use_rules("defaults: {high: 8}\n")
    outputs = sleet.replay(reading(deviceId=u, unit=u, temperature=t) for u, t in eight_degrees.items())
    assert {a["deviceId"]: a["max"] for a in outputs.averages} == dict.fromkeys(eight_degrees, 8)
    assert outputs.limit_alerts == []


def test_understands_every_form_of_timestamp(sleet):
    forms = {
        PAST // 1000: PAST,
        PAST / 1000 + 0.25: PAST + 250,
        PAST + 123: PAST + 123,
        (PAST + 123) * 1000: PAST + 123,
        (PAST + 123) * 1_000_000: PAST + 123,
        f"{PAST + 7}": PAST + 7,
        "2024-03-01T00:00:00Z": PAST,
        "2024-03-01T00:00:00.123Z": PAST + 123,
        "2024-03-01 00:00:00": PAST,
        "2024-03-01T02:00:00+02:00": PAST,
        "2024-03-01T02:00:00+0200": PAST,
        "2024-02-29T18:30:00-05:30": PAST,
    }
    outputs = sleet.replay(reading(deviceId=str(form), timestamp=form, temperature=36) for form in forms)
    understood = {alert["deviceId"]: alert["triggeredAt"] for alert in outputs.limit_alerts}
    assert understood == {str(form): milliseconds for form, milliseconds in forms.items()}


def test_accepts_quoted_numbers_numeric_ids_and_other_fields(sleet):
    outputs = sleet.replay(
        [
            reading(deviceId=17, temperature="-4.5", battery={"volts": [3]}),
            reading(deviceId="17", temperature=0.5),
        ]
    )
    hour = outputs.hours["17", PAST // HOUR]
    assert (hour["count"], hour["average"], hour["location"]) == (2, -2, "")
