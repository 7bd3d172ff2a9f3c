"""Secrets from files, and the file of Kafka properties."""

import pytest

from harness.paths import ROOT


def write(sleet, content, name="secret"):
    path = sleet.directory / name
    path.write_bytes(content)
    return str(path)


@pytest.mark.parametrize("content", [b"cold-", b"cold-\n", b"\xef\xbb\xbfcold- \r\n\r\n"])
def test_a_variable_comes_from_a_file_however_it_was_saved(sleet, content):
    sleet.env |= {"SLEET_PREFIX": "", "SLEET_PREFIX_FILE": write(sleet, content)}
    assert "topology cold-temperature is valid" in sleet.run("check", sleet.topology).stdout


def test_the_variable_itself_wins(sleet):
    sleet.env |= {"SLEET_PREFIX": "own-", "SLEET_PREFIX_FILE": "/missing"}
    assert "topology own-temperature is valid" in sleet.run("check", sleet.topology).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"\n", "is empty"),
        ("hunter2".encode("utf-16"), "UTF-8"),
        (b"hunter2" * 200_000, "over 1 MiB"),
    ],
    ids=["missing", "empty", "utf-16", "huge"],
)
def test_an_unusable_file_is_an_error_that_names_only_the_variable(sleet, content, cause):
    path = write(sleet, content) if content else "hunter2"
    log = sleet.run("check", sleet.topology, env={"SENDGRID_API_KEY_FILE": path}, status=2).log
    assert "SENDGRID_API_KEY_FILE" in log
    assert cause in log
    assert "hunter2" not in log


def test_commands_with_no_topology_read_files_too(sleet):
    for name in ("SLEET_BROKERS", "SLEET_REDIS_URL"):
        sleet.env[name + "_FILE"] = write(sleet, b"\0", name)
        sleet.env[name] = ""
    assert "SLEET_REDIS_URL_FILE" in sleet.run("list", status=2).log
    assert "SLEET_BROKERS_FILE" in sleet.run("tail", "topic", status=2).log


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"hunter2", "name=value"),
        (b"Hunter2+==", "name=value"),
        (b"sasl.pasword=hunter2", "sasl.pasword"),
        (b"sasl.password=${UNSET_PASSWORD}", "UNSET_PASSWORD is not set"),
        (b"enable.auto.commit=true", "guarantees"),
        (b"acks = 1", "guarantees"),
    ],
)
def test_a_bad_kafka_property_is_named_by_file_and_line(sleet, line, cause):
    path = write(sleet, b"\xef\xbb\xbf# Ours\r\n\r\n  security.protocol = ssl \r\n" + line + b"\r\n")
    log = sleet.run("check", sleet.topology, env={"SLEET_KAFKA_CONFIG": path}, status=2).log
    assert f"{path}:4: " in log
    assert cause in log
    assert "hunter2" not in log.lower()


def test_the_event_hubs_properties_are_valid(sleet):
    sleet.env["SLEET_KAFKA_CONFIG"] = str(ROOT / "topologies" / "event-hubs.properties")
    assert "EVENT_HUBS_CONNECTION_STRING is not set" in sleet.run("check", sleet.topology, status=2).log
    sleet.env["EVENT_HUBS_CONNECTION_STRING_FILE"] = write(
        sleet, b"Endpoint=sb://example.com/;SharedAccessKey=a=\n"
    )
    assert "is valid" in sleet.run("check", sleet.topology).stdout
