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

EPOCH = now()
PROMPT = {"group_window": 0, "rate_limit": 0}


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
    set_policy(deployment, PROMPT)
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


def set_policy(site, policy):
    site.override_topology({"notify": {"policy": policy}})


def alert(device, step=0, headers=None, **fields):
    """Steps 0 to 3 of a device's incident: it opens, worsens twice and resolves."""
    value = {
        "alertId": f"TEMP_{device}_{step}",
        "incidentId": f"TEMP_{device}_0",
        "type": "HIGH_TEMPERATURE",
        "status": "RESOLVED" if step == 3 else "FIRING",
        "severity": ("MEDIUM", "HIGH", "CRITICAL", "CRITICAL")[step],
        "deviceId": device,
        "location": f"step {step}",
        "temperature": 38.2,
        "threshold": 35.0,
        "triggeredAt": EPOCH + step,
    }
    return Record(device.encode(), json.dumps(value | fields).encode(), headers or {})


def publish(site, records):
    site.kafka.produce(site.topic(ALERTS), records)


def steps(mock, to=None):
    """Each accepted message about a lone `alert`, as its device and step."""
    texts = (message.subject or message.text for message in mock.accepted if to in (None, message.to))
    found = (re.search(r": (\S+) at step (\d+)", text) for text in texts)
    return [(match[1], int(match[2])) for match in found if match]


def named(mock, to=None):
    """Each mention of a device d0, d1 and so on in an accepted message."""
    texts = (message.text for message in mock.accepted if to in (None, message.to))
    return sorted(device for text in texts for device in set(re.findall(r"\bd\d+\b", text)))


def fleet(count):
    return sorted(f"d{number}" for number in range(count))


def listed(site, command, *options):
    output = site.run(command, site.topology, "--format", "json", *options).stdout
    return [json.loads(line) for line in output.splitlines()]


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
        alert("b", 1, {"sleet-rebuilt": "1"}),
        Record(b"a", None),
        Record(b"a", b"\xff{"),
        Record(b"a", b'{"deviceId": "a"}'),
    ]
    publish(site, [*odd, alert("a", 1), alert("a", 3)])
    producer = site.kafka.producer(extra={"transactional.id": site.prefix})
    producer.init_transactions()
    producer.begin_transaction()
    send(producer, site.topic(ALERTS), [alert("a", 2), alert("aborted")])
    producer.abort_transaction()

    replica = site.start()
    wait_handled(site, replica)
    for channel, mock in (("email", email), ("sms", sms)):
        assert steps(mock) == [("a", 0), ("a", 1), ("a", 3)]
        names = ("sent_total", "skipped_total", "unreadable_total", "pending")
        assert [figure(replica, name, channel) for name in names] == [2, 2, 2, 0]
    assert "alertId is missing" in replica.log


def test_passing_faults_are_retried_in_order_and_retry_after_holds_the_channel(site, email, sms):
    site.env |= {"TWILIO_BASE_URL": sms.url + "/", "SLEET_SMS_FROM": "MG" + "0" * 32}
    for step, fault in enumerate([Fault(500, padding=1 << 20), Fault(408), Fault(503)]):
        email.fail(fault, times=1, when=lambda message, step=step: f"step {step}" in message.text)
    sms.fail(Fault(429, retry_after=3), times=1)
    publish(site, [alert("a", step) for step in range(3)])
    replica = site.start()
    wait_handled(site, replica)

    assert steps(email) == steps(sms) == [("a", 0), ("a", 1), ("a", 2)]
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
    refusals = listed(site, "incidents", "--refusals")
    assert sorted((r["channel"], r["recipient"], r["subject"][:6]) for r in refusals) == [
        (*who, severity)
        for who in (("email", "gone@example.com"), ("sms", "+15555550199"))
        for severity in ("[HIGH]", "[MEDIU")
    ]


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
        assert sorted(r["channel"] for r in listed(site, "incidents", "--refusals")) == ["email", "sms"]

        email.heal()
        sms.heal()
        wait_handled(site, replica)
        assert steps(email) == steps(sms) == [("a", 0)]
        assert figure(replica, "misconfigured", "email") == 0
        assert (elsewhere.attempts, elsewhere.malformed) == ([], [])


