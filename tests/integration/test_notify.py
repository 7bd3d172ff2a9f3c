"""Email and SMS, from a reading or an alert record to the request that a service accepts."""

import json
import re
import socket
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from redis import Redis

from harness.kafka import send
from harness.mocks import HANG, Fault, SendGridMock, TwilioMock
from harness.reading import Reading, now
from harness.records import ALERTS, Record
from harness.waiting import wait_until

# The most messages that a channel holds, and the most requests it has in flight.
QUEUE, IN_FLIGHT = 1024, 8


@pytest.fixture
def email():
    with SendGridMock() as mock:
        yield mock
    assert mock.malformed == []


@pytest.fixture
def sms():
    with TwilioMock() as mock:
        yield mock
    assert mock.malformed == []


@pytest.fixture
def site(deployment, email, sms):
    """A deployment with its topics, and both channels on."""
    deployment.env |= email.env() | sms.env()
    deployment.init()
    return deployment


@pytest.fixture
def own_redis(site):
    # Not under tmp_path, which can be too long for a socket's name.
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "redis.sock")
        command = ["redis-server", "--port", "0", "--unixsocket", path, "--save", "", "--dir", directory]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                wait_until(path.exists, "Redis to start")
                site.env["SLEET_REDIS_URL"] = f"unix://{path}"
                with Redis(unix_socket_path=str(path)) as redis:
                    yield redis
            finally:
                server.kill()


def alert(device, step=0, headers=None, **fields):
    value = {
        "alertId": f"TEMP_{device}_{step}",
        "type": "HIGH_TEMPERATURE",
        "status": "FIRING",
        "severity": "MEDIUM",
        "deviceId": device,
        "location": f"step {step}",
        "temperature": 38.2,
        "threshold": 35.0,
        "triggeredAt": step,
    }
    return Record(device.encode(), json.dumps(value | fields).encode(), headers or {})


def publish(site, records):
    site.kafka.produce(site.topic(ALERTS), records)


def steps(mock):
    """Each accepted message about an `alert`, as its device and step."""
    found = (re.search(r": (\S+) at step (\d+)", message.text) for message in mock.accepted)
    return [(match[1], int(match[2])) for match in found]


def figure(replica, name, channel):
    return replica.metrics().total(f"sleet_notifications_{name}", channel=channel)


def lag(site, channel):
    return site.kafka.uncommitted(f"{site.group}-notify-{channel}", site.topic(ALERTS))


def wait_handled(site, replica, channels=("email", "sms")):
    replica.wait_until(lambda: not any(lag(site, name) for name in channels), f"{channels} to commit all")


def test_an_incident_reaches_every_recipient_once_with_its_text_intact(site, email, sms):
    people, phones = ["a@example.com", "b+cold@example.com"], ["+15555550101", "+15555550102"]
    site.env |= email.env(" , ".join(people)) | sms.env(*phones)
    device, location = 'a&To=+1 "b"\\%41', "Küche <1>\r\nBcc: x@example.com"
    start = now() // 1000 * 1000
    site.produce(Reading(device, start + n * 1000, t, location=location) for n, t in enumerate([41.5, 20.0]))
    site.run_until_end()

    what = f"High temperature: {device} at Küche <1>  Bcc: x@example.com"
    firing, resolved = (
        f"[HIGH] {what}, 41.5°C, limit 35.0°C",
        f"[RESOLVED, was HIGH] {what}, now 20.0°C, limit 35.0°C",
    )
    times = [f"{datetime.fromtimestamp(start // 1000 + n, UTC):%Y-%m-%d %H:%M:%S} UTC" for n in range(2)]
    for person in people:
        mails = [message for message in email.accepted if message.to == person]
        assert [(m.sender, m.subject) for m in mails] == [
            ("sleet@example.com", s) for s in (firing, resolved)
        ]
        assert all(f"Time: {time}\n" in mail.text for mail, time in zip(mails, times, strict=True))
    for phone in phones:
        assert [message.text for message in sms.accepted if message.to == phone] == [
            f"{line.replace('°', ' ')}, {time}" for line, time in zip((firing, resolved), times, strict=True)
        ]
    assert (lag(site, "email"), lag(site, "sms")) == (0, 0)


