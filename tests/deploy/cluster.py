"""A Kubernetes API server with its etcd, on loopback. It has no node and no controller."""

import json
import os
import secrets
import socket
import ssl
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from harness.paths import ROOT
from harness.process import Process
from harness.records import Json

CHART = ROOT / "ops" / "helm" / "sleet"


def helm(*args: str | Path, values: Json, kubeconfig: str | Path = os.devnull) -> str:
    """A failure raises ValueError with Helm's words."""
    command = ["helm", "--kubeconfig", kubeconfig, *args, CHART, "--values", "-"]
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home}
        done = subprocess.run(command, input=json.dumps(values), env=env, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stdout + done.stderr)
    return done.stdout


class Cluster:
    def __init__(self, directory: Path, port: int) -> None:
        self.url = f"https://127.0.0.1:{port}"
        self.token = secrets.token_hex()
        self.certificate = directory / "apiserver.crt"
        self.kubeconfig = directory / "kubeconfig"
        server = {"server": self.url, "certificate-authority": str(self.certificate)}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(config))

    def request(self, path: str, body: Json | None = None) -> Any:
        """A GET, or with a body a POST."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            self.url + path, json.dumps(body).encode() if body else None, headers
        )
        with urllib.request.urlopen(
            request, context=ssl.create_default_context(cafile=self.certificate)
        ) as answer:
            return json.load(answer)

    def answers(self) -> bool:
        with suppress(OSError):
            return bool(self.request("/api/v1/namespaces/default"))
        return False


class Namespace:
    """One that enforces the restricted Pod Security Standard."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.name = f"t{secrets.token_hex(5)}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        cluster.request("/api/v1/namespaces", {"metadata": {"name": self.name, "labels": labels}})
        self.create("serviceaccounts", {"metadata": {"name": "default"}})

    def create(self, kind: str, body: Json) -> Any:
        return self.cluster.request(f"/api/v1/namespaces/{self.name}/{kind}?fieldValidation=Strict", body)

    def get(self, path: str, api: str = "api/v1") -> Any:
        return self.cluster.request(f"/{api}/namespaces/{self.name}/{path}")

    def install(self, values: Json) -> None:
        options = ["--install", "--namespace", self.name]
        helm("upgrade", *options, "sleet", values=values, kubeconfig=self.cluster.kubeconfig)


@contextmanager
def running_cluster(directory: Path) -> Iterator[Cluster]:
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        port, client, peer = (listener.getsockname()[1] for listener in listeners)
    cluster = Cluster(directory, port)
    key, tokens = directory / "accounts.key", directory / "tokens.csv"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True)
    tokens.write_text(f"{cluster.token},test,test,system:masters\n")
    etcd = [
        "etcd",
        f"--listen-client-urls=http://127.0.0.1:{client}",
        f"--advertise-client-urls=http://127.0.0.1:{client}",
        f"--listen-peer-urls=http://127.0.0.1:{peer}",
    ]
    api = [
        "kube-apiserver",
        f"--etcd-servers=http://127.0.0.1:{client}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--cert-dir={directory}",
        f"--token-auth-file={tokens}",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://example.com",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=192.0.2.0/24",
    ]
    env = {"PATH": os.environ["PATH"]}
    with (
        closing(Process(etcd, env, directory / "etcd")),
        closing(Process(api, env, directory / "api")) as server,
    ):
        server.wait_until(cluster.answers, "the API server")
        yield cluster
