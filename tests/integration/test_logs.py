"""SLEET_LOG_FORMAT."""

import json
import os
import signal
from datetime import UTC, datetime

import pytest

JSON = {"SLEET_LOG_FORMAT": "json"}


def events(process):
    """Strictly: bytes that are not UTF-8 fail, and Unicode's line separators split."""
    return [json.loads(line) for line in (process.directory / "stderr").read_bytes().decode().splitlines()]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (b'a"b\\c', 'a"b\\c'),
        (b"a\n{}\x1b\xc2\x85\xe2\x80\xa8\xff", "a?{}????"),
        ("冷".encode() * 2000, "冷冷"),
        (b'"' * 4000, '""'),
    ],
    ids=["quotes", "controls", "cut", "long"],
)
def test_the_last_error_is_one_object_whatever_it_quotes(sleet, name, shown):
    [event] = events(sleet.run("run", os.fsdecode(name), status=2, env=JSON))
    assert event["level"] == "error"
    assert shown in event["message"]
    assert datetime.fromisoformat(event["time"]).tzinfo == UTC


def test_a_replica_without_servers_logs_only_json_to_its_last_words(sleet):
    replica = sleet.spawn("run", sleet.topology, env=JSON)
    replica.wait_for_log('"level":"warning"')
    replica.signal(signal.SIGALRM)  # What ends a stop that takes too long.
    replica.wait(1)
    assert "stopping without waiting" in "".join(event["message"] for event in events(replica))


def test_an_unknown_format_is_refused(sleet):
    log = sleet.run("check", sleet.topology, status=2, env={"SLEET_LOG_FORMAT": "xml"}).log
    assert log == 'sleet: SLEET_LOG_FORMAT: expected text or json, not "xml"\n'
