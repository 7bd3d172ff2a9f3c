"""The image, which is the .deb as apt installs it on a clean Debian with no checkout."""

import json
import os
import subprocess
from contextlib import closing

import pytest
import yaml

from deploy.cluster import CHART
from deploy.pod import Container, image_root
from harness.paths import ROOT


@pytest.fixture
def inside(tmp_path_factory):
    def run(*command, env=None):
        with closing(Container(command, tmp_path_factory.mktemp("run") / "process", env)) as container:
            container.wait()
            return container.stdout

    return run


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_chart_names_this_version(inside):
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert inside("sleet", "--version").split()[1] == chart["appVersion"]


def test_the_demo_runs(inside):
    assert "FIRING" in inside("sleet", "demo", "--duration", "15s")


def test_topologies_plug_ins_and_time_zones_are_found(inside):
    printed = inside("sh", "-c", "seq 10 | sleet replay primes -")
    assert [json.loads(line)["value"]["number"] for line in printed.splitlines()] == [2, 3, 5, 7]
    assert "is valid" in inside("sleet", "check", "temperature", env={"SLEET_TIMEZONE": "Europe/Berlin"})


def test_probes_and_prometheus_need_no_token_but_the_api_does(inside):
    script = """
        sleet run temperature &
        for path in healthz readyz metrics api/devices; do
            until exec 3<>/dev/tcp/127.0.0.1/8080; do sleep 0.1; done
            printf 'GET /%s HTTP/1.0\\r\\nHost: 192.0.2.7:8080\\r\\n\\r\\n' $path >&3
            head -n 1 <&3 | cut -d ' ' -f 2
        done"""
    statuses = inside("bash", "-c", script, env={"SLEET_HTTP": "0.0.0.0:8080"})
    assert statuses.split() == ["200", "503", "200", "401"]


def test_the_manual_renders_without_warnings():
    page = image_root() / "usr/share/man/man1/sleet.1"
    assert "sleet init TOPOLOGY [OPTIONS]" in output("man", "--warnings", "--local-file", page)


@pytest.fixture
def shell_env(tmp_path):
    """The image's program is the `sleet` of a shell on this host."""
    launcher = tmp_path / "sleet"
    launcher.write_text(
        f'#!/bin/sh\nexec bwrap --ro-bind "{image_root()}" / --proc /proc /usr/bin/sleet "$@"\n'
    )
    launcher.chmod(0o755)
    return {"PATH": f"{tmp_path}:/usr/bin", "HOME": str(tmp_path), "TERM": "dumb"}


def test_fish_completes(shell_env):
    script = image_root() / "usr/share/fish/vendor_completions.d/sleet.fish"
    printed = output("fish", "-c", "source $argv; complete -C 'sleet init temper'", script, env=shell_env)
    assert printed == "temperature\tA shipped topology\n"


def test_zsh_completes(shell_env):
    script = """
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell "fpath+=$1; autoload compinit; compinit -uD"
        zpty -w shell "sleet() { command sleet \\$@; echo ran \\$@ >&2 }"
        zpty -w shell $'sleet ini\\ttemper\\t--he\\t; exit'
        zpty -r shell"""
    folder = image_root() / "usr/share/zsh/vendor-completions"
    assert "ran init temperature --help" in output("zsh", "-fc", script, "zsh", folder, env=shell_env)


def test_systemd_accepts_the_unit_and_rates_it_well():
    unit = "sleet@temperature.service"
    analyze = ["systemd-analyze", f"--root={image_root()}"]
    assert output(*analyze, "verify", "--man=no", "--recursive-errors=no", unit) == ""
    assert "OK" in output(*analyze, "security", "--offline=true", "--threshold=20", unit)


def test_compose_accepts_the_file():
    env = {"PATH": os.environ["PATH"]}
    config = json.loads(
        output("docker-compose", "--file", ROOT / "ops/compose.yaml", "config", "--format=json", env=env)
    )
    services = config["services"]
    assert services.keys() == {"kafka", "redis", "topics", "sleet", "simulator"}
    assert (
        services["sleet"]["environment"]["SLEET_BROKERS"]
        in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    )
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}
