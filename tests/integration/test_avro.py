"""Avro on every topic, written and read by confluent-kafka and fastavro."""

import base64
import io
import json
import random
from datetime import UTC, datetime

import fastavro
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness.mocks import SendGridMock
from harness.paths import ROOT
from harness.reading import PAST, SECOND, Reading, now
from harness.records import ALERTS, AVERAGES, REJECTS, Record
from harness.registry import Registry

READINGS = [
    Reading("a", PAST + n * SECOND, degrees, location="Køl") for n, degrees in enumerate([20, 47.3, 8.1])
]
UNIT = {"type": "enum", "name": "Unit", "namespace": "plant", "symbols": ["KELVIN", "CELSIUS"]}
EVOLVED = {
    "type": "record",
    "name": "Probe",
    "fields": [
        {"name": "tags", "type": {"type": "map", "values": {"type": "array", "items": "long"}}},
        {"name": "timestamp", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "unit", "type": "plant.Unit"},
        {"name": "temperature", "type": ["null", "float"]},
        {"name": "deviceId", "type": "string"},
        {"name": "location", "type": ["null", "string"], "default": None},
    ],
}


def shipped(name):
    return json.loads((ROOT / "schemas" / f"{name}.avsc").read_text())


def plain(schema, datum):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, datum)
    return out.getvalue()


def framed(number, reading=READINGS[0], partition=None):
    value = b"\0" + number.to_bytes(4) + plain(shipped("reading"), reading.json())
    return Record(reading.device_id.encode(), value, partition=partition)


def read(deployment, name):
    return deployment.kafka.read(deployment.topic(name))


def assert_outputs_match_replay(deployment, decode):
    """Replay reads and prints JSON whatever the topology's formats."""
    expected = deployment.replay(READINGS)
    alerts = [decode(ALERTS, record.value) for record in read(deployment, ALERTS)]
    assert [alert for alert in alerts if alert["type"] == "HIGH_TEMPERATURE"] == expected.limit_alerts != []
    assert decode(AVERAGES, read(deployment, AVERAGES)[-1].value) == expected.averages[-1]


@pytest.fixture
def registry(deployment):
    with Registry() as registry:
        deployment.env |= {"SLEET_INPUT_FORMAT": "avro", "SLEET_REGISTRY_URL": registry.url}
        deployment.init(partitions=2)
        yield registry


def test_confluents_serializers_and_sleet_understand_each_other(deployment, registry):
    credentials = "user:p+s/s"
    registry.authorization = "Basic " + base64.b64encode(credentials.encode()).decode()
    deployment.env |= {"SLEET_FORMAT": "avro", "SLEET_REGISTRY_CREDENTIALS": credentials}
    client = SchemaRegistryClient({"url": registry.url, "basic.auth.user.info": credentials})
    reference = SchemaReference("plant.Unit", "plant/unit", 1)
    client.register_schema(reference.subject, Schema(json.dumps(UNIT), "AVRO"))
    old = AvroSerializer(client, json.dumps(shipped("reading")))
    new = AvroSerializer(client, Schema(json.dumps(EVOLVED), "AVRO", [reference]))
    context = SerializationContext(deployment.input, MessageField.VALUE)
    values = [old(READINGS[0].json(), context)]
    for reading in READINGS[1:]:
        at = datetime.fromtimestamp(reading.timestamp / 1000, UTC)
        values.append(new(reading.json() | {"tags": {"k": [1]}, "timestamp": at, "unit": "CELSIUS"}, context))
    protobuf = registry.add("other", "message M {}", schemaType="PROTOBUF")
    bad = {
        framed(999).value: "unknown_schema",
        framed(2**31).value: "unknown_schema",
        framed(protobuf).value: "incompatible_schema",
        values[0][:-3]: "malformed",
        b'{"deviceId": "a"}': "malformed",
    }
    deployment.produce(Record(b"a", value) for value in [*values, *bad])

    registry.requests.clear()
    run = deployment.run_until_end()
    assert len(registry.requests) == len(set(registry.requests))
    assert "p+s/s" not in run.log
    assert {r.value: r.headers["sleet-reason"] for r in read(deployment, REJECTS)} == bad
    assert {f"{deployment.topic(name)}-value" for name in (ALERTS, AVERAGES)} < set(registry.subjects)

    decode = AvroDeserializer(client)
    registry.requests.clear()
    deployment.replay([*READINGS, framed(998).value])
    deployment.run("check", deployment.topology)
    assert registry.requests == []
    assert_outputs_match_replay(
        deployment, lambda name, value: decode(value, SerializationContext(name, MessageField.VALUE))
    )

    printed = deployment.run("tail", deployment.input, "--count", "2").stdout.splitlines()
    assert json.loads(printed[1])["value"] == READINGS[1].json() | {"tags": {"k": [1]}, "unit": "CELSIUS"}