def test_a_dead_channel_delays_nothing_else_and_keeps_its_place(site, email, sms):
    channels = yaml.safe_load(site.topology.read_text())["notify"]["channels"]
    site.override_topology({"notify": {"channels": [channels[0] | {"timeout": "2s"}, channels[1]]}})
    publish(site, [alert(device) for device in fleet(40)])
    email.fail(HANG)
    replica = site.start()
    replica.wait_until(lambda: email.attempts and sms.accepted, "the first requests")
    site.produce([Reading("d40", now(), 40.0)])
    replica.wait_until(lambda: "d40" in named(sms), "an SMS about a new reading")

    replica.wait_until(lambda: len(email.attempts) > 1, "a time-out")
    assert (email.accepted, lag(site, "email") >= 41) == ([], True)
    email.heal()
    wait_handled(site, replica)
    assert named(email) == named(sms) == fleet(41)


def test_endless_failures_for_one_recipient_hold_up_nobody_else(site, email):
    site.env |= email.env("stuck@example.com", "duty@example.com")
    email.fail(Fault(500), when=lambda message: message.to == "stuck@example.com")
    publish(site, [alert(device) for device in fleet(3000)])
    replica = site.start()
    replica.wait_until(lambda: named(email, "duty@example.com") == fleet(3000), "the working recipient")
    publish(site, [alert("d3000")])
    replica.wait_until(lambda: ("d3000", 0) in steps(email), "the next alert")
    email.heal()
    wait_handled(site, replica)
    assert named(email, "stuck@example.com") == fleet(3001)


def test_stopping_abandons_a_hung_request_and_the_next_run_sends_it(site, email, sms):
    site.env |= email.env("slow@example.com", "duty@example.com")
    email.fail(HANG, when=lambda message: message.to == "slow@example.com")
    publish(site, [alert("a")])
    replica = site.start()
    replica.wait_until(lambda: len(email.attempts) == 2, "both requests")
    replica.terminate()
    assert "channel email: stopping with 1 messages pending" in replica.log
    assert lag(site, "email") == 1

    email.heal()
    site.run_until_end()
    assert [message.to for message in email.accepted] == ["duty@example.com", "slow@example.com"]


def test_a_rebalance_waits_for_requests_in_flight_and_repeats_none(site, email, sms):
    channels = yaml.safe_load(site.topology.read_text())["notify"]["channels"]
    site.override_topology({"notify": {"channels": [channel | {"timeout": "60s"} for channel in channels]}})
    publish(site, [alert(device) for device in fleet(12)])
    email.hold_answers()
    first = site.start()
    first.wait_until(lambda: email.accepted, "a request in flight")
    second = site.start()
    first.wait_for_log("channel email: handing")
    email.heal()
    second.wait_for_log("channel email: reading")
    wait_handled(site, second)
    assert named(email) == named(sms) == fleet(12)


def test_until_end_sends_a_group_at_once_whichever_replica_holds_it(site, email, sms):
    set_policy(site, {"group_window": "1h"})
    other = site.start()
    publish(site, [alert("d0")])
    other.wait_until(lambda: email.accepted and sms.accepted, "the first messages")
    publish(site, [alert(device) for device in fleet(50)[1:]])
    site.run_until_end()
    assert [message.subject[:26] for message in email.accepted[1:]] == ["[MEDIUM] 49 incidents open"]
    assert (named(sms), len(sms.accepted), lag(site, "sms")) == (fleet(50), 2, 0)


def test_a_first_run_over_old_readings_tells_only_what_is_still_open(site, email, sms):
    start = now() - 3 * 86_400_000
    temperatures = {"over": [40.0, 20.0], "open": [20.0, 40.0]}
    site.produce(
        Reading(device, start + n * 60_000, t, location="step 0")
        for device, series in temperatures.items()
        for n, t in enumerate(series)
    )
    site.run_until_end()
    assert (steps(email), len(sms.accepted)) == ([("open", 0)], 1)
    assert [i["deviceId"] for i in listed(site, "incidents", "--past")] == ["over"]


def test_the_rules_cooldown_bounds_how_long_a_reopening_waits(site, email):
    site.use_rules("defaults: {cooldown: 1h}")
    replica = site.start()
    replica.wait_for_log("channels that are off, as they have no secret: ses, push")
    site.use_rules("rules: [{match: {deviceId: a}, cooldown: 2s}]")
    replica.wait_for_log("reloaded the cooldowns")
    for count, temperature in enumerate([40.0, 20.0, 40.0]):
        site.produce([Reading("a", EPOCH + count, temperature, location="step 0")])
        replica.wait_until(lambda count=count: len(email.accepted) > count, "the next message")
    assert [message.subject[:5] for message in email.accepted] == ["[MEDI", "[RESO", "[MEDI"]


