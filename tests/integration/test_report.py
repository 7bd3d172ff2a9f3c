"""The compliance report of a file."""

import codecs
import csv
import io
import json
import math
import random
from datetime import datetime
from html.parser import HTMLParser
from zoneinfo import ZoneInfo

import pytest

from harness.reading import DAY, HOUR, MINUTE, PAST, Reading
from harness.sleet import json_lines

FRIDGE = "defaults: {low: 2, high: 8}"


def moment(text, zone="UTC"):
    return round(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp() * 1000)


def series(temperatures, start=PAST, every=5 * MINUTE, device="a"):
    return [Reading(device, start + n * every, t) for n, t in enumerate(temperatures)]


def printed(sleet, readings, *options, status=0):
    data = readings if isinstance(readings, bytes) else json_lines(readings)
    return sleet.run("report", sleet.topology, "-", *options, stdin=data, status=status)


def report(sleet, readings, *options):
    return [json.loads(line) for line in printed(sleet, readings, *options).stdout.splitlines()]


def kinetic(weights):
    mean = sum(w * math.exp(-10000 / (t + 273.15)) for t, w in weights.items()) / sum(weights.values())
    return -10000 / math.log(mean) - 273.15


def spans(day):
    return [(gap["start"] - PAST, gap["end"] - PAST) for gap in day["gaps"]]


def test_figures_are_weighted_by_time_but_the_average_is_plain(sleet, outside_calls):
    sleet.use_rules(FRIDGE)
    hot = series([20] * 60, every=MINUTE)
    rest = series([8] * 120 + [2] * 150 + [-1] * 6, PAST + HOUR)
    [day] = report(sleet, hot + rest)

    minutes = {20: 60, 8: 600, 2: 750, -1: 30}
    expected = {
        "deviceId": "a",
        "day": "2024-03-01",
        "count": 336,
        "min": -1,
        "max": 20,
        "average": (1200 + 960 + 300 - 6) / 336,
        "timeWeightedAverage": sum(t * w for t, w in minutes.items()) / 1440,
        "mkt": kinetic(minutes),
        "minutesAbove": 60,
        "minutesBelow": 30,
        "coverage": 1,
        "basis": "readings",
    }
    assert {name: day[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert day["gaps"] == []
    assert not outside_calls()


def test_row_order_and_repeats_do_not_matter(sleet):
    sleet.use_rules(FRIDGE)
    chance = random.Random(1)
    readings = [
        Reading(device, PAST + chance.randrange(40 * 24) * HOUR, chance.randrange(-20, 120) / 10)
        for device in "ba" * 600
    ]
    ordered = report(sleet, sorted(set(readings), key=lambda r: r.timestamp))
    assert report(sleet, chance.sample(readings * 2, 2400)) == ordered
    assert sum(day["count"] for day in ordered) == len(set(readings))
    assert [day["deviceId"] for day in ordered] == ["a"] * 40 + ["b"] * 40


def test_a_gap_is_neither_in_range_nor_out(sleet):
    sleet.use_rules(FRIDGE)
    days = report(sleet, series([9] * 72) + series([5] * 144, PAST + 2 * DAY + 12 * HOUR))
    assert [(d["count"], d["coverage"], d["minutesAbove"], spans(d)) for d in days] == [
        (72, 0.25, 360, [(6 * HOUR, DAY)]),
        (0, 0, 0, [(DAY, 2 * DAY)]),
        (144, 0.5, 0, [(2 * DAY, 2 * DAY + 12 * HOUR)]),
    ]
    assert [days[1][name] for name in ("min", "max", "average", "mkt")] == [None] * 4


def test_a_rhythm_is_not_a_gap(sleet):
    sleet.use_rules("rules: [{match: {deviceId: strict}, offline_after: 10m}]")
    minutes = {
        "305s": [n * 305 / 60 for n in range(284)],
        "bursts": [n * 20 + k / 10 for n in range(72) for k in range(8)],
        "hourly": range(0, 1440, 60),
        "missed one": [m for m in range(0, 1440, 15) if m != 600],
        "slowed": [*range(720), *range(720, 1440, 30)],
        "slowed late": [*range(1320), *range(1320, 1440, 20), 1439],
        "alarm": sorted({*range(0, 1440, 60), *range(600, 660)}),
        "limping": [m + k for m in range(0, 1440, 10) for k in (0, 9)] + [1440 - 0.5],
        "three outages": [m for m in range(0, 1440, 5) if not (600 <= m < 780 and m % 60 >= 10)],
        "two outages": [*range(0, 360, 5), 720, *range(1080, 1440, 5)],
        "late second": [0, *range(720, 1440, 5)],
        "fast": [n / 6 for n in range(360)],
        "pair": [0, 720],
        "strict": range(0, 1440, 20),
    }
    readings = [Reading(name, PAST + round(m * MINUTE), 5) for name in minutes for m in minutes[name]]
    covered = {day["deviceId"]: round(day["coverage"] * 1440) for day in report(sleet, readings)}
    short = {"two outages": 725, "late second": 725, "fast": 60, "pair": 120, "strict": 720}
    short["three outages"] = 1440 - 3 * 50
    assert covered == dict.fromkeys(minutes, 1440) | short


def test_readings_of_one_moment_share_its_time(sleet):
    sleet.use_rules(FRIDGE)
    [day] = report(sleet, series([1, 5, 5]) + series([9]))
    assert (day["count"], day["minutesAbove"], day["minutesBelow"]) == (4, 2.5, 2.5)


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2024-03-31", 23),
        ("Europe/Berlin", "2024-10-27", 25),
        ("Asia/Kolkata", "2024-03-31", 24),
        ("Australia/Lord_Howe", "2024-04-07", 24.5),
        ("America/Havana", "2024-03-10", 23),  # Its midnight is skipped.
        ("America/Havana", "2024-11-03", 25),  # Its midnight comes twice.
    ],
)
def test_a_day_is_as_long_as_its_clocks_say(sleet, zone, day, hours):
    sleet.env["SLEET_TIMEZONE"] = zone
    start = moment(day, zone)
    [line] = report(sleet, series([40] * 144, start - DAY, 30 * MINUTE), "--from", day, "--to", day)
    assert (line["start"], line["end"]) == (start, start + hours * HOUR)
    assert (line["count"], line["minutesAbove"], line["coverage"]) == (hours * 2, hours * 60, 1)


