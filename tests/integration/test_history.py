"""Long-term history, on a real PostgreSQL."""

import json
from dataclasses import replace

import pytest

from harness.fleet import fleet
from harness.private_postgres import PASSWORD, PrivatePostgres
from harness.proxy import Proxy
from harness.reading import DAY, HOUR, PAST, Reading, now
from harness.records import ALERTS, AVERAGES, Record
from harness.registry import Registry
from harness.sleet import json_lines

pytestmark = pytest.mark.xdist_group("history")

YEAR_1 = -62_135_596_800_000
YEAR_9999 = 253_402_300_799_999


@pytest.fixture(scope="module")
def server():
    with PrivatePostgres() as server:
        yield server


@pytest.fixture
def site(deployment, server):
    deployment.env["SLEET_POSTGRES_URL"] = server.url
    deployment.init()
    return deployment


def table(site, name):
    return f'"sleet_{site.group}".{name}'


def ms(column):
    return f"(extract(epoch FROM {column}) * 1000)::bigint"


def stored_readings(server, site):
    rows = server.query(f"SELECT device_id, {ms('at')}, temperature, location FROM {table(site, 'readings')}")
    return sorted(tuple(row.values()) for row in rows)


def stored_hours(server, site):
    columns = f"device_id, {ms('hour')} / {HOUR} AS hour, count, average, min, max"
    rows = server.query(f"SELECT {columns} FROM {table(site, 'averages')}")
    return {(row.pop("device_id"), row.pop("hour")): row for row in rows}


def stored_alerts(server, site):
    columns = f"alert_id, status, severity, incident_id, {ms('triggered_at')}, temperature, late, message"
    return sorted(
        tuple(row.values()) for row in server.query(f"SELECT {columns} FROM {table(site, 'alerts')}")
    )


def accepted(readings):
    valid = [r for r in readings if -50 <= r.celsius <= 100]
    first = {(r.device_id, r.timestamp, r.celsius): r.location for r in reversed(valid)}
    return sorted((*key, location) for key, location in first.items())


def assert_complete(server, site, readings):
    outputs = site.outputs()
    fields = ("alertId", "status", "severity", "incidentId", "triggeredAt", "temperature", "late", "message")
    alerts = {(a["alertId"], a["status"], a["severity"]): a for a in reversed(outputs.alerts)}
    figures = ("count", "average", "min", "max")
    assert stored_readings(server, site) == accepted(readings)
    assert stored_hours(server, site) == {k: {f: h[f] for f in figures} for k, h in outputs.hours.items()}
    assert stored_alerts(server, site) == sorted(tuple(a[f] for f in fields) for a in alerts.values())


def await_up(replica, up):
    replica.wait_until(lambda: replica.metrics().total("sleet_history_up") == up, f"history to be up: {up}")


def test_switched_on_later_it_takes_in_everything_and_repeats_nothing(site, server):
    readings = fleet(80, devices=10, each=250)
    site.produce(readings)
    site.run_until_end(env={"SLEET_POSTGRES_URL": ""})
    site.run_until_end()
    assert_complete(server, site, readings)
    assert len(stored_alerts(server, site)) > 10

    hours, alerts = stored_hours(server, site), stored_alerts(server, site)
    site.run("reset", site.topology, "--rebuild", "--yes")
    site.run_until_end()
    site.produce(readings)
    site.run("reset", site.topology, "--to", "latest", "--yes")
    site.produce(readings[:100])
    site.run_until_end()
    assert stored_readings(server, site) == accepted(readings)
    assert stored_hours(server, site) == hours
    assert stored_alerts(server, site) == alerts


