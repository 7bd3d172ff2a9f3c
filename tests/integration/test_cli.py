"""Help, wrong usage, and `sleet check`."""

import re

import pytest

from harness.paths import ROOT, TEMPERATURE_TOPOLOGY

OPTIONS = {
    "demo": ["--duration"],
    "init": ["TOPOLOGY", "--partitions"],
    "run": ["TOPOLOGY", "--until-end"],
    "replay": ["TOPOLOGY", "FILE", "--field", "--default"],
    "check": ["TOPOLOGY"],
    "simulate": ["TOPOLOGY", "--devices", "--rate", "--count", "--duration"],
}


def assert_names_place(log, path, line):
    assert re.search(rf"{re.escape(path.name)}(:|,? line ){line}\b", log), log


def test_help_lists_every_command(sleet):
    assert OPTIONS.keys() <= set(sleet.run("--help").stdout.split())


@pytest.mark.parametrize("command", OPTIONS)
def test_help_of_a_command_lists_its_options(sleet, command):
    text = sleet.run(command, "--help").stdout
    assert [word for word in [f"sleet {command}", *OPTIONS[command]] if word not in text] == []


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["frobnicate"], "frobnicate"),
        (["run"], "TOPOLOGY"),
        (["replay", TEMPERATURE_TOPOLOGY], "FILE"),
        (["run", TEMPERATURE_TOPOLOGY, "--until-ever"], "--until-ever"),
        (["init", TEMPERATURE_TOPOLOGY, "--partitions", "0"], "--partitions"),
        (["simulate", TEMPERATURE_TOPOLOGY, "--devices", "many"], "--devices"),
        (["demo", "--duration", "soon"], "--duration"),
        (["check", "absent.yaml"], "absent.yaml"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_cause(sleet, args, named):
    process = sleet.run(*args, status=2)
    assert named in process.log
    assert process.stdout == ""


@pytest.mark.parametrize("path", sorted((ROOT / "topologies").glob("*.yaml")), ids=lambda path: path.stem)
def test_check_accepts_the_topologies_shipped(sleet, path):
    assert sleet.run("check", path).status == 0


def test_check_accepts_bom_and_crlf(sleet, tmp_path):
    path = tmp_path / "saved.yaml"
    path.write_text(TEMPERATURE_TOPOLOGY.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert sleet.run("check", path).status == 0


@pytest.mark.parametrize(
    ("good", "bad", "named"),
    [
        ("workers:", "wokers:", "wokers"),
        (":-exactly_once", ":-twice", "twice"),
        ("type: temperature_alert", "type: temperature_alarm", "temperature_alarm"),
        ("history: 30d", "histroy: 30d", "histroy"),
        ("history: 30d", "history: ages", "ages"),
        ("from: validate", "from: nowhere", "nowhere"),
        ("fields: [deviceId]", "fields: [serial]", "serial"),
        ("grouping: shuffle", "grouping: sideways", "sideways"),
        ("history: 30d", "history: @30d", "character"),
        ("  brokers:", "  properties: {no.such.property: 1}\n  brokers:", "no.such.property"),
    ],
)
def test_check_names_file_line_and_cause(sleet, tmp_path, good, bad, named):
    text = TEMPERATURE_TOPOLOGY.read_text()
    path = tmp_path / "broken.yaml"
    path.write_text(text.replace(good, bad, 1))
    log = sleet.run("check", path, status=2).log
    assert_names_place(log, path, text.count("\n", 0, text.index(good)) + 1)
    assert named in log


@pytest.mark.parametrize(("setting", "named"), [("hihg: 8", "hihg"), ("high: warm", "warm")])
def test_check_reads_the_rules_file(sleet, setting, named):
    sleet.use_rules(f"defaults:\n  cooldown: 1m\n  {setting}\n")
    log = sleet.run("check", sleet.topology, status=2).log
    assert_names_place(log, sleet.directory / "rules.yaml", 3)
    assert named in log


def test_check_judges_what_the_environment_substitutes(sleet):
    assert "plenty" in sleet.run("check", sleet.topology, env={"SLEET_WORKERS": "plenty"}, status=2).log
