"""Several spouts, spouts with a source of their own, and groupings across replicas."""

import json
import sys
from collections import Counter
from pathlib import Path

from harness.group import await_sharing, quicken, status
from harness.records import Record


def use(deployment, spouts, bolts):
    deployment.topology = deployment.directory / "written.yaml"
    document = {
        "name": deployment.group,
        "http": "${SLEET_HTTP}",
        "kafka": {"brokers": "${SLEET_BROKERS}"},
        "redis": {"url": "${SLEET_REDIS_URL}"},
        "spouts": spouts,
        "bolts": bolts,
    }
    deployment.topology.write_text(json.dumps(document))
    quicken(deployment)


def count_and_publish(deployment, name, inputs, **more):
    return [
        {"id": name, "type": "count", "inputs": inputs, **more},
        {
            "id": f"{name}-out",
            "type": "kafka_sink",
            "inputs": [{"from": name}],
            "topic": deployment.topic(name),
        },
    ]


def totals(deployment, name, *key):
    found = {}
    for record in deployment.kafka.read(deployment.topic(name)):
        value = json.loads(record.value)
        identity = tuple(value[field] for field in key)
        found[identity] = max(found.get(identity, 0), value["count"])
    return found


def test_two_topics_and_a_list_meet_in_one_state_through_a_crash(deployment):
    left, right = deployment.topic("left"), deployment.topic("right")
    deployment.kafka.create_topic(left, 2)
    deployment.kafka.create_topic(right, 3)
    spouts = [
        {"id": "right", "type": "kafka", "topic": right},
        {"id": "left", "type": "kafka", "topic": left},
        {"id": "fixed", "type": "list", "items": ["w1 w2", "w1"]},
    ]
    splits = [{"id": f"split-{s['id']}", "type": "split", "inputs": [{"from": s["id"]}]} for s in spouts]

    def by(**grouping):
        return [{"from": split["id"], **grouping} for split in splits]

    use(
        deployment,
        spouts,
        splits
        + count_and_publish(deployment, "by-word", by(grouping="fields", fields=["word"]), emit="tuple")
        + count_and_publish(deployment, "halves", by(grouping="partial_key", fields=["word"]))
        + count_and_publish(deployment, "everywhere", by(grouping="all"), parallelism=3)
        + count_and_publish(deployment, "in-all", by(grouping="global")),
    )
    expected = Counter({"w1": 2, "w2": 1})

    def send(batch):
        for topic, partitions in ((left, 2), (right, 3)):
            lines = [f"w{(n * batch) % 7} w{n % 3}" for n in range(300)]
            deployment.kafka.produce(
                topic, [Record(None, line.encode(), partition=n % partitions) for n, line in enumerate(lines)]
            )
            expected.update(" ".join(lines).split())

    send(1)
    first, second = deployment.start(), deployment.start()
    second.wait_until(
        lambda: sorted(r.metrics().total("sleet_shards_owned") for r in (first, second)) == [3, 4], "a split"
    )
    send(2)
    first.kill()
    deployment.kafka.produce(right, [Record(None, b"\xff", partition=2)])
    send(3)
    deployment.run_until_end()

    assert totals(deployment, "by-word", "word") == {(word,): count for word, count in expected.items()}
    assert len(deployment.kafka.read(deployment.topic("by-word"))) == expected.total()
    assert totals(deployment, "in-all") == {(): expected.total()}
    assert totals(deployment, "everywhere", "part") == {(task,): expected.total() for task in range(3)}
    halves = totals(deployment, "halves", "word", "part")
    assert {word: halves[word, 0] + halves[word, 1] for word in expected} == expected
    [reject] = deployment.kafka.read(f"{deployment.group}-rejects")
    assert reject.headers["sleet-source"] == f"{right}:2:200"
    rows = status(deployment)
    assert Counter(row["topic"] for row in rows) == {left: 2, right: 3, f"{deployment.group}-fixed": 2}
    assert {row["lag"] for row in rows} == {0}


def test_a_number_spout_gives_each_number_once_through_crashes_and_again_after_a_reset(deployment):
    out = deployment.topic("numbers")
    sink = {"id": "out", "type": "kafka_sink", "inputs": [{"from": "n"}], "topic": out}
    use(deployment, [{"id": "n", "type": "numbers", "to": 3000}], [sink])
    deployment.override_topology({"max_pending": 100})
    deployment.run("init", deployment.topology, "--partitions", "1")
    for _ in range(2):
        replica = deployment.start()
        await_sharing([replica], 1)
        replica.kill()
    deployment.run_until_end()

    def published():
        return [json.loads(record.value)["number"] for record in deployment.kafka.read(out)]

    assert published() == [*range(1, 3001)]
    deployment.run("reset", deployment.topology, "--to", "latest", "--yes")
    deployment.run_until_end()
    assert len(published()) == 3000
    deployment.run("reset", deployment.topology, "--to", "earliest", "--yes")
    deployment.override_topology({"max_pending": 10000})
    deployment.run_until_end()
    assert published() == [*range(1, 3001)] * 2


def test_ticks_that_outlast_their_interval_leave_time_for_the_input(deployment):
    shell = {
        "id": "py",
        "type": "shell",
        "inputs": [{"from": "in"}],
        "command": [sys.executable, str(Path(__file__).parent / "bolts" / "pystorm_bolts.py"), "SlowTicker"],
        "outputs": ["line"],
        "tick": "10ms",
    }
    out = deployment.topic("out")
    spout = {"id": "in", "type": "kafka", "topic": deployment.input}
    sink = {"id": "out", "type": "kafka_sink", "inputs": [{"from": "py"}], "topic": out}
    use(deployment, [spout], [shell, sink])
    deployment.init(partitions=1)
    replica = deployment.start()
    replica.wait_ready()
    deployment.produce([Record(None, b"hello")])
    deployment.wait_committed(replica)
    assert [record.json() for record in deployment.kafka.read(out)] == [{"line": "hello"}]


def test_a_topology_without_topics_has_no_group_to_ask_about(sleet, outside_calls):
    assert "needs no topics" in sleet.run("init", "hello").log
    for command in ("status", "deactivate"):
        assert "reads and writes no topic" in sleet.run(command, "hello", status=2).log
    assert not outside_calls()


def test_rejects_of_one_record_do_not_each_copy_it(sleet):
    line = " ".join(f"{n:x>1100}" for n in range(200)).encode()
    printed = sleet.run("replay", "word-count", "-", stdin=line + b"\nfine\n").stdout
    assert printed.count("too_large") == 200
    assert len(printed) < 3 * len(line)


def test_a_count_forwards_none_of_the_texts_beside_its_key(deployment):
    deployment.kafka.create_topic(deployment.input, 2)
    deployment.kafka.create_topic(f"{deployment.group}-forward", 2, {"max.message.bytes": "4096"})
    split = {"id": "split", "type": "split", "inputs": [{"from": "in"}], "keep": ["value"]}
    by_word = [{"from": "split", "grouping": "fields", "fields": ["word"]}]
    spout = {"id": "in", "type": "kafka", "topic": deployment.input}
    use(deployment, [spout], [split, *count_and_publish(deployment, "words", by_word)])
    lines = [b"word " * 2000, b"word"]
    deployment.produce(Record(None, line, partition=partition) for line in lines for partition in (0, 1))
    deployment.run_until_end()
    assert totals(deployment, "words", "word") == {("word",): 4002}
