"""`sleet tail`: any topic, readably."""

import json

from harness.reading import PAST, Reading
from harness.records import REJECTS, Record


def tail(deployment, topic, *options):
    printed = deployment.run("tail", topic, "--until-end", *options).stdout
    return [json.loads(line) for line in printed.split("\n")[:-1]]


def test_prints_committed_records_of_any_kind_safely(deployment):
    topic = deployment.topic("mixed")
    deployment.kafka.create_topic(topic, partitions=1)
    steering = "\x1b[2J\x7f\x9b\u202e"
    values = [b'{\r\n "a": "\xc2\x9b"}', steering.encode(), b"\xff\x00", None]
    deployment.kafka.produce(topic, [Record(steering.encode(), value, {"h": steering}) for value in values])
    producer = deployment.kafka.producer(extra={"transactional.id": topic})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(topic, b"aborted")
    producer.flush()
    producer.abort_transaction()

    records = tail(deployment, topic)
    assert [(record["format"], record["value"]) for record in records] == [
        ("json", {"a": "\x9b"}),
        ("text", steering),
        ("bytes", {"hex": "ff00"}),
        ("tombstone", None),
    ]
    assert (records[1]["key"], records[1]["headers"], records[1]["offset"]) == (steering, {"h": steering}, 1)
    assert deployment.processes[-1].stdout.replace("\n", "").isprintable()
    assert tail(deployment, topic, "--since", "0s") == []
    assert tail(deployment, topic, "--since", "1h", "--count", "2") == records[:2]

    follower = deployment.spawn("tail", topic)
    follower.wait_until(lambda: "tombstone" in follower.stdout, "the old records")
    deployment.kafka.produce(topic, [Record(None, b"fresh")])
    follower.wait_until(lambda: "fresh" in follower.stdout, "the new record")
    follower.terminate()


def test_prints_rejects_and_the_forward_topic(deployment):
    deployment.init()
    reading = json.dumps(Reading("a", PAST, 20).json()).encode()
    deployment.produce([Record(None, b"{broken"), *(Record(None, reading, partition=n) for n in range(3))])
    deployment.run_until_end()
    (reject,) = tail(deployment, deployment.topic(REJECTS))
    assert (reject["value"], reject["headers"]["sleet-reason"]) == ("{broken", "malformed")
    forwarded = tail(deployment, f"{deployment.group}-forward")
    assert {record["format"] for record in forwarded} == {"bundle", "tick"}
    assert len({record["value"]["origin"] for record in forwarded if record["format"] == "bundle"}) == 2


def test_a_missing_topic_is_named(deployment):
    assert "there is no topic" in deployment.run("tail", deployment.topic("none"), status=1).log