def test_the_policy_file_reloads_with_no_repeat_and_a_bad_one_is_refused(site, email, tmp_path):
    def write(*names):
        people = [{"name": name, "channels": {"email": f"{name}@example.com"}} for name in names]
        policy.write_text(yaml.safe_dump(PROMPT | {"timezone": "Europe/Berlin", "recipients": people}))

    policy = tmp_path / "policy.yaml"
    write("day")
    set_policy(site, str(policy))
    site.env |= {"SLEET_EMAIL_TO": "", "TWILIO_AUTH_TOKEN": ""}
    replica = site.start()
    publish(site, [alert("a")])
    replica.wait_until(lambda: email.accepted, "the opening")

    write("day", "day")
    replica.wait_for_log("old policy stays: .*policy.yaml:.*two recipients")
    assert replica.metrics().total("sleet_policy_refused") == 1
    write("day", "night")
    replica.wait_until(lambda: steps(email, "night@example.com"), "the new recipient to be told")
    publish(site, [alert("a", 3)])
    wait_handled(site, replica, ["email"])
    assert steps(email, "day@example.com") == steps(email, "night@example.com") == [("a", 0), ("a", 3)]
    assert replica.metrics().total("sleet_policy_refused") == 0


def test_a_ledger_with_no_planner_behind_it_still_prevents_repeats(site, email, sms):
    site.env |= email.env("duty@example.com")
    with site.stack.redis() as redis:
        # The stored key of email, duty@example.com, TEMP_d0_0, FIRING, MEDIUM.
        redis.set(f"{site.group}:notified:v1:eab6aa7f9bb4787008e2ea19908ea8d2", 1, ex=600)
    publish(site, [alert(device) for device in fleet(3)])
    site.run_until_end()
    assert (named(email), named(sms)) == (["d1", "d2"], fleet(3))


def test_acknowledgements_and_silences_reach_a_replica_and_outlive_it(site, email, tmp_path):
    people = [
        {"name": "duty", "channels": {"email": "duty@example.com"}},
        {"name": "backup", "channels": {"email": "backup@example.com"}, "escalate_after": "1h"},
    ]
    policy = tmp_path / "policy.yaml"
    policy.write_text(yaml.safe_dump(PROMPT | {"recipients": people}))
    set_policy(site, str(policy))
    site.env |= {"SLEET_EMAIL_TO": "", "TWILIO_AUTH_TOKEN": ""}
    silence = site.run("silence", site.topology, "--device", "d2", "--reason", "door\nrepair").stdout.strip()
    site.run("silence", site.topology, "--device", "d*", "--for", "1ms")
    publish(site, [alert(device) for device in fleet(3)])
    site.run_until_end()
    assert named(email) == ["d0", "d1"]

    assert site.run("ack", site.topology, "d0", "--by", "night shift").stdout == "TEMP_d0_0\n"
    assert "neither an open incident" in site.run("ack", site.topology, "d9", status=1).log
    assert {i["deviceId"]: (i["acknowledgedBy"], i["heldBy"]) for i in listed(site, "incidents")} == {
        "d0": ("night shift", None),
        "d1": (None, None),
        "d2": (None, "silence"),
    }
    assert [(s["id"], s["reason"]) for s in listed(site, "silences")] == [(silence, "door\nrepair")]

    policy.write_text(policy.read_text().replace("1h", "1ms"))
    replica = site.start()
    replica.wait_until(lambda: steps(email, "backup@example.com"), "the escalation")
    assert email.accepted[-1].subject.startswith("Not acknowledged: [MEDIUM] High temperature: d1")
    site.run("unsilence", site.topology, silence)
    replica.wait_until(lambda: len(email.accepted) == 4, "what the silence held")
    assert (named(email, "duty@example.com"), named(email, "backup@example.com")) == (fleet(3), ["d1", "d2"])


def test_incidents_are_recorded_with_no_channel_and_listed_in_pages(deployment):
    deployment.init()
    set_policy(deployment, {"defrost": [{"match": {"deviceId": "d0"}, "during": "00:00-24:00"}]})
    openings = [alert(f"d{n}", triggeredAt=EPOCH - n) for n in range(1200)]
    late = alert("d1", alertId="late", incidentId="late", late=True, triggeredAt=EPOCH - 5)
    publish(deployment, [*openings, alert("d0", 1), alert("d0", 3), openings[0], late])
    deployment.run_until_end()

    assert [i["deviceId"] for i in listed(deployment, "incidents")] == [f"d{n}" for n in range(1, 1200)]
    page = listed(deployment, "incidents", "--skip", "1100", "--limit", "2")
    assert [i["incidentId"] for i in page] == ["TEMP_d1101_0", "TEMP_d1102_0"]
    names = ("incidentId", "severity", "openedAt", "endedAt", "heldBy")
    assert [[i[name] for name in names] for i in listed(deployment, "incidents", "--past")] == [
        ["TEMP_d0_0", "CRITICAL", EPOCH, EPOCH + 3, "defrost"],
        ["late", "MEDIUM", EPOCH - 5, EPOCH - 5, None],
    ]
    assert "already over" in deployment.run("ack", deployment.topology, "TEMP_d0_0", status=1).log

    set_policy(deployment, {"history": 0})
    publish(deployment, [alert("d1", 1)])
    deployment.run_until_end()
    assert deployment.run("incidents", deployment.topology, "--past").stdout.count("\n") == 1


