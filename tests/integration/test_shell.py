"""The shell bolt, with bolts written on pystorm."""

import json
import sys
from pathlib import Path

import pytest

from harness.waiting import wait_until

BOLTS = Path(__file__).parent / "bolts" / "pystorm_bolts.py"


def python(*arguments):
    return [sys.executable, str(BOLTS), *arguments]


def sink(source, topic="out", **wire):
    return {"id": topic, "type": "kafka_sink", "inputs": [{"from": source, **wire}], "topic": topic}


def write(sleet, name, after=None, settings=None, **options):
    shell = {"id": "py", "type": "shell", "inputs": [{"from": "lines"}], "command": python(name)}
    topology = {
        "name": "shell",
        "spouts": [{"id": "lines", "type": "list", "items": ["unused"]}],
        "bolts": [shell | {"outputs": ["line"]} | options, *(after or [sink("py")])],
    }
    path = sleet.directory / "shell.yaml"
    path.write_text(json.dumps(topology | (settings or {})))
    return path


class Replay:
    def __init__(self, sleet, topology, lines, status=0):
        text = "".join(line + "\n" for line in lines).encode()
        process = sleet.run("replay", topology, "-", stdin=text, status=status)
        self.log = process.log
        self.records = [json.loads(line) for line in process.stdout.split("\n")[:-1]]
        self.lines = [value["line"] for value in self.values("out")]
        rejects = [record for record in self.records if record["topic"] == "shell-rejects"]
        self.reasons = {record["value"]: record["headers"]["sleet-reason"] for record in rejects}
        self.details = {record["value"]: record["headers"]["sleet-detail"] for record in rejects}

    def values(self, topic):
        return [record["value"] for record in self.records if record["topic"] == topic]


def gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_text_passes_unchanged_and_in_order_though_every_pipe_fills(sleet):
    lines = ["end", 'a "quote" \\ °C 🧊', *(f"big {i} " + "x" * 100_000 for i in range(8))]
    lines += map(str, range(3000))
    assert Replay(sleet, write(sleet, "Obey"), lines).lines == lines


def test_the_child_learns_its_place_and_none_of_sleets_secrets(sleet):
    sleet.env["SENDGRID_API_KEY"] = "secret"
    topology = write(
        sleet,
        "Describe",
        command=python("Describe", "$HOME; *"),
        streams={"typed": {"flag": "bool", "whole": "int", "real": "float"}},
        conf={"size": 8, "zip": "01234", "version": "1.10", "nested": {"on": True, "list": [1.5, "a"]}},
        env={"MODE": "test"},
        after=[sink("py"), sink("py", "typed", stream="typed")],
    )
    replay = Replay(sleet, topology, ["hello"])
    seen = json.loads(replay.lines[0])
    context = seen["context"]
    tasks = {name: int(task) for task, name in context["task->component"].items()}

    assert seen["conf"]["topology.name"] == "shell"
    assert [seen["conf"][key] for key in ("size", "zip", "version")] == [8, "01234", "1.10"]
    assert seen["conf"]["nested"] == {"on": True, "list": [1.5, "a"]}
    assert (context["componentid"], context["taskid"]) == ("py", tasks["py"])
    assert context["source->stream->fields"] == {"lines": {"default": ["value"]}}
    assert context["source->stream->grouping"] == {"lines": {"default": {"type": "SHUFFLE"}}}
    assert context["stream->outputfields"] == {"default": ["line"], "typed": ["flag", "whole", "real"]}
    assert context["stream->target->grouping"]["typed"] == {"typed": {"type": "SHUFFLE"}}
    assert seen["tuple"] == ["lines", "default", tasks["lines"], {"value": "hello"}]
    assert seen["receivers"] == [tasks["typed"]]
    assert replay.values("typed") == [{"flag": True, "whole": 2**63 - 1, "real": 1.0}]

    assert seen["arguments"] == ["$HOME; *"]
    assert seen["environment"]["MODE"] == "test"
    assert not [name for name in seen["environment"] if name.startswith(("SLEET", "SENDGRID"))]
    assert seen["descriptors"] == ["0", "1", "2", "3"]  # The last is the listing's own.
    assert "warning py: two\n" in replay.log
    assert 'py: metrics {"seen": 7}' in replay.log


def test_only_the_tuple_at_fault_is_rejected_and_no_emit_is_doubled(sleet):
    reasons = {"die": "crashed", "babble": "crashed", "flood": "crashed", "raise": "failed", "fail": "failed"}
    reasons |= dict.fromkeys(["null", "two values", "stray stream"], "bad_emit")
    lines = ["die once"]
    for number, line in enumerate(reasons):
        lines += [line, f"a{number}", f"b{number}"]
    replay = Replay(sleet, write(sleet, "Obey", attempts=2), lines)
    assert replay.lines == [line for line in lines if line not in reasons]
    assert replay.reasons == reasons
    assert "exited with status 3" in replay.details["die"]
    assert "over 16 MiB" in replay.details["flood"]
    assert "ValueError: no such luck" in replay.details["raise"]
    assert 'null for field "line"' in replay.details["null"]


