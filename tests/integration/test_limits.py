"""Input at and past each limit, with the optimised binary under a memory cap."""

import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from harness.group import await_applied
from harness.kafka import send
from harness.reading import PAST, Reading
from harness.records import ALERTS, FORWARD, REJECTS, Record
from harness.sleet import encode

pytestmark = pytest.mark.release_build

MIB = 1 << 20
# The kernel also counts what threads and the allocator reserve and never touch.
RESERVED_MAX = 1536 * MIB
RESIDENT_MAX = 192 * MIB
GOOD = Reading("good", PAST, 40.0)


@pytest.fixture
def binary(binary, tmp_path):
    capped = tmp_path / "capped-sleet"
    capped.write_text(f'#!/bin/sh\nexec prlimit --data={RESERVED_MAX} {shlex.quote(str(binary))} "$@"\n')
    capped.chmod(0o755)
    return capped


def assert_stayed_small(replica, allowance=0):
    peak_kib = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{replica.pid}/status").read_text())[1]
    assert int(peak_kib) * 1024 < RESIDENT_MAX + allowance


def process_all(deployment):
    replica = deployment.start(env={"SLEET_WORKERS": "2"})
    await_applied(deployment, replica)
    assert_stayed_small(replica)
    replica.terminate()
    return deployment.outputs()


def alerted(outputs):
    return sorted(alert["deviceId"] for alert in outputs.limit_alerts)


def with_field(device, name, raw):
    """A reading that alerts, with one more field holding this JSON text."""
    value = encode(Reading(device, PAST, 40.0))[:-1] + b', "%s": %s}' % (name.encode(), raw)
    return Record(device.encode(), value)


def of_size(device, size):
    padding = size - len(with_field(device, "pad", b'""').value)
    return with_field(device, "pad", b'"%s"' % (b"x" * padding))


def produce_large(deployment, records, compression="none"):
    deployment.kafka.create_topic(deployment.input, 1, {"max.message.bytes": str(32 * MIB)})
    deployment.init()
    producer = deployment.kafka.producer(
        extra={"message.max.bytes": 32 * MIB, "compression.type": compression}
    )
    send(producer, deployment.input, records)


def test_records_past_the_size_limit_are_rejected_cut_and_marked(deployment):
    large = {r.key: r for r in (of_size("over", MIB + 1), of_size("huge", 20 * MIB))}
    produce_large(deployment, [of_size("at", MIB), *large.values(), Record(b"good", encode(GOOD))])
    outputs = process_all(deployment)
    assert alerted(outputs) == ["at", "good"]
    assert [reject.key for reject in outputs.rejects] == [*large]
    for reject in outputs.rejects:
        original = large[reject.key].value
        assert reject.headers["sleet-reason"] == "too_large"
        assert "max_record_bytes" in reject.headers["sleet-detail"]
        assert reject.headers["sleet-truncated"] == str(len(original))
        assert len(reject.value) > MIB // 2
        assert original.startswith(reject.value)


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_backlog_of_large_rejects_does_not_pile_up(deployment, compression):
    produce_large(deployment, [Record(b"junk", b"x" * (MIB // 2))] * 400, compression)
    replica = deployment.start()
    deployment.wait_committed(replica)
    # librdkafka unpacks a whole fetch at once, and compressed, all of this fits in one.
    assert_stayed_small(replica, allowance=0 if compression == "none" else 400 * MIB // 2)
    assert replica.metrics().total("sleet_rejects_total", reason="malformed") == 400


@pytest.mark.parametrize("topic", [REJECTS, ALERTS, FORWARD])
def test_outputs_fit_a_topic_with_a_small_size_limit(deployment, topic):
    deployment.kafka.create_topic(deployment.topic(topic), 3, {"max.message.bytes": "8192"})
    deployment.init(partitions=3)
    readings = [Reading(f"d{n}", PAST, 40.0, location="L" * 1000) for n in range(300)]
    junk = [Record(b"k", b"v" * size) for size in (100, 6000, 8192, 500_000)] + [Record(b"k" * 20_000, b"v")]
    deployment.produce([*junk, *readings], "librdkafka")
    outputs = process_all(deployment)
    assert alerted(outputs) == sorted(reading.device_id for reading in readings)
    assert outputs.reject_reasons == ["malformed"] * len(junk)
    sizes = [int(r.headers.get("sleet-truncated", len(r.value))) for r in outputs.rejects]
    assert sorted(sizes) == sorted(len(record.value) for record in junk)


def test_a_small_rejects_topic_costs_no_alert(deployment):
    deployment.kafka.create_topic(deployment.topic(REJECTS), 1, {"max.message.bytes": "4096"})
    deployment.init(partitions=1)
    deployment.produce([Record(b"k", b"v" * 5000), Reading("a", PAST, 40.0, location="L" * 1024)])
    replica = deployment.start("--until-end")
    replica.wait_until(lambda: replica.status is not None, "its exit")
    if replica.status == 2:
        assert re.search(
            f"{deployment.topic(REJECTS)}.*max.message.bytes|max.message.bytes.*rejects", replica.log
        )
    else:
        outputs = deployment.outputs()
        assert (replica.status, alerted(outputs), outputs.reject_reasons) == (0, ["a"], ["malformed"])


def test_nesting_and_lengths_are_accepted_at_their_limits_and_rejected_past_them(deployment):
    def nested(depth):
        return with_field(f"depth-{depth}", "extra", b"[" * (depth - 1) + b"1" + b"]" * (depth - 1))

    accepted = [
        nested(128),
        Reading("i" * 256, PAST, 40.0),
        Reading("place", PAST, 40.0, location="L" * 1024),
    ]
    refused = {
        "malformed": [nested(129), nested(400_000)],
        "too_large": [
            Reading("i" * 257, PAST, 40.0),
            Reading("é" * 129, PAST, 40.0),
            Reading("i" * 400_000, PAST, 40.0),
            Reading("far", PAST, 40.0, location="L" * 1025),
        ],
    }
    deployment.init()
    deployment.produce([*refused["malformed"], *refused["too_large"], *accepted], "none")
    outputs = process_all(deployment)
    assert alerted(outputs) == ["depth-128", "i" * 256, "place"]
    assert Counter(outputs.reject_reasons) == {reason: len(items) for reason, items in refused.items()}
    assert all(re.search("128|256|1024", reject.headers["sleet-detail"]) for reject in outputs.rejects)


def test_devices_past_max_keys_are_rejected_and_known_ones_still_alert(deployment):
    deployment.override_topology({"max_keys": 100})
    deployment.init(partitions=1)
    deployment.produce(Reading(f"known-{n}", PAST, 20.0) for n in range(100))
    deployment.run_until_end()

    flood = [Reading(f"flood-{n}", PAST, 40.0) for n in range(20_000)]
    deployment.produce([*flood, Reading("known-7", PAST + 1, 40.0)])
    outputs = process_all(deployment)
    assert alerted(outputs) == ["known-7"]
    assert Counter(outputs.reject_reasons) == {"too_many_keys": len(flood)}
    assert {reject.value for reject in outputs.rejects} == {*map(encode, flood)}
    assert "max_keys (100)" in outputs.rejects[0].headers["sleet-detail"]