def test_a_readers_schema_renames_and_fills_in(deployment, registry):
    old = shipped("reading")
    old["fields"] = [
        {"name": "id", "type": "string"},
        {"name": "temperature", "type": "int"},
        old["fields"][2],
    ]
    reader = shipped("reading")
    reader["fields"][0]["aliases"] = ["id"]
    reader["fields"][5]["default"] = "Kelvin"
    path = deployment.directory / "reader.avsc"
    path.write_text(json.dumps(reader))
    datum = plain(old, {"id": "a", "temperature": 300, "timestamp": PAST})
    numbers = [registry.add("s", old), registry.add("s", old | {"name": "Other"})]
    deployment.produce(Record(b"a", b"\0" + number.to_bytes(4) + datum) for number in numbers)
    deployment.run_until_end(env={"SLEET_INPUT_SCHEMA": str(path)})
    (average,) = deployment.outputs().hours.values()
    assert (average["deviceId"], average["average"], average["count"]) == ("a", 26.85, 1)
    (reject,) = read(deployment, REJECTS)
    assert reject.headers["sleet-detail"] == "Other cannot be read as TemperatureReading"


def test_plain_avro_with_a_schema_file(deployment):
    schema = shipped("reading")
    schema["fields"].reverse()
    path = deployment.directory / "reversed.avsc"
    path.write_text(json.dumps(schema, indent=1), encoding="utf-8-sig", newline="\r\n")
    deployment.env |= {"SLEET_FORMAT": "avro", "SLEET_INPUT_SCHEMA": str(path)}
    deployment.init()
    deployment.produce(Record(b"a", plain(schema, reading.json())) for reading in READINGS)
    deployment.run_until_end()
    schemas = {ALERTS: shipped("alert"), AVERAGES: shipped("average")}
    assert_outputs_match_replay(
        deployment, lambda name, value: fastavro.schemaless_reader(io.BytesIO(value), schemas[name])
    )

    def tail(topic, *options):
        return json.loads(deployment.run("tail", topic, "--count", "1", *options).stdout)["value"]

    assert tail(deployment.topic(AVERAGES))["count"] == len(READINGS)
    assert tail(deployment.input, "--topology", deployment.topology)["location"] == "Køl"
    assert tail(deployment.input, "--schema", path)["location"] == "Køl"


@pytest.mark.parametrize("framing", [True, False])
def test_people_are_told_of_avro_alerts(deployment, registry, framing):
    record = framed(registry.add("s", shipped("reading")), Reading("fridge", now(), 47.3))
    deployment.produce([record if framing else Record(record.key, record.value[5:])])
    with SendGridMock() as email:
        env = {"SLEET_FORMAT": "avro", "SLEET_REGISTRY_URL": registry.url if framing else ""}
        replica = deployment.start(env=env | email.env())
        replica.wait_until(lambda: email.accepted, "an email")
        assert "47.3°C" in email.accepted[0].text
        replica.terminate()


def test_a_record_of_white_space_is_not_a_blank_line(deployment):
    schema = {"type": "record", "name": "Count", "fields": [{"name": "n", "type": "int"}]}
    path = deployment.directory / "count.avsc"
    path.write_text(json.dumps(schema))
    parse = {"id": "parse", "type": "parse", "inputs": [{"from": "readings"}], "fields": {"n": "int"}}
    sink = {"id": "out", "type": "kafka_sink", "inputs": [{"from": "parse"}], "topic": deployment.topic("n")}
    format_ = {"type": "avro", "schema": str(path)}
    deployment.override_topology({"bolts": [parse | {"format": format_}, sink], "notify": None})
    deployment.init(partitions=1)
    deployment.produce([Record(None, b"\n")])
    deployment.run_until_end()
    assert [record.json() for record in read(deployment, "n")] == [{"n": 5}]


