"""`sleet run --until-end`: from an outside producer to committed outputs."""

import pytest

from harness.compare import assert_agrees, average_differences, reject_differences
from harness.deployment import as_record
from harness.fleet import archive, fleet
from harness.kafka import KEYINGS, send
from harness.model import predict
from harness.reading import DAY, PAST, Reading, now
from harness.records import FORWARD, Record
from harness.sleet import encode


def readings_for(keying):
    # The archive outlasts `history`: reading one partition far ahead of another would reject its start.
    return fleet(11, repeats=keying != "none") + archive("archive", days=70)


def assert_exact(deployment, readings, keying="java"):
    # Without keys a device's readings have no order, and alerts depend on it.
    checks = (average_differences, reject_differences) if keying == "none" else ()
    assert_agrees(deployment.outputs(), predict(readings), *checks)
    assert deployment.uncommitted() == 0


@pytest.mark.parametrize("workers", ["1", "3"])
@pytest.mark.parametrize("keying", KEYINGS)
def test_agrees_with_the_model_when_fed_by_kcat(deployment, keying, workers):
    readings = readings_for(keying)
    deployment.init(partitions=4)
    deployment.produce_with_kcat(readings, keying)
    deployment.run_until_end(env={"SLEET_WORKERS": workers})
    assert_exact(deployment, readings, keying)


def test_averages_hold_when_each_device_is_dealt_over_every_partition(deployment):
    readings = readings_for("none")
    deployment.init(partitions=4)
    deployment.produce(readings, "none")
    deployment.run_until_end()
    assert_exact(deployment, readings, "none")


@pytest.mark.parametrize(
    "overrides",
    [{"guarantee": "at_least_once"}, {"max_pending": 1024, "checkpoint_interval": "50ms"}],
    ids=["at-least-once", "little-pending"],
)
def test_agrees_with_the_model_under_other_settings(deployment, overrides):
    readings = fleet(12)
    deployment.override_topology(overrides)
    deployment.init()
    deployment.produce(readings, "librdkafka")
    deployment.run_until_end()
    assert_exact(deployment, readings)


def test_input_keyed_as_java_keys_it_is_never_forwarded(deployment):
    readings = fleet(13, each=20)
    deployment.init(partitions=5)
    deployment.produce(readings, "java")
    replica = deployment.start()
    deployment.wait_committed(replica)
    metrics = replica.metrics()
    assert "sleet_tuples_forwarded_total" in metrics
    assert metrics.total("sleet_tuples_forwarded_total") == 0
    assert len(deployment.kafka.end_offsets(deployment.topic(FORWARD))) == 5


def test_the_end_closes_past_hours_and_leaves_the_present_one_open(deployment):
    deployment.init()
    deployment.produce([Reading("old", PAST, 4.0), Reading("live", now(), 5.0)])
    deployment.run_until_end()
    assert {a["deviceId"]: a["final"] for a in deployment.outputs().averages} == {"old": True, "live": False}


def test_empty_input_ends_with_no_output(deployment):
    deployment.init()
    deployment.run_until_end()
    assert_exact(deployment, [])


def test_a_later_run_takes_only_what_is_new(deployment):
    readings = fleet(14, devices=8)
    deployment.init()
    for part in (readings[:700], [], readings[700:]):
        deployment.produce(part, "librdkafka")
        deployment.run_until_end()
    assert_exact(deployment, readings)


def test_a_reject_keeps_its_key_and_bytes_and_is_not_replayed(deployment):
    bad = {
        b"\xff\x00\xfe{": (b"\x00key\xff", "malformed"),
        b'{"deviceId": "cut",': (None, "malformed"),
        b'{ "deviceId":"b" , "timestamp":1 }': (b"b", "missing_field"),
        encode(Reading("c", PAST, 20, unit="Rankine")): (b"c", "unknown_unit"),
        encode(Reading("d", PAST, 850)): (b"d", "out_of_range"),
        encode(Reading("e", now() + DAY, 20)): (b"e", "future_timestamp"),
    }
    good = Reading("a", PAST, 20.0)
    deployment.init(partitions=1)
    deployment.produce([*(Record(key, value) for value, (key, _) in bad.items()), good])
    deployment.run_until_end()
    deployment.run_until_end()

    outputs = deployment.outputs()
    assert len(outputs.rejects) == len(bad)
    assert {r.value: (r.key, r.headers["sleet-reason"]) for r in outputs.rejects} == bad
    assert all(r.headers["sleet-detail"] for r in outputs.rejects)
    sources = {r.headers["sleet-source"] for r in outputs.rejects}
    assert len(sources) == len(bad)
    assert all(deployment.input in source for source in sources)
    assert outputs.hours.keys() == {("a", good.hour)}
    assert deployment.kafka.committed_offsets(deployment.group, deployment.input) == {0: len(bad) + 1}


def test_a_reading_older_than_history_is_rejected(deployment):
    readings = [Reading("a", PAST + 31 * DAY, 20.0), Reading("a", PAST, 40.0)]
    deployment.init()
    deployment.produce(readings)
    deployment.run_until_end()
    assert_exact(deployment, readings)
    (reject,) = deployment.outputs().rejects
    assert (reject.key, reject.json()["timestamp"]) == (b"a", PAST)


def test_tombstones_are_skipped_and_committed(deployment):
    reading = Reading("a", PAST, 40.0)
    deployment.init(partitions=1)
    deployment.produce([Record(b"a", None), reading, Record(b"a", b""), Record(b"a", None)])
    deployment.run_until_end()
    assert_exact(deployment, [reading])


def test_commits_pass_transaction_markers_and_aborted_records(deployment):
    kept = [Reading("a", PAST, 20.0), Reading("a", PAST + 2, 21.0)]
    aborted = Reading("a", PAST + 1, 50.0)
    deployment.init(partitions=1)
    producer = deployment.kafka.producer(extra={"transactional.id": f"{deployment.prefix}outsider"})
    producer.init_transactions()
    for reading in (kept[0], aborted, kept[1], aborted):
        producer.begin_transaction()
        send(producer, deployment.input, [as_record(reading)])
        (producer.abort_transaction if reading is aborted else producer.commit_transaction)()
    assert len(deployment.kafka.read(deployment.input)) == len(kept)  # Also waits for the last marker.
    deployment.run_until_end()
    assert_exact(deployment, kept)
