"""Redis loses state or goes back in time, and state meets a topology that it does not fit."""

import re

import pytest

from harness.admin import add_partitions, expire_all
from harness.exact import REBUILT, assert_exact, assert_exact_after_rebuild, published
from harness.fleet import fleet
from harness.group import await_applied, await_sharing, quicken, start_sharing
from harness.load import Load
from harness.model import predict
from harness.private_redis import PrivateRedis
from harness.reading import HOUR, PAST, Reading
from harness.records import FORWARD
from harness.stored import flush, restore, shard_key, snapshot


@pytest.mark.parametrize("guarantee", ["exactly_once", "at_least_once"])
@pytest.mark.parametrize("loss", ["rollback", "flush"])
def test_state_lost_under_live_owners_is_rebuilt_loudly(deployment, loss, guarantee):
    readings = fleet(51, each=90)
    deployment.env["SLEET_GUARANTEE"] = guarantee
    quicken(deployment)
    deployment.init(partitions=4)
    replicas = start_sharing(deployment, 2, shards=4)
    deployment.produce(readings[:600], "librdkafka")
    await_applied(deployment, replicas[0])
    saved = snapshot(deployment) if loss == "rollback" else {}
    deployment.produce(readings[600:1200], "librdkafka")
    await_applied(deployment, replicas[0])

    restore(deployment, saved)
    deployment.produce(readings[1200:], "librdkafka")
    for replica in replicas:
        replica.wait_for_log("Redis lost data .* rebuilding")
    deployment.run_until_end()
    assert sum(replica.metrics().total("sleet_rebuilds_total") for replica in replicas) >= 4
    assert assert_exact_after_rebuild(deployment, readings)


def test_a_rebuild_marks_exactly_the_old_outputs_and_never_moves_offsets_back(deployment):
    readings = fleet(52, each=60)
    old, new = readings[:900], readings[900:]
    quicken(deployment)
    deployment.init(partitions=2)
    deployment.produce(old)
    deployment.run_until_end()
    first_alerts = published(deployment)[0]
    closed = {key for key, hour in deployment.outputs().hours.items() if hour["final"]}
    flush(deployment)
    deployment.produce(new)

    # Small checkpoints make many commits on the way.
    deployment.override_topology({"max_pending": 64})
    seen = [deployment.kafka.committed_offsets(deployment.group, deployment.input)]
    replica = deployment.start("--until-end")
    while replica.status is None:
        seen.append(deployment.kafka.committed_offsets(deployment.group, deployment.input))
    replica.wait()
    for partition in (0, 1):
        offsets = [sample[partition] for sample in seen]
        assert offsets == sorted(offsets)
    assert replica.log.count("the rebuild is complete") == 2

    marked = assert_exact_after_rebuild(deployment, readings)
    repeated = sorted(record.value for record in marked if "TEMPERATURE" in record.json()["type"])
    assert repeated == sorted(
        record.value for record in first_alerts if "TEMPERATURE" in record.json()["type"]
    )
    assert len(repeated) == len(predict(old).alerts)
    assert {record.headers[REBUILT] for record in marked} == {"true"}
    assert closed <= {key for key, hour in deployment.outputs().hours.items() if hour["final"]}


def test_a_rebuild_with_nothing_new_leaves_every_last_average_as_it_was(deployment):
    readings = fleet(53, each=45)
    deployment.init()
    deployment.produce(readings, "librdkafka")
    deployment.run_until_end()
    before = deployment.outputs().hours
    flush(deployment)
    assert "Redis lost data" in deployment.run_until_end().log
    assert_exact_after_rebuild(deployment, readings)
    assert deployment.outputs().hours == before


def test_losing_one_shard_and_then_all_under_load_repeats_no_alert(deployment):
    quicken(deployment)
    deployment.init(partitions=3)
    replicas = start_sharing(deployment, 2, shards=3)

    def await_rebuilds(count):
        def total():
            return sum(replica.metrics().total("sleet_rebuilds_total") for replica in replicas)

        replicas[0].wait_until(lambda: total() >= count, f"{count} rebuilds")

    with Load(deployment, fleet(54, devices=40, each=600), "librdkafka") as load:
        load.await_work_by(*replicas * 2)
        replicas[0].wait_until(
            lambda: all(deployment.kafka.committed_offsets(deployment.group, deployment.input).values()),
            "every shard to have something to lose",
        )
        with deployment.stack.redis() as redis:
            redis.delete(*(shard_key(deployment, 1, part) for part in ("head", "changes", "archive")))
        await_rebuilds(1)
        flush(deployment)
        await_rebuilds(4)
        load.await_work_by(*replicas)
    deployment.run_until_end()
    assert_exact_after_rebuild(deployment, load.sent)


