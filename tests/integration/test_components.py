"""`sleet components`, `sleet graph`, the log bolt and the reference page."""

import json
import re

import pytest

from harness.paths import ROOT

REFERENCE = ROOT / "docs" / "components.md"


def described(sleet, *topology):
    printed = sleet.run("components", *topology, "--format", "json").stdout
    return {each["name"]: each for each in map(json.loads, printed.splitlines())}


def write(sleet, text):
    path = sleet.directory / "topology.yaml"
    path.write_text(text)
    return path


def documented_default(option):
    if option["required"]:
        return "required"
    return f"`{option['default']}`" if option["default"] else "none"


def test_the_reference_keeps_in_step_with_the_tables(sleet):
    page = REFERENCE.read_text()
    sections = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", page, re.M | re.S))
    elsewhere = dict(re.findall(r"^\| \[`(\w+)`\]\(([\w-]+\.md)", page, re.M))
    types = described(sleet)
    assert sorted([*sections, *elsewhere]) == sorted(types)
    for name, section in sections.items():
        table = re.search(r"^\| Option .*?\n\n", section + "\n", re.M | re.S)[0]
        rows = re.findall(r"^\| `(\w+)` \| (.*?) \|", table, re.M)
        assert rows == [(each["name"], documented_default(each)) for each in types[name]["options"]], name
        for field in types[name]["fields"] or []:
            assert f"`{field['name']}`" in section, name
    for name, other in elsewhere.items():
        assert (REFERENCE.parent / other).exists(), name


def test_components_lists_options_and_fields(sleet):
    types = described(sleet)
    assert types["numbers"]["kind"] == "spout"
    assert types["numbers"]["fields"] == [{"name": "number", "type": "int"}]
    assert types["count"]["state"]
    text = sleet.run("components").stdout
    assert re.findall(r"^(\w+) \(", text, re.M) == list(types)
    assert re.search(r"step +int +What is added .* Default: 1\.", text)
    assert "Stream default: value (string), line (int)" in text


def test_a_topology_adds_the_types_of_its_plugins(sleet):
    with_plugin = described(sleet, ROOT / "topologies" / "primes.yaml")
    assert with_plugin.keys() - described(sleet).keys() == {"primality"}


DRAWN = """
name: drawn
spouts: [{id: end, type: kafka, topic: in}]
bolts:
  - {id: read, type: parse, inputs: [{from: end}], fields: {'a"]<b>\\': string}}
  - {id: few, type: filter, inputs: [{from: read}], where: {field: 'a"]<b>\\', equals: x}}
  - id: send
    type: kafka_sink
    inputs: [{from: few, stream: unmatched, grouping: fields, fields: ['a"]<b>\\']}]
    topic: out
"""


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        (
            "mermaid",
            [
                "flowchart LR",
                'c0(["end<br>kafka"])',
                'c2 -->|"unmatched<br>fields: a#34;]#60;b#62;#92;"| c3',
                'o1[("out")]',
                "i0 --> c0",
                "c3 --> o1",
            ],
        ),
        (
            "dot",
            [
                "digraph topology {",
                'c0 [shape=ellipse, label="end\\nkafka"]',
                'c2 -> c3 [label="unmatched\\nfields: a&#34;]&#60;b&#62;\\\\"]',
                "c3 -> o1",
                "}",
            ],
        ),
    ],
)
def test_a_graph_shows_the_wiring_and_keeps_names_as_text(sleet, form, lines):
    printed = sleet.run("graph", write(sleet, DRAWN), "--format", form).stdout
    assert set(lines) <= {line.strip() for line in printed.splitlines()}


def test_hello_runs_with_no_servers(sleet, outside_calls):
    printed = sleet.run("run", ROOT / "topologies" / "hello.yaml").stdout
    assert printed == "Hello, world!\nThis is Sleet.\nGoodbye.\n"
    assert not outside_calls()


def test_a_logged_tuple_cannot_steer_the_terminal(sleet):
    path = write(
        sleet,
        """
name: logged
spouts: [{id: in, type: kafka, topic: in}]
bolts:
  - {id: plain, type: log, inputs: [{from: in}], field: value}
  - {id: whole, type: log, inputs: [{from: in}]}
""",
    )
    text = "é\x1b[2J\r\x7f\x9b\u202e"
    process = sleet.run("replay", path, "-", stdin=text.encode() + b"\xff\n")
    plain, whole = process.log.splitlines()[:2]
    assert process.stdout == ""
    assert plain == "é\\u001b[2J\\u000d\\u007f\\u009b\\u202e\ufffd"
    assert whole.isprintable()
    assert json.loads(whole)["value"] == text + "\ufffd"


def test_a_file_s_lines_are_numbered_from_one(sleet):
    (sleet.directory / "lines.txt").write_bytes(b"\xef\xbb\xbfone\r\n\r\nthree")
    path = write(
        sleet,
        "name: lines\n"
        "spouts: [{id: in, type: file, path: ../lines.txt}]\n"
        "bolts: [{id: out, type: log, inputs: [{from: in}]}]\n",
    )
    printed = sleet.run("run", path).stdout
    assert printed == '{"value":"one","line":1}\n{"value":"three","line":3}\n'
