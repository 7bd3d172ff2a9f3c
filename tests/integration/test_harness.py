"""The harness can see what the other tests rely on it to see. None of this runs Sleet."""

import copy
import sys
import threading
import zlib

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness.compare import assert_agrees
from harness.fleet import fleet
from harness.kafka import send
from harness.metrics import Metrics
from harness.model import predict
from harness.process import Process
from harness.records import Outputs, Record


@pytest.fixture
def kafka(deployment):
    deployment.kafka.create_topic(deployment.input, partitions=4)
    return deployment.kafka


@pytest.mark.parametrize("client", ["produce", "produce_with_kcat"])
@pytest.mark.parametrize(
    ("keying", "hashes"),
    [
        # Java's murmur2 of these keys.
        ("java", {b"21": -973932308, b"foobar": -790332482, b"abc": 479470107}),
        ("librdkafka", {key: zlib.crc32(key) for key in (b"21", b"foobar", b"abc")}),
    ],
)
def test_keys_land_where_their_partitioner_puts_them(deployment, kafka, client, keying, hashes):
    getattr(kafka, client)(deployment.input, [Record(key, b"v") for key in hashes], keying)
    assert {r.key: r.partition for r in kafka.read(deployment.input)} == {k: h % 4 for k, h in hashes.items()}


def test_unkeyed_records_reach_every_partition(deployment, kafka):
    deployment.produce([Record(b"same", b"v")] * 200, "none")
    assert {(r.key, r.partition) for r in kafka.read(deployment.input)} == {(None, n) for n in range(4)}


def test_reading_skips_aborted_records_and_waits_for_open_ones(deployment, kafka):
    producer = kafka.producer(extra={"transactional.id": deployment.group})
    producer.init_transactions()
    producer.begin_transaction()
    send(producer, deployment.input, [Record(b"k", b"aborted")])
    producer.abort_transaction()
    producer.begin_transaction()
    send(producer, deployment.input, [Record(b"k", None, {"h": "1"})])
    with pytest.raises(TimeoutError):
        kafka.read(deployment.input, timeout=0.5)
    committer = threading.Timer(0.3, producer.commit_transaction)
    committer.start()
    assert [(r.value, r.headers) for r in kafka.read(deployment.input)] == [(None, {"h": "1"})]
    committer.join()


def test_sees_a_groups_members_and_commits(deployment, kafka):
    deployment.produce([Record(None, b"v", partition=2)] * 3)
    assert deployment.uncommitted() == 3
    config = {"bootstrap.servers": kafka.brokers, "group.id": deployment.group, "enable.auto.commit": False}
    with Consumer(config | {"auto.offset.reset": "earliest"}) as consumer:
        consumer.subscribe([deployment.input])
        assert consumer.poll(60).value() == b"v"
        consumer.commit(offsets=[TopicPartition(deployment.input, 2, 1)], asynchronous=False)
        assert (kafka.member_count(deployment.group), deployment.uncommitted()) == (1, 2)
    assert kafka.member_count(deployment.group) == 0


def test_the_fleet_exercises_every_rule():
    readings = fleet(0)
    assert readings == fleet(0) != fleet(1)
    prediction = predict(readings)
    kinds = {(a["status"], a["severity"], a["late"]) for a in prediction.alerts}
    assert len(kinds) == 9
    assert prediction.rejects["out_of_range"] > 0
    assert any(hour["max"] < 0 for hour in prediction.hours.values())
    assert sum(hour["count"] for hour in prediction.hours.values()) + prediction.rejects.total() < len(
        readings
    )


@pytest.mark.parametrize(
    ("damage", "report"),
    [
        (lambda o: o.alerts.pop(), "missing"),
        (lambda o: o.alerts.append(o.alerts[-1]), "unexpected"),
        (lambda o: o.alerts[0].update(severity="NONE"), "severity is 'NONE'"),
        (lambda o: o.averages[-1].update(average=o.averages[-1]["average"] + 1e-7), "average is"),
        (lambda o: o.averages.append(o.averages[-1]), "published 2 times"),
        (lambda o: o.averages.remove(next(a for a in o.averages if not a["final"])), "no average at"),
        (lambda o: o.rejects.pop(), "rejects: got"),
    ],
)
def test_comparison_notices(damage, report):
    prediction = predict(fleet(0))
    averages = []
    for hour in prediction.hours.values():
        averages += [hour | {"count": count, "final": False} for count in range(10, hour["count"], 10)]
        averages.append(hour | {"final": True})
    rejects = [Record(None, b"", {"sleet-reason": reason}) for reason in prediction.rejects.elements()]
    outputs = Outputs(copy.deepcopy(prediction.alerts), averages, rejects)
    assert_agrees(outputs, prediction)
    damage(outputs)
    with pytest.raises(AssertionError, match=report):
        assert_agrees(outputs, prediction)


def test_a_sanitizer_report_fails_even_an_expected_exit(tmp_path):
    script = "raise SystemExit('==1==ERROR: LeakSanitizer: detected memory leaks')"
    with pytest.raises(AssertionError, match="sanitizer report"):
        Process([sys.executable, "-c", script], {}, tmp_path / "process").wait(status=1)


def test_metrics_are_read_strictly():
    metrics = Metrics('# HELP a A.\na{x="1",y="}\\""} 2\na{x="2"} 3e0\nb 1\n')
    assert (metrics.total("a"), metrics.total("a", x="1"), metrics.by("a", "x")["2"]) == (5, 2, 3)
    with pytest.raises(ValueError, match="not a Prometheus sample"):
        Metrics("a{x=1} 2")
