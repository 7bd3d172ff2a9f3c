"""What release 0.1.0 stored opens whole.

The stored state is that of three readings: `hot` at 20 °C, then at 38 °C an hour later, and `cool` at 4 °C.
"""

import json
from pathlib import Path

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness.paths import TEMPERATURE_TOPOLOGY
from harness.reading import HOUR, MINUTE, Reading
from harness.records import Record

RELEASED = Path(__file__).parent / "released"
FIRST = 1_772_352_000_000


def restore(deployment):
    stored = json.loads((RELEASED / "state-0.1.0.json").read_text())
    deployment.init(partitions=1)
    offsets = []
    for name, (offset, note) in stored["offsets"].items():
        topic = deployment.topic(name)
        deployment.kafka.produce(topic, [Record(None, b"read before")] * offset)
        offsets.append(TopicPartition(topic, 0, offset, note))
    with Consumer({"bootstrap.servers": deployment.stack.brokers, "group.id": deployment.group}) as consumer:
        assert deployment.kafka.member_count(deployment.group) == 0
        consumer.commit(offsets=offsets, asynchronous=False)
    with deployment.stack.redis() as redis:
        redis.set(f"{deployment.group}:layout", stored["layout"].replace("PREFIX", deployment.prefix))
        redis.rpush(f"{deployment.group}:{{0}}:changes", *map(bytes.fromhex, stored["changes"]))
        for part in ("head", "archive"):
            fields = {field: bytes.fromhex(value) for field, value in stored[part].items()}
            redis.hset(f"{deployment.group}:{{0}}:{part}", mapping=fields)


@pytest.mark.parametrize(
    "topology", [RELEASED / "temperature-0.1.0.yaml", TEMPERATURE_TOPOLOGY], ids=["own", "shipped"]
)
def test_open_incidents_and_hours_carry_over(deployment, topology):
    deployment.topology = topology
    restore(deployment)
    deployment.produce([Reading("hot", FIRST + HOUR + MINUTE, 22), Reading("hot", FIRST + MINUTE, 30)])
    assert "upgrading the stored state" in deployment.run_until_end().log

    outputs = deployment.outputs()
    assert [(a["status"], a["incidentId"]) for a in outputs.alerts] == [
        ("RESOLVED", f"TEMP_hot_{FIRST + HOUR}")
    ]
    hours = {hour: (a["count"], a["average"]) for (_, hour), a in outputs.hours.items()}
    assert hours == {FIRST // HOUR: (2, 25), FIRST // HOUR + 1: (2, 30)}
    assert not outputs.rejects
    assert "upgrading" not in deployment.run_until_end().log
