"""The running service: starting, stopping, restarting, and what the clock does."""

import pytest

from harness.compare import assert_agrees
from harness.fleet import fleet
from harness.model import predict
from harness.process import Process
from harness.reading import HOUR, Reading, now
from harness.records import ALERTS, AVERAGES, FORWARD, READINGS, REJECTS

TOPICS = (READINGS, ALERTS, AVERAGES, REJECTS, FORWARD)


def test_init_creates_only_what_is_missing(deployment):
    deployment.kafka.create_topic(deployment.topic(ALERTS), partitions=2)
    expected = {deployment.topic(name): 5 for name in (READINGS, FORWARD)} | {deployment.topic(ALERTS): 2}
    for partitions in (5, 7):
        deployment.init(partitions)
        for name in TOPICS:
            deployment.kafka.await_topic(deployment.topic(name))
        assert expected.items() <= deployment.kafka.partition_counts(deployment.prefix).items()


def test_run_waits_for_its_input_and_creates_the_other_topics(deployment):
    replica = deployment.start()
    replica.wait_for_log(f"(?i)wait.*{deployment.input}|{deployment.input}.*wait")
    assert (replica.get("/healthz")[0], replica.get("/readyz")[0]) == (200, 503)
    assert deployment.kafka.partition_counts(deployment.input) == {}

    deployment.kafka.create_topic(deployment.input, partitions=2)
    deployment.produce([Reading("a", now(), 40.0)])
    deployment.wait_committed(replica)
    assert len(deployment.outputs().limit_alerts) == 1
    assert deployment.kafka.partition_counts(deployment.prefix).keys() >= {*map(deployment.topic, TOPICS)}


def test_sigterm_checkpoints_and_leaves_the_group(deployment):
    # Nothing but the signal can cause a checkpoint, and only leaving can empty the group.
    deployment.override_topology(
        {"checkpoint_interval": "10m", "kafka": {"consumer": {"session.timeout.ms": 120_000}}}
    )
    start = now() // HOUR * HOUR
    readings = [Reading(f"d{device}", start + step, 20.0) for step in range(10) for device in range(9)]
    deployment.init()
    replica = deployment.start()
    replica.wait_ready()
    deployment.produce(readings)
    replica.wait_until(lambda: replica.metrics().total("sleet_records_read_total") == 90, "90 records read")
    assert deployment.kafka.member_count(deployment.group) == 1

    replica.terminate()
    assert deployment.kafka.member_count(deployment.group) == 0
    assert_agrees(deployment.outputs(), predict(readings))
    assert deployment.uncommitted() == 0


def test_sigterm_in_a_backlog_loses_and_repeats_nothing(deployment):
    readings = fleet(21, devices=100, each=300)
    deployment.init()
    deployment.produce(readings, "librdkafka")
    replica = deployment.start()
    replica.wait_until(lambda: replica.metrics().total("sleet_records_read_total"), "the first record")
    replica.terminate()
    deployment.run_until_end()
    assert_agrees(deployment.outputs(), predict(readings))


@pytest.mark.parametrize(("end", "workers_after"), [(Process.terminate, "3"), (Process.kill, "1")])
def test_a_restart_keeps_the_open_hour_and_the_open_incident(deployment, end, workers_after):
    start = now() // HOUR * HOUR

    def readings(first, temperatures):
        devices = [f"site:{number}" for number in range(6)]
        return [Reading(d, start + step, t) for step, t in enumerate(temperatures, first) for d in devices]

    before = readings(0, [-5.0, 20.0, 21.0, 22.0, 23.0, 41.0, 38.0])
    # A repeat of the last reading, one inside the cooldown, and the resolution.
    after = readings(6, [38.0, 42.0, 30.0, 24.0, 25.0])
    # A killed member is replaced only once its session has run out.
    consumer = {"session.timeout.ms": 4000, "heartbeat.interval.ms": 500}
    deployment.override_topology({"kafka": {"consumer": consumer}})
    deployment.init()
    deployment.produce(before, "librdkafka")
    replica = deployment.start(env={"SLEET_WORKERS": "2"})
    deployment.wait_committed(replica)
    end(replica)
    assert deployment.redis_keys()

    deployment.produce(after, "librdkafka")
    deployment.run_until_end(env={"SLEET_WORKERS": workers_after})
    outputs = deployment.outputs()
    assert_agrees(outputs, predict(before + after))
    assert sorted(alert["status"] for alert in outputs.limit_alerts) == ["FIRING"] * 6 + ["RESOLVED"] * 6
    assert {hour["count"] for hour in outputs.hours.values()} == {11}


@pytest.mark.parametrize("keying", ["java", "none"])
def test_the_clock_closes_a_quiet_hour_and_a_late_reading_corrects_it(deployment, keying):
    # Four minutes ahead, its hour stays open for longer than any test may take.
    current = Reading("current", now() + 4 * 60_000, 20.0)
    old = now() // HOUR - 2
    deployment.init()
    deployment.produce([current, *(Reading("quiet", old * HOUR + n, 10.0 + n) for n in range(3))], keying)
    replica = deployment.start()

    def closed_with(count):
        hour = deployment.outputs().hours.get(("quiet", old))
        return hour if hour and hour["final"] and hour["count"] == count else None

    assert replica.wait_until(lambda: closed_with(3), "the hour to close")["average"] == 11
    deployment.produce([Reading("quiet", old * HOUR + 3, 15.0)], keying)
    assert replica.wait_until(lambda: closed_with(4), "the correction")["average"] == 12
    assert ("current", current.hour) not in deployment.outputs().hours
