"""Messages of other shapes, the recipes of docs/inputs.md, and `sleet import`."""

import json
import re

import pytest
import yaml

from harness.compare import assert_agrees
from harness.model import predict
from harness.paths import TEMPERATURE_TOPOLOGY
from harness.reading import MINUTE, PAST, SECOND, Reading
from harness.records import Outputs

MAPPINGS = TEMPERATURE_TOPOLOGY.with_name("mappings")
MANUAL = TEMPERATURE_TOPOLOGY.parent.with_name("docs") / "inputs.md"
LOG = [Reading(f"d{n % 4}", PAST + n * MINUTE, [4.5, 38.2, 46.1][n % 3], location="Dock") for n in range(12)]
CSV = "deviceId,timestamp,temperature,location\n" + "".join(
    f"{r.device_id},{r.timestamp},{r.temperature},{r.location}\n" for r in LOG
)


def documented(recipe):
    """The sample message under the recipe's file, which the manual must show as it is shipped."""
    mapping = re.escape((MAPPINGS / f"{recipe}.yaml").read_text())
    return json.dumps(
        json.loads(re.search(f"```yaml\n{mapping}```\n\n```json\n(.*?)```", MANUAL.read_text(), re.S)[1])
    )


def use_mapping(sleet, mapping):
    path = MAPPINGS / f"{mapping}.yaml" if isinstance(mapping, str) else sleet.directory / "mapping.yaml"
    if not isinstance(mapping, str):
        path.write_text(yaml.safe_dump(mapping))
    sleet.env["SLEET_MAPPING"] = str(path)


def faults(outputs):
    return [a["deviceId"] for a in outputs.alerts if a["type"] == "SENSOR_FAULT"]


def send(deployment, *messages):
    producer = deployment.kafka.producer()
    for message in messages:
        producer.produce(deployment.input, **message)
    assert producer.flush() == 0


@pytest.mark.parametrize(
    ("recipe", "readings"),
    [
        ("rtl_433", [Reading("11524", PAST, 38.5)]),
        ("things-stack", [Reading("van-7", PAST + 123, 38.5)]),
        ("senml", [Reading("fridge-1:air", PAST - MINUTE, 4.5), Reading("fridge-1:air", PAST, 38.5)]),
    ],
)
def test_a_recipe_reads_its_documented_message(sleet, recipe, readings):
    use_mapping(sleet, recipe)
    assert_agrees(sleet.replay([documented(recipe)]), predict(readings))


def test_the_zigbee_recipe_reads_the_key_and_the_timestamp(deployment):
    use_mapping(deployment, "zigbee2mqtt")
    deployment.init(1)
    message = {"key": "zigbee2mqtt/fridge-1", "value": documented("zigbee2mqtt"), "timestamp": PAST}
    send(deployment, message, message | {"key": None}, message | {"key": "broken", "value": "{"})
    deployment.run_until_end()
    outputs = deployment.outputs()
    prediction = predict([Reading("zigbee2mqtt/fridge-1", PAST, 38.5)])
    prediction.rejects.update(missing_field=1, malformed=1)
    assert_agrees(outputs, prediction)
    assert faults(outputs) == ["broken"]


def test_senml_bases_hold_until_they_change(sleet):
    pack = [
        {"bn": "a/", "bt": PAST / 1000, "bu": "Cel", "bv": 30.1},
        {"n": "x", "v": 8.1},
        {"n": "door", "vb": True},
        {"bn": "b/", "bu": "K", "bv": 0, "n": "x", "t": 1.5, "v": 277.15},
        {"n": "y", "u": "Cel", "v": 5},
    ]
    readings = [Reading("a/x", PAST, 38.2), Reading("b/x", PAST + 1500, 4), Reading("b/y", PAST, 5)]
    outputs = sleet.replay(json.dumps(pack, indent=1).encode(), "--mapping", str(MAPPINGS / "senml.yaml"))
    assert_agrees(outputs, predict(readings))


