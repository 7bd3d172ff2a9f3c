"""The `sleet` command, cut off from the caller's own settings and from every default address."""

import json
import os
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from harness.paths import SLEET_BIN, TEMPERATURE_TOPOLOGY
from harness.process import Process
from harness.reading import Reading
from harness.records import Json, Outputs
from harness.topology import write_variant
from harness.waiting import PATIENCE_S

Line = Reading | Json | str | bytes


def encode(line: Line) -> bytes:
    if isinstance(line, Reading):
        line = line.json()
    if isinstance(line, dict):
        line = json.dumps(line, ensure_ascii=False)
    return line.encode() if isinstance(line, str) else line


def json_lines(lines: Iterable[Line]) -> bytes:
    return b"".join(encode(line) + b"\n" for line in lines)


class Sleet:
    """A context manager: leaving it ends every process it started, and fails on any sanitizer report.

    `env` and `topology` apply to processes started after they are changed.
    """

    def __init__(self, directory: Path, binary: Path = SLEET_BIN) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory.resolve()
        self.binary = binary
        self.topology = TEMPERATURE_TOPOLOGY
        self.processes: list[Process] = []
        # Bound but not listening: it refuses connections, and nobody else can take the port.
        self._dead_end = socket.socket()
        self._dead_end.bind(("127.0.0.1", 0))
        self.dead_address = f"127.0.0.1:{self._dead_end.getsockname()[1]}"
        self.env = {name: value for name, value in os.environ.items() if _may_inherit(name)} | {
            "SLEET_BROKERS": self.dead_address,
            "SLEET_REDIS_URL": f"redis://{self.dead_address}",
            "SLEET_HTTP": "127.0.0.1:0",
            "SENDGRID_BASE_URL": f"http://{self.dead_address}",
            "TWILIO_BASE_URL": f"http://{self.dead_address}",
            "SES_BASE_URL": f"http://{self.dead_address}",
            "FCM_BASE_URL": f"http://{self.dead_address}",
            "PAGERDUTY_BASE_URL": f"http://{self.dead_address}",
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.close()
        self._dead_end.close()
        for process in self.processes:
            process.check_sanitizers()

    def override_topology(self, overrides: Mapping[str, Any]) -> None:
        self.topology = write_variant(self.directory / "topology.yaml", overrides, self.topology)

    def use_rules(self, text: str) -> None:
        path = self.directory / "rules.yaml"
        path.write_text(text)
        self.env["SLEET_RULES"] = str(path)

    def spawn(self, *args: str | Path, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> Process:
        directory = self.directory / f"process-{len(self.processes) + 1}"
        self.processes.append(Process([self.binary, *args], {**self.env, **(env or {})}, directory, stdin))
        return self.processes[-1]

    def run(
        self,
        *args: str | Path,
        status: int = 0,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        timeout: float = PATIENCE_S,
    ) -> Process:
        """Runs one command to its end, which must come with `status`."""
        process = self.spawn(*args, env=env, stdin=stdin)
        process.wait(status, timeout)
        return process

    def replay(self, lines: Iterable[Line] | bytes, *options: str) -> Outputs:
        """Replays a file of these lines, or of exactly these bytes."""
        path = self.directory / "readings.jsonl"
        path.write_bytes(lines if isinstance(lines, bytes) else json_lines(lines))
        printed = self.run("replay", self.topology, path, *options).stdout
        return Outputs.of_replay(printed, self.env.get("SLEET_PREFIX", ""))


def _may_inherit(name: str) -> bool:
    accounts = ("SLEET_", "SENDGRID_", "TWILIO_", "SES_", "AWS_", "FCM_", "SLACK_", "PAGERDUTY_", "PG")
    return not name.startswith(accounts) and not name.lower().endswith("_proxy")
