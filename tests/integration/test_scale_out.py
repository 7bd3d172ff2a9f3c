"""Several replicas: joining, leaving, dying and freezing, with partitions added under them."""

import signal

import pytest

from harness.admin import add_partitions, has_open_transaction
from harness.deployment import as_record
from harness.exact import assert_exact, assert_exact_with_repeats
from harness.fleet import fleet
from harness.group import (
    UNPUBLISHABLE,
    await_applied,
    await_sharing,
    block_publishing,
    device_at_home,
    quicken,
    start_sharing,
    unblock_publishing,
)
from harness.kafka import KEYINGS
from harness.load import Load
from harness.model import predict
from harness.reading import HOUR, Reading, now
from harness.records import AVERAGES, FORWARD, Record
from harness.waiting import wait_until


def long_fleet(seed, keying="java"):
    return fleet(seed, devices=40, each=600, repeats=keying != "none")


def finish(deployment, *replicas):
    """Has the group publish every open hour, and stops it."""
    deployment.run_until_end()
    for replica in replicas:
        replica.terminate()
    assert deployment.uncommitted() == 0


@pytest.mark.parametrize("keying", KEYINGS)
def test_state_follows_its_shard_as_replicas_join_and_leave(deployment, keying):
    quicken(deployment)
    deployment.init(partitions=4)
    replicas = []
    with Load(deployment, long_fleet(31, keying), keying) as load:
        for workers in "123":
            replicas.append(deployment.start(env={"SLEET_WORKERS": workers}))
            await_sharing(replicas, 4)
            load.await_work_by(*replicas)
        while len(replicas) > 1:
            replicas.pop(0).terminate()
            await_sharing(replicas, 4)
            load.await_work_by(*replicas)
    finish(deployment, *replicas)
    assert_exact(deployment, load.sent, keying)


def test_rebalances_in_a_backlog_lose_nothing_and_stop_nothing(deployment):
    readings = long_fleet(30)
    quicken(deployment)
    # So little at a time that the backlog outlasts the rebalances.
    deployment.override_topology({"max_pending": 16})
    deployment.init(partitions=4)
    deployment.produce(readings, "librdkafka")
    replicas = start_sharing(deployment, 1, shards=4)
    for _ in range(2):
        replicas.append(deployment.start())
        await_sharing(replicas, 4)
        replicas.pop(0).terminate()
    replicas[0].terminate()
    assert 0 < deployment.uncommitted() < len(readings)

    deployment.override_topology({"max_pending": 100_000})
    deployment.run_until_end()
    assert_exact(deployment, readings)


def test_a_replica_without_a_partition_stands_by_and_takes_over(deployment):
    readings = fleet(32, devices=8, each=100)
    quicken(deployment)
    deployment.init(partitions=1)
    replicas = start_sharing(deployment, 2, shards=1)
    standby, owner = sorted(replicas, key=lambda replica: replica.metrics().total("sleet_shards_owned"))
    deployment.produce(readings[:400])
    deployment.wait_committed(owner)
    assert standby.get("/readyz")[0] == 200
    assert standby.metrics().total("sleet_records_read_total") == 0

    owner.terminate()
    deployment.produce(readings[400:])
    deployment.wait_committed(standby)
    assert standby.metrics().total("sleet_records_read_total") == len(readings) - 400
    finish(deployment, standby)
    assert_exact(deployment, readings)


@pytest.mark.parametrize("restart", [False, True], ids=["running", "killed-meanwhile"])
def test_partitions_added_later_are_read_and_keys_keep_their_state(deployment, restart):
    readings = fleet(33, each=60)
    quicken(deployment, session_s=120)
    deployment.init(partitions=2)
    replicas = start_sharing(deployment, 1 if restart else 2, shards=2)
    deployment.produce(readings[:600])
    deployment.wait_committed(replicas[0])

    if restart:
        replicas[0].kill()
    add_partitions(deployment.kafka, deployment.input, 5)
    deployment.produce(readings[600:])
    if restart:
        replicas = [deployment.start()]
    deployment.wait_committed(replicas[0])
    await_sharing(replicas, 5)
    finish(deployment, *replicas)
    assert_exact(deployment, readings)
    assert all(deployment.kafka.end_offsets(deployment.input).values())
    assert len(deployment.kafka.end_offsets(deployment.topic(FORWARD))) == 2


@pytest.mark.parametrize(("keying", "partitions"), [("librdkafka", 4), ("none", 2)])
def test_whichever_replica_exits_first_the_whole_input_is_published(deployment, keying, partitions):
    readings = fleet(34, devices=30, repeats=keying != "none")
    quicken(deployment)
    deployment.init(partitions)
    deployment.produce(readings, keying)
    replicas = [deployment.start("--until-end") for _ in range(3)]
    wait_until(lambda: any(replica.status is not None for replica in replicas), "the first exit")
    # Frozen, the others cannot make up for an exit that came too soon.
    for replica in replicas:
        replica.signal(signal.SIGSTOP)
    assert_exact(deployment, readings, keying)
    for replica in replicas:
        replica.signal(signal.SIGCONT)
    for replica in replicas:
        replica.wait()
    assert_exact(deployment, readings, keying)


