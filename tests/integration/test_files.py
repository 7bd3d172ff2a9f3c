"""Loggers' exports, as people save them, through `sleet replay`."""

import codecs
import io
import json
import os
import pty
import re
import select
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import fastavro
import pytest

from harness.compare import assert_agrees
from harness.fleet import fleet
from harness.model import predict
from harness.paths import TEMPERATURE_TOPOLOGY
from harness.reading import DAY, HOUR, MINUTE, PAST, Reading
from harness.records import Outputs
from harness.sleet import json_lines
from harness.waiting import PATIENCE_S

# From 1 to 15 March, so that the dates settle their own order.
LOG = [
    Reading("a", PAST + n * 2 * DAY + n * HOUR, t)
    for n, t in enumerate([-4.5, 38.25, 41, 20, 46.5, 3, 36, 5])
]
HEADER = "deviceId,timestamp,temperature"
ISO = "%Y-%m-%dT%H:%M:%SZ"


def when(reading, spelling=ISO, zone=UTC):
    return datetime.fromtimestamp(reading.timestamp / 1000, zone).strftime(spelling)


def table(header=HEADER, row="{id},{at},{t}", readings=LOG, spelling=ISO, zone=UTC):
    rows = [
        row.format(
            id=r.device_id,
            at=when(r, spelling, zone),
            t=r.temperature,
            comma=str(r.temperature).replace(".", ","),
            f=round(r.temperature * 1.8 + 32, 4),
        )
        for r in readings
    ]
    return "\n".join([header, *rows, ""])


def container(readings):
    types = {"deviceId": "string", "temperature": ["null", "double"], "timestamp": "long"}
    schema = {"type": "record", "name": "R", "fields": [{"name": n, "type": t} for n, t in types.items()]}
    saved = io.BytesIO()
    fastavro.writer(saved, schema, [r.json() for r in readings], codec="deflate")
    return saved.getvalue()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def pipe(sleet, content, *options, status=0):
    return sleet.run("replay", sleet.topology, "-", *options, stdin=as_bytes(content), status=status)


