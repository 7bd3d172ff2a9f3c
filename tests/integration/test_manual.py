"""The manual page and the shell completion."""

import os
import re
import shlex
import subprocess

import pytest

from harness.paths import ROOT, SLEET_BIN


def test_the_manual_holds_every_command_and_option_of_the_help(sleet):
    manual = sleet.run("--manual").stdout.replace("\\-", "-")
    sections = {text.split()[0]: text for text in manual.split("\n.SS sleet ")[1:]}
    assert [*sections] == re.findall(r"^  (\S+)", sleet.run("--help").stdout, re.MULTILINE)
    options = re.findall(r"^  (--\S+)", sleet.run("simulate", "--help").stdout, re.MULTILINE)
    assert "--devices" in options
    assert re.findall(r"^\.B (--\S+)", sections["simulate"], re.MULTILINE) == options


def test_a_staged_install_holds_the_manual_the_completion_and_the_unit(sleet, tmp_path):
    install = ["cmake", "--install", SLEET_BIN.parent, "--prefix", tmp_path / "usr"]
    subprocess.run(install, env=os.environ | {"DESTDIR": str(tmp_path / "stage")}, check=True)
    assert not (tmp_path / "usr").exists()
    [prefix] = (tmp_path / "stage").rglob("usr")
    assert (prefix / "share/man/man1/sleet.1").read_text() == sleet.run("--manual").stdout
    assert (prefix / "share/bash-completion/completions/sleet").is_file()
    assert (prefix / "lib/systemd/system/sleet@.service").is_file()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["sil"], ["silence", "silences"]),
        (["--v"], ["--version"]),
        (["run", "te"], ["temperature", "tests.yaml"]),
        (["run", "temperature", ""], ["--until-end", "--help"]),
        (["init", "--partitions", ""], []),
        (["init", "--partitions", "3", "hel"], ["hello"]),
        (["replay", "temperature", "te"], ["tests.yaml"]),
        (["replay", "temperature", "--field", "a", "=", "b", "my"], ["my readings.csv"]),
        (["replay", "--mapping", "te"], ["tests.yaml"]),
        (["frobnicate", ""], []),
    ],
)
def test_bash_completes(tmp_path, words, expected):
    (tmp_path / "tests.yaml").touch()
    (tmp_path / "my readings.csv").touch()
    script = f"""
        source {shlex.quote(str(ROOT / "ops/package/completion/sleet.bash"))}
        COMP_WORDS=(sleet "$@") COMP_CWORD=$#
        _sleet "$0" "${{!#}}"
        for word in "${{COMPREPLY[@]}}"; do echo "$word"; done"""
    printed = subprocess.check_output(["bash", "-c", script, SLEET_BIN, *words], cwd=tmp_path, text=True)
    assert printed.splitlines() == expected
