"""The Avro schemas describe the records that really go in and out."""

import pytest
from fastavro.schema import load_schema
from fastavro.validation import validate_many

from harness.fleet import fleet
from harness.paths import ROOT

READINGS = fleet(3, devices=10)


def schema(name):
    return load_schema(ROOT / "schemas" / f"{name}.avsc")


def field_names(name):
    return {field["name"] for field in schema(name)["fields"]}


def test_the_reading_schema_fits_readings():
    assert field_names("reading") == {
        "deviceId",
        "temperature",
        "timestamp",
        "unit",
        "location",
        "sensorType",
    }
    bare = {"deviceId": "a", "temperature": 1.5, "timestamp": 1}
    usual = [reading.json() for reading in READINGS if reading.unit in ("Celsius", "Fahrenheit", "Kelvin")]
    assert validate_many([bare, *usual], schema("reading"))


@pytest.mark.parametrize("name", ["alert", "average"])
def test_an_output_schema_fits_real_output(sleet, name):
    outputs = sleet.replay(READINGS)
    records = {"alert": outputs.alerts, "average": outputs.averages}[name]
    assert {frozenset(record) for record in records} == {frozenset(field_names(name))}
    assert validate_many(records, schema(name))
