"""`sleet replay`: files in, what would be published out."""

import codecs
import json

import pytest

from harness.compare import assert_agrees
from harness.fleet import archive, fleet
from harness.model import Rules, predict
from harness.reading import MINUTE, PAST, Reading
from harness.records import Outputs
from harness.sleet import json_lines

INCIDENT = [
    Reading("a", PAST, 20.0),
    Reading("a", PAST + MINUTE, 38.0),
    Reading("a", PAST + 2 * MINUTE, 21.0),
]


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_the_model(sleet, seed):
    readings = fleet(seed) + archive("archive", days=35)
    assert_agrees(sleet.replay(readings), predict(readings))


@pytest.mark.parametrize(
    "rules",
    [Rules(high=8, cooldown=MINUTE), Rules(high=-18), Rules(high=90), Rules(valid=(-26, 45))],
    ids=["fridge", "freezer", "oven", "narrow-valid-range"],
)
def test_follows_the_defaults_of_a_rules_file(sleet, rules):
    sleet.use_rules(rules.yaml())
    readings = fleet(7, high=rules.high)
    assert_agrees(sleet.replay(readings), predict(readings, rules))


def test_prints_one_object_a_line_under_the_prefix(sleet):
    printed = sleet.run(
        "replay", sleet.topology, "-", stdin=json_lines([*INCIDENT, "oops"]), env={"SLEET_PREFIX": "x-"}
    ).stdout
    rows = [json.loads(line) for line in printed.splitlines()]
    assert all(row.keys() == {"topic", "key", "value", "headers"} for row in rows)
    assert {(row["topic"], type(row["value"])) for row in rows} == {
        ("x-temperature-alerts", dict),
        ("x-temperature-averages", dict),
        ("x-temperature-rejects", str),
    }


def test_reads_standard_input(sleet):
    readings = fleet(1, devices=5)
    printed = sleet.run("replay", sleet.topology, "-", stdin=json_lines(readings)).stdout
    assert_agrees(Outputs.of_replay(printed), predict(readings))


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda clean: codecs.BOM_UTF8 + clean, id="bom"),
        pytest.param(lambda clean: clean.replace(b"\n", b"\r\n"), id="crlf"),
        pytest.param(lambda clean: codecs.BOM_UTF8 + clean.replace(b"\n", b"\r\n\r\n"), id="bom-crlf-blank"),
        pytest.param(lambda clean: b"\n" + clean.replace(b"\n", b"\n \t\n"), id="blank-lines"),
        pytest.param(lambda clean: clean.removesuffix(b"\n"), id="no-last-newline"),
    ],
)
def test_a_file_as_users_save_it_gives_the_same_result(sleet, saved):
    outputs = sleet.replay(saved(json_lines([*INCIDENT[:2], "oops", INCIDENT[2]])))
    prediction = predict(INCIDENT)
    prediction.rejects["malformed"] = 1
    assert_agrees(outputs, prediction)
    assert outputs.rejects[0].value == b"oops"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"", "empty|no (usable )?(reading|record|line)", id="empty"),
        pytest.param(b"no table, no JSON\n", "no column", id="other-columns"),
        pytest.param(b"oops\n", "malformed", id="not-json"),
        pytest.param(
            b'{"id": "a", "temperature": 1, "timestamp": 1}\n', "missing_field|deviceId", id="other-names"
        ),
    ],
)
def test_fails_without_a_usable_reading(sleet, content, cause):
    assert sleet.run("replay", sleet.topology, "-", stdin=content, status=1).wait_for_log(cause)


def test_names_a_file_that_is_not_there(sleet):
    process = sleet.spawn("replay", sleet.topology, "absent.jsonl")
    assert process.wait_until(lambda: process.status, "a failure") in (1, 2)
    assert "absent.jsonl" in process.log


def test_maps_other_field_names(sleet):
    lines = [{"at": r.timestamp, "probe": {"values": [0, r.temperature * 1.8 + 32]}} for r in INCIDENT]
    outputs = sleet.replay(
        lines,
        *("--field", "timestamp=/at", "--field", "temperature=/probe/values/1"),
        *("--default", "deviceId=a", "--default", "unit=Fahrenheit"),
    )
    assert_agrees(outputs, predict(INCIDENT))


def test_a_default_yields_to_the_record(sleet):
    outputs = sleet.replay(
        [
            {"deviceId": "own", "temperature": 1, "timestamp": PAST, "location": "Dock"},
            {"deviceId": "bare", "temperature": 1, "timestamp": PAST},
        ],
        *("--default", "location=Store = 2"),
    )
    assert {a["deviceId"]: a["location"] for a in outputs.averages} == {"own": "Dock", "bare": "Store = 2"}


@pytest.mark.parametrize("option", ["--field", "--default"])
def test_refuses_a_mapping_without_a_value(sleet, option):
    process = sleet.run("replay", sleet.topology, "-", option, "unit", stdin=json_lines(INCIDENT), status=2)
    assert option in process.log


def test_calls_no_server(sleet, outside_calls):
    assert len(sleet.replay(INCIDENT).limit_alerts) == 2
    assert not outside_calls()
