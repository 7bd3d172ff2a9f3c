"""One Sleet process: its output, signals and HTTP endpoints."""

import http.client
import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from harness.metrics import Metrics
from harness.waiting import PATIENCE_S, wait_until

T = TypeVar("T")

_LISTENING = r"http: listening on 127\.0\.0\.1:(\d+)\D"
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: ")


class Process:
    """Its three standard streams are files in `directory`, so it never blocks on a pipe."""

    def __init__(
        self, command: Sequence[str | Path], env: Mapping[str, str], directory: Path, stdin: bytes = b""
    ) -> None:
        self.command = [str(word) for word in command]
        self.directory = directory
        directory.mkdir(parents=True)
        (directory / "stdin").write_bytes(stdin)
        with (
            (directory / "stdin").open("rb") as source,
            (directory / "stdout").open("wb") as out,
            (directory / "stderr").open("wb") as err,
        ):
            # In a process group of its own, so that `close` also ends any child it leaves.
            self._popen = subprocess.Popen(
                self.command, env=env, cwd=directory, stdin=source, stdout=out, stderr=err, process_group=0
            )

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._popen.poll()

    @property
    def stdout(self) -> str:
        return (self.directory / "stdout").read_text(errors="replace")

    @property
    def log(self) -> str:
        return (self.directory / "stderr").read_text(errors="replace")

    def signal(self, number: int) -> None:
        self._popen.send_signal(number)

    def wait(self, status: int = 0, timeout: float = PATIENCE_S) -> None:
        """Waits for it to exit with this status and without a sanitizer report."""
        try:
            actual = self._popen.wait(timeout)
        except subprocess.TimeoutExpired:
            raise self._failure(f"still runs after {timeout:g} s") from None
        self.check_sanitizers()
        if actual != status:
            raise self._failure(f"exited with {actual}, not {status}")

    def terminate(self) -> None:
        """SIGTERM, expecting a clean exit."""
        self.signal(signal.SIGTERM)
        self.wait()

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.wait(-signal.SIGKILL)

    def close(self) -> None:
        if self.status is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._popen.wait()

    def check_sanitizers(self) -> None:
        log = self.log
        if report := _SANITIZER_REPORT.search(log):
            start = log.rfind("\n", 0, report.start()) + 1
            raise AssertionError(f"sanitizer report from {' '.join(self.command)}:\n{log[start:][:8000]}")

    def wait_until(self, condition: Callable[[], T | None], what: str, timeout: float = PATIENCE_S) -> T:
        """Like `waiting.wait_until`, but gives up when the process exits, and shows its log."""

        def checked() -> T | None:
            status = self.status
            value = condition()
            if not value and status is not None:
                raise self._failure(f"exited with {status} before {what}")
            return value

        try:
            return wait_until(checked, what, timeout)
        except TimeoutError as error:
            raise self._failure(str(error)) from None

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        return self.wait_until(lambda: re.search(pattern, self.log), f"a log line matching {pattern!r}")

    def get(self, path: str) -> tuple[int, str]:
        """An HTTP answer's status and body."""
        port = int(self.wait_for_log(_LISTENING)[1])
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
            try:
                connection.request("GET", path)
                response = connection.getresponse()
                return response.status, response.read().decode()
            except OSError as error:
                raise self._failure(f"GET {path}: {error}") from None

    def wait_ready(self) -> None:
        self.wait_until(lambda: self.get("/readyz")[0] == 200, "readiness")

    def metrics(self) -> Metrics:
        status, body = self.get("/metrics")
        if status != 200:
            raise self._failure(f"GET /metrics: {status} {body}")
        return Metrics(body)

    def _failure(self, what: str) -> AssertionError:
        return AssertionError(f"{' '.join(self.command)}: {what}\n--- end of its log ---\n{self.log[-4000:]}")
