"""An installed Sleet, plug-ins, and the code in the manual."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness.paths import ROOT, SLEET_BIN
from harness.sleet import Sleet


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Moved after it was installed."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", SLEET_BIN.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def installed(prefix, tmp_path):
    with Sleet(tmp_path / "installed", prefix / "bin" / "sleet") as sleet:
        yield sleet


def pkg_config(prefix, *options):
    folder = next(prefix.rglob("sleet.pc")).parent
    return shlex.split(
        run("pkg-config", *options, "sleet", env=os.environ | {"PKG_CONFIG_PATH": str(folder)})
    )


def compile_plugin(prefix, source, target):
    run("cc", "-shared", "-fPIC", *pkg_config(prefix, "--cflags"), "-xc", "-", "-o", target, input=source)


def primes(sleet, numbers, topology="primes"):
    printed = sleet.run("replay", topology, "-", stdin="".join(f"{n}\n" for n in numbers).encode()).stdout
    records = [json.loads(line) for line in printed.splitlines()]
    assert {record["topic"] for record in records} == {"primes"}
    return [record["value"]["number"] for record in records]


def sieve(limit):
    composite = {multiple for n in range(2, limit) for multiple in range(n * n, limit, n)}
    return [n for n in range(2, limit) if n not in composite]


def write_listings(page, folder):
    """Writes each block that follows a file's name, and returns the page."""
    text = (ROOT / "docs" / page).read_text()
    for name, code in re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        (folder / name).write_text(code)
    return text


def test_primes_agree_with_a_sieve_and_see_through_strong_pseudoprimes(sleet):
    large = [2**31 - 1, 2**32 + 15, 2**61 - 1, 2**63 - 25]
    liars = [25326001, 3215031751, 2152302898747, 3474749660383, 341550071728321, 3825123056546413051]
    numbers = [-(2**63), *range(-7, 20_000), *liars, 3037000493**2, 2**63 - 1, *large]
    assert primes(sleet, numbers, ROOT / "topologies" / "primes.yaml") == sieve(20_000) + large


def test_primes_run_on_kafka(deployment):
    deployment.env["SLEET_PRIMES_TO"] = "1000"
    deployment.run("init", "primes", "--partitions", "1")
    deployment.run("run", "primes", "--until-end")
    records = deployment.kafka.read(deployment.topic("primes"))
    assert [json.loads(record.value)["number"] for record in records] == sieve(1000)


def test_an_installation_stands_alone(installed, prefix):
    assert primes(installed, range(10)) == [2, 3, 5, 7]
    assert len(installed.run("run", "hello").stdout.splitlines()) == 3
    assert (prefix / "share" / "sleet" / "schemas" / "reading.avsc").is_file()
    for path in prefix.rglob("*"):
        assert path.resolve().is_relative_to(prefix)
        if path.suffix in (".cmake", ".pc"):
            assert str(ROOT) not in path.read_text()


def test_the_public_interface_is_exported_and_nothing_else(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include" / "sleet").iterdir())
    declared = set(re.findall(r"^(?!static|typedef)\w.*?\b(sleet_\w+)[(\[]", headers, re.MULTILINE))
    data = set(re.findall(r"^extern .*\b(sleet_\w+);", headers, re.MULTILINE))
    for binary in (prefix / "bin" / "sleet", next(prefix.rglob("libsleet.so"))):
        symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", binary).split()
        # The rest belong to the C and C++ libraries and the sanitizers.
        assert {name for name in symbols if name[0] != "_" and "@" not in name} == declared | data


def test_the_example_builds_outside_the_tree_both_ways(installed, prefix, tmp_path):
    source = shutil.copytree(prefix / "share" / "sleet" / "topologies" / "primes", tmp_path / "source")
    code = (source / "primality.c").read_text().replace('"Passes on', '"Mine passes on')
    (source / "primality.c").write_text(code)
    run("cmake", "-G", "Ninja", "-S", source, "-B", tmp_path / "cmake", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "cmake")
    compile_plugin(prefix, code, source / "primes.so")
    for folder in (tmp_path / "cmake", source):
        installed.env["SLEET_PLUGIN_PATH"] = f"{tmp_path / 'absent'}:{folder}"
        assert primes(installed, range(10)) == [2, 3, 5, 7]
        assert "Mine passes on" in installed.run("components", "primes").stdout


def test_the_tutorial_works_as_printed(prefix, tmp_path):
    page = write_listings("tutorial.md", tmp_path)
    commands = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[-1]
    env = {
        "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
        "CMAKE_PREFIX_PATH": str(prefix),
        "CFLAGS": "-Wall -Wextra -Werror",
    }
    printed = run("sh", "-ec", commands, cwd=tmp_path, env=env)
    assert re.search(r"```json\n(.*)\n", page)[1] in printed.splitlines()[-1]


def test_the_manuals_program_runs_its_own_topology(prefix, tmp_path):
    write_listings("extending.md", tmp_path)
    (libdir,) = pkg_config(prefix, "--variable=libdir")
    flags = pkg_config(prefix, "--cflags", "--libs")
    run("cc", "-Wall", "-Werror", "main.c", *flags, f"-Wl,-rpath,{libdir}", "-o", "main", cwd=tmp_path)
    assert re.findall(r'"number":(\d+)', run(tmp_path / "main")) == ["2", "3", "5", "7"]


HEADER = "#include <sleet/plugin.h>\n"
BOLT = HEADER + "sleet_bolt_type b = {.component.name = %s}; SLEET_PLUGIN(.bolts = SLEET_BOLTS(&b));"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("int nothing;", "is not a plug-in"),
        (HEADER + "const sleet_plugin sleet_this_plugin = {999};", "built for version 999"),
        (BOLT % '"kafka_sink"', 'the bolt type name "kafka_sink" is taken'),
        (BOLT % '"idle"', 'the bolt type "idle" needs `execute`'),
        (BOLT % "NULL", "has no name"),
        ("void sleet_engine_new(void); void f(void) { sleet_engine_new(); }", "undefined symbol"),
    ],
)
def test_a_bad_plugin_is_named_with_its_fault(sleet, prefix, source, cause):
    compile_plugin(prefix, source, sleet.directory / "bad.so")
    (sleet.directory / "bad.yaml").write_text("name: bad\nplugins:\n  - bad.so\n")
    log = sleet.run("check", sleet.directory / "bad.yaml", status=2).log
    assert 'bad.yaml:3: plug-in "bad.so": ' in log
    assert cause in log


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("./absent.so", "No such file"),
        ("./bad.yaml", "not a plug-in"),
        ("mine", "no mine.so in SLEET_PLUGIN_PATH"),
    ],
)
def test_a_missing_plugin_is_not_sought_in_the_working_directory(tmp_path, entry, cause):
    shutil.copy(SLEET_BIN.parent / "plugins" / "primes.so", tmp_path / "mine.so")
    (tmp_path / "bad.yaml").write_text(f"name: bad\nplugins: [{entry}]\n")
    done = subprocess.run(
        [SLEET_BIN, "check", "bad.yaml"],
        cwd=tmp_path,
        env={"SLEET_PLUGIN_PATH": ":"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert cause in done.stderr
