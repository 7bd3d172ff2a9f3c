"""A PostgreSQL server of one's own, on loopback."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from harness.ports import reserve_port
from harness.waiting import PATIENCE_S, wait_until

PASSWORD = "s3cret/p@ss word%"


def _program(name: str) -> Path:
    installed = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    return max(installed, key=lambda path: int(path.parts[-3]))


class PrivatePostgres:
    """It runs from entering to leaving. Its port stays reserved while it is down."""

    def __init__(self, *, durable: bool = False) -> None:
        # PostgreSQL refuses to run as root, and no other user can enter root's test folders.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._directory = Path(tempfile.mkdtemp(prefix="sleet-postgres-"))
        self._durable = durable
        self._process: subprocess.Popen[bytes] | None = None
        self._reservation = ExitStack()
        self.port = reserve_port(self._reservation)

    def __enter__(self) -> Self:
        (self._directory / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._directory, self._user)
        options = ["--username=sleet", "--pwfile=password", "--auth=password", "--encoding=UTF8"]
        command = [str(_program("initdb")), *options, "--locale=C", "--no-sync", "data"]
        subprocess.run(command, cwd=self._directory, user=self._user, check=True, stdout=subprocess.DEVNULL)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        self._reservation.close()
        shutil.rmtree(self._directory)

    @property
    def url(self) -> str:
        return f"postgresql://sleet:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/postgres"

    def start(self) -> None:
        """Every commit survives `crash`."""
        log = self._directory / "log"
        command = [str(_program("postgres")), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command += [] if self._durable else ["-F"]
        with log.open("wb") as out:
            self._process = subprocess.Popen(
                command, cwd=self._directory, user=self._user, stdout=out, stderr=out
            )
        wait_until(lambda: "ready to accept connections" in log.read_text(), f"PostgreSQL; see {log}")

    def crash(self) -> None:
        """Ends it at once, with no checkpoint, so that it must recover."""
        if self._process is not None:
            with suppress(ProcessLookupError):
                self._process.send_signal(signal.SIGQUIT)
            self._process.wait(PATIENCE_S)

    def run(self, *commands: str) -> str:
        """SQL or psql's own commands. Returns what they print."""
        command = [str(_program("psql")), "-XAtq", "-v", "ON_ERROR_STOP=1", self.url]
        command += [f"--command={text}" for text in commands]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def query(self, sql: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(
            self.run(f"SELECT coalesce(json_agg(q), '[]') FROM ({sql}) q")
        )
        return rows
