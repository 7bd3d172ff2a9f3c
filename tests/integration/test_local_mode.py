"""Topologies that run with no servers."""

import json

import pytest

from harness.reading import PAST

FAR_FUTURE = 4_700_000_000_000


def write(sleet, lines, bolts, more_spouts=(), **settings):
    source = sleet.directory / "input.txt"
    source.write_text("".join(f"{line}\n" for line in lines))
    spouts = [{"id": "lines", "type": "file", "path": str(source)}, *more_spouts]
    topology = sleet.directory / "local.yaml"
    topology.write_text(json.dumps({"name": "local", "spouts": spouts, "bolts": bolts, **settings}))
    return topology, source


def show(source):
    return {"id": f"show-{source}", "type": "log", "inputs": [{"from": source}]}


@pytest.mark.parametrize("command", ["run", "replay"])
@pytest.mark.parametrize("more_spouts", [[], [{"id": "other", "type": "numbers", "to": 1}]])
def test_a_file_s_windows_ignore_the_clock_and_all_close_at_its_end(sleet, command, more_spouts):
    window = {"time": "at", "size": "1m", "max_age": "1h"}
    bolts = [
        {"id": "parse", "type": "parse", "inputs": [{"from": "lines"}], "fields": {"at": "time"}},
        {"id": "window", "type": "window", "inputs": [{"from": "parse", "grouping": "global"}], **window},
        show("window"),
    ]
    lines = [json.dumps({"at": at}) for at in (PAST, FAR_FUTURE, PAST, PAST + 60_000)]
    topology, source = write(sleet, lines, bolts, more_spouts)
    finished = sleet.run(command, topology, *([source] if command == "replay" else []))
    printed = finished.log if command == "replay" else finished.stdout
    windows = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    assert [(each["count"], each["final"]) for each in windows] == [(2, True), (1, True), (1, True)]


def test_a_reject_names_its_spout_and_line(sleet):
    topology, _ = write(sleet, ["short", "x" * 5000], [show("lines")], max_record_bytes=2000)
    assert "rejected local-lines:2 as too_large" in sleet.run("run", topology).log


def test_check_refuses_a_direct_grouping_on_a_source_that_names_no_task(sleet):
    count = {"id": "count", "type": "count", "inputs": [{"from": "lines", "grouping": "direct"}]}
    topology, _ = write(sleet, [], [count])
    assert "names each tuple's task" in sleet.run("check", topology, status=2).log
