"""The alert rules and the dashboard's queries, through promtool."""

import json
import subprocess

import pytest
import yaml

from harness.paths import ROOT

MONITORING = ROOT / "ops" / "monitoring"

# Two replicas, with a sample a minute for 70 minutes.
HEALTHY = {
    "up": "1x70",
    "sleet_ready": "1x70",
    "sleet_active": "1x70",
    "sleet_shards_owned": "4x70",
    "sleet_checkpoint_age_seconds": "9x70",
    "sleet_lag_records": "900x70",
    "sleet_records_read_total": "0+6000x70",
    "sleet_rejects_total": "0+60x70",
    "sleet_records_lost_total": "0x70",
    "sleet_rebuilds_total": "0x70",
    **{
        f"sleet_{sender}_{name}": values
        for sender in ("notifications", "http_sink")
        for name, values in {"pending": "1x70", "sent_total": "0+1x70", "misconfigured": "0x70"}.items()
    },
    "sleet_notifications_refused_total": "0x70",
    "sleet_rules_refused": "0x70",
    "sleet_policy_refused": "0x70",
    "sleet_history_up": "1x70",
    "sleet_history_lag_seconds": "5x70",
}
GONE = "1x60 stale"

# What differs on one replica, what differs on both, and the one alert that then fires.
CASES = {
    "healthy": ({}, {}, None),
    "a short outage": ({}, {"sleet_ready": "1x68 0 0"}, None),
    "an old loss": ({"sleet_records_lost_total": "5x70"}, {}, None),
    "no replica left": ({}, {"sleet_ready": GONE}, "SleetDown"),
    "never started": ({}, {"sleet_ready": "_"}, "SleetDown"),
    "an outage": ({}, {"sleet_ready": "1x50 0x19"}, "SleetNotReady"),
    "one not ready": ({"sleet_ready": "1x50 0x19"}, {}, "SleetReplicaDown"),
    "one dead": ({"up": "1x50 0x19", "sleet_ready": "1x50 stale"}, {}, "SleetReplicaDown"),
    "no checkpoints": ({"sleet_checkpoint_age_seconds": "9x65 69+60x4"}, {}, "SleetCheckpointsStalled"),
    "lag": ({"sleet_lag_records": "0+1000x70"}, {}, "SleetFallingBehind"),
    "silence": (
        {},
        {"sleet_records_read_total": "9x70", "sleet_rejects_total": "0x70", "sleet_lag_records": "1x70"},
        "SleetNoInput",
    ),
    "deactivated": ({}, {"sleet_active": "1x50 0x19"}, "SleetDeactivated"),
    "a loss": ({"sleet_records_lost_total": "0x65 5x4"}, {}, "SleetInputLost"),
    "a loss before the first scrape": ({"sleet_records_lost_total": "_x66 5x4"}, {}, "SleetInputLost"),
    "a rebuild": ({"sleet_rebuilds_total": "0x65 1x4"}, {}, "SleetStateRebuilt"),
    "rejects": ({}, {"sleet_rejects_total": "0+600x70"}, "SleetManyRejects"),
    "a bad key": ({"sleet_notifications_misconfigured": "0x69 1"}, {}, "SleetChannelMisconfigured"),
    "a refusal": ({"sleet_notifications_refused_total": "0x69 1"}, {}, "SleetNotificationRefused"),
    "bad rules": ({"sleet_rules_refused": "0x65 1x4"}, {}, "SleetFileRefused"),
    "a bad policy": ({"sleet_policy_refused": "0x65 1x4"}, {}, "SleetFileRefused"),
    "no database": ({"sleet_history_up": "1x50 0x19"}, {}, "SleetHistoryStalled"),
    "a slow database": ({"sleet_history_lag_seconds": "4000x70"}, {}, "SleetHistoryStalled"),
    "a dead service": ({"sleet_notifications_sent_total": "3x70"}, {}, "SleetDeliveryStuck"),
    "a dead endpoint": ({"sleet_http_sink_sent_total": "3x70"}, {}, "SleetDeliveryStuck"),
}


def promtool(verb, document, path):
    path.write_text(json.dumps(document))
    done = subprocess.run(["promtool", verb, "rules", path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("one", "both", "alert"), CASES.values(), ids=CASES)
def test_just_the_right_alert_fires(tmp_path, one, both, alert):
    series = [
        {"series": f'{name}{{namespace="cold",job="sleet",instance="{instance}"}}', "values": values}
        for instance, metrics in {"a": HEALTHY | both | one, "b": HEALTHY | both}.items()
        for name, values in metrics.items()
    ]
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "70m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}
    promtool(
        "test", {"rule_files": [str(MONITORING / "alerts.yaml")], "tests": [test]}, tmp_path / "test.yaml"
    )


def test_every_rule_has_a_case():
    [group] = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
    assert {rule["alert"] for rule in group["rules"]} == {alert for *_, alert in CASES.values() if alert}


def test_the_dashboard_s_queries_parse(tmp_path):
    text = (MONITORING / "grafana.json").read_text().replace("$__rate_interval", "1m")
    queries = [target["expr"] for panel in json.loads(text)["panels"] for target in panel["targets"]]
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(queries)]
    promtool("check", {"groups": [{"name": "dashboard", "rules": rules}]}, tmp_path / "rules.yaml")
