"""The shipped word counts, and the Redis bolts on a real server."""

import json
import random
import subprocess
from collections import Counter

import pytest

from harness.group import await_applied, quicken, start_sharing
from harness.paths import ROOT
from harness.private_redis import PrivateRedis
from harness.records import Record
from harness.topology import write_variant

WORD_COUNT = ROOT / "topologies" / "word-count.yaml"
WORDS = [f"{stem}{number}" for stem in ("ice", "ICE", "Éis", "ΠΆΓΟΣ", '"雪"') for number in range(40)]


def sentences(seed, count):
    chance = random.Random(seed)
    spaces = [" ", "  ", "\t", "\u00a0"]
    return [chance.choice(spaces).join(chance.choices(WORDS, k=8)) for _ in range(count)]


def totals_of(lines):
    return Counter(word for line in lines for word in line.lower().split())


def stored_totals(deployment, name):
    command = [
        "redis-cli",
        "-u",
        deployment.env["SLEET_REDIS_URL"],
        "--raw",
        "hgetall",
        deployment.prefix + name,
    ]
    words = subprocess.check_output(command).decode().split()
    return dict(zip(words[::2], map(int, words[1::2]), strict=True))


def replayed(sleet, topology, lines):
    printed = sleet.run("replay", topology, "-", stdin="\n".join(lines).encode(), env={"LC_ALL": "C"}).stdout
    return [json.loads(line) for line in printed.splitlines()]


def test_replay_ends_with_each_word_s_total(sleet):
    lines = sentences(1, 2000)
    records = replayed(sleet, WORD_COUNT, lines)
    assert {record["topic"] for record in records} == {"word-counts"}
    assert {record["key"]: record["value"] for record in records} == {
        word: {"word": word, "count": count} for word, count in totals_of(lines).items()
    }


def test_the_parts_of_a_partial_key_add_up(sleet):
    bolts = [
        {"id": "split", "type": "split", "inputs": [{"from": "sentences"}], "lowercase": True},
        {
            "id": "n",
            "type": "count",
            "inputs": [{"from": "split", "grouping": "partial_key", "fields": ["word"]}],
        },
        {"id": "out", "type": "kafka_sink", "inputs": [{"from": "n"}], "topic": "parts"},
    ]
    topology = write_variant(sleet.directory / "parts.yaml", {"bolts": bolts}, WORD_COUNT)
    lines = sentences(2, 500)
    values = [record["value"] for record in replayed(sleet, topology, lines)]
    parts = [Counter({each["word"]: each["count"] for each in values if each["part"] == n}) for n in (0, 1)]
    assert all(parts)
    assert parts[0] + parts[1] == totals_of(lines)


def test_a_file_is_counted_into_redis_and_looked_up_with_no_kafka(deployment):
    lines = sentences(3, 3000)
    book = deployment.directory / "book.txt"
    book.write_text("\r\n".join(lines), encoding="utf-8-sig")
    deployment.env |= {"SLEET_BROKERS": deployment.dead_address, "SLEET_FILE": str(book)}
    counting = ROOT / "topologies" / "word-count-file.yaml"
    deployment.run("run", counting)
    totals = totals_of(lines)
    assert stored_totals(deployment, "file-word-counts") == totals

    lookup = {"hash": deployment.prefix + "file-word-counts", "key": "value", "as": "n", "as_type": "int"}
    changes = {
        "spouts": [{"id": "asked", "type": "list", "items": ["éis7", "fire"]}],
        "bolts": [
            {"id": "find", "type": "redis_lookup", "inputs": [{"from": "asked"}], "default": 0, **lookup},
            {"id": "print", "type": "log", "inputs": [{"from": "find"}], "field": "n"},
        ],
    }
    asking = write_variant(deployment.directory / "ask.yaml", changes, counting)
    assert deployment.run("run", asking).stdout == f"{totals['éis7']}\n0\n"


def snapshot(redis):
    """Every key, as it was at one moment."""
    script = """
        local all = {}
        for i, key in ipairs(redis.call('KEYS', '*')) do all[i] = {key, redis.call('DUMP', key)} end
        return all
    """
    return dict(redis.eval(script, 0))


def use_word_count(deployment):
    deployment.topology = WORD_COUNT
    deployment.input = deployment.topic("sentences")
    deployment.group = deployment.topic("word-count")
    deployment.env["SLEET_WORKERS"] = "2"
    quicken(deployment)


def produce(deployment, lines):
    deployment.produce((Record(None, line.encode()) for line in lines), "none")
    return lines


def published_totals(deployment):
    return [record.json() for record in deployment.kafka.read(deployment.topic("word-counts"))]


def test_one_command_starts_it_on_a_broker_without_its_topics(deployment):
    use_word_count(deployment)
    deployment.run_until_end()
    assert deployment.kafka.partition_counts(deployment.input) == {deployment.input: 8}


def test_totals_stay_exact_when_either_of_two_replicas_is_killed(deployment):
    use_word_count(deployment)
    # So little at a time that each kill meets a backlog.
    deployment.override_topology({"max_pending": 64})
    deployment.init(partitions=4)
    replicas = start_sharing(deployment, 2, shards=4)

    lines = []
    for number, victim in enumerate(replicas):
        already = victim.metrics().total("sleet_records_read_total")
        lines += produce(deployment, sentences(number, 2500))
        victim.wait_until(
            lambda victim=victim, goal=already + 150: (
                victim.metrics().total("sleet_records_read_total") > goal
            ),
            "work to be under way",
        )
        victim.kill()
        deployment.start().wait_ready()
    deployment.override_topology({"max_pending": 100_000})
    deployment.run_until_end()

    published = {}
    for value in published_totals(deployment):
        assert value["count"] > published.get(value["word"], 0)
        published[value["word"]] = value["count"]
    assert published == totals_of(lines)
    assert stored_totals(deployment, "word-counts") == published


@pytest.mark.parametrize("loss", ["rollback", "flush"])
def test_totals_are_rebuilt_when_redis_loses_data(deployment, tmp_path, loss):
    with PrivateRedis(tmp_path / "redis") as server:
        server.start()
        redis = server.client()
        deployment.env["SLEET_REDIS_URL"] = server.url
        use_word_count(deployment)
        deployment.init(partitions=4)
        replicas = start_sharing(deployment, 2, shards=4)
        lines = produce(deployment, sentences(5, 300))
        await_applied(deployment, replicas[0])
        saved = snapshot(redis) if loss == "rollback" else {}
        lines += produce(deployment, sentences(6, 300))
        await_applied(deployment, replicas[0])

        with redis.pipeline() as at_once:
            at_once.flushall()
            for key, value in saved.items():
                at_once.restore(key, 0, value)
            at_once.execute()
        lines += produce(deployment, sentences(7, 10))
        for replica in replicas:
            replica.wait_for_log("Redis lost data .* rebuilding")
        deployment.run_until_end()

        totals = totals_of(lines)
        assert {each["word"]: each["count"] for each in published_totals(deployment)} == totals
        assert stored_totals(deployment, "word-counts") == totals
