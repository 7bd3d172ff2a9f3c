"""Redis with TLS and ACL users: one server, Sentinel and Cluster."""

import re

import pytest

from harness.certificates import Authority
from harness.exact import assert_exact, assert_exact_after_rebuild
from harness.fleet import archive, fleet
from harness.group import await_applied, await_empty_group, quicken, status
from harness.mocks import SendGridMock
from harness.paths import ROOT
from harness.ports import reserve_port
from harness.reading import PAST, Reading, now
from harness.rights import redis_rules
from harness.secured_redis import MASTER, SecuredRedis
from harness.waiting import wait_until

PASSWORD = "hunter2/@#"


@pytest.fixture
def secured(tmp_path):
    with SecuredRedis(tmp_path / "redis") as secured:
        (tmp_path / "password").write_text(PASSWORD + "\n")
        secured.options = {
            "password_file": tmp_path / "password",
            "ca_file": secured.authority.file,
            "cert_file": secured.authority.issue("sleet"),
        }
        yield secured


def url(secured, start, **changes):
    options = secured.options | changes
    return start + "?" + "&".join(f"{name}={value}" for name, value in options.items() if value)


def admit(servers, name, *more_rules):
    for server in servers:
        server.ask("ACL", "SETUSER", "sleet", *redis_rules(name, PASSWORD), *more_rules)


def feed(deployment, replica, readings):
    deployment.produce(readings, "librdkafka")
    await_applied(deployment, replica)


def reads_archive(server):
    return " cmd=hget " in server.ask("CLIENT", "LIST")


def use_every_feature(deployment, servers):
    """Pages someone once over two runs, and gives the operator's commands."""
    with SendGridMock() as email:
        deployment.env |= email.env()
        deployment.override_topology({"notify": {"policy": {"group_window": 0}}})
        deployment.produce([Reading("vaccines", now(), 60)])
        deployment.run_until_end()
        assert len([message for message in email.accepted if "vaccines" in message.text]) == 1
    assert "vaccines" in deployment.run("incidents", deployment.topology).stdout
    assert deployment.group in deployment.run("list").stdout
    assert status(deployment)
    await_empty_group(deployment)
    deployment.run("reset", deployment.topology, "--rebuild", "--yes")
    for server in servers:
        assert server.ask("ACL", "LOG") == []
        assert server.ask("KEYS", "*:{[0-9]*}:*") + server.ask("KEYS", "*:layout") == []
    for process in deployment.processes:
        assert "without the ledger" not in process.log
        assert "hunter2" not in process.log + process.stdout


def test_the_listed_rules_cover_every_command_in_a_script():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))
    used = {"+" + command.lower() for command in re.findall(r"redis\.call\('(\w+)'", sources)}
    assert "+hset" in used
    assert used - set(redis_rules("name", "password")) == set()


def test_one_server_is_verified_and_each_refusal_names_its_cause(secured, sleet, tmp_path):
    server = secured.start(certificate=secured.authority.issue("named", "DNS:localhost"))
    by_address = secured.start()
    admit([server, by_address], "temperature")
    stranger = Authority(tmp_path / "stranger")
    (tmp_path / "wrong").write_text("hunter2-wrong")
    start = f"rediss://sleet@localhost:{server.port}/3"

    for address in (url(secured, start), url(secured, f"rediss://sleet@{by_address.address}")):
        sleet.run("list", env={"SLEET_REDIS_URL": address})
    refusals = {
        url(secured, f"rediss://sleet@{server.address}"): "IP address mismatch",
        url(secured, f"rediss://sleet@localhost:{by_address.port}"): "hostname mismatch",
        url(secured, start, ca_file=stranger.file): "certificate is not accepted",
        url(secured, start, ca_file=None): "certificate is not accepted",
        url(secured, start, ca_file="/missing"): "cannot use /missing .* No such file",
        url(secured, start, cert_file=None): "refuses this client .*certificate required",
        url(secured, start, cert_file=stranger.issue("sleet")): "refuses this client .*unknown ca",
        url(secured, start, key_file=stranger.file): "key values mismatch",
        url(secured, start, password_file=tmp_path / "wrong"): "WRONGPASS",
        url(secured, start, password_file="hunter2"): "password file: cannot read",
        url(secured, f"rediss://localhost:{server.port}", password_file=None): "NOAUTH",
        url(secured, f"rediss+cluster://sleet@{by_address.address}"): "NOPERM",
    }
    for address, cause in refusals.items():
        log = sleet.run("list", env={"SLEET_REDIS_URL": address}, status=2).log
        assert re.search(cause, log), log
        assert "hunter2" not in log


def test_results_are_exact_through_a_sentinel_fail_over_that_loses_writes(secured, deployment):
    readings = fleet(71, devices=8, each=90)
    old = secured.start()
    new = secured.start_replica(old)
    sentinel = secured.start_sentinel(old)
    admit([old, new], deployment.group, "+role")
    sentinel.ask("ACL", "SETUSER", "watch", "on", f">{PASSWORD}", "+sentinel|get-master-addr-by-name")
    start = f"rediss+sentinel://sleet@127.0.0.1:{reserve_port(secured)},{sentinel.address}/"
    login = {"sentinel_user": "watch", "sentinel_password_file": secured.options["password_file"]}
    misnamed = deployment.run(
        "list", env={"SLEET_REDIS_URL": url(secured, start + "other", **login)}, status=2
    )
    assert "watches no master" in misnamed.log

    deployment.env["SLEET_REDIS_URL"] = url(secured, start + MASTER, **login)
    quicken(deployment)
    deployment.init(partitions=2)
    replica = deployment.start()
    feed(deployment, replica, readings[:240])

    # The replica is cut off, so the checkpoints that follow die with the master.
    new.ask("CONFIG", "SET", "masterauth", "wrong")
    old.ask("CLIENT", "KILL", "TYPE", "replica")
    feed(deployment, replica, readings[240:480])
    old.kill()
    deployment.produce(readings[480:], "librdkafka")
    replica.wait_for_log("Redis lost data .* rebuilding")
    await_applied(deployment, replica)
    replica.terminate()
    deployment.run_until_end()
    assert_exact_after_rebuild(deployment, readings)
    use_every_feature(deployment, [new])