def test_until_end_beside_a_plain_run_covers_its_shards_and_leaves_it_running(deployment):
    # The clock cannot close this hour, so only the flush publishes its seven readings.
    start = now() + 4 * 60_000
    start -= max(0, start % HOUR - (HOUR - 10))
    readings = [Reading(f"d{device}", start + step, 20.0 + step) for step in range(7) for device in range(24)]
    quicken(deployment)
    deployment.init(partitions=4)
    (service,) = start_sharing(deployment, 1, shards=4)
    deployment.produce(readings, "librdkafka")
    deployment.run_until_end()
    assert_exact(deployment, readings)
    await_sharing([service], 4)


def freeze_in_a_transaction(deployment, load, replica):
    def stays_open():
        try:
            wait_until(lambda: not has_open_transaction(deployment.kafka, topic), "a commit under way", 1)
        except TimeoutError:
            return True
        return False

    def caught():
        replica.signal(signal.SIGSTOP)
        if stays_open():
            return True
        replica.signal(signal.SIGCONT)
        return False

    topic = deployment.topic(AVERAGES)
    load.await_work_by(replica)
    replica.wait_until(caught, "a transaction to be left open")


@pytest.mark.parametrize("fate", ["killed", "woken"])
def test_a_replica_stopped_in_a_transaction_is_replaced_without_loss_or_repeat(deployment, fate):
    quicken(deployment, session_s=4)
    deployment.override_topology({"checkpoint_interval": "1ms"})
    deployment.init(partitions=2)
    victim = deployment.start()
    with Load(deployment, long_fleet(35), "librdkafka") as load:
        freeze_in_a_transaction(deployment, load, victim)
        # Started while the victim holds its name, it cannot end that transaction by taking the same id.
        heir = deployment.start()
        heir.wait_for_log("starting")
        if fate == "killed":
            victim.kill()
        await_sharing([heir], 2)
        load.await_work_by(heir)
        replicas = [heir]
        if fate == "woken":
            victim.signal(signal.SIGCONT)
            replicas.append(victim)
            await_sharing(replicas, 2)
            load.await_work_by(*replicas)
    finish(deployment, *replicas)
    assert_exact(deployment, load.sent)


def test_an_hour_stays_open_while_a_replica_that_holds_some_of_it_is_frozen(deployment):
    quicken(deployment, session_s=120)
    deployment.init(partitions=2)
    frozen, awake = start_sharing(deployment, 2, shards=2)
    (label,) = awake.wait_until(lambda: awake.metrics().by("sleet_lag_records", "shard"), "its shard")
    home = int(label)
    device, old = device_at_home(home, 2), now() // HOUR - 3

    def send(reading, partition):
        record = as_record(reading)
        deployment.produce([Record(record.key, record.value, partition=partition)])
        end = deployment.kafka.end_offsets(deployment.input)[home]
        awake.wait_until(
            lambda: deployment.kafka.committed_offsets(deployment.group, deployment.input)[home] == end,
            "the awake replica's commit",
        )

    def closings():
        records = deployment.outputs().averages
        return [(a["count"], a["average"]) for a in records if a["deviceId"] == device and a["final"]]

    def checkpoints():
        return awake.metrics().total("sleet_checkpoints_total")

    frozen.signal(signal.SIGSTOP)
    send(Reading(device, old * HOUR, 10.0), 1 - home)
    send(Reading(device, old * HOUR + 1, 20.0), home)
    # Timers are looked at every second, and each of these checkpoints takes a fifth of one at least.
    goal = checkpoints() + 15
    while checkpoints() < goal:
        send(Reading(device_at_home(home, 2, "other"), now(), 5.0), home)
    assert closings() == []

    frozen.signal(signal.SIGCONT)
    assert awake.wait_until(closings, "the hour to close") == [(2, 15.0)]


def test_at_least_once_keeps_state_exact_through_kills(deployment):
    deployment.env["SLEET_GUARANTEE"] = "at_least_once"
    quicken(deployment)
    deployment.override_topology({"checkpoint_interval": "1ms"})
    deployment.init(partitions=4)
    replicas = start_sharing(deployment, 2, shards=4)
    with Load(deployment, long_fleet(36), "librdkafka") as load:
        for _ in range(4):
            load.await_work_by(*replicas)
            replicas.pop(0).kill()
            replicas.append(deployment.start())
    finish(deployment, *replicas)
    assert_exact_with_repeats(deployment, predict(load.sent))
    # A transaction's marker would take an offset.
    topic = deployment.topic(AVERAGES)
    assert sum(deployment.kafka.end_offsets(topic).values()) == len(deployment.kafka.read(topic))


@pytest.mark.parametrize("guarantee", ["exactly_once", "at_least_once"])
def test_a_checkpoint_that_kafka_refused_in_part_is_published_after_a_kill(deployment, guarantee):
    readings = fleet(37, devices=8, each=60)
    prediction = predict(readings)
    prediction.rejects["malformed"] += 1
    deployment.env["SLEET_GUARANTEE"] = guarantee
    quicken(deployment)
    block_publishing(deployment, partitions=2)
    deployment.produce([UNPUBLISHABLE, *readings], "librdkafka")
    replica = deployment.start()
    replica.wait_for_log("cannot publish to .*rejects")
    replica.wait_until(lambda: any(deployment.kafka.end_offsets(deployment.topic(AVERAGES)).values()), "some")
    replica.kill()

    unblock_publishing(deployment)
    replica = deployment.start()
    await_applied(deployment, replica)
    finish(deployment, replica)
    repeats = assert_exact_with_repeats(deployment, prediction)
    assert (repeats > 0) == (guarantee == "at_least_once")
