"""Input with gaps, and offsets or topics that change behind Sleet's back."""

import re
import signal

import pytest

from harness.admin import configure_topic, delete_group, delete_topic, expire_all, set_offsets
from harness.deployment import as_record
from harness.exact import assert_exact
from harness.fleet import fleet
from harness.group import await_applied, await_empty_group, quicken, start_sharing, status
from harness.kafka import send
from harness.reading import HOUR, PAST, Reading, now
from harness.records import ALERTS, FORWARD, Record
from harness.waiting import wait_until


def assert_no_lag(deployment, replica):
    deployment.wait_committed(replica)
    shards = len(deployment.kafka.end_offsets(deployment.input))
    none = {str(shard): 0 for shard in range(shards)}
    replica.wait_until(lambda: replica.metrics().by("sleet_lag_records", "shard") == none, "no lag")
    assert [row["lag"] for row in status(deployment)] == [0] * shards


def transactional_producer(deployment):
    producer = deployment.kafka.producer(extra={"transactional.id": f"{deployment.prefix}outsider"})
    producer.init_transactions()
    return producer


def await_closed(deployment, replica, device, hour):
    def closed():
        average = deployment.outputs().hours.get((device, hour))
        return average if average and average["final"] else None

    return replica.wait_until(closed, "the hour to close")


def test_markers_and_idle_partitions_leave_no_lag_and_no_open_hour(deployment):
    hour = now() // HOUR - 3
    kept, aborted = Reading("a", hour * HOUR, 20.0), Reading("a", hour * HOUR + 1, 50.0)
    quicken(deployment)
    deployment.init(partitions=4)
    replica, _ = start_sharing(deployment, 2, shards=4)
    producer = transactional_producer(deployment)
    for reading, end in ((kept, producer.commit_transaction), (aborted, producer.abort_transaction)):
        producer.begin_transaction()
        send(producer, deployment.input, [as_record(reading)])
        end()
    wait_until(lambda: sum(deployment.kafka.end_offsets(deployment.input).values()) == 4, "both markers")

    assert await_closed(deployment, replica, "a", hour)["count"] == 1
    deployment.wait_committed(replica)
    assert [row["lag"] for row in status(deployment)] == [0] * 4
    assert_exact(deployment, [kept])


def test_until_end_does_not_wait_for_a_transaction_still_open_on_the_input(deployment):
    first, second = Reading("a", PAST, 20.0), Reading("a", PAST + 1, 50.0)
    deployment.init(partitions=1)
    deployment.produce([first])
    producer = transactional_producer(deployment)
    producer.begin_transaction()
    send(producer, deployment.input, [as_record(second)])
    deployment.run_until_end()
    assert_exact(deployment, [first])

    producer.commit_transaction()
    assert len(deployment.kafka.read(deployment.input)) == 2
    deployment.run_until_end()
    assert_exact(deployment, [first, second])


def test_a_compacted_input_is_read_to_its_end(deployment):
    config = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    deployment.kafka.create_topic(deployment.input, 1, config)
    readings = [Reading(f"d{n // 20}", PAST + n, 30.0 + n % 20) for n in range(100)]
    # It starts a new segment, and only the ones before are compacted.
    last = Reading("last", PAST, 20.0)
    deployment.produce(readings)
    deployment.produce([last])
    survivors = [*readings[19::20], last]
    wait_until(lambda: len(deployment.kafka.read(deployment.input)) == len(survivors), "compaction")

    replica = deployment.start()
    assert_no_lag(deployment, replica)
    await_closed(deployment, replica, "last", last.hour)
    assert replica.metrics().total("sleet_records_lost_total") == 0
    assert_exact(deployment, survivors)


@pytest.mark.parametrize("frozen", [False, True], ids=["stopped", "frozen"])
def test_records_that_retention_took_are_counted_and_the_rest_is_read(deployment, frozen):
    readings = fleet(41, devices=6, each=60)
    before, lost, after = readings[:100], readings[100:250], readings[250:]
    quicken(deployment, session_s=120)
    deployment.init(partitions=1)
    deployment.produce(before)
    replica = deployment.start()
    deployment.wait_committed(replica)
    if frozen:
        replica.signal(signal.SIGSTOP)
    else:
        replica.terminate()
    # The answer to a fetch that was already on its way may still hold this one.
    deployment.produce([Record(b"filler", None)])
    deployment.produce(lost)
    expire_all(deployment.kafka, deployment.input)
    deployment.produce(after)
    if frozen:
        replica.signal(signal.SIGCONT)
    else:
        replica = deployment.start()

    deployment.wait_committed(replica)
    (count,) = re.findall(rf"(\d+) records of {deployment.input} are lost", replica.log)
    assert int(count) in ((150, 151) if frozen else (151,))
    assert replica.metrics().total("sleet_records_lost_total") == int(count)
    deployment.run_until_end()
    assert_exact(deployment, before + after)