def test_a_child_that_hangs_is_replaced_along_with_its_own_children(sleet):
    lines = ["a", "hang once", "b"]
    replay = Replay(sleet, write(sleet, "Obey", timeout="2s"), lines)
    assert (replay.lines, replay.reasons) == (lines, {})
    assert "the child hung" in replay.log
    for pid in (sleet.directory / "pids").read_text().split():
        wait_until(lambda pid=pid: gone(pid), f"the end of process {pid}")


def test_a_child_dies_with_sleet(sleet):
    pids = sleet.directory / "pids"
    hang = f"import os, time; open({str(pids)!r}, 'w').write(f'{{os.getpid()}}\\n'); time.sleep(600)"
    sleet.env["TMPDIR"] = str(sleet.directory)
    process = sleet.spawn("replay", write(sleet, "", command=[sys.executable, "-c", hang]), "-", stdin=b"a\n")
    process.wait_until(lambda: pids.exists() and pids.read_text().endswith("\n"), "the child's start")
    process.kill()
    wait_until(lambda: gone(int(pids.read_text())), "the child's end")


def test_an_emit_may_follow_its_ack_and_a_forgotten_tuple_times_out_alone(sleet):
    topology = write(sleet, "AckFirst", settings={"message_timeout": "3s"})
    replay = Replay(sleet, topology, ["a", "forget", "b"])
    assert (replay.lines, replay.reasons) == (["a", "b"], {"forget": "timeout"})
    assert Replay(sleet, topology, ["a", "loose"]).lines == ["a", "loose"]


def test_a_batching_bolt_counts_each_tuple_once_through_crashes(sleet):
    topology = write(sleet, "Join", tick="20ms")
    lines = ["a", "b", "halfway", "c"]
    assert " ".join(Replay(sleet, topology, lines).lines).split() == lines

    replay = Replay(sleet, topology, ["a", "b", "c", "raise", "d"])
    assert " ".join(replay.lines).split() == ["a", "b", "c", "d"]
    assert replay.reasons == {"raise": "failed"}


def test_ticks_come_without_input(deployment):
    settings = {
        "name": deployment.topic("shell"),
        "kafka": {"brokers": "${SLEET_BROKERS}"},
        "redis": {"url": "${SLEET_REDIS_URL}"},
        "spouts": [{"id": "lines", "type": "kafka", "topic": deployment.input}],
    }
    ticks = deployment.topic("ticks")
    deployment.topology = write(deployment, "Ticker", [sink("py", ticks)], settings, tick="100ms")
    deployment.init(partitions=1)
    replica = deployment.start()
    replica.wait_until(lambda: len(deployment.kafka.read(ticks)) >= 2, "two ticks")
    replica.terminate()
    assert json.loads(deployment.kafka.read(ticks)[0].value) == {"line": "tick"}

    write(deployment, "Unready", [sink("py", ticks)], settings)
    assert "could not start" in deployment.run("run", deployment.topology, status=1).log


def second_shell(**wire):
    shell = {
        "id": "next",
        "type": "shell",
        "command": python("SayTask"),
        "outputs": ["line"],
        "parallelism": 3,
    }
    return [shell | {"inputs": [{"from": "py", **wire}]}, sink("next")]


def test_ticks_do_not_pile_up_before_a_slow_child(sleet):
    replay = Replay(sleet, write(sleet, "SlowTicker", tick="10ms"), "abc")
    assert (replay.lines, replay.reasons) == ([*"abc"], {})


def test_a_direct_emit_reaches_the_child_with_that_task_id(sleet):
    topology = write(sleet, "Direct", after=second_shell(grouping="direct"))
    pairs = [line.split() for line in Replay(sleet, topology, "012210").lines]
    assert [wanted for wanted, _ in pairs] == [reached for _, reached in pairs]
    assert len({reached for _, reached in pairs}) == 3


def test_a_fields_grouping_keeps_each_key_with_one_child(sleet):
    topology = write(sleet, "Obey", after=second_shell(grouping="fields", fields=["line"]))
    lines = Replay(sleet, topology, [f"key{i % 40}" for i in range(200)]).lines
    assert (len(lines), len(set(lines))) == (200, 40)
    assert len({line.split()[1] for line in lines}) > 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"command": ["./absent"]}, "cannot run ./absent: No such file"),
        ({"directory": "absent"}, "cannot enter"),
        ({"command": python("Unready")}, "RuntimeError: no model file"),
        ({"command": ["sleep", "600"], "start_timeout": "100ms"}, "start_timeout"),
    ],
)
def test_a_command_that_cannot_start_fails_and_rejects_nothing(sleet, options, cause):
    replay = Replay(sleet, write(sleet, "Obey", **options), ["a", "b"], status=1)
    assert replay.records == []
    assert "could not start" in replay.log.splitlines()[-1]
    assert cause in replay.log.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"command": "python3 bolt.py"}, "command must be a list"),
        ({"outputs": {"line": "strng"}}, '"string"'),
        ({"outputs": ["line", "line"]}, '"line"'),
        ({"streams": {"default": ["a"]}}, "under `outputs`"),
        ({"timeout": "1h"}, "2/3 of message_timeout"),
        ({"attempts": 0}, "attempts must be"),
    ],
)
def test_check_refuses_bad_options(sleet, options, cause):
    log = sleet.run("check", write(sleet, "Obey", **options), status=2).log
    assert "shell.yaml:1: " in log
    assert cause in log
