"""The window bolt on real servers, where open windows wait in Redis between runs."""

from collections import Counter

from harness.reading import DAY, PAST
from harness.records import Record
from harness.sleet import encode

MINUTE = 60_000
TOPOLOGY = """
name: ${SLEET_PREFIX}temperature
rejects: ${SLEET_PREFIX}rejects
http: ${SLEET_HTTP}
kafka: {brokers: "${SLEET_BROKERS}"}
redis: {url: "${SLEET_REDIS_URL}"}
spouts: [{id: orders, type: kafka, topic: "${SLEET_PREFIX}temperature-readings"}]
bolts:
  - {id: order, type: parse, inputs: [{from: orders}], fields: {shop: string, amount: int, at: time}}
  - id: totals
    type: window
    inputs: [{from: order, grouping: fields, fields: [shop]}]
    time: at
    size: ${SIZE:-1m}
    lag: 5h
    aggregates: {revenue: {sum: amount}}
  - {id: publish, type: kafka_sink, inputs: [{from: totals}], topic: "${SLEET_PREFIX}totals", key: shop}
"""


def test_a_backlog_with_one_partition_months_ahead_is_exact_across_runs(deployment):
    deployment.topology = deployment.directory / "windows.yaml"
    deployment.topology.write_text(TOPOLOGY)
    deployment.init(partitions=2)
    revenue = Counter()

    def run(times_by_partition):
        producer = deployment.kafka.producer()
        for partition, times in enumerate(times_by_partition):
            for amount, at in enumerate(times):
                revenue[at // MINUTE * MINUTE] += amount
                order = encode({"shop": "north", "amount": amount, "at": at})
                producer.produce(deployment.input, order, partition=partition)
        assert producer.flush(60) == 0
        deployment.run_until_end()
        windows = [*map(Record.json, deployment.kafka.read(deployment.topic("totals")))]
        assert {window["start"]: window["revenue"] for window in windows} == revenue
        closed = [window["start"] for window in windows if window["final"]]
        assert closed == sorted(set(closed))
        return closed

    old = range(PAST - 90 * DAY, PAST - 90 * DAY + 400 * MINUTE, MINUTE)
    new = range(PAST, PAST + 250 * MINUTE, MINUTE)
    assert len(run([new, old])) == len(old)
    assert len(run([[PAST + DAY], new])) == len(old) + len(new)
    assert deployment.kafka.read(deployment.topic("rejects")) == []

    resized = deployment.run("run", deployment.topology, "--until-end", status=2, env={"SIZE": "2m"})
    assert "size=120000" in resized.log