def test_a_restart_repeats_nothing_and_odd_records_stall_nothing(site, email, sms):
    publish(site, [alert("a"), alert("a")])
    site.run_until_end()
    with site.stack.redis() as redis:
        ttls = [redis.ttl(key) for key in redis.scan_iter(f"{site.group}:notified:*", count=1000)]
    assert len(ttls) == 2
    assert all(6 * 86400 < ttl <= 7 * 86400 for ttl in ttls)

    odd = [
        alert("a"),
        alert("a", 1, {"sleet-rebuilt": "1"}),
        Record(b"a", None),
        Record(b"a", b"\xff{"),
        Record(b"a", b'{"deviceId": "a"}'),
    ]
    publish(site, [*odd, alert("a", status="RESOLVED"), alert("a", severity="HIGH")])
    producer = site.kafka.producer(extra={"transactional.id": site.prefix})
    producer.init_transactions()
    producer.begin_transaction()
    send(producer, site.topic(ALERTS), [alert("a", 2), alert("aborted")])
    producer.abort_transaction()

    replica = site.start()
    wait_handled(site, replica)
    for channel, mock in (("email", email), ("sms", sms)):
        assert [m.text.split("]")[0] for m in mock.accepted] == ["[MEDIUM", "[RESOLVED, was MEDIUM", "[HIGH"]
        names = ("sent_total", "skipped_total", "unreadable_total", "pending")
        assert [figure(replica, name, channel) for name in names] == [2, 3, 2, 0]
    assert "alertId is missing" in replica.log


def test_passing_faults_are_retried_in_order_and_retry_after_holds_the_channel(site, email, sms):
    site.env |= {"TWILIO_BASE_URL": sms.url + "/", "SLEET_SMS_FROM": "MG" + "0" * 32}
    for step, fault in enumerate([Fault(500, padding=1 << 20), Fault(408), Fault(503)]):
        email.fail(fault, times=1, when=lambda message, step=step: f"step {step}" in message.text)
    sms.fail(Fault(429, retry_after=3), times=1)
    publish(site, [alert("a", step) for step in range(3)])
    replica = site.start()
    replica.wait_until(lambda: figure(replica, "retries_total", "sms"), "the 429")
    publish(site, [alert("b", 9)])
    wait_handled(site, replica)

    for mock in (email, sms):
        assert [step for device, step in steps(mock) if device == "a"] == [0, 1, 2]
        assert len(mock.accepted) == 4
    assert figure(replica, "retries_total", "email") == 3
    throttled, *later = sms.attempts
    assert all(attempt.at > throttled.at + 2.99 for attempt in later)


def test_a_refused_message_blocks_nobody_and_no_secret_shows(site, email, sms):
    site.env |= email.env("gone@example.com", "duty@example.com") | sms.env("+15555550199", "+15555550101")
    for mock in (email, sms):
        mock.fail(Fault(400), when=lambda message: message.to in ("gone@example.com", "+15555550199"))
    publish(site, [alert("a", step) for step in range(2)])
    replica = site.start()
    wait_handled(site, replica)

    for channel, mock in (("email", email), ("sms", sms)):
        assert steps(mock) == [("a", 0), ("a", 1)]
        assert [figure(replica, name, channel) for name in ("refused_total", "retries_total")] == [2, 0]
        for secret in (mock.secret[-8:], mock.authorization[-12:]):
            assert secret not in replica.log + replica.get("/metrics")[1]
    assert re.search(r"gone@example.com will not get .*HTTP 400: injected fault", replica.log)
    assert re.search(r"\+15555550199 will not get .*HTTP 400: Twilio error 21211", replica.log)


def test_refused_settings_keep_the_alerts_and_a_redirect_is_not_followed(site, email, sms):
    with SendGridMock() as elsewhere:
        email.fail(Fault(307, headers={"Location": elsewhere.url + elsewhere.path}), times=1)
        email.fail(Fault(401))
        sms.fail(Fault(400, bad_sender=True))
        publish(site, [alert("a")])
        replica = site.start()
        replica.wait_until(lambda: len(email.attempts) > 1 and len(sms.attempts) > 1, "retries")
        for channel in ("email", "sms"):
            names = ("misconfigured", "pending", "refused_total")
            assert [figure(replica, name, channel) for name in names] == [1, 1, 0]
            assert re.search(f"error channel {channel}: .*keeping the messages", replica.log)
            assert lag(site, channel) == 1

        email.heal()
        sms.heal()
        wait_handled(site, replica)
        assert steps(email) == steps(sms) == [("a", 0)]
        assert figure(replica, "misconfigured", "email") == 0
        assert (elsewhere.attempts, elsewhere.malformed) == ([], [])


def test_a_dead_channel_delays_nothing_else_and_keeps_its_place(site, email, sms):
    consumer = {"session.timeout.ms": 6000, "max.poll.interval.ms": 6000, "heartbeat.interval.ms": 500}
    site.override_topology({"kafka": {"consumer": consumer}})
    backlog = [(f"d{device}", step) for step in range(30) for device in range(40)]
    publish(site, [alert(*pair) for pair in backlog])
    email.fail(HANG)
    replica = site.start()
    replica.wait_until(lambda: figure(replica, "pending", "email") == QUEUE, "a full queue")
    site.produce([Reading("live", now(), 40.0, location="step 0")])
    replica.wait_until(lambda: ("live", 0) in steps(sms), "an SMS about a new reading")

    # The first requests time out after 10 s, which is past max.poll.interval.ms.
    replica.wait_until(lambda: len(email.attempts) > IN_FLIGHT, "a time-out")
    assert (email.accepted, figure(replica, "pending", "email")) == ([], QUEUE)
    email.heal()
    wait_handled(site, replica)
    for mock in (email, sms):
        assert sorted(steps(mock), key=lambda pair: pair[0]) == sorted([*backlog, ("live", 0)])
    assert replica.log.count("channel email: reading 3 partitions") == 1


