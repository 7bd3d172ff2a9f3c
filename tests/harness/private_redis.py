"""A redis-server of one test's own, far cheaper than a private stack."""

import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from redis import Redis

from harness.ports import reserve_port
from harness.waiting import wait_until


class PrivateRedis:
    """Its address refuses connections until `start`, and stays reserved while it is down."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True)
        self._directory = directory
        self._process: subprocess.Popen[bytes] | None = None
        self._reservation = ExitStack()
        self.port = reserve_port(self._reservation)
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"redis://{self.address}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._reservation.close()

    def start(self, *options: str) -> None:
        """Every write that it has answered survives `kill`."""
        log = self._directory / "redis.log"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command += ["--appendonly", "yes", "--appendfsync", "no", *options]
        with log.open("wb") as out:
            self._process = subprocess.Popen(command, cwd=self._directory, stdout=out, stderr=out)
        wait_until(lambda: "Ready to accept connections" in log.read_text(), f"Redis; see {log}")

    def signal(self, number: int) -> None:
        assert self._process is not None
        self._process.send_signal(number)

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def client(self) -> Redis:
        return Redis.from_url(self.url)
