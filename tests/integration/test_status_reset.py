"""`sleet status` and `sleet reset`."""

import json
import re
from datetime import UTC, datetime

import pytest

from harness.compare import assert_agrees
from harness.deployment import as_record
from harness.exact import REBUILT, assert_exact, assert_exact_after_rebuild, published
from harness.fleet import fleet
from harness.group import await_empty_group, quicken, start_sharing, status
from harness.model import predict
from harness.reading import HOUR, MINUTE, PAST, Reading, now
from harness.records import ALERTS, Outputs, Record
from harness.stored import flush, snapshot


def reset(deployment, *options, status=0, stdin=b""):
    return deployment.run("reset", deployment.topology, *options, status=status, stdin=stdin).log


def positions(deployment):
    return deployment.kafka.committed_offsets(deployment.group, deployment.input)


def state_keys(deployment):
    return [key for key in deployment.redis_keys() if b":notify:" not in key]


def published_by(deployment, action):
    """The outputs that `action` adds."""
    before = [{(r.partition, r.offset) for r in topic} for topic in published(deployment)]
    action()
    after = zip(published(deployment), before, strict=True)
    return [[r for r in topic if (r.partition, r.offset) not in old] for topic, old in after]


def test_status_shows_owner_lag_and_checkpoint_age(deployment):
    def produce(counts):
        deployment.produce(Record(b"k", None, partition=p) for p, n in enumerate(counts) for _ in range(n))

    def figures():
        return [(row["shard"], row["owner"], row["offset"], row["lag"]) for row in status(deployment)]

    quicken(deployment)
    deployment.init(partitions=3)
    produce([5, 0, 2])
    assert figures() == [(0, None, 0, 5), (1, None, 0, 0), (2, None, 0, 2)]
    assert [row["checkpointAgeSeconds"] for row in status(deployment)] == [None] * 3

    started = now()
    replicas = start_sharing(deployment, 2, shards=3)
    deployment.wait_committed(replicas[0])
    rows = status(deployment)
    assert [(row["offset"], row["lag"]) for row in rows] == [(5, 0), (0, 0), (2, 0)]
    owners = [row["owner"] for row in rows]
    assert all(owners)
    assert sorted(map(owners.count, set(owners))) == [1, 2]
    assert all(0 <= row["checkpointAgeSeconds"] <= (now() - started) / 1000 for row in rows)

    for replica in replicas:
        replica.terminate()
    await_empty_group(deployment)
    produce([1, 7, 0])
    assert figures() == [(0, None, 5, 1), (1, None, 0, 7), (2, None, 2, 0)]
    table = deployment.run("status", deployment.topology).stdout.splitlines()
    assert table[0].split() == ["SHARD", "OFFSET", "LAG", "CHECKPOINT", "AGE", "OWNER"]
    assert re.fullmatch(r" *1 +0 +7 +\d+\.\ds +none", table[2])
    assert len(table) == 4


@pytest.mark.parametrize("command", [["status"], ["reset", "--to", "earliest", "--yes"]], ids=lambda c: c[0])
def test_a_missing_topic_or_server_is_named(deployment, command):
    def failure(env=None):
        return deployment.run(command[0], deployment.topology, *command[1:], status=1, env=env).log

    assert re.search(f"{deployment.input} does not exist.*sleet init", failure())
    deployment.init()
    dead = deployment.dead_address
    assert f"Redis at {dead}" in failure({"SLEET_REDIS_URL": f"redis://{dead}"})
    assert f"Kafka at {dead}" in failure({"SLEET_BROKERS": dead})
    assert positions(deployment) == {}


@pytest.mark.parametrize(
    "options",
    [[], ["--to", "yesterday"], ["--to", "latest", "--rebuild"]],
    ids=["nothing", "no-time", "both"],
)
def test_reset_refuses_wrong_usage(sleet, options):
    assert "--to" in sleet.run("reset", sleet.topology, *options, "--yes", status=2).log


def test_reset_changes_nothing_while_a_replica_runs_or_unless_the_answer_is_yes(deployment):
    readings = fleet(61, devices=4, each=40)
    deployment.init(partitions=2)
    deployment.produce(readings[:100])
    replica = deployment.start()
    deployment.wait_committed(replica)
    for options in (["--to", "earliest"], ["--rebuild"]):
        assert "stop them first" in reset(deployment, *options, "--yes", status=1)
    replica.terminate()

    before = snapshot(deployment), positions(deployment)
    for options, answer in (
        (["--to", "earliest"], b"n\n"),
        (["--to", "latest"], b""),
        (["--rebuild"], b"\n"),
    ):
        said = reset(deployment, *options, status=1, stdin=answer)
        assert re.search(r"(?s)discards all state.*2 shards.*\[y/N\].*nothing was changed", said)
    assert (snapshot(deployment), positions(deployment)) == before
    deployment.produce(readings[100:])
    deployment.run_until_end()
    assert_exact(deployment, readings)


