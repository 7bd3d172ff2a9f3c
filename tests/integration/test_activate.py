"""`sleet list`, `activate` and `deactivate`."""

import json

from harness.group import quicken, start_sharing
from harness.reading import Reading, now


def listed(deployment, *topology):
    printed = deployment.run("list", *topology, "--format", "json").stdout
    [row] = [row for row in map(json.loads, printed.splitlines()) if row["name"] == deployment.group]
    return row["status"], row["replicas"]


def test_deactivating_holds_every_replica_and_outlasts_a_restart(deployment):
    quicken(deployment)
    deployment.init(partitions=2)
    assert listed(deployment, deployment.topology) == ("STOPPED", 0)
    replicas = start_sharing(deployment, 2, shards=2)
    replicas[0].wait_until(lambda: listed(deployment) == ("ACTIVE", 2), "both to be listed")

    assert "inactive, with 2 replicas" in deployment.run("deactivate", deployment.topology).log
    assert [replica.metrics().total("sleet_active") for replica in replicas] == [0, 0]
    deployment.produce(Reading(f"device-{n}", now(), 40) for n in range(20))
    for replica in replicas:
        replica.terminate()
    assert listed(deployment) == ("INACTIVE", 0)

    [replica] = start_sharing(deployment, 1, shards=2)
    replica.wait_until(lambda: replica.metrics().total("sleet_lag_records") == 20, "the lag to show")
    assert replica.metrics().total("sleet_records_read_total") == 0
    assert not deployment.outputs().alerts

    deployment.run("activate", deployment.topology)
    deployment.wait_committed(replica)
    assert len(deployment.outputs().limit_alerts) == 20
    assert deployment.group in deployment.run("list").stdout


def test_list_says_when_redis_is_down(sleet):
    assert sleet.dead_address in sleet.run("list", status=1).log
