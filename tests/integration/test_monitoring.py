"""The alert rules and the Grafana dashboard name only metrics that Sleet has."""

import re

from harness.paths import ROOT, TEMPERATURE_TOPOLOGY
from harness.records import Record


def test_every_metric_that_is_watched_exists(deployment):
    policy = deployment.directory / "policy.yaml"
    policy.write_text("{}")
    deployment.use_rules("defaults: {}")
    deployment.env |= {
        "SLEET_NOTIFY_POLICY": str(policy),
        "SLEET_POSTGRES_URL": f"postgresql://{deployment.dead_address}/sleet",
        "SLACK_WEBHOOK_URL": f"http://{deployment.dead_address}",
        "SLEET_TRIGGERS_URL": f"http://{deployment.dead_address}",
    }
    deployment.init(partitions=1)
    deployment.produce([Record(b"x", b"{")])
    triggers = TEMPERATURE_TOPOLOGY.with_name("triggers.yaml")
    deployment.run("init", triggers, "--partitions", "1")
    replicas = [deployment.start(), deployment.spawn("run", triggers)]

    text = "".join(path.read_text() for path in (ROOT / "ops" / "monitoring").iterdir())
    missing = set(re.findall(r"sleet_\w+", text))
    assert "sleet_ready" in missing

    def all_seen():
        missing.difference_update(sample.name for replica in replicas for sample in replica.metrics().samples)
        return not missing

    try:
        replicas[0].wait_until(all_seen, "the metrics")
    finally:
        assert missing == set()
