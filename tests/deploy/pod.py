"""Does a kubelet's part: runs a pod's container from the image, with its user, variables and volumes."""

import base64
import os
import secrets
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

from deploy.cluster import Namespace
from harness.process import Process
from harness.records import Json


def image_root() -> Path:
    return Path(os.environ["SLEET_IMAGE_ROOT"])


class Container(Process):
    """Process 1 of a read-only file system, with no privileges."""

    def __init__(
        self,
        command: Sequence[str],
        directory: Path,
        env: Mapping[str, str] | None = None,
        options: Sequence[str | Path] = ("--unshare-net", "--perms", "1777", "--tmpfs", "/tmp"),
        user: int = 65532,
    ) -> None:
        root: list[str | Path] = [
            "--ro-bind",
            image_root(),
            "/",
            "--dev",
            "/dev",
            "--proc",
            "/proc",
            "--chdir",
            "/",
        ]
        alone = ["--unshare-pid", "--as-pid-1", "--unshare-uts", "--hostname", f"pod-{secrets.token_hex(4)}"]
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "--no-new-privs"]
        super().__init__(
            ["bwrap", *root, *alone, *options, *become, *command],
            {"PATH": "/usr/bin", **(env or {})},
            directory,
        )

    def terminate(self) -> None:
        os.kill(int(Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text()), signal.SIGTERM)
        self.wait()


class Pod(Container):
    """It shares the host's network, so it listens on a free loopback port in place of its own address."""

    def __init__(self, namespace: Namespace, template: Json, directory: Path) -> None:
        self._namespace = namespace
        self._volumes = directory / "volumes"
        self._spec = namespace.create(
            "pods", {"metadata": {"generateName": "pod-"}, "spec": template["spec"]}
        )["spec"]
        [self.container] = self._spec["containers"]
        self.refresh_volumes()

        mounts: list[str | Path] = []
        for mount in self.container["volumeMounts"]:
            assert "subPath" not in mount
            (image_root() / mount["mountPath"].lstrip("/")).mkdir(parents=True, exist_ok=True)
            mounts += [
                "--ro-bind" if mount.get("readOnly") else "--bind",
                self._volumes / mount["name"],
                mount["mountPath"],
            ]
        env: dict[str, str] = {}
        for source in self.container.get("envFrom", []):
            env |= self._secret(source["secretRef"]["name"])
        env |= {entry["name"]: entry["value"].replace("$$", "$") for entry in self.container["env"]}
        env["SLEET_HTTP"] = "127.0.0.1:0"
        user = self._spec["securityContext"]["runAsUser"]
        super().__init__(["sleet", *self.container["args"]], directory / "process", env, mounts, user)

    def probe(self, kind: str) -> int:
        return self.get(self.container[f"{kind}Probe"]["httpGet"]["path"])[0]

    def refresh_volumes(self) -> None:
        for volume in self._spec["volumes"]:
            folder = self._volumes / volume["name"]
            folder.mkdir(parents=True, exist_ok=True)
            if source := volume.get("configMap"):
                self._project(
                    folder, self._namespace.get(f"configmaps/{source['name']}")["data"], source["defaultMode"]
                )
            elif source := volume.get("secret"):
                self._project(folder, self._secret(source["secretName"]), source["defaultMode"])
            else:
                folder.chmod(0o777)

    def _secret(self, name: str) -> dict[str, str]:
        data = self._namespace.get(f"secrets/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def _project(self, folder: Path, files: Mapping[str, str], mode: int) -> None:
        """As a kubelet does: each file is a link through ..data, which is swapped."""
        version = folder / f"..{secrets.token_hex(4)}"
        version.mkdir()
        for name, text in files.items():
            (version / name).write_text(text)
            (version / name).chmod(mode)
            os.chown(version / name, 0, self._spec["securityContext"]["fsGroup"])
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(f"..data/{name}")
        (folder / "..next").symlink_to(version.name)
        (folder / "..next").replace(folder / "..data")
