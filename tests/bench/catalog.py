"""Every scenario, in the order they run."""

from bench.backlog import Backlog, History, WordCount
from bench.files import Import, Replay
from bench.live import Idle, Latency, Recovery
from bench.scenario import SYSTEMS, Scenario
from bench.triggers import Triggers
from bench.workload import Format

HEADLINE = "throughput"
EXACTLY_ONCE_PEERS = ("flink", "streams")
_RIVALS = ("sleet", *EXACTLY_ONCE_PEERS)
_SINGLE = ("batch.num.messages=1", "enable.idempotence=false", "retries=0")

_COMPARED: list[Scenario] = [
    Backlog(HEADLINE, "A backlog from 10,000 devices", SYSTEMS, share=1),
    Backlog(
        "million",
        "A backlog from 1,000,000 devices",
        (*_RIVALS, "floor"),
        share=1,
        devices=1_000_000,
        interval_ms=2000,
        closes_hours=False,
        peer_commit_ms=10_000,
    ),
    Backlog("unkeyed", "Input with no keys", share=0.4, keyed=False, forwarded=True),
    Backlog(
        "crc32",
        "Input keyed by librdkafka's partitioner",
        share=0.4,
        forwarded=True,
        producer=("partitioner=consistent_random",),
    ),
    Backlog("avro", "Avro input", ("sleet", "flink"), share=1, format=Format.AVRO),
    WordCount("word-count", "Word count, where a reading is a sentence of 10 words", _RIVALS, share=0.3),
    Triggers(
        "triggers", "Triggers, where a reading is an event and one in four is posted", ("sleet",), share=0.04
    ),
    Latency(
        "latency-1k",
        "Reading to visible alert, at 1,000 a second",
        _RIVALS,
        devices=1000,
        interval_ms=1000,
        excursion_one_in=2,
    ),
    Latency(
        "latency-50k",
        "Reading to visible alert, at 50,000 a second",
        _RIVALS,
        devices=10_000,
        interval_ms=200,
        excursion_one_in=50,
    ),
    Idle(
        "idle", "50 sensors at 1 Hz", (*_RIVALS, "storm"), devices=50, interval_ms=1000, excursion_one_in=100
    ),
    Recovery(
        "recovery",
        "Start, and recovery after kill -9, with 100,000 devices",
        _RIVALS,
        devices=100_000,
        interval_ms=10_000,
        excursion_one_in=10,
    ),
]

UNTUNED: list[Scenario] = [
    Backlog("single", "One record per batch", share=0.03, producer=_SINGLE),
    Backlog("zstd", "Input compressed with zstd", producer=("compression.type=zstd",)),
    Backlog("gzip", "Input compressed with gzip", share=0.1, producer=("compression.type=gzip",)),
    Backlog("hot-device", "One device sends everything", devices=1, interval_ms=10),
    Backlog("one-partition", "One partition", partitions=1),
    Backlog("many-partitions", "256 partitions", partitions=256),
    Backlog("alert-storm", "100,000 devices alert at once", devices=100_000, excursion_one_in=1),
    Backlog("malformed", "Every record is malformed", share=0.1, malformed=True),
    Backlog("rollover", "The hour ends for 1,000,000 devices", share=0, devices=1_000_000),
    History("history", "30 days of history in Redis for 2,000 devices", devices=2000),
    Replay("replay", "sleet replay of JSON lines", ("sleet",)),
    Replay("replay-csv", "sleet replay of CSV", ("sleet",), format=Format.CSV),
    Import("import", "sleet import of JSON lines", ("sleet",), share=0.1),
]

SCENARIOS = {scenario.name: scenario for scenario in (*_COMPARED, *UNTUNED)}