@pytest.mark.parametrize("guarantee", ["exactly_once", "at_least_once"])
def test_a_rebuild_from_topics_that_retention_has_cut_uses_what_is_left(deployment, guarantee):
    gone = [Reading(f"d{n}", PAST - 100 * HOUR, 20.0) for n in range(12)]
    readings = [Reading(f"d{n}", PAST + step, 30.0 + step % 9) for step in range(25) for n in range(12)]
    deployment.env["SLEET_GUARANTEE"] = guarantee
    deployment.init()
    deployment.produce(gone, "librdkafka")
    deployment.run_until_end()
    for topic in (deployment.input, deployment.topic(FORWARD)):
        expire_all(deployment.kafka, topic)
    deployment.produce(readings[:150], "librdkafka")
    deployment.run_until_end()

    flush(deployment)
    deployment.produce(readings[150:], "librdkafka")
    assert "Redis lost data" in deployment.run_until_end().log
    assert assert_exact_after_rebuild(deployment, gone + readings)


def test_a_rebuild_never_supersedes_an_hour_that_retention_cut_through(deployment):
    def hour(number, steps):
        return [Reading("d", PAST + number * HOUR + step, 20.0 + step % 5) for step in steps]

    deployment.init(partitions=1)
    deployment.produce(hour(0, range(4)) + hour(1, range(15)))
    deployment.run_until_end()
    expire_all(deployment.kafka, deployment.input)
    deployment.produce(hour(1, range(15, 27)) + hour(2, range(3)) + hour(3, range(3)))
    deployment.run_until_end()

    flush(deployment)
    assert "are lost" not in deployment.run_until_end().log
    deployment.produce(hour(0, [99]) + hour(1, [99]) + hour(2, [99]))
    deployment.run_until_end()
    outputs = deployment.outputs()
    assert [outputs.hours[key]["count"] for key in sorted(outputs.hours)] == [4, 27, 4, 3]
    assert outputs.reject_reasons == ["too_late", "too_late"]


def test_partitions_added_to_the_forward_topic_never_split_a_device_between_shards(deployment):
    readings = fleet(56, devices=12, each=50, repeats=False)
    deployment.init(partitions=2)
    deployment.produce(readings[:300], "none")
    deployment.run_until_end()
    for topic in (deployment.input, deployment.topic(FORWARD)):
        add_partitions(deployment.kafka, topic, 3)
    deployment.produce(readings[300:], "none")
    assert "partitions of the forward topic" in deployment.run("run", deployment.topology, status=2).log

    # The bundles that a rebuild reads were sent to the homes that keys had before.
    for command in (["reset", "--rebuild", "--yes"], ["run", "--until-end"]):
        process = deployment.spawn(command[0], deployment.topology, *command[1:])
        process.wait_until(lambda process=process: process.status is not None, "its exit")
        if process.status:
            assert "--to" in process.log
            deployment.run("reset", deployment.topology, "--to", "earliest", "--yes")
            deployment.run_until_end()
            break
    counts = {key: hour["count"] for key, hour in deployment.outputs().hours.items()}
    assert counts == {key: hour["count"] for key, hour in predict(readings).hours.items()}


def test_a_shard_that_stays_through_a_rebalance_is_not_loaded_again(deployment, tmp_path):
    readings = fleet(55, devices=8, each=60)
    with PrivateRedis(tmp_path / "redis") as server, server.client() as redis:
        server.start()
        deployment.env["SLEET_REDIS_URL"] = server.url
        quicken(deployment)
        deployment.init(partitions=1)
        deployment.produce(readings[:300])
        (owner,) = start_sharing(deployment, 1, shards=1)
        deployment.wait_committed(owner)

        await_sharing([owner, deployment.start()], 1)
        owner.wait_until(lambda: owner.log.count("running with 1 shard") == 2, "the shard to come back")
        assert "cmdstat_lrange" not in redis.info("commandstats")

        owner.terminate()
        deployment.produce(readings[300:])
        deployment.run_until_end()
        assert "cmdstat_lrange" in redis.info("commandstats")
    assert_exact(deployment, readings)


def test_a_topology_that_does_not_fit_the_state_exits_2_and_disturbs_nobody(deployment):
    deployment.init(partitions=2)
    (running,) = start_sharing(deployment, 1, shards=2)
    shipped = deployment.topology.read_text()
    renamed = shipped.replace("id: average", "id: mean").replace("from: average", "from: mean")
    for text, difference in (
        (renamed, "bolt average.*bolt mean"),
        (shipped.replace("fields: [deviceId]", "fields: [location]"), "by deviceId.*by location"),
    ):
        changed = deployment.directory / "changed.yaml"
        changed.write_text(text)
        assert re.search(difference, deployment.run("run", changed, status=2).log)
    assert running.metrics().total("sleet_recoveries_total") == 1


def test_thresholds_and_thread_counts_are_no_part_of_the_layout(deployment):
    deployment.init()
    deployment.produce([Reading("a", PAST, 30.0)])
    deployment.run_until_end(env={"SLEET_WORKERS": "1"})
    deployment.use_rules("defaults: {high: 8}\n")
    deployment.produce([Reading("a", PAST + 1, 20.0)])
    deployment.run_until_end(env={"SLEET_WORKERS": "3"})
    outputs = deployment.outputs()
    assert [(alert["temperature"], alert["threshold"]) for alert in outputs.limit_alerts] == [(20, 8)]
    assert outputs.hours["a", PAST // HOUR]["average"] == 25
