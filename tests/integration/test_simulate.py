"""`sleet simulate`: a fleet of sensors producing to Kafka."""

from harness.reading import now
from harness.records import Record


def simulate(deployment, *options):
    deployment.init()
    deployment.run("simulate", deployment.topology, *options)
    return deployment.kafka.read(deployment.input)


def test_produces_the_count_asked_for_and_all_of_it_is_accepted(deployment):
    records = simulate(deployment, "--devices", "20", "--rate", "2000", "--count", "600")
    assert len(records) == 600
    assert len({record.key for record in records}) == 20
    assert all(record.key == record.json()["deviceId"].encode() for record in records)

    deployment.run_until_end()
    outputs = deployment.outputs()
    assert outputs.rejects == []
    assert sum(hour["count"] for hour in outputs.hours.values()) == 600


def test_places_keys_as_java_does(deployment):
    records = simulate(deployment, "--devices", "30", "--rate", "2000", "--count", "30")
    control = deployment.topic("control")
    deployment.kafka.create_topic(control, partitions=3)
    deployment.kafka.produce(control, [Record(record.key, b"") for record in records], "java")
    assert {r.key: r.partition for r in records} == {
        r.key: r.partition for r in deployment.kafka.read(control)
    }


def test_stops_after_the_duration_without_exceeding_the_rate(deployment):
    started = now()
    records = simulate(deployment, "--devices", "5", "--rate", "50", "--duration", "2s")
    assert now() - started >= 1900
    assert 0 < len(records) <= 105