SAME_RESULT = {
    "clean": [table()],
    "decimal-commas": [table("deviceId;timestamp;temperature", "{id};{at};{comma}")],
    "quoted-commas": [table(row='"{id}","{at}","{comma}"')],
    "tabs": [table("\tdeviceId\ttimestamp\ttemperature\tnote", "\t{id}\t{at}\t{t}")],
    "bom-crlf": [codecs.BOM_UTF8 + table().replace("\n", "\r\n").encode()],
    "cr": [table().replace("\n", "\r")],
    "utf-16": [table().encode("utf-16")],
    "stated-encoding": [table(HEADER + " (°C)").encode("cp1252"), "--encoding", "windows-1252"],
    "header-spelling": [table(" Device ID , TimeStamp ,TEMPERATURE")],
    "titles-and-notes": ['[Export]\n"Logger, 5\nUnit:,C\n\n' + table() + "Signed: yes\n# end\n"],
    "totals": [table() + "Total,8,185.25\n,Max. temp,46.5\nSigned by:,QA\nEnd of report\n"],
    "joined-files": [table(readings=LOG[:4]) + "Average,,23.7\n" + table(readings=LOG[4:])],
    "blank-rows": [table().replace("\n", "\n\n , ,\n")],
    "note-on-two-lines": [table(HEADER + ",note", '{id},{at},{t},"door\nopen, ""again"""')],
    "separator-after-rows": [table(row="{id},{at},{t},")],
    "newest-first": [table(readings=LOG[::-1])],
    "unit-in-heading": [table(HEADER + " (°F)", "{id},{at},{f}")],
    "unit-within-heading": [
        table('deviceId,timestamp,"Temp, °F (S/N: 12)"', "{id},{at},{f}"),
        "--field=temperature=#3",
    ],
    "no-break-spaces": [
        table("Device\u00a0ID,timestamp,Temperature\u00a0(°C)", "{id},{at},\u00a0{t}\u202f°C")
    ],
    "commas-and-points": [
        table("deviceId;timestamp;temperature", "{id};{at};{comma}°").replace("4,5", "4.5")
    ],
    "rules-and-comments": [table(HEADER + "\n---,---,---\n# started") + "======\n\x1a"],
    "dots-in-the-time": [table(spelling="%d.%m.%Y %H.%M.%S Uhr")],
    "colon-after-the-year": [table(spelling="%d/%b/%Y:%T +0000")],
    "unit-in-second-line": [table(HEADER + "\n,,[°F]", "{id},{at},{f}")],
    "unit-in-cell": [table(row="{id},{at},{f} °F")],
    "letter-is-no-unit": [table("deviceId,timestamp,Fridge F"), "--field", "temperature=fridge f"],
    "day-first": [table(spelling="%d/%m/%Y %H:%M")],
    "month-first": [table(spelling="%m/%d/%y %I:%M:%S %p")],
    "zone": [
        table(spelling="%d.%m.%Y %H:%M", zone=ZoneInfo("America/Chicago")),
        "--timezone",
        "America/Chicago",
    ],
    "zone-in-heading": [
        table(
            "deviceId,timestamp (UTC+9),temperature", spelling="%Y/%m/%d %H:%M", zone=ZoneInfo("Asia/Tokyo")
        )
    ],
    "date-and-time": [
        table("deviceId,Date,Time,temperature", spelling="%F,%R"),
        "--field",
        "timestamp=Date+Time",
    ],
    "date-beside-time": [table("deviceId,Date,Time,temperature", spelling="%F,%R"), "--field=timestamp=Date"],
    "whole-date-beside-time": [
        table("deviceId,Date,Time,temperature", "{id},{at},5,{t}"),
        "--field=timestamp=Date",
    ],
    "no-header": [
        table("", "{at},{t}"),
        "--field=timestamp=#1",
        "--field=temperature=#2",
        "--default=deviceId=a",
    ],
    "array": [json.dumps([r.json() for r in LOG])],
    "array-newest-first": [json.dumps([r.json() for r in LOG[::-1]], indent=2)],
    "array-with-brackets-in-text": [json.dumps([r.json() | {"note": '\\"],{'} for r in LOG], indent=0)],
    "array-in-an-object": [json.dumps({"rows": [r.json() for r in LOG]}, indent=1), "--each", "rows"],
    "indented-objects": ["".join(json.dumps(r.json(), indent=2) for r in LOG)],
    "lines-newest-first": [json_lines(LOG[::-1])],
    "lines-with-dates": [
        json_lines(r.json() | {"timestamp": when(r, "%d/%m/%Y %R")} for r in LOG),
        "--dates=dmy",
    ],
    "lines-with-local-dates": [
        json_lines(r.json() | {"timestamp": when(r, "%d.%m.%Y %R", ZoneInfo("Asia/Tokyo"))} for r in LOG),
        "--timezone=Asia/Tokyo",
    ],
    "lines-of-arrays": [
        json_lines(f'["a", {r.temperature}, {r.timestamp}]' for r in LOG),
        *("--field=deviceId=/0", "--field=temperature=/1", "--field=timestamp=/2"),
    ],
    "avro": [container(LOG)],
}


@pytest.mark.parametrize("name", SAME_RESULT)
def test_gives_the_same_result_as_a_clean_file(sleet, name):
    content, *options = SAME_RESULT[name]
    assert_agrees(sleet.replay(as_bytes(content), *options), predict(LOG))