def test_excursions_are_the_incidents_that_replay_raises(sleet):
    sleet.use_rules("defaults: {low: 2, high: 8, hysteresis: 0.5}")
    readings = series([5, 9, 20, 7.8, 7, 1, -3, 5, 8, 8.5], PAST - 15 * MINUTE)
    days = report(sleet, readings[::-1])
    found = [
        (day["day"], e["type"][0], e["minutes"], e["threshold"], e["peak"], e["severity"], e["recorded"])
        for day in days
        for e in day["excursions"]
    ]
    assert found == [
        ("2024-02-29", "H", 15, 8, 20, "CRITICAL", False),
        ("2024-03-01", "L", 10, 2, -3, "CRITICAL", False),
        ("2024-03-01", "H", None, 8, 8.5, "MEDIUM", False),
    ]
    alerts = sleet.replay(readings).alerts
    opened = [alert["triggeredAt"] for alert in alerts if alert["alertId"] == alert["incidentId"]]
    assert [e["start"] for day in days for e in day["excursions"]] == opened

    [march] = report(sleet, readings, "--from", "2024-03-01")
    assert [e["start"] for e in march["excursions"]] == opened


def test_limits_follow_each_reading_and_filters_choose_devices(sleet):
    sleet.use_rules("rules: [{match: {location: Cold}, high: 8}]")
    places = {"van-1": ["Cold", "Dock"], "van-2": ["Cold", "Cold"], "other": ["Cold", "Cold"]}
    readings = [
        {"deviceId": device, "timestamp": PAST + n * MINUTE, "temperature": 10, "location": place}
        for device in places
        for n, place in enumerate(places[device])
    ]
    vans = report(sleet, readings, "--devices", "van-*,none")
    assert [(d["deviceId"], d["minutesAbove"], d["high"]) for d in vans] == [
        ("van-1", 1, 35),
        ("van-2", 2, 8),
    ]
    assert [d["deviceId"] for d in report(sleet, readings, "--location", "Dock")] == ["van-1"]