def test_an_outage_and_a_kill_delay_no_alert_and_lose_nothing(site, server):
    readings = fleet(81, devices=10, each=100)
    site.override_topology(
        {"kafka": {"consumer": {"session.timeout.ms": 3000, "heartbeat.interval.ms": 200}}}
    )
    first, second = site.start(), site.start()
    await_up(first, 1)
    await_up(second, 1)
    assert "PostgreSQL: ERROR" not in first.log + second.log
    assert (first.log + second.log).count("is now at version 1") == 1
    site.produce(readings[:300])
    site.wait_committed(first)

    server.crash()
    try:
        site.produce(readings[300:])
        site.wait_committed(first)
        await_up(second, 0)
        second.wait_until(lambda: second.metrics().total("sleet_history_lag_seconds") > 0, "a lag")
        second.wait_ready()
        first.kill()
    finally:
        server.start()
    second.wait_for_log("storing again")
    second.wait_until(lambda: second.metrics().total("sleet_history_rows_total", bolt="validate"), "rows")
    site.run_until_end()
    second.terminate()
    assert_complete(server, site, readings)
    assert "s3cret" not in first.log + second.log


def test_every_acknowledgement_that_the_database_refused_is_stored_later(site, server):
    def acknowledge(celsius, severity, name):
        site.produce([Reading("d", PAST + celsius, celsius)])
        replica.wait_until(lambda: severity in site.run("incidents", site.topology).stdout, "the incident")
        site.run("ack", site.topology, "d", "--by", name)

    def names():
        return server.run(f"SELECT name FROM {table(site, 'acknowledgements')} ORDER BY at").split()

    replica = site.start()
    await_up(replica, 1)
    server.run(f"ALTER TABLE {table(site, 'acknowledgements')} RENAME TO away")
    acknowledge(36, "MEDIUM", "evening")
    replica.wait_for_log("history of acknowledgements: cannot store.*does not exist")
    acknowledge(50, "CRITICAL", "night")
    server.run(f"ALTER TABLE {table(site, 'away')} RENAME TO acknowledgements")
    replica.wait_until(lambda: "night" in names(), "the acknowledgements")
    assert names() == ["evening", "night"]


def test_a_silent_server_holds_up_no_stop(site, server):
    readings = [Reading("d", PAST, 40)]
    with Proxy() as proxy:
        proxy.target_port = server.port
        replica = site.start(
            env={"SLEET_POSTGRES_URL": server.url.replace(f":{server.port}/", f":{proxy.port}/")}
        )
        await_up(replica, 1)
        with proxy.black_hole():
            site.produce(readings)
            site.wait_committed(replica)
            replica.terminate()
    assert len(site.outputs().limit_alerts) == 1


