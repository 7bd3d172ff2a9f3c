"""Each type of channel against a mock of its service, `sleet notify-test`, and the heartbeat."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from harness.mocks import Fault, SendGridMock, TwilioMock
from harness.reading import Reading, now
from harness.records import ALERTS, Record
from harness.service_mocks import EndpointMock, FcmMock, PagerDutyMock, SesMock, SlackMock, WebhookMock


@pytest.fixture
def mocks(tmp_path):
    """By the id of the channel that each serves."""
    services = {
        "email": SendGridMock(),
        "sms": TwilioMock(),
        "ses": SesMock(),
        "push": FcmMock(tmp_path),
        "slack": SlackMock(),
        "pagerduty": PagerDutyMock(),
        "webhook": WebhookMock(),
    }
    with ExitStack() as stack:
        for mock in services.values():
            stack.enter_context(mock)
        yield SimpleNamespace(**services)
    assert [problem for mock in services.values() for problem in mock.malformed] == []


def all_on(mocks):
    return {name: value for mock in vars(mocks).values() for name, value in mock.env().items()}


def assert_no_secret(process, mocks):
    printed = process.stdout + process.log
    secrets = [mock.secret for mock in vars(mocks).values()] + [
        SesMock.session_token,
        WebhookMock.path,
        "eyJ",
    ]
    assert [secret for secret in secrets if secret in printed] == []


def test_notify_test_reaches_every_recipient_of_every_channel_with_no_servers(sleet, mocks):
    env = all_on(mocks) | mocks.push.env("phone:A-1", "topic:duty")
    assert sleet.run("notify-test", sleet.topology, env=env).stdout.splitlines() == [
        "email duty@example.com: accepted",
        "sms +15555550101: accepted",
        "ses duty@example.com: accepted",
        "push phone:A-1: accepted",
        "push topic:duty: accepted",
        "slack: accepted",
        "pagerduty trigger: accepted",
        "pagerduty resolve: accepted",
        "webhook trigger: accepted",
        "webhook resolve: accepted",
    ]
    for mock in vars(mocks).values():
        assert "[TEST] Sleet can reach you" in mock.accepted[0].subject + mock.accepted[0].text
    assert [(push.sender, push.to) for push in mocks.push.accepted] == [
        ("token", "phone:A-1"),
        ("topic", "duty"),
    ]
    assert mocks.push.exchanges == 1
    trigger, resolve = mocks.pagerduty.accepted
    assert (trigger.to, trigger.subject, resolve.subject) == (resolve.to, "trigger", "resolve")


def test_notify_test_names_each_failure_and_no_secret(sleet, mocks):
    for mock in (mocks.email, mocks.sms, mocks.webhook):
        mock.fail(Fault(401))
    mocks.ses.fail(Fault(403, headers={"x-amzn-ErrorType": "InvalidSignatureException:http://example.com/"}))
    mocks.push.key_revoked = True
    mocks.slack.fail(Fault(404, body=b"no_service"))
    mocks.pagerduty.fail(Fault(400, bad_sender=True))
    finished = sleet.run("notify-test", sleet.topology, env=all_on(mocks), status=1)
    assert finished.stdout.splitlines()[2:] == [
        "ses duty@example.com: FAILED: HTTP 403: InvalidSignatureException",
        "push topic:duty: FAILED: HTTP 400: token_uri gave no access token: invalid_grant",
        "slack: FAILED: HTTP 404: no_service",
        "pagerduty trigger: FAILED: HTTP 400: invalid routing key",
        "webhook trigger: FAILED: HTTP 401",
    ]
    assert "7 of 7 messages were not accepted" in finished.log
    assert_no_secret(finished, mocks)


def test_notify_test_tries_one_channel_and_fails_when_it_sends_nothing(sleet, mocks):
    command = ("notify-test", sleet.topology, "--channel")
    assert sleet.run(*command, "slack", env=all_on(mocks)).stdout == "slack: accepted\n"
    assert sleet.run(*command, "slack", status=1).stdout == "slack: off, as it has no webhook_url\n"
    assert 'no channel "fax"' in sleet.run(*command, "fax", status=2).log


def test_a_key_file_opens_as_editors_save_it_and_a_bad_one_is_named(sleet, mocks):
    path, text = mocks.push.credentials, mocks.push.credentials.read_text()
    sleet.env |= mocks.push.env()
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    sleet.run("notify-test", sleet.topology)
    for content, cause in [
        (text[:-20], "not a service account's key"),
        (text.replace("BEGIN", "BEGAN"), "private_key is not an RSA key"),
        (text.replace("mock-project", "../a"), "project_id is not"),
        (text + " " * 70_000, "over 65536 bytes"),
    ]:
        path.write_text(content)
        assert cause in sleet.run("check", sleet.topology, status=2).log
    assert (
        "PRIVATE" not in sleet.run("check", sleet.topology, env={"FCM_CREDENTIALS_FILE": text}, status=2).log
    )


def test_an_incident_opens_and_resolves_on_every_service_with_its_text_intact(deployment, mocks):
    deployment.env |= all_on(mocks)
    deployment.init(1)
    device, location = '<!channel> *a* "b"\\ &amp;', "Küche <@U1|x>\r\nBcc: x@example.com"
    deployment.produce([Reading(device, now(), 46.5, location=location)])
    deployment.run_until_end()
    deployment.produce([Reading(device, now(), 20.0, location=location)])
    finished = deployment.run_until_end()

    what = f"High temperature: {device} at Küche <@U1|x>  Bcc: x@example.com"
    subjects = [
        f"[CRITICAL] {what}, 46.5°C, limit 35.0°C",
        f"[RESOLVED, was CRITICAL] {what}, now 20.0°C, limit 35.0°C",
    ]
    assert [mail.subject for mail in mocks.ses.accepted] == subjects
    assert [push.subject for push in mocks.push.accepted] == subjects
    assert [post.text.partition("\n")[0] for post in mocks.slack.accepted] == subjects

    alerts = deployment.outputs().alerts
    incident = alerts[0]["incidentId"]
    trigger, resolve = mocks.pagerduty.accepted
    assert (trigger.subject, trigger.to, trigger.text) == ("trigger", incident, subjects[0])
    assert (trigger.json["payload"]["severity"], resolve.subject, resolve.to) == (
        "critical",
        "resolve",
        incident,
    )
    assert [hook.subject for hook in mocks.webhook.accepted] == ["alert.firing", "alert.resolved"]
    for hook, alert in zip(mocks.webhook.accepted, alerts, strict=True):
        assert hook.json["data"].items() <= alert.items()
    assert_no_secret(finished, mocks)


def test_passing_faults_are_retried_within_each_services_limits(deployment, mocks):
    deployment.env |= all_on(mocks) | mocks.push.env("gone", "topic:duty")
    deployment.init(1)
    mocks.push.fail(Fault(404), when=lambda push: push.to == "gone")
    mocks.push.fail(Fault(401), times=1)
    mocks.ses.fail(Fault(400, headers={"x-amzn-ErrorType": "SendingPausedException"}), times=1)
    mocks.slack.fail(Fault(429, retry_after=1), times=1)
    mocks.pagerduty.fail(Fault(400, bad_sender=True), times=1)
    mocks.webhook.fail(Fault(503), times=1)
    long = "🧊<" * 3000
    alert = dict.fromkeys(("alertId", "incidentId", "deviceId", "location", "type"), long)
    alert |= {"status": "FIRING", "severity": "HIGH", "triggeredAt": now()}
    deployment.kafka.produce(deployment.topic(ALERTS), [Record(b"d", json.dumps(alert).encode())])
    finished = deployment.run_until_end()

    assert {name: len(mock.accepted) for name, mock in vars(mocks).items()} == dict.fromkeys(vars(mocks), 1)
    assert "HTTP 404: UNREGISTERED" in finished.log
    assert mocks.push.exchanges >= 2
    throttled, accepted = mocks.slack.attempts
    assert accepted.at - throttled.at >= 0.99
    assert len({attempt.message.to for attempt in mocks.webhook.attempts}) == 1
    assert_no_secret(finished, mocks)


def test_a_push_token_is_renewed_by_its_age_with_no_refusal(deployment, mocks):
    def push_again():
        deployment.produce([Reading(f"d{now()}", now(), 40.0)])
        return mocks.push.exchanges > 1

    mocks.push.token_life_s = 1
    deployment.env |= mocks.push.env()
    deployment.override_topology({"notify": {"policy": {"group_window": 0, "rate_limit": 0}}})
    deployment.init(1)
    replica = deployment.start()
    replica.wait_until(push_again, "a second token")
    assert mocks.push.accepted
    assert replica.metrics().total("sleet_notifications_retries_total") == 0


def test_no_heartbeat_leaves_a_replica_that_lives_but_cannot_work(sleet):
    with EndpointMock() as monitor:
        sleet.override_topology({"heartbeat": {"url": f"{monitor.url}/ping", "every": "100ms"}})
        replica = sleet.spawn("run", sleet.topology)
        replica.wait_until(lambda: replica.metrics().total("sleet_heartbeat_withheld"), "no beat")
        assert replica.get("/healthz")[0] == 200
        assert monitor.attempts == []


def test_the_heartbeat_stops_while_a_channel_cannot_page_and_then_returns(deployment, mocks):
    with EndpointMock() as monitor:
        deployment.override_topology(
            {"heartbeat": {"url": f"{monitor.url}/{monitor.secret}", "every": "100ms"}}
        )
        deployment.env |= mocks.email.env()
        deployment.init(1)
        monitor.fail(Fault(500), times=1)
        replica = deployment.start()
        replica.wait_until(lambda: len(monitor.accepted) >= 2, "beats")
        assert (monitor.accepted[0].subject, monitor.accepted[0].to) == ("GET", f"/{monitor.secret}")

        mocks.email.fail(Fault(401))
        deployment.produce([Reading("d", now(), 50.0)])
        replica.wait_for_log("heartbeat: withheld: channel email")
        beats, tries = len(monitor.attempts), len(mocks.email.attempts)
        replica.wait_until(lambda: len(mocks.email.attempts) > tries, "another refusal")
        assert len(monitor.attempts) == beats

        mocks.email.heal()
        replica.wait_until(lambda: len(monitor.attempts) > beats, "beats to resume")
        assert replica.metrics().total("sleet_heartbeats_failed_total") == 1

        deployment.run("deactivate", deployment.topology)
        replica.wait_for_log("heartbeat: withheld: the topology is inactive")
        assert monitor.secret not in replica.log
