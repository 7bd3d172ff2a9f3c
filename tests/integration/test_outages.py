"""A Redis or Kafka that is down, stalled, full, locked or unsafe."""

import signal
from urllib.parse import quote

import pytest

from harness.exact import assert_exact
from harness.fleet import fleet
from harness.group import await_applied, quicken, start_sharing
from harness.private_redis import PrivateRedis
from harness.proxy import Proxy

PASSWORD = "s3cret/p@ss word%"


@pytest.fixture
def redis_server(deployment, tmp_path):
    """Not started yet."""
    with PrivateRedis(tmp_path / "redis") as server:
        deployment.env["SLEET_REDIS_URL"] = server.url
        quicken(deployment)
        deployment.init()
        yield server


def await_not_ready(replica, reason):
    def says_why():
        code, body = replica.get("/readyz")
        return code == 503 and reason in body

    replica.wait_until(says_why, f"/readyz to say {reason!r}")
    replica.wait_for_log(reason)
    assert replica.get("/healthz")[0] == 200


def assert_catches_up(deployment, replica, readings):
    await_applied(deployment, replica)
    replica.wait_ready()
    deployment.run_until_end()
    replica.terminate()
    assert_exact(deployment, readings)


def test_kafka_down_at_the_start_is_waited_for(deployment):
    readings = fleet(70, devices=10, each=60)
    quicken(deployment)
    deployment.init()
    deployment.produce(readings, "librdkafka")
    with Proxy() as proxy:
        address = f"127.0.0.1:{proxy.port}"
        replica = deployment.start(env={"SLEET_BROKERS": address})
        await_not_ready(replica, f"Kafka at {address}")
        proxy.target_port = int(deployment.stack.brokers.rpartition(":")[2])
        assert_catches_up(deployment, replica, readings)


def test_redis_down_at_the_start_and_killed_later_is_waited_for(deployment, redis_server):
    readings = fleet(71, devices=10, each=60)
    deployment.produce(readings[:300], "librdkafka")
    replica = deployment.start()
    await_not_ready(replica, f"Redis at {redis_server.address}")
    assert deployment.kafka.member_count(deployment.group) == 0
    redis_server.start()
    await_applied(deployment, replica)

    redis_server.kill()
    deployment.produce(readings[300:], "librdkafka")
    await_not_ready(replica, f"Redis at {redis_server.address}")
    assert deployment.uncommitted() == len(readings) - 300
    redis_server.start()
    assert_catches_up(deployment, replica, readings)


def test_back_pressure_longer_than_the_poll_interval_is_bounded_and_passes(deployment, redis_server):
    readings = fleet(72, each=150)
    # Redis is given up on after five seconds.
    consumer = {"session.timeout.ms": 3000, "max.poll.interval.ms": 3000}
    deployment.override_topology({"max_pending": 500, "kafka": {"consumer": consumer}})
    redis_server.start()
    (replica,) = start_sharing(deployment, 1, shards=3)
    redis_server.signal(signal.SIGSTOP)
    deployment.produce(readings, "librdkafka")
    await_not_ready(replica, "no answer in time")
    assert replica.metrics().total("sleet_records_read_total") <= 500
    assert deployment.uncommitted() == len(readings)
    redis_server.signal(signal.SIGCONT)
    assert_catches_up(deployment, replica, readings)


def test_a_full_redis_is_waited_for(deployment, redis_server):
    readings = fleet(73, devices=10, each=60)
    redis_server.start()
    deployment.produce(readings[:300], "librdkafka")
    replica = deployment.start()
    await_applied(deployment, replica)
    with redis_server.client() as redis:
        redis.config_set("maxmemory", 1)
        deployment.produce(readings[300:], "librdkafka")
        await_not_ready(replica, "maxmemory")
        assert deployment.uncommitted() == len(readings) - 300
        redis.config_set("maxmemory", 0)
    assert_catches_up(deployment, replica, readings)


@pytest.mark.parametrize("policy", ["allkeys-lru", "volatile-ttl"])
def test_a_redis_that_may_evict_is_refused(deployment, redis_server, policy):
    redis_server.start("--maxmemory-policy", policy)
    log = deployment.run("run", deployment.topology, status=2).log
    assert f"maxmemory-policy {policy}" in log
    assert "noeviction" in log
    with redis_server.client() as redis:
        assert redis.dbsize() == 0


def assert_keeps_secret(*texts):
    assert [text for text in texts if "s3cret" in text] == []


@pytest.mark.parametrize("user", ["", "sleet"])
def test_a_password_works_and_is_never_shown(deployment, redis_server, user):
    readings = fleet(74, devices=6, each=40)
    deployment.env["SLEET_REDIS_URL"] = f"redis://{user}:{quote(PASSWORD, safe='')}@{redis_server.address}/3"
    deployment.produce(readings)
    replica = deployment.start()
    await_not_ready(replica, redis_server.address)
    assert_keeps_secret(replica.get("/readyz")[1], replica.get("/metrics")[1])

    account = ["--user", user, "on", f">{PASSWORD}", "~*", "+@all"] if user else ["--requirepass", PASSWORD]
    redis_server.start(*account)
    deployment.run("status", deployment.topology)
    assert_catches_up(deployment, replica, readings)
    assert_keeps_secret(*(process.log + process.stdout for process in deployment.processes))


@pytest.mark.parametrize(
    ("credentials", "options", "cause"),
    [
        (":wrong-s3cret@", ["--requirepass", PASSWORD], "WRONGPASS"),
        ("", ["--requirepass", PASSWORD], "NOAUTH"),
        (":needless-s3cret@", [], "without any password"),
    ],
    ids=["wrong", "missing", "needless"],
)
def test_a_bad_password_exits_2_and_is_never_shown(deployment, redis_server, credentials, options, cause):
    redis_server.start(*options)
    deployment.env["SLEET_REDIS_URL"] = f"redis://{credentials}{redis_server.address}"
    for command in ("run", "status"):
        log = deployment.run(command, deployment.topology, status=2).log
        assert cause in log
        assert_keeps_secret(log)


def test_a_long_password_quoted_back_by_the_server_is_never_shown(deployment, redis_server):
    # A server without AUTH repeats the first 128 bytes of the arguments in its error.
    redis_server.start("--rename-command", "AUTH", "")
    deployment.env["SLEET_REDIS_URL"] = f"redis://:{'s3cret' * 30}@{redis_server.address}"
    process = deployment.spawn("status", deployment.topology)
    assert process.wait_until(lambda: process.status, "a failure") in (1, 2)
    assert redis_server.address in process.log
    assert_keeps_secret(process.log)
