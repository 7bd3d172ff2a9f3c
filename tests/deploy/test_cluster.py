"""The chart on a real API server, and its pods on a real Kafka and Redis."""

import json
from contextlib import ExitStack, closing
from urllib.error import HTTPError

import pytest

from deploy.cluster import Namespace, running_cluster
from deploy.pod import Pod
from harness.deployment import Deployment
from harness.private_redis import PrivateRedis
from harness.reading import Reading, now
from harness.stack import shared_stack


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def namespace(cluster):
    return Namespace(cluster)


@pytest.fixture
def site(tmp_path):
    with Deployment(shared_stack(), tmp_path / "site") as site:
        yield site


@pytest.fixture
def values(site):
    return {
        "image": {"repository": "sleet"},
        "kafka": {"brokers": site.stack.brokers},
        "redis": {"url": site.stack.redis_url},
        "prefix": site.prefix,
        "topics": {"partitions": 2},
    }


@pytest.fixture
def start(namespace, tmp_path_factory):
    with ExitStack() as pods:
        yield lambda owner: pods.enter_context(
            closing(Pod(namespace, owner["spec"]["template"], tmp_path_factory.mktemp("pod")))
        )


def deployment(namespace):
    return namespace.get("deployments/sleet", "apis/apps/v1")


def job(namespace):
    [only] = namespace.get("jobs", "apis/batch/v1")["items"]
    return only


def thresholds(site):
    return [alert["threshold"] for alert in site.outputs().limit_alerts]


def test_two_pods_alert_take_up_new_rules_and_stop_cleanly(namespace, site, values, start):
    namespace.install(values | {"rules": {"defaults": {"high": 8}}})
    first = deployment(namespace)
    pods = [start(first) for _ in range(first["spec"]["replicas"])]
    assert [(pod.probe("liveness"), pod.probe("readiness")) for pod in pods] == [(200, 503)] * 2
    start(job(namespace)).wait()
    pods[0].wait_until(
        lambda: all(pod.metrics().total("sleet_shards_owned") == 1 for pod in pods), "a shard each"
    )
    site.produce([Reading("a", now(), 9.0)])
    pods[0].wait_until(lambda: thresholds(site) == [8], "an alert")

    namespace.install(values | {"rules": "defaults: {high: 4}"})
    assert deployment(namespace)["spec"] == first["spec"]
    pods[0].refresh_volumes()
    pods[0].wait_for_log("(?s)reloaded.*reloaded")  # Once for each bolt that reads the rules.
    pods[1].terminate()
    site.produce([Reading("b", now(), 5.0)])
    pods[0].wait_until(lambda: sorted(thresholds(site)) == [4, 8], "an alert by the new rules")
    assert pods[0].probe("readiness") == 200
    pods[0].terminate()
    assert "error" not in {json.loads(line)["level"] for pod in pods for line in pod.log.splitlines()}


def test_credentials_come_from_secrets_and_an_outage_restarts_nothing(namespace, values, start, tmp_path):
    with PrivateRedis(tmp_path / "redis") as redis:
        files = {"password": "sesame\n"}
        namespace.create("secrets", {"metadata": {"name": "redis"}, "stringData": files})
        namespace.create(
            "secrets", {"metadata": {"name": "kafka"}, "stringData": {"CLIENT": "from-a-secret"}}
        )
        values["kafka"]["properties"] = {"client.id": "${CLIENT}", "fetch.max.bytes": 2_000_000}
        values["redis"]["url"] = f"{redis.url}?password_file=/etc/sleet/secrets/redis/password"
        namespace.install(values | {"secrets": ["kafka"], "secretFiles": ["redis"]})
        redis.start("--requirepass", "sesame")
        start(job(namespace)).wait()
        pod = start(deployment(namespace))
        for readiness, then in [
            (200, redis.kill),
            (503, lambda: redis.start("--requirepass", "sesame")),
            (200, pod.terminate),
        ]:
            pod.wait_until(
                lambda status=readiness: pod.probe("readiness") == status, f"readiness {readiness}"
            )
            assert pod.probe("liveness") == 200
            then()
        assert "sesame" not in pod.log


def test_another_topology_replaces_the_pods_and_the_job(namespace, values):
    namespace.install(values | {"monitoring": {"grafanaDashboard": True}})
    assert json.loads(namespace.get("configmaps/sleet-grafana")["data"]["sleet.json"])["title"] == "Sleet"
    before = deployment(namespace)["spec"]["template"], job(namespace)["metadata"]["name"]
    namespace.install(values | {"topology": "name: other\n"})
    assert deployment(namespace)["spec"]["template"] != before[0]
    assert job(namespace)["metadata"]["name"] != before[1]


def test_the_service_and_the_budget_select_replicas_alone(namespace, values):
    namespace.install(values)
    budget = namespace.get("poddisruptionbudgets/sleet", "apis/policy/v1")["spec"]["selector"]["matchLabels"]
    for selector in budget, namespace.get("services/sleet")["spec"]["selector"]:
        assert selector.items() <= deployment(namespace)["spec"]["template"]["metadata"]["labels"].items()
        assert not selector.items() <= job(namespace)["spec"]["template"]["metadata"]["labels"].items()


def test_the_namespace_would_refuse_a_pod_that_runs_as_root(namespace, values, start):
    namespace.install(values | {"podIdentity": {"runAsUser": 0}})
    with pytest.raises(HTTPError, match="403"):
        start(deployment(namespace))
