"""Redis servers behind TLS and ACLs: alone, watched by Sentinel, or as a cluster."""

import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import redis

from harness.certificates import Authority
from harness.ports import reserve_port
from harness.waiting import wait_until

SLOTS = 16384
MASTER = "main"
_OPERATOR_PASSWORD = "operator"


class Server:
    """`ask` is the operator's own way in."""

    def __init__(self, process: subprocess.Popen[bytes], port: int, client: redis.Redis) -> None:
        self.process, self.port, self._client = process, port, client
        self.address = f"127.0.0.1:{port}"

    def ask(self, *words: object) -> Any:
        return self._client.execute_command(*words)  # type: ignore[no-untyped-call]

    def answers(self) -> bool:
        with suppress(redis.ConnectionError):
            return bool(self.ask("PING"))
        return False

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class SecuredRedis(ExitStack):
    """Its servers speak only TLS and want a client certificate. Leaving it ends them."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.authority = Authority(directory)
        self.certificate = self.authority.issue("redis")
        self._directory = directory

    def start(self, *settings: str, certificate: Path | None = None, sentinel: bool = False) -> Server:
        port = reserve_port(self)
        home = self._directory / str(port)
        home.mkdir()
        own = certificate or self.certificate
        lines = ["bind 127.0.0.1", "port 0", f"tls-port {port}", f"tls-ca-cert-file {self.authority.file}"]
        lines += [f"tls-cert-file {own}", f"tls-key-file {own}", "tls-replication yes"]
        lines += [f"requirepass {_OPERATOR_PASSWORD}", *settings]
        if not sentinel:
            lines += [f"masterauth {_OPERATOR_PASSWORD}", 'save ""', "repl-diskless-sync-delay 0"]
        (home / "redis.conf").write_text("\n".join(lines) + "\n")
        command = ["redis-server", "redis.conf", "--logfile", "redis.log", *["--sentinel"] * sentinel]
        client = redis.Redis(
            "localhost" if certificate else "127.0.0.1",
            port,
            password=_OPERATOR_PASSWORD,
            decode_responses=True,
            protocol=2,
            ssl=True,
            ssl_ca_certs=str(self.authority.file),
            ssl_certfile=str(self.certificate),
        )
        client.response_callbacks.clear()
        server = Server(subprocess.Popen(command, cwd=home), port, self.enter_context(client))
        self.callback(server.kill)
        wait_until(server.answers, f"Redis; see {home}")
        return server

    def start_replica(self, master: Server) -> Server:
        replica = self.start(f"replicaof 127.0.0.1 {master.port}")
        await_replication(replica)
        return replica

    def start_sentinel(self, master: Server) -> Server:
        sentinel = self.start(
            f"sentinel monitor {MASTER} 127.0.0.1 {master.port} 1",
            f"sentinel auth-pass {MASTER} {_OPERATOR_PASSWORD}",
            f"sentinel down-after-milliseconds {MASTER} 3000",
            f"sentinel failover-timeout {MASTER} 10000",
            sentinel=True,
        )
        wait_until(lambda: sentinel.ask("SENTINEL", "REPLICAS", MASTER), "Sentinel to find the replica")
        return sentinel

    def start_cluster(self, masters: int) -> list[Server]:
        """The masters, then a replica of the first. It fails over only when told to."""
        buses = [reserve_port(self) for _ in range(masters + 1)]
        settings = ["cluster-enabled yes", "tls-cluster yes", "cluster-require-full-coverage no"]
        nodes = [self.start(*settings, f"cluster-port {bus}") for bus in buses]
        for number, node in enumerate(nodes):
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for number, node in enumerate(nodes[:masters]):
            node.ask(
                "CLUSTER", "ADDSLOTSRANGE", SLOTS * number // masters, SLOTS * (number + 1) // masters - 1
            )
            for other, bus in zip(nodes[number + 1 :], buses[number + 1 :], strict=True):
                node.ask("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
        wait_until(
            lambda: all(len(n.ask("CLUSTER", "SLOTS")) == masters for n in nodes), "the slots to spread"
        )
        nodes[-1].ask("CLUSTER", "REPLICATE", nodes[0].ask("CLUSTER", "MYID"))
        await_replication(nodes[-1])
        wait_until(lambda: all("state:ok" in n.ask("CLUSTER", "INFO") for n in nodes), "the cluster to be up")
        return nodes

    def move_keys(self, source: Server, target: Server, *keys: str) -> None:
        source.ask(
            "MIGRATE", "127.0.0.1", target.port, "", 0, 30000, "AUTH", _OPERATOR_PASSWORD, "KEYS", *keys
        )


def await_replication(replica: Server) -> None:
    wait_until(lambda: replica.ask("ROLE")[3] == "connected", "the replica to connect")
