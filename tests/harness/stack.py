"""The Kafka and Redis that ops/stack runs."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from redis import Redis

from harness.paths import ROOT

Server = Literal["kafka", "redis"]


@dataclass(frozen=True)
class Stack:
    brokers: str
    redis_url: str

    def redis(self) -> Redis:
        return Redis.from_url(self.redis_url)


@dataclass(frozen=True)
class PrivateStack(Stack):
    """A stack nobody else uses, so its servers may be broken."""

    directory: Path

    def up(self) -> None:
        """Restarts whatever is down, with its ports and data."""
        _ops_stack(self.directory, "up")

    def stop(self, server: Server) -> None:
        _ops_stack(self.directory, "stop", server)

    def kill(self, server: Server) -> None:
        _ops_stack(self.directory, "kill", server)

    def pid(self, server: Server) -> int:
        return int((self.directory / f"{server}.pid").read_text())


def shared_stack() -> Stack:
    """The stack that the environment names. There is no default, so nothing runs on a server by accident."""
    try:
        return Stack(os.environ["SLEET_BROKERS"], os.environ["SLEET_REDIS_URL"])
    except KeyError as missing:
        raise RuntimeError(f'{missing} is not set; first run: eval "$(ops/stack up)"') from None


@contextmanager
def private_stack(directory: Path, settings: Mapping[str, str] | None = None) -> Iterator[PrivateStack]:
    """`settings` are variables of ops/stack, for the first start."""
    try:
        lines = _ops_stack(directory, "up", settings=settings).splitlines()
        exports = dict(line.removeprefix("export ").split("=", 1) for line in lines)
        yield PrivateStack(exports["SLEET_BROKERS"], exports["SLEET_REDIS_URL"], directory)
    finally:
        _ops_stack(directory, "down")


def _ops_stack(directory: Path, *verb: str, settings: Mapping[str, str] | None = None) -> str:
    env = {**os.environ, **(settings or {}), "SLEET_STACK_DIR": str(directory), "SLEET_STACK_FORM": "process"}
    return subprocess.check_output([ROOT / "ops" / "stack", *verb], env=env, text=True)