def test_retention_of_records_already_read_or_never_wanted_is_no_loss(deployment):
    readings = fleet(42, devices=8, each=60)
    deployment.init()
    deployment.produce(fleet(43, devices=8, each=10))
    for part in (readings[:200], readings[200:]):
        for topic in (deployment.input, deployment.topic(FORWARD)):
            expire_all(deployment.kafka, topic)
        deployment.produce(part, "librdkafka")
        assert not re.search(r"\blost\b", deployment.run_until_end().log)
    assert_exact(deployment, readings)


def test_a_new_deployment_goes_on_from_offsets_that_another_consumer_left(deployment):
    readings = fleet(44, devices=4, each=50)
    deployment.init(partitions=1)
    deployment.produce(readings)
    set_offsets(deployment.kafka, deployment.group, deployment.input, {0: 70})
    deployment.run_until_end()
    assert_exact(deployment, readings[70:])


@pytest.mark.parametrize("change", ["earliest", "latest", "deleted"])
def test_offsets_changed_from_outside_lose_to_the_state_with_a_warning(deployment, change):
    readings = fleet(45, devices=8, each=60)
    kafka = deployment.kafka
    deployment.init(partitions=2)
    deployment.produce(readings[:250], "librdkafka")
    deployment.run_until_end()
    deployment.produce(readings[250:], "librdkafka")
    await_empty_group(deployment)
    if change == "deleted":
        delete_group(kafka, deployment.group)
    else:
        offsets = kafka.end_offsets(deployment.input) if change == "latest" else {0: 0, 1: 0}
        set_offsets(kafka, deployment.group, deployment.input, offsets)

    assert "sleet reset" in deployment.run_until_end().log
    assert_exact(deployment, readings)
    assert deployment.uncommitted() == 0


@pytest.mark.parametrize(
    ("refill", "running"), [(5, False), (300, False), (5, True)], ids=["shorter", "longer", "while-running"]
)
def test_a_recreated_input_stops_sleet_until_it_is_reset(deployment, refill, running):
    old = [Reading("old", PAST + n, 20.0) for n in range(100)]
    new = [Reading("new", PAST + n, 40.0) for n in range(refill)]
    quicken(deployment)
    deployment.init(partitions=1)
    deployment.produce(old)
    replica = deployment.start()
    deployment.wait_committed(replica)
    if not running:
        replica.terminate()
    delete_topic(deployment.kafka, deployment.input)
    deployment.kafka.create_topic(deployment.input, 1)
    deployment.produce(new)
    if not running:
        replica = deployment.start()

    replica.wait(1)
    assert re.search("recreated.*sleet reset", replica.log)
    await_empty_group(deployment)
    deployment.run("reset", deployment.topology, "--to", "earliest", "--yes")
    deployment.run_until_end()
    assert_exact(deployment, old + new)


def test_a_deleted_forward_topic_stops_sleet_until_it_is_reset(deployment):
    deployment.init()
    deployment.produce(fleet(46, devices=8, each=20), "librdkafka")
    deployment.run_until_end()
    delete_topic(deployment.kafka, deployment.topic(FORWARD))
    log = deployment.run("run", deployment.topology, status=1).log
    assert re.search(f"{deployment.topic(FORWARD)}.*recreated.*sleet reset", log)


def test_outputs_go_on_when_a_topics_size_limit_is_lowered(deployment):
    readings = [Reading(f"d{n}", PAST, 40.0) for n in range(400)]
    quicken(deployment)
    deployment.init(partitions=1)
    (replica,) = start_sharing(deployment, 1, shards=1)
    configure_topic(deployment.kafka, deployment.topic(ALERTS), "max.message.bytes", "8192")
    deployment.produce(readings)
    await_applied(deployment, replica)
    deployment.run_until_end()
    assert_exact(deployment, readings)


def test_a_strangers_record_in_the_forward_topic_stops_sleet_until_it_is_reset(deployment):
    readings = fleet(47, devices=8, each=20)
    deployment.init()
    deployment.kafka.produce(deployment.topic(FORWARD), [Record(b"k", b"meant for another topic")])
    log = deployment.run("run", deployment.topology, status=1).log
    assert re.search(f"{deployment.topic(FORWARD)} was not written by.*sleet reset", log)
    deployment.run("reset", deployment.topology, "--to", "earliest", "--yes")
    deployment.produce(readings, "librdkafka")
    deployment.run_until_end()
    assert_exact(deployment, readings)