def test_a_range_lists_every_day_but_a_stray_timestamp_does_not(sleet):
    readings = [Reading("a", 0, 5), Reading("a", PAST, 5)]
    assert [day["day"] for day in report(sleet, readings)] == ["1970-01-01", "2024-03-01"]
    ranged = report(sleet, readings, "--from", "2024-02-28", "--to", "2024-03-02")
    assert [day["count"] for day in ranged] == [0, 0, 1, 0]


def test_a_table_is_read_as_replay_reads_it(sleet):
    rows = "When;Temp (°F)\r\n2024-03-01 00:30;41,0\r\n2024-03-01 01:30;oops\r\n2024-03-01 02:30;50,0\r\n"
    flags = ("--field", "timestamp=When", "--field", "temperature=Temp (°F)", "--default", "deviceId=a")
    data = codecs.BOM_UTF8 + rows.encode()
    days = report(sleet, data, *flags, "--timezone", "Europe/Berlin", "--days-in", "UTC")
    assert [(day["day"], day["max"]) for day in days] == [("2024-02-29", 5), ("2024-03-01", 10)]
    assert "2 readings accepted, 1 rejected" in sleet.processes[-1].log


def test_mean_kinetic_temperature_holds_in_liquid_helium(sleet):
    sleet.use_rules("defaults: {valid: [-273, 0]}")
    [day] = report(sleet, series([-269] * 3))
    assert day["mkt"] == pytest.approx(-269)


NAMES = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", 'a,"b"\nc', "<script>alert(1)</script>", "'&amp;"]
NAMED = [{"deviceId": name, "location": name, "timestamp": PAST, "temperature": -4} for name in NAMES]


@pytest.mark.parametrize("table", ["days", "excursions"])
def test_texts_stay_text_in_csv(sleet, table):
    sleet.use_rules(FRIDGE)
    text = printed(sleet, NAMED, "--format", "csv", "--table", table).stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    expected = ["'" + name if name[0] in "=+-@\t" else name for name in sorted(NAMES)]
    assert [row["deviceId"] for row in rows] == [row["location"] for row in rows] == expected
    assert {row["min" if table == "days" else "peak"] for row in rows} == {"-4.0"}
    assert {row["start"] for row in rows} == {"2024-03-01T00:00:00+00:00"}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_stands_alone_and_texts_stay_text(sleet):
    sleet.use_rules(FRIDGE)
    page = Page(printed(sleet, NAMED, "--format", "html").stdout)
    assert set(NAMES) <= set(page.texts)
    assert not {"script", "link", "img"} & {tag for tag, _ in page.elements}
    assert all(attrs["href"][0] == "#" for _, attrs in page.elements if "href" in attrs)
    drawn = [attrs.get("class") for _, attrs in page.elements if "x" in attrs or "d" in attrs]
    assert [drawn.count(part) for part in ("band", "gap", "cold", "readings")] == [len(NAMES)] * 4
    assert page.texts.count("below 2 °C") == len(NAMES)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ([], 1, "no usable record"),
        (["--format", "pdf"], 2, "pdf"),
        (["--table", "excursions"], 2, "is for csv"),
        (["--from", "2024-02-30"], 2, "must be a day"),
        (["--from", "2024-03-02", "--to", "2024-03-01"], 2, "is after"),
        (["--from", "2000-01-01", "--to", "2024-03-01"], 2, "at most 3660 days"),
        (["--timezone", "Mars/Base"], 2, "unknown time zone"),
    ],
)
def test_errors_name_their_cause_and_print_no_report(sleet, options, status, cause):
    process = printed(sleet, ["not a reading"], *options, status=status)
    assert cause in process.log
    assert not process.stdout