REFUSED = {
    "ambiguous-dates": (
        table(readings=LOG[:3], spelling="%d/%m/%Y"),
        'line 2: "01/03/2024".*--dates dmy or --dates mdy',
    ),
    "mixed-dates": (f"{HEADER}\na,13/01/2024,1\na,01/14/2024,1\n", "line 3.*--dates"),
    "spreadsheet-days": (f"{HEADER}\na,45385.5,1\n", "--dates excel or --dates epoch"),
    "no-device": (
        table("timestamp,temperature", "{at},{t}"),
        "--field deviceId=COLUMN or --default deviceId=",
    ),
    "other-name": (
        "Log: a, b\n" + table("deviceId,timestamp,T"),
        '--field temperature=COLUMN; line 2 has .*"T"',
    ),
    "two-of-a-name": (table(HEADER + " (C),temperature (F)"), "several columns.*--field temperature="),
    "other-encoding": (table(HEADER + " (°F)").encode("cp1252"), "line 1.*--encoding"),
    "unit-in-a-title": ("Log\nTemp unit: F\n" + table(), "line 2.*--default unit="),
    "unit-within-a-title": ("Unit: °F, every 5 min\n" + table(), "line 1.*--default unit="),
    "workbook": (b"PK\x03\x04\x14\x00", "save it as CSV"),
    "open-quote": (table(HEADER + ",note", '{id},{at},{t},"door'), "line 2: a quote is not closed"),
    "only-a-header": (HEADER, "no usable record"),
    "array-cut-short": (json.dumps([r.json() for r in LOG], indent=1)[:-2], "cut short"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refuses_a_file_it_could_misread(sleet, name):
    content, message = REFUSED[name]
    process = pipe(sleet, content, status=1)
    assert process.wait_for_log(message)
    assert process.stdout == ""


def test_an_option_settles_ambiguous_dates(sleet):
    content = table(readings=LOG[:3], spelling="%d/%m/%Y %R").encode()
    assert_agrees(sleet.replay(content, "--dates", "dmy"), predict(LOG[:3]))


def test_a_zone_does_not_settle_the_dates_of_lines(sleet):
    content = json_lines(r.json() | {"timestamp": when(r, "%d/%m/%Y %R")} for r in LOG)
    assert "see --dates" in pipe(sleet, content, "--timezone=UTC", status=1).log


def test_bad_cells_are_rejects_with_their_line(sleet):
    at = when(LOG[0])
    bad = [f"b,{at},NA", f"c,{at},--.-", f"d,{at},4,5", f"e,{at},", "f,soon,4", f'g,{at},"1,234"']
    process = pipe(sleet, "Title\n" + table() + "\n".join(bad))
    outputs = Outputs.of_replay(process.stdout)
    assert [(r.headers["sleet-source"], r.value.decode()) for r in outputs.rejects] == [
        (f"stdin:{line}", row) for line, row in enumerate(bad, len(LOG) + 3)
    ]
    assert outputs.reject_reasons == [*["malformed"] * 3, "missing_field", *["malformed"] * 2]
    assert [a["deviceId"] for a in outputs.alerts if a["type"] == "SENSOR_FAULT"] == [*"bcdefg"]
    assert "8 readings accepted, 6 rejected, 4 alerting" in process.log


def test_a_timestamp_that_a_spreadsheet_rounded_is_a_reject(sleet):
    outputs = sleet.replay((table() + "b,1.71054E+12,4\n").encode())
    assert ["rounded" in r.headers["sleet-detail"] for r in outputs.rejects] == [True]


def test_a_long_piped_table_is_turned_whole(sleet):
    readings = [Reading(f"d{n % 3}", PAST + n * MINUTE, 20 + n % 997 // 50) for n in range(12_000)]
    outputs = Outputs.of_replay(pipe(sleet, table(readings=readings[::-1]) + "d0,0,NA\n").stdout)
    prediction = predict(readings)
    prediction.rejects["malformed"] = 1
    assert_agrees(outputs, prediction)
    assert (outputs.rejects[0].value, outputs.rejects[0].headers["sleet-source"]) == (
        b"d0,0,NA",
        "stdin:12002",
    )


def test_late_readings_do_not_turn_an_array(sleet):
    readings = fleet(2, devices=5)
    assert_agrees(sleet.replay(json.dumps([r.json() for r in readings]).encode()), predict(readings))


@pytest.mark.parametrize("readings", [LOG[:0:-1], [*LOG[::-1], LOG[1]]], ids=["few", "one-rises"])
def test_lines_that_may_be_late_keep_their_order_with_a_warning(sleet, readings):
    process = pipe(sleet, json_lines(readings))
    assert_agrees(Outputs.of_replay(process.stdout), predict(readings))
    assert "--order newest-first" in process.log


def test_an_option_settles_the_order_of_lines(sleet):
    assert_agrees(sleet.replay(LOG[2::-1], "--order", "newest-first"), predict(LOG[:3]))
    assert_agrees(sleet.replay(LOG[::-1], "--order", "as-is"), predict(LOG[::-1]))


@pytest.mark.parametrize("last", [[], [Reading("d0", PAST + DAY, 4)]], ids=["turned", "kept"])
def test_the_last_of_many_lines_still_decides_their_order(sleet, last):
    readings = [Reading(f"d{n % 3}", PAST + n * MINUTE, 20 + n % 997 // 50) for n in range(6000)]
    outputs = sleet.replay(readings[::-1] + last)
    assert_agrees(outputs, predict(readings[::-1] + last if last else readings))


def test_learning_the_date_order_does_not_turn_a_table(sleet):
    readings = [Reading("a", PAST + 11 * DAY, 40), Reading("a", PAST + 12 * DAY, 4)]
    assert_agrees(sleet.replay(table(readings=readings, spelling="%m/%d/%Y %R").encode()), predict(readings))


def test_a_device_may_be_named_like_a_total(sleet):
    readings = [Reading("Max", r.timestamp, r.temperature) for r in LOG]
    assert_agrees(sleet.replay(table(readings=readings, spelling="%m/%d/%y %R").encode()), predict(readings))


@pytest.mark.parametrize("first", ["oops, again", "[1, 2]", '[{"deviceId": "a"}]', "{"])
def test_a_bad_first_line_does_not_change_the_format(sleet, first):
    outputs = sleet.replay([first, *LOG])
    assert [r.value.decode() for r in outputs.rejects] == [first]
    assert len(outputs.hours) == len(LOG)


@pytest.mark.parametrize(("step", "direction"), [(20 * MINUTE, 1), (HOUR, 1), (20 * MINUTE, -1)])
def test_the_repeated_hour_is_told_apart_by_row_order(sleet, step, direction):
    start = int(datetime(2023, 10, 28, 22, tzinfo=UTC).timestamp() * 1000)
    readings = [Reading("a", at, 4) for at in range(start, start + 5 * HOUR, step)]
    content = table(readings=readings[::direction], spelling="%F %R", zone=ZoneInfo("Europe/Berlin"))
    assert_agrees(sleet.replay(content.encode(), "--timezone", "Europe/Berlin"), predict(readings))


def test_other_topologies_get_their_lines_unchanged(sleet):
    words = TEMPERATURE_TOPOLOGY.with_name("word-count.yaml")
    printed = sleet.run("replay", words, "-", stdin=b'[{"a": 1},\ntimestamp,temperature\n').stdout
    assert {json.loads(line)["value"]["word"] for line in printed.splitlines()} == {
        '[{"a":',
        "1},",
        "timestamp,temperature",
    }


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--spout=reading", "readings"),
        ("--dates=dym", "dmy, mdy"),
        ("--encoding=x", "iconv"),
        ("--order=up", "as-is"),
    ],
)
def test_a_wrong_option_is_wrong_usage(sleet, option, message):
    assert message in pipe(sleet, table(), option, status=2).log


def test_a_pipe_flows_and_shows_progress_on_a_terminal(sleet):
    screen, terminal = pty.openpty()
    command = [sleet.binary, "replay", sleet.topology, "-"]
    with subprocess.Popen(
        command, env=sleet.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal, bufsize=0
    ) as process:
        process.stdin.write(json_lines([LOG[1]]))
        assert select.select([process.stdout], [], [], PATIENCE_S)[0]
        assert json.loads(process.stdout.readline())["value"]["status"] == "FIRING"
        shown = b""
        while b"rejected" not in shown:
            while not select.select([screen], [], [], 0.1)[0]:
                process.stdin.write(b"\n")
            shown += os.read(screen, 1000)
        assert b"1 records, 0 rejected" in shown
        process.communicate()
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 0


@pytest.mark.release_build
def test_memory_does_not_grow_with_a_table(sleet):
    def peak_kib(rows):
        path = sleet.directory / "long.csv"
        path.write_text(HEADER + "".join(f"\na,{PAST + n * 5000},4.{n % 10}" for n in range(rows)))
        command = [sleet.binary, "replay", sleet.topology, path]
        with subprocess.Popen(
            command, env=sleet.env | {"SLEET_WORKERS": "1"}, stdout=subprocess.PIPE
        ) as process:
            peaks = []
            while process.stdout.read(1 << 16):
                peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        assert process.returncode == 0
        return int(peaks[-1])

    # The longer one is 20 MB.
    assert peak_kib(1_000_000) < peak_kib(100_000) + 8000
