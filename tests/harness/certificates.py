"""Throw-away certificates."""

import subprocess
from pathlib import Path


class Authority:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True)
        self._directory = directory
        self.file = self._make("authority")

    def issue(self, name: str, host: str = "IP:127.0.0.1") -> Path:
        """One PEM file with a key and its certificate."""
        extensions = ["-addext", f"subjectAltName={host}", "-addext", "basicConstraints=CA:FALSE"]
        return self._make(name, "-CA", self.file, "-CAkey", self.file, *extensions)

    def _make(self, name: str, *options: str | Path) -> Path:
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-noenc",
        ]
        command += ["-subj", f"/CN={name}", "-keyout", "-", *map(str, options)]
        path = self._directory / f"{name}.pem"
        path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
        return path