def produce_at(deployment, readings, time_ms):
    producer = deployment.kafka.producer("librdkafka")
    for record in map(as_record, readings):
        producer.produce(deployment.input, record.value, record.key, timestamp=time_ms)
    assert producer.flush(90) == 0


@pytest.mark.parametrize("target", ["earliest", "time", "latest"])
def test_reset_starts_afresh_and_a_later_rebuild_starts_there_too(deployment, target):
    readings = fleet(62, devices=10, each=50)
    moment = (now() - HOUR) // 1000 * 1000
    to, start = {
        "earliest": ("earliest", 0),
        "time": (datetime.fromtimestamp(moment / 1000, UTC).isoformat(), 200),
        "latest": ("latest", 400),
    }[target]
    deployment.init()
    produce_at(deployment, readings[:200], moment - 1)
    produce_at(deployment, readings[200:300], moment)
    deployment.run_until_end()
    produce_at(deployment, readings[300:400], moment + MINUTE)

    said = reset(deployment, "--to", to, stdin=b"yes\n")
    skipped, again = max(0, start - 300), max(0, 300 - start)
    assert f"{skipped} unread records will be skipped, and {again} will be read again" in said
    assert state_keys(deployment) == []
    assert sum(positions(deployment).values()) == start

    deployment.produce(readings[400:], "librdkafka")
    prediction = predict(readings[start:])
    for rebuilding in (False, True):
        if rebuilding:
            flush(deployment)
        topics = published_by(deployment, deployment.run_until_end)
        assert_agrees(Outputs.of(*topics), prediction)
        assert {REBUILT in record.headers for record in topics[0]} == {rebuilding}


def test_reset_ends_open_incidents_until_the_readings_open_them_again(deployment):
    def devices(*command):
        lines = deployment.run(*command, deployment.topology, "--format", "json").stdout.splitlines()
        return sorted(json.loads(line)["deviceId"] for line in lines)

    deployment.init(partitions=1)
    deployment.produce(
        [Reading("hot", PAST, 40.0), Reading("over", PAST, 40.0), Reading("over", PAST + 1, 0.0)]
    )
    deployment.run("silence", deployment.topology, "--device", "quiet")
    deployment.run_until_end()
    unread = {"alertId": "a", "status": "FIRING", "severity": "HIGH", "deviceId": "unread"}
    deployment.kafka.produce(deployment.topic(ALERTS), [Record(b"unread", json.dumps(unread).encode())])

    assert "Open incidents end" in reset(deployment, "--to", "earliest", "--yes")
    assert (devices("incidents"), devices("incidents", "--past")) == ([], ["hot", "over"])
    deployment.run_until_end()
    assert (devices("incidents"), devices("incidents", "--past")) == (["hot"], ["over", "unread"])
    assert devices("silences") == ["quiet"]


def test_reset_to_a_time_after_every_record_is_the_end(deployment):
    deployment.init(partitions=2)
    deployment.produce([Reading("a", PAST, 40.0)])
    reset(deployment, "--to", "2200-01-01T00:00:00Z", "--yes")
    assert positions(deployment) == deployment.kafka.end_offsets(deployment.input)
    deployment.run_until_end()
    assert_exact(deployment, [])


def test_reset_rebuild_keeps_the_position_and_spares_other_keys(deployment):
    readings = fleet(63, devices=10, each=50)
    deployment.init()
    deployment.produce(readings[:300], "librdkafka")
    deployment.run_until_end()
    before = positions(deployment)
    neighbour = f"{deployment.group}-2:{{0}}:head"
    with deployment.stack.redis() as redis:
        redis.set(neighbour, "kept")
        assert "sleet-rebuilt" in reset(deployment, "--rebuild", stdin=b"y\n")
        assert redis.getdel(neighbour) == b"kept"
    assert (state_keys(deployment), positions(deployment)) == ([], before)

    deployment.produce(readings[300:], "librdkafka")
    deployment.run_until_end()
    assert assert_exact_after_rebuild(deployment, readings)
