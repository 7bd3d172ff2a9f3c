"""The whole service under ThreadSanitizer. Any report fails the deployment."""

import subprocess

import pytest

from harness.exact import assert_exact_after_rebuild
from harness.fleet import fleet
from harness.group import await_applied, await_sharing, quicken, start_sharing
from harness.load import Load
from harness.paths import ROOT, SLEET_TSAN_BIN
from harness.stored import flush

HARNESS = ROOT / "tests" / "harness"


@pytest.fixture
def binary():
    return SLEET_TSAN_BIN


def test_two_replicas_with_several_workers_have_no_data_race(deployment, tmp_path):
    shim = tmp_path / "tsan_threads.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, HARNESS / "tsan_threads.c"], check=True)
    deployment.env |= {
        "LD_PRELOAD": str(shim),
        "TSAN_OPTIONS": f"suppressions='{HARNESS / 'tsan.supp'}'",
        "SLEET_WORKERS": "3",
    }
    readings = fleet(81, devices=40, each=600)
    quicken(deployment)
    deployment.init(partitions=4)
    # Only a backlog makes batches large enough to be shared among the workers.
    deployment.produce(readings[:6000], "librdkafka")
    replicas = start_sharing(deployment, 1, shards=4)
    with Load(deployment, readings[6000:], "librdkafka") as load:
        replicas.append(deployment.start())
        await_sharing(replicas, 4)
        load.await_work_by(*replicas)
    await_applied(deployment, replicas[0])
    flush(deployment)
    replicas.pop(0).terminate()
    replicas[0].wait_for_log("the rebuild is complete")
    deployment.run_until_end()
    replicas[0].terminate()
    assert assert_exact_after_rebuild(deployment, readings[:6000] + load.sent)