def test_a_demoted_master_is_left_for_the_one_that_sentinel_names(secured, deployment):
    readings = [*archive("store", days=2), Reading("store", PAST + 1, 5)]
    later = [Reading("store", PAST + 2, 6), *fleet(72, devices=4, each=40)]
    old = secured.start()
    new = secured.start_replica(old)
    sentinel = secured.start_sentinel(old)
    admit([old, new], deployment.group, "+role")
    sentinel.ask("ACL", "SETUSER", "default", "nopass")
    deployment.env["SLEET_REDIS_URL"] = url(secured, f"rediss+sentinel://sleet@{sentinel.address}/{MASTER}")
    quicken(deployment)
    deployment.init(partitions=2)
    deployment.produce(readings[:-1])
    deployment.run_until_end()
    replica = deployment.start()
    deployment.produce(readings[-1:])
    await_applied(deployment, replica)
    assert reads_archive(old)

    # Redis's own hand-over loses nothing and leaves clients connected. Sentinel learns of it only later.
    sentinel.ask("SENTINEL", "SET", MASTER, "quorum", 2)
    old.ask("FAILOVER")
    wait_until(lambda: new.ask("ROLE")[0] == "master", "the hand-over")
    deployment.produce(later)
    replica.wait_for_log("READONLY")
    replica.wait_for_log("no master now")
    sentinel.ask("SENTINEL", "REMOVE", MASTER)
    sentinel.ask("SENTINEL", "MONITOR", MASTER, "127.0.0.1", new.port, 2)
    await_applied(deployment, replica)
    assert not reads_archive(old)
    replica.terminate()
    deployment.run_until_end()
    assert_exact(deployment, readings + later)


def test_results_are_exact_while_a_cluster_moves_slots_and_fails_over(secured, deployment):
    readings = fleet(73, devices=12, each=80)
    first, second, standby = nodes = secured.start_cluster(masters=2)
    admit(nodes, deployment.group, "+cluster|slots", "+asking")
    alone = deployment.run(
        "list",
        deployment.topology,
        env={"SLEET_REDIS_URL": url(secured, f"rediss://sleet@{standby.address}")},
        status=2,
    )
    assert "needs redis+cluster://" in alone.log

    deployment.env["SLEET_REDIS_URL"] = url(
        secured, f"rediss+cluster://sleet@{first.address},{second.address}"
    )
    quicken(deployment)
    deployment.init(partitions=4)
    replica = deployment.start()
    feed(deployment, replica, readings[:240])
    assert first.ask("KEYS", "*:head")

    def refusals(kind):
        return second.ask("INFO", "errorstats").count(f"errorstat_{kind}:")

    # A shard's slot moves a key at a time: it is first in two places, then in the new one before it is owned.
    head = min(second.ask("KEYS", "*:head"))
    slot = second.ask("CLUSTER", "KEYSLOT", head)
    first.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", second.ask("CLUSTER", "MYID"))
    second.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", first.ask("CLUSTER", "MYID"))
    secured.move_keys(second, first, head)
    deployment.produce(readings[240:480], "librdkafka")
    replica.wait_until(lambda: refusals("TRYAGAIN"), "a write to the split shard")
    secured.move_keys(second, first, *second.ask("CLUSTER", "GETKEYSINSLOT", slot, 10))
    assert len(status(deployment)) >= 4
    assert refusals("ASK")
    for node in (first, second):
        node.ask("CLUSTER", "SETSLOT", slot, "NODE", first.ask("CLUSTER", "MYID"))
    feed(deployment, replica, readings[480:720])

    def caught_up():
        return standby.ask("ROLE")[4] == first.ask("ROLE")[1]

    wait_until(lambda: str(standby.ask("CLUSTER", "SLOTS")) == str(first.ask("CLUSTER", "SLOTS")), "the news")
    wait_until(caught_up, "the standby to catch up")
    first.kill()
    deployment.produce(readings[720:], "librdkafka")
    replica.wait_for_log(f"Redis at {first.address}")
    standby.ask("CLUSTER", "FAILOVER", "TAKEOVER")
    await_applied(deployment, replica)
    replica.terminate()

    deployment.run_until_end()
    assert_exact_after_rebuild(deployment, readings)
    use_every_feature(deployment, [second, standby])
    standby.ask("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert "maxmemory-policy" in deployment.run("run", deployment.topology, status=2).log


def test_a_cluster_is_refused_for_shared_maps(sleet):
    sleet.env["SLEET_REDIS_URL"] = f"redis+cluster://{sleet.dead_address}"
    sleet.run("check", sleet.topology)
    for command in ("check", "run"):
        log = sleet.run(command, ROOT / "topologies" / "word-count.yaml", status=2).log
        assert "need a single server or Sentinel" in log
