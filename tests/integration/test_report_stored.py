"""The compliance report of stored history, which must equal that of the same readings in a file."""

import json

import pytest

from harness.admin import expire_all
from harness.private_postgres import PrivatePostgres
from harness.reading import DAY, HOUR, MINUTE, PAST, Reading
from harness.records import REJECTS, Record
from harness.registry import Registry
from harness.sleet import encode, json_lines

READINGS = [
    Reading(device, PAST + n * 20 * MINUTE, 12 if device == "a" and n in (10, 11, 143) else 4 + n % 7 / 10)
    for n in range(144)
    for device in "ab"
    if not 30 <= n < 45
]
TOTALS = ("deviceId", "day", "count", "min", "max")


def report(deployment, *options, stdin=b""):
    text = deployment.run("report", deployment.topology, *options, stdin=stdin).stdout
    return [json.loads(line) for line in text.splitlines()]


def of_file(deployment, *more):
    return report(deployment, "-", stdin=json_lines([*READINGS, *more]))


def figures(days):
    return [day | {"excursions": None} for day in days]


def excursions(days, *names):
    return [tuple(e[name] for name in names) for day in days for e in day["excursions"]]


@pytest.fixture
def filled(deployment):
    deployment.use_rules("defaults: {low: 2, high: 8}")
    deployment.init()
    deployment.produce([*READINGS, Record(b"a", b"not a reading"), Reading("b", PAST + MINUTE, 900)])
    return deployment


def acknowledge(deployment):
    replica = deployment.start()
    incident = f"TEMP_a_{PAST + 143 * 20 * MINUTE}"
    replica.wait_until(
        lambda: incident in deployment.run("incidents", deployment.topology, "--format", "json").stdout,
        "the open incident",
    )
    deployment.run("ack", deployment.topology, incident, "--by", "<Night shift>")
    return replica


RECORDED = [(8, 40, True, None), (8, None, True, "<Night shift>")]
RECORD = ("threshold", "minutes", "recorded", "acknowledgedBy")


def test_the_topic_gives_the_figures_and_redis_the_excursions(filled):
    acknowledge(filled)
    assert figures(report(filled)) == figures(of_file(filled))

    filled.use_rules("defaults: {low: 2, high: 10}")
    days = report(filled, "--devices", "a")
    assert excursions(days, *RECORD) == RECORDED
    assert excursions(days, "peak") == [(12,), (12,)]
    assert "&#60;Night shift&#62;" in filled.run("report", filled.topology, "--format", "html").stdout


def test_hourly_figures_stand_in_for_expired_readings_and_say_so(filled):
    filled.run_until_end()
    expire_all(filled.kafka, filled.input)
    later = [Reading("a", PAST + 2 * DAY + n * HOUR, 5) for n in range(24)]
    straggler = Reading("a", PAST + 2 * DAY - MINUTE, 3)  # All that the topic holds of its hour.
    filled.produce([straggler, *later])
    filled.run_until_end()

    days = report(filled)
    fresh = days.pop(2)
    assert (fresh["basis"], fresh["count"], fresh["coverage"]) == ("readings", 24, 1)
    for day, exact in zip(days, of_file(filled, straggler), strict=True):
        assert [day[name] for name in TOTALS] == [exact[name] for name in TOTALS]
        assert day["average"] == pytest.approx(exact["average"])
        assert day["basis"] == "hourly"
        assert [day[name] for name in ("mkt", "minutesAbove", "minutesBelow", "coverage", "gaps")] == [
            None
        ] * 5

    assert 'class="hour" x=' in filled.run("report", filled.topology, "--format", "html").stdout

    shifted = report(filled, "--timezone", "Asia/Kolkata", "--devices", "b")
    assert {day["basis"] for day in shifted} == {"hourly-shifted"}
    assert sum(day["count"] for day in shifted) == len(READINGS) / 2