def test_stopping_abandons_a_hung_request_and_the_next_run_sends_it(site, email, sms):
    email.fail(HANG, when=lambda message: "step 0" in message.text)
    # In one partition, so that the second is sent but cannot be committed.
    publish(site, [Record(b"key", alert(device, step).value) for device, step in (("a", 0), ("b", 1))])
    replica = site.start()
    replica.wait_until(lambda: len(email.attempts) == 2, "both requests")
    replica.terminate()
    assert "channel email: stopping with 1 messages pending" in replica.log
    assert lag(site, "email") == 2

    email.heal()
    site.run_until_end()
    assert steps(email) == [("b", 1), ("a", 0)]


def test_a_rebalance_waits_for_requests_in_flight_and_repeats_none(site, email, sms):
    channels = yaml.safe_load(site.topology.read_text())["notify"]["channels"]
    site.override_topology({"notify": {"channels": [channel | {"timeout": "60s"} for channel in channels]}})
    alerts = [(f"d{device}", step) for step in range(3) for device in range(12)]
    publish(site, [alert(*pair) for pair in alerts])
    email.hold_answers()
    first = site.start()
    first.wait_until(lambda: len(email.accepted) == IN_FLIGHT, "requests in flight")
    second = site.start()
    first.wait_for_log("channel email: handing")
    email.heal()
    second.wait_for_log("channel email: reading")
    wait_handled(site, second)
    assert sorted(steps(email), key=lambda pair: pair[0]) == sorted(alerts)
    assert sorted(steps(sms)) == sorted(alerts)


def test_until_end_waits_for_partitions_that_another_replica_owns(site, email, sms):
    alerts = [(f"d{device}", 0) for device in range(12)]
    other = site.start()
    other.wait_for_log("channel email: reading")
    email.fail(Fault(429, retry_after=4), times=1)
    publish(site, [alert(*pair) for pair in alerts])
    other.wait_until(lambda: figure(other, "retries_total", "email"), "the 429")
    site.run_until_end()
    assert sorted(steps(email)) == sorted(alerts)
    assert lag(site, "email") == 0


def test_until_end_gives_up_on_a_dead_channel_and_keeps_its_alerts(site, sms):
    publish(site, [alert("a")])
    finished = site.run_until_end(env={"SENDGRID_BASE_URL": f"http://{site.dead_address}"})
    assert "channel email: no progress" in finished.log
    assert (lag(site, "email"), steps(sms)) == (1, [("a", 0)])


def test_until_end_waits_out_a_retry_after_unless_it_is_too_long(site, email, sms):
    email.fail(Fault(429, retry_after=20), times=1)
    sms.fail(Fault(429, retry_after=600), times=1)
    publish(site, [alert("a")])
    finished = site.run_until_end()
    assert (lag(site, "email"), steps(email)) == (0, [("a", 0)])
    assert "channel sms: no progress" in finished.log
    assert lag(site, "sms") == 1


def test_people_are_told_while_redis_is_silent(site, email, sms):
    # One stall for each of these would outlast the test's patience.
    alerts = [("a", step) for step in range(200)]
    publish(site, [alert(*pair) for pair in [*alerts, ("a", 0)]])
    with socket.create_server(("127.0.0.1", 0)) as silent:
        replica = site.start(env={"SLEET_REDIS_URL": f"redis://127.0.0.1:{silent.getsockname()[1]}"})
        wait_handled(site, replica)
    assert steps(email) == steps(sms) == alerts
    assert replica.log.count("channel email: sending without the ledger") == 1


def test_a_full_redis_is_still_asked_and_is_told_later(site, email, sms, own_redis):
    publish(site, [alert("a")])
    site.run_until_end()
    own_redis.config_set("maxmemory", 1)
    publish(site, [alert("a", 1), alert("a"), alert("a", 2)])
    replica = site.start()
    wait_handled(site, replica)
    assert steps(email) == steps(sms) == [("a", 0), ("a", 1), ("a", 2)]

    ledger = f"{site.group}:notified:*"
    assert len(own_redis.keys(ledger)) == 2
    own_redis.config_set("maxmemory", 0)
    replica.wait_until(lambda: len(own_redis.keys(ledger)) == 6, "the ledger to catch up")


def test_a_channel_with_a_secret_and_no_recipient_is_a_configuration_error(sleet, email):
    checked = sleet.run("check", sleet.topology, status=2, env=email.env() | {"SLEET_EMAIL_TO": ""})
    assert re.search(r'temperature\.yaml:\d+: .*"to" is required', checked.log)
    assert email.secret not in checked.log