def test_senml_guesses_no_unit_and_no_time(sleet):
    use_mapping(sleet, "senml")
    good = {"n": "a", "u": "Cel", "v": 4, "t": PAST // 1000}
    packs = [[good], [{"n": "battery", "v": 98, "t": PAST // 1000}], [good | {"t": -5}], good]
    assert sleet.replay(map(json.dumps, packs)).reject_reasons == [
        "unknown_unit",
        "missing_field",
        "malformed",
    ]


def test_senml_counts_a_relative_time_from_the_records(deployment):
    use_mapping(deployment, "senml")
    deployment.init(1)
    send(deployment, {"value": '[{"n": "a", "u": "Cel", "v": 40, "t": -5}]', "timestamp": PAST + 5 * SECOND})
    deployment.run_until_end()
    assert_agrees(deployment.outputs(), predict([Reading("a", PAST, 40)]))


def test_a_bad_reading_does_not_lose_the_others_of_its_message(sleet):
    use_mapping(sleet, {"each": "/data/probes", "fields": {"deviceId": "id", "location": "/site/name"}})
    probes = [
        {"id": "a", "temperature": 40},
        {"id": "b"},
        7,
        {"id": "c", "temperature": 4, "timestamp": PAST + 1},
    ]
    message = {"site": {"name": "Dock"}, "timestamp": PAST, "temperature": 55, "data": {"probes": probes}}
    process = sleet.run(
        "replay", sleet.topology, "-", stdin=json.dumps(message).encode() + b'\n{"id": "d"}\n'
    )
    outputs = Outputs.of_replay(process.stdout)
    prediction = predict(
        [Reading("a", PAST, 40, location="Dock"), Reading("c", PAST + 1, 4, location="Dock")]
    )
    prediction.rejects["missing_field"] = 2
    assert_agrees(outputs, prediction)
    assert [r.headers["sleet-detail"] for r in outputs.rejects] == [
        "2 bad readings, the first: element 2 of 4: temperature is absent",
        "/data/probes is absent",
    ]
    assert faults(outputs) == ["b", "d"]
    assert "2 readings accepted, 3 rejected, 1 alerting" in process.log


def test_a_huge_text_is_not_read_again_for_each_reading(sleet):
    good = {"deviceId": "a", "temperature": 4, "timestamp": PAST}
    messages = [{"location": " " * 500_000, "all": [{}] * 100_000}, {"all": [good]}]
    assert sleet.replay(messages, "--each", "all").reject_reasons == ["too_large"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("senml: true\nfeilds: {}\n", ':2: unknown key "feilds"'),
        ("senml: true\nfields: {deviceId: 'kafka:kye'}\n", ':2: fields: "kafka:kye" is not'),
        ("senml: true\ndefaults: {unit: X}\n", ":2: defaults: unit must be"),
        ("senml: true\neach: rows\n", ":2: give each or senml"),
    ],
)
def test_a_mistake_in_a_mapping_names_its_line(sleet, text, message):
    path = sleet.directory / "mapping.yaml"
    path.write_text(text)
    assert (
        f"{path}{message}"
        in sleet.run("check", sleet.topology, env={"SLEET_MAPPING": str(path)}, status=2).log
    )


def test_import_keys_by_device_and_lists_rejects(deployment):
    deployment.init()
    content = CSV.replace("deviceId", "Probe") + f"d0,{PAST},NA\nd0,{PAST},900\n"
    log = deployment.run(
        "import", deployment.topology, "-", "--field=deviceId=probe", stdin=content.encode()
    ).log
    assert "stdin:14: malformed" in log
    assert "stdin:15: out_of_range" in log
    assert f"12 readings accepted, 2 rejected, 8 alerting; 12 sent to {deployment.input}" in log

    imported = [(r.key, r.partition) for r in deployment.kafka.read(deployment.input)]
    deployment.produce(LOG)
    assert len(imported) == len(LOG)
    assert set(imported) == {(r.key, r.partition) for r in deployment.kafka.read(deployment.input)}


IN_THE_RECORD = {
    "each": "/a~1b/list",
    "fields": {
        "deviceId": "kafka:header:id",
        "timestamp": "kafka:timestamp",
        "temperature": "/t/0",
        "unit": "/t/1",
    },
    "defaults": {"unit": "F"},
}


@pytest.mark.parametrize(
    "mapping",
    ["senml", IN_THE_RECORD],
    ids=["senml", "in-the-record"],
)
def test_import_writes_what_the_topology_reads(deployment, mapping):
    use_mapping(deployment, mapping)
    deployment.init(1)
    (empty := deployment.directory / "plain.yaml").write_text("")
    deployment.run("import", deployment.topology, "-", "--mapping", empty, stdin=CSV.encode())
    deployment.run_until_end()
    assert_agrees(deployment.outputs(), predict(LOG))


def test_import_writes_avro_to_an_avro_input(deployment):
    bolts = yaml.safe_load(deployment.topology.read_text())["bolts"]
    deployment.override_topology({"bolts": [bolts[0] | {"format": "avro"}, *bolts[1:]]})
    deployment.init(1)
    deployment.run("import", deployment.topology, "-", stdin=CSV.encode())
    assert deployment.kafka.read(deployment.input)[0].value.startswith(b"\x04d0")
    deployment.run_until_end()
    assert_agrees(deployment.outputs(), predict(LOG))


def test_import_fails_when_kafka_does_not_take_the_readings(deployment):
    process = deployment.run("import", deployment.topology, "-", stdin=CSV.encode(), status=1)
    assert "`sleet init` creates it" in process.log
    deployment.kafka.create_topic(deployment.input, 1, {"max.message.bytes": "100"})
    process = deployment.run("import", deployment.topology, "-", stdin=CSV.encode(), status=1)
    assert "stopped with 0 sent" in process.log
    assert "too large" in process.log