def test_postgresql_outlasts_the_topic_and_redis(filled):
    with PrivatePostgres() as server:
        filled.env["SLEET_POSTGRES_URL"] = server.url
        filled.produce(READINGS)  # Redis's hours count these again, which must not pass for a loss.
        filled.run_until_end()
        replica = acknowledge(filled)
        expire_all(filled.kafka, filled.input)
        assert figures(report(filled)) == figures(of_file(filled))

        acknowledged = f'SELECT 1 FROM "sleet_{filled.group}".acknowledgements'
        replica.wait_until(lambda: server.query(acknowledged), "the acknowledgement to be stored")
        replica.terminate()
        with filled.stack.redis() as redis:
            redis.delete(*filled.redis_keys())
        days = report(filled, "--from", "2024-03-01", "--to", "2024-03-02")
        assert figures(days) == figures(of_file(filled))
        assert excursions(days, *RECORD) == RECORDED

        server.run(f"""DELETE FROM "sleet_{filled.group}".alerts WHERE triggered_at < '2024-03-01 03:30Z'""")
        assert excursions(report(filled), *RECORD) == RECORDED


def test_postgresql_keeps_the_limit_of_the_time_and_ends_what_a_reset_left_open(deployment):
    def run(high, *readings):
        deployment.use_rules(f"defaults: {{high: {high}}}")
        deployment.produce([Reading("a", PAST + minute * MINUTE, value) for minute, value in readings])
        deployment.run_until_end()

    with PrivatePostgres() as server:
        deployment.env["SLEET_POSTGRES_URL"] = server.url
        deployment.init(1)
        run(8, (0, 9))
        deployment.run("reset", deployment.topology, "--to", "latest", "--yes")
        run(8, (5, 5), (10, 11))
        run(20, (15, 11))
        assert excursions(report(deployment), "threshold") == [(8,), (8,)]
        with deployment.stack.redis() as redis:
            redis.delete(*deployment.redis_keys())
        assert excursions(report(deployment), "threshold", "minutes", "peak") == [(8, 10, 9), (8, 5, 11)]


def test_an_hour_that_postgresql_has_only_begun_to_store_counts_whole(filled):
    with PrivatePostgres() as server:
        filled.env["SLEET_POSTGRES_URL"] = server.url
        filled.run_until_end()
        server.run(f"""DELETE FROM "sleet_{filled.group}".readings WHERE at > '2024-03-02 12:10Z'""")
        assert [day["count"] for day in report(filled)] == [day["count"] for day in of_file(filled)]


def test_a_records_own_time_tells_the_passes_of_a_repeated_hour_apart(deployment):
    deployment.env["SLEET_TIMEZONE"] = "Europe/Berlin"
    deployment.init(1)
    change = 1_761_440_400_000  # 2025-10-26, when 03:00 became 02:00.
    message = json.dumps({"deviceId": "a", "temperature": 5, "timestamp": "2025-10-26 02:30:00"})
    producer = deployment.kafka.producer()
    for sent in (change - 30 * MINUTE, change + 30 * MINUTE):
        producer.produce(deployment.input, message, "a", timestamp=sent)
    # A recent record keeps the topic's retention away from those.
    producer.produce(deployment.input, "", "a")
    producer.flush()
    assert [(day["count"], day["coverage"]) for day in report(deployment)] == [(2, 2 / 25)]


def test_avro_is_read_through_the_registry(deployment):
    with Registry() as registry:
        deployment.env |= {"SLEET_INPUT_FORMAT": "avro", "SLEET_REGISTRY_URL": registry.url}
        deployment.init(1)
        deployment.run("import", deployment.topology, "-", stdin=json_lines(READINGS))
        assert report(deployment) == of_file(deployment) != []


def test_a_reading_that_was_ahead_of_the_clock_stays_rejected(deployment):
    deployment.init(1)
    good, early = Reading("a", PAST, 5), Reading("a", PAST + MINUTE, 30)
    deployment.produce([good, early])
    # The reject that a replica would have written, had the message come ahead of its timestamp.
    headers = {"sleet-reason": "future_timestamp", "sleet-source": f"{deployment.input}:0:1"}
    deployment.kafka.produce(deployment.topic(REJECTS), [Record(b"a", encode(early), headers=headers)])
    assert [(day["count"], day["max"]) for day in report(deployment)] == [(1, 5)]


def test_stored_history_needs_its_servers_and_takes_no_file_flags(sleet):
    assert "Redis" in sleet.run("report", sleet.topology, status=1).log
    assert "--dates describes a FILE" in sleet.run("report", sleet.topology, "--dates", "dmy", status=2).log