def test_odd_records_stall_nothing(site, server):
    def publish(topic, *values, headers=None):
        encoded = (v if isinstance(v, bytes) else json.dumps(v).encode() for v in values)
        site.kafka.produce(site.topic(topic), [Record(b"k", value, headers or {}) for value in encoded])

    text = "x'); DROP TABLE readings; --\t\\N\n"
    ancient = {"deviceId": "old", "temperature": 1, "timestamp": "0001-01-01T00:00:00Z"}
    site.produce(
        [Reading(text, PAST, 1, location="a\0b"), Reading(text, PAST, 2), Reading("d", now() + DAY, 1)]
    )
    publish("temperature-readings", ancient, b"\xff{", b" ")
    long_id = "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(1300))
    alert = {"status": "FIRING", "severity": "HIGH", "deviceId": long_id, "triggeredAt": YEAR_9999}
    publish(ALERTS, b"{", alert | {"alertId": long_id + "1"}, alert | {"alertId": long_id + "2"})
    publish(ALERTS, alert | {"alertId": "repeat"}, headers={"sleet-rebuilt": "true"})
    hour = {"deviceId": "far", "hourBucket": YEAR_9999 // HOUR, "location": "", "final": True}
    figures = {"count": 9, "average": 2, "min": 1, "max": 3}
    publish(
        AVERAGES, b"[]", hour | figures, hour | figures | {"count": 8}, hour | figures | {"hourBucket": 2**62}
    )
    site.run_until_end()

    assert stored_readings(server, site) == [
        ("old", YEAR_1, 1, ""),
        (text, PAST, 1, "a\ufffdb"),
        (text, PAST, 2, ""),
    ]
    assert stored_hours(server, site)["far", YEAR_9999 // HOUR] == figures
    assert [row[0][:100] for row in stored_alerts(server, site) if row[4] == YEAR_9999] == [long_id[:100]] * 2


def test_it_follows_the_topologys_mapping_rules_and_avro(site, server):
    mapping = site.directory / "mapping.yaml"
    mapping.write_text("each: probes\nfields: {deviceId: 'kafka:header:id', temperature: t}\n")
    site.use_rules("defaults: {high: 8, valid: [0, 20]}")
    message = {"timestamp": PAST, "unit": "F", "probes": [{"t": 46.4}, {"t": 90}, {"t": 50}]}
    site.produce([Record(b"k", json.dumps(message).encode(), {"id": "probe"})])
    with Registry() as registry:
        site.env |= {"SLEET_MAPPING": str(mapping), "SLEET_OUTPUT_FORMAT": "avro"}
        site.run_until_end(env={"SLEET_REGISTRY_URL": registry.url})
    assert stored_readings(server, site) == [("probe", PAST, 8, ""), ("probe", PAST, 10, "")]
    assert stored_hours(server, site)["probe", PAST // HOUR] == {
        "count": 2,
        "average": 9,
        "min": 8,
        "max": 10,
    }
    assert f"TEMP_probe_{PAST}" in [row[0] for row in stored_alerts(server, site)]


def test_avro_input_is_read_through_the_registry(site, server):
    readings = [Reading("d", PAST + n * HOUR, 30 + 3 * n, location="Dock") for n in range(5)]
    with Registry() as registry:
        site.env |= {"SLEET_INPUT_FORMAT": "avro", "SLEET_REGISTRY_URL": registry.url}
        site.produce([Record(b"d", b"not Avro")])
        site.run("import", site.topology, "-", stdin=json_lines(readings))
        site.run_until_end()
    assert_complete(server, site, readings)


def test_acknowledgements_retention_and_a_newer_schema(site, server):
    recent = Reading("recent", now() - DAY, 40)
    site.produce([recent, replace(recent, device_id="old", timestamp=PAST)])
    site.run_until_end()
    site.run("ack", site.topology, "recent", "--by", "night shift")
    assert len(stored_readings(server, site)) == 2

    site.run_until_end(env={"SLEET_POSTGRES_RETENTION": "30d"})
    assert stored_readings(server, site) == accepted([recent])
    assert [*stored_hours(server, site)] == [("recent", recent.hour)]
    assert [row[0] for row in stored_alerts(server, site)] == [f"TEMP_recent_{recent.timestamp}"]
    assert server.query(f"SELECT incident_id, severity, name FROM {table(site, 'acknowledgements')}") == [
        {"incident_id": f"TEMP_recent_{recent.timestamp}", "severity": "MEDIUM", "name": "night shift"}
    ]

    server.run(f"INSERT INTO {table(site, 'sleet_migrations')} VALUES (99)")
    site.produce([replace(recent, temperature=5)])
    replica = site.start()
    replica.wait_for_log("history of validate: .* has version 99, and this Sleet knows only 1; upgrade Sleet")
    site.wait_committed(replica)
    replica.terminate()
    assert stored_readings(server, site) == accepted([recent])


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("URL", "mysql://u:s3cret@127.0.0.1/d", "url must look like"),
        ("URL", f"postgresql://u:{PASSWORD}@127.0.0.1/d", "url must look like"),
        ("URL", "postgresql://u:s3cret@127.0.0.1/d?nonsense=1", "url must look like"),
        ("RETENTION", "6m", "retention must be at least 1d"),
    ],
)
def test_check_names_a_wrong_setting_but_no_password(sleet, setting, value, cause):
    log = sleet.run("check", sleet.topology, status=2, env={f"SLEET_POSTGRES_{setting}": value}).log
    assert cause in log
    assert "temperature.yaml:" in log
    assert "s3cret" not in log


def test_check_and_replay_do_not_connect(sleet, outside_calls):
    sleet.env["SLEET_POSTGRES_URL"] = f"postgresql://{sleet.env['SLEET_BROKERS']}/d"
    sleet.run("check", sleet.topology)
    assert len(sleet.replay([Reading("d", PAST, 40)]).limit_alerts) == 1
    assert not outside_calls()
