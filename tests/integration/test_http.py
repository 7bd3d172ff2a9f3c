"""Health, readiness and metrics."""

import pytest

from harness.reading import Reading, now
from harness.records import Record


def test_a_working_replica_is_healthy_and_ready(deployment):
    deployment.init()
    replica = deployment.start()
    replica.wait_ready()
    assert replica.get("/healthz")[0] == 200
    assert replica.get("/no-such-page")[0] == 404
    replica.terminate()
    assert replica.stdout == ""


@pytest.mark.parametrize(
    ("variable", "scheme", "server"),
    [("SLEET_BROKERS", "", "kafka|broker"), ("SLEET_REDIS_URL", "redis://", "redis")],
)
def test_without_a_server_it_is_healthy_but_not_ready(deployment, variable, scheme, server):
    deployment.init()
    replica = deployment.start(env={variable: scheme + deployment.dead_address})
    replica.wait_for_log(f"(?i)({server}).*(refused|wait)|wait.*({server})")
    assert (replica.get("/healthz")[0], replica.get("/readyz")[0]) == (200, 503)
    replica.terminate()


def test_metrics_count_what_happened(deployment):
    start = now() - 1000
    good = [Reading(f"d{n % 10}", start + n, 40.0 if n == 29 else 20.0) for n in range(30)]
    bad = [Record(b"x", b"{"), Record(b"y", b"oops"), Reading("z", start, 850.0)]
    deployment.init(partitions=3)
    deployment.produce([*good, *bad, Record(b"gone", None)], "librdkafka")
    replica = deployment.start()
    deployment.wait_committed(replica)

    def figures():
        metrics = replica.metrics()
        return {
            "read": metrics.total("sleet_records_read_total"),
            "skipped": metrics.total("sleet_records_skipped_total"),
            "shards": metrics.total("sleet_shards_owned"),
            "lag": metrics.by("sleet_lag_records", "shard"),
            "rejects": {k: v for k, v in metrics.by("sleet_rejects_total", "reason").items() if v},
            "validated": metrics.total("sleet_component_emitted_total", component="validate"),
            "invalid": metrics.total("sleet_component_failed_total", component="validate"),
            "averaged": metrics.total("sleet_component_executed_total", component="average"),
            "alerts": metrics.total("sleet_component_emitted_total", component="alert"),
        }

    expected = {
        "read": 34,
        "skipped": 1,
        "shards": 3,
        "lag": {"0": 0, "1": 0, "2": 0},
        "rejects": {"malformed": 2, "out_of_range": 1},
        "validated": 31,  # One is the fault of the reading that was out of range.
        "invalid": 3,
        "averaged": 30,
        "alerts": 2,
    }
    try:
        replica.wait_until(lambda: figures() == expected, "the counters to settle")
    finally:
        assert figures() == expected  # Shows which figure is wrong.

    metrics = replica.metrics()
    for name in ("sleet_checkpoints_total", "sleet_tuples_forwarded_total"):
        assert metrics.total(name) > 0, name
    for name in ("sleet_component_latency_seconds_sum", "sleet_component_latency_seconds_count"):
        assert metrics.total(name, component="validate") > 0, name
    for name in ("sleet_records_lost_total", "sleet_rebuilds_total"):
        assert (name in metrics, metrics.total(name)) == (True, 0), name
    assert "sleet_checkpoint_age_seconds" in metrics
    assert "sleet_recoveries_total" in metrics
