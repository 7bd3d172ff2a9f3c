"""What the chart renders, and the values that it refuses."""

import pytest
import yaml

from deploy.cluster import helm
from harness.paths import ROOT, TEMPERATURE_TOPOLOGY

LEAST = {
    "image": {"repository": "sleet"},
    "kafka": {"brokers": "kafka:9092"},
    "redis": {"url": "redis://redis"},
}


def render(values, release="sleet"):
    documents = yaml.safe_load_all(helm("template", release, values=LEAST | values))
    return {(each["kind"], each["metadata"]["name"]): each for each in documents if each}


def test_it_passes_lint():
    assert "0 chart(s) failed" in helm("lint", "--strict", values=LEAST)


def test_files_and_variables_arrive_as_given():
    text = '  {{ .Values }} "°C"\r\n---\n$(HOME)'
    objects = render({"files": {"a.txt": text}, "env": {"A": text, "B": 1_000_000, "C": False, "D": 0}})
    assert objects["ConfigMap", "sleet"]["data"] == {
        "topology.yaml": TEMPERATURE_TOPOLOGY.read_text(),
        "a.txt": text,
    }
    env = objects["Deployment", "sleet"]["spec"]["template"]["spec"]["containers"][0]["env"]
    assert [each["value"] for each in env[:4]] == [text.replace("$", "$$"), "1000000", "false", "0"]


@pytest.mark.parametrize("release", ["a" * 53, "cold.store"])
def test_any_release_makes_valid_names_that_the_alert_rules_know(release):
    assert all("sleet" in name and "." not in name and len(name) <= 63 for _, name in render({}, release))


def test_keda_scales_on_the_group_s_lag_up_to_the_partitions():
    objects = render({"keda": {"enabled": True}, "prefix": "site-", "topics": {"partitions": 12}})
    assert "replicas" not in objects["Deployment", "sleet"]["spec"]
    spec = objects["ScaledObject", "sleet"]["spec"]
    assert (spec["minReplicaCount"], spec["maxReplicaCount"]) == (2, 12)
    assert spec["triggers"][0]["metadata"] == {
        "bootstrapServers": "kafka:9092",
        "consumerGroup": "site-temperature",
        "topic": "site-temperature-readings",
        "lagThreshold": "1000000",
        "offsetResetPolicy": "earliest",
    }


def test_prometheus_gets_the_service_and_the_rules():
    objects = render(
        {"monitoring": {"serviceMonitor": True, "alertRules": True, "labels": {"release": "watch"}}}
    )
    monitor, service = objects["ServiceMonitor", "sleet"], objects["Service", "sleet"]
    assert monitor["metadata"]["labels"]["release"] == "watch"
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert objects["PrometheusRule", "sleet"]["spec"] == yaml.safe_load(
        (ROOT / "ops/monitoring/alerts.yaml").read_text()
    )


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"image": {}}, "image.repository is required"),
        ({"kafka": {}}, "kafka.brokers is required"),
        ({"redis": {}}, "redis.url is required"),
        ({"redis": {"url": "redis://:sesame@redis:6379"}}, "holds a password"),
        ({"env": {"SLEET_HTTP": "off"}}, "env.SLEET_HTTP"),
        ({"files": {"topology.yaml": "x"}}, "files.topology.yaml"),
        ({"replicaCount": 3}, "replicaCount"),
        ({"keda": {"enabled": True, "maxReplicas": 9}}, "above topics.partitions"),
        ({"keda": {"enabled": True}, "topics": {"partitions": 1}}, "keda.minReplicas is above"),
        ({"keda": {"enabled": True, "minReplicas": 0}}, "minReplicas"),
        ({"keda": {"enabled": True}, "topology": "name: other"}, "consumerGroup"),
    ],
)
def test_bad_values_are_refused_by_name(values, named):
    with pytest.raises(ValueError, match=named):
        render(values)