def test_simulate_registers_and_produces_avro(deployment, registry):
    deployment.run("simulate", deployment.topology, "--devices", "2", "--rate", "100", "--count", "2")
    decode = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    context = SerializationContext(deployment.input, MessageField.VALUE)
    devices = {
        decode(record.value, context)["deviceId"] for record in deployment.kafka.read(deployment.input)
    }
    assert devices == {"sensor-001", "sensor-002"}


def test_an_outage_holds_one_partition_and_rejects_nothing(deployment, registry):
    registry.authorization = "Bearer token"
    deployment.env["SLEET_REGISTRY_TOKEN"] = "token"
    known = registry.add("s", shipped("reading"))
    new = registry.add("s", shipped("reading") | {"doc": "another"})
    deployment.produce([framed(known, partition=0)])
    replica = deployment.start()
    deployment.wait_committed(replica)

    def committed():
        return deployment.kafka.committed_offsets(deployment.group, deployment.input)

    def next_question():
        asked = len(registry.requests)
        replica.wait_until(lambda: len(registry.requests) > asked, "another look-up")

    registry.answering.clear()
    deployment.produce([framed(new, READINGS[1], partition=1)])
    replica.wait_for_log("holding at offset 0")
    deployment.produce([framed(known, READINGS[2], partition=0)])
    replica.wait_until(lambda: committed()[0] == 2, "the other partition to go on")

    for status in (401, 404, 500, 200):
        registry.failure = (status, {"error_code": status})
        registry.answering.set()
        next_question()
    assert committed().get(1, 0) == 0
    registry.failure = None
    deployment.wait_committed(replica)
    replica.terminate()
    deployment.run_until_end()
    outputs = deployment.outputs()
    assert outputs.rejects == []
    assert outputs.averages[-1]["count"] == len(READINGS)


def test_a_flood_of_unknown_ids_passes_and_one_of_them_may_come_to_exist(deployment, registry):
    numbers = [1, *random.Random(1).sample(range(10**7, 2**31), 3000)]
    value = framed(0).value[5:]
    deployment.produce(Record(b"a", b"\0" + number.to_bytes(4) + value) for number in numbers)
    replica = deployment.start()
    deployment.wait_committed(replica)
    assert len(registry.requests) < len(numbers) / 10

    assert registry.add("s", shipped("reading")) == 1
    deployment.produce([framed(1, READINGS[1])])
    deployment.wait_committed(replica)
    outputs = deployment.outputs()
    assert len(outputs.rejects) == len(numbers)
    assert len(outputs.limit_alerts) == 1


def test_outputs_wait_for_the_registry_and_stop_at_a_refused_schema(deployment, registry):
    registry.failure = (401, {})
    replica = deployment.start(env={"SLEET_FORMAT": "avro"})
    replica.wait_for_log("credentials were refused")
    registry.failure = (409, {"error_code": 409, "message": "incompatible with an earlier schema"})
    replica.wait(2)
    assert "-value: Schema Registry: it answered HTTP 409 incompatible" in replica.log


def test_a_sink_derives_its_schema_and_may_only_look_it_up(deployment, registry):
    copy = deployment.topic("copy")
    sink = {"id": "out", "type": "kafka_sink", "inputs": [{"from": "readings"}], "topic": copy}
    format_ = {"type": "avro", "registry": registry.url, "subject": "tuples", "register": "${REGISTER}"}
    deployment.override_topology({"bolts": [sink | {"format": format_}], "notify": None})
    deployment.produce([Record(b"k", b"\xff", partition=0)])
    refused = deployment.run("run", deployment.topology, status=2, env={"REGISTER": "false"})
    assert "cannot find the schema of subject tuples" in refused.log
    deployment.run_until_end(env={"REGISTER": "true"})
    (record,) = deployment.kafka.read(copy)
    decode = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    decoded = decode(record.value, SerializationContext(copy, MessageField.VALUE))
    assert decoded == {"key": b"k", "value": b"\xff", "partition": 0, "offset": 0}


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy"])
def test_replay_reads_container_files(sleet, codec):
    file = io.BytesIO()
    fastavro.writer(file, shipped("reading"), [r.json() for r in READINGS], codec=codec, sync_interval=1)
    assert sleet.replay(file.getvalue()) == sleet.replay(READINGS)