def test_a_storm_is_recorded_as_its_alerts_would_be_one_by_one(deployment):
    def again(device, step):
        at = EPOCH + 10 + step
        return alert(device, step, alertId=f"{device}/{step}", incidentId=f"{device}/0", triggeredAt=at)

    devices = [f"d{n}" for n in range(900)]
    resolved, lost, lasting = devices[::3], devices[1::3], devices[2::3]
    deployment.init()
    # Where a resolution was lost, the second incident follows the first closely, or a whole storm later.
    first = [record for d in lost[::2] for record in (alert(d), alert(d, 2), again(d, 0))]
    first += [alert(d, step) for step in (0, 2) for d in [*resolved, *lost[1::2], *lasting]]
    publish(deployment, [*first, *(alert(d, 3) for d in resolved[::2]), *(again(d, 0) for d in lost[1::2])])
    deployment.run_until_end()
    publish(deployment, [*(alert(d, 3) for d in resolved[1::2]), *(again(d, 1) for d in lost)])
    deployment.run_until_end()

    def incidents(*options):
        names = ("incidentId", "severity", "location", "openedAt", "endedAt")
        return sorted(tuple(i[name] for name in names) for i in listed(deployment, "incidents", *options))

    assert incidents() == sorted(
        [(f"{d}/0", "HIGH", "step 1", EPOCH + 10, None) for d in lost]
        + [(f"TEMP_{d}_0", "CRITICAL", "step 2", EPOCH, None) for d in lasting]
    )
    assert incidents("--past") == sorted(
        [(f"TEMP_{d}_0", "CRITICAL", "step 3", EPOCH, EPOCH + 3) for d in resolved]
        + [(f"TEMP_{d}_0", "CRITICAL", "step 2", EPOCH, EPOCH + 10) for d in lost]
    )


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
    publish(site, [alert(device) for device in [*fleet(200), "d0"]])
    with socket.create_server(("127.0.0.1", 0)) as silent:
        replica = site.start(env={"SLEET_REDIS_URL": f"redis://127.0.0.1:{silent.getsockname()[1]}"})
        replica.wait_until(lambda: named(email) == named(sms) == fleet(200), "everybody to be told")
    assert replica.log.count("channel email: planning without Redis") == 1
    assert lag(site, "email") == 201


def test_a_full_redis_is_still_asked_and_is_told_later(site, email, sms, own_redis):
    publish(site, [alert("a")])
    site.run_until_end()
    own_redis.config_set("maxmemory", 1)
    publish(site, [alert("a"), alert("a", 1), alert("a", 2)])
    replica = site.start()
    replica.wait_until(lambda: len(email.accepted) == len(sms.accepted) == 3, "the worsenings")
    assert steps(email) == steps(sms) == [("a", 0), ("a", 1), ("a", 2)]

    ledger = f"{site.group}:notified:*"
    assert len(own_redis.keys(ledger)) == 2
    own_redis.config_set("maxmemory", 0)
    replica.wait_until(lambda: len(own_redis.keys(ledger)) == 6, "the ledger to catch up")
    wait_handled(site, replica)


def test_a_channel_with_a_secret_and_no_recipient_is_a_configuration_error(sleet, email):
    checked = sleet.run("check", sleet.topology, status=2, env=email.env() | {"SLEET_EMAIL_TO": ""})
    assert re.search(r'temperature\.yaml:\d+: .*"to" is required', checked.log)
    assert email.secret not in checked.log


@pytest.mark.parametrize(
    ("channels", "cause"),
    [({"emial": "a@example.com"}, 'unknown channel "emial"'), ({"email": "nobody"}, "'nobody' is not")],
)
def test_a_recipient_who_could_not_be_reached_is_a_configuration_error(sleet, email, channels, cause):
    set_policy(sleet, {"recipients": [{"name": "duty", "channels": channels}]})
    assert cause in sleet.run("check", sleet.topology, status=2, env=email.env()).log
