"""topologies/triggers.yaml and its HTTP sink, from users' events to the requests that an endpoint accepts."""

import json
import random
import time

import pytest
import yaml

from harness.admin import configure_topic
from harness.mocks import HANG, Fault
from harness.paths import TEMPERATURE_TOPOLOGY
from harness.records import Record
from harness.service_mocks import EndpointMock
from harness.sleet import json_lines
from harness.topology import write_variant

TRIGGERS = TEMPERATURE_TOPOLOGY.with_name("triggers.yaml")
REQUESTS, REJECTS = "triggers-requests-post", "triggers-rejects"


@pytest.fixture
def endpoint():
    with EndpointMock() as mock:
        yield mock
    assert mock.malformed == []


@pytest.fixture
def site(deployment, endpoint):
    deployment.topology = TRIGGERS
    deployment.input = deployment.topic("user-events")
    deployment.env |= endpoint.env()
    deployment.init()
    return deployment


def event(number, user="u", **fields):
    return {
        "eventId": f"e{number}",
        "event": "purchase",
        "userId": user,
        "email": "u@example.com",
        "amount": number,
        "timestamp": "2026-03-01T14:05:00Z",
        "card": "never sent",
    } | fields


def produce(site, events):
    site.produce(Record(each["userId"].encode(), json.dumps(each).encode()) for each in events)


def configure_sink(site, **options):
    *others, sink = yaml.safe_load(TRIGGERS.read_text())["bolts"]
    site.override_topology({"bolts": [*others, sink | options]})


def values(messages):
    return [message.json["value"] for message in messages]


def figure(replica, name):
    return replica.metrics().total(f"sleet_http_sink_{name}", sink="post")


def test_replay_shows_the_requests_and_sends_none(sleet, endpoint):
    events = [event(1, 'a"b'), {"event": "view"}, event(2, email=""), event(3, amount="much")]
    printed = sleet.run("replay", TRIGGERS, "-", stdin=json_lines(events), env=endpoint.env()).stdout
    outputs = {output["topic"]: output for output in map(json.loads, printed.splitlines())}
    assert len(printed.splitlines()) == 2
    assert outputs[REJECTS]["headers"]["sleet-reason"] == "malformed"
    assert outputs[REQUESTS]["key"] == 'a"b'
    assert json.loads(outputs[REQUESTS]["value"]["body"]) == {
        "event": "purchase",
        "user": {"id": 'a"b', "email": "u@example.com"},
        "value": 1,
        "timestamp": 1772373900000,
    }
    assert endpoint.attempts == []
    assert endpoint.secret not in printed


def test_equal_tuples_stay_apart_in_a_sink_that_workers_share(sleet):
    bolts = [
        {"id": "split", "type": "split", "inputs": [{"from": "events"}]},
        {"id": "post", "type": "http_sink", "inputs": [{"from": "split"}], "parallelism": 1},
    ]
    topology = write_variant(sleet.directory / "shared.yaml", {"workers": 4, "bolts": bolts}, TRIGGERS)
    printed = sleet.run("replay", topology, "-", stdin=(b"a " * 200 + b"\n") * 200).stdout
    assert len(set(printed.splitlines())) == 40_000


def test_running_without_a_url_is_an_error(sleet):
    assert "sink post has no url" in sleet.run("run", TRIGGERS, status=2).log


def test_until_end_sends_each_event_once_and_rejects_what_is_refused(site, endpoint):
    endpoint.fail(Fault(422), when=lambda message: message.json["value"] == 2)
    endpoint.fail(Fault(401), times=1)
    produce(site, [event(1), event(2), event(1), event(3), event(4, event="view")])
    unsent = json.dumps({"version": 1, "id": "old", "format": "json", "body": '{"value": 5}'}).encode()
    site.kafka.produce(
        site.topic(REQUESTS), [Record(b"u", unsent, {"sleet-rebuilt": "true"}), Record(b"u", b"?")]
    )
    finished = site.run_until_end()

    assert values(endpoint.accepted) == [1, 3]
    assert {request.headers["Authorization"] for request in endpoint.requests} == {
        f"Bearer {endpoint.secret}"
    }
    junk, refused = site.kafka.read(site.topic(REJECTS))
    assert (junk.value, junk.headers["sleet-reason"]) == (b"?", "malformed")
    assert (refused.headers["sleet-reason"], refused.headers["sleet-detail"]) == ("http_refused", "HTTP 422")
    assert refused.headers["sleet-source"].startswith(site.topic(REQUESTS) + ":")
    assert endpoint.secret not in finished.log + repr(site.kafka.read(site.topic(REQUESTS)))

    # Once the cause is mended, a reject can be put back as it is.
    endpoint.heal()
    site.kafka.produce(site.topic(REQUESTS), [Record(refused.key, refused.value)])
    site.run_until_end()
    assert values(endpoint.accepted) == [1, 3, 2]


def test_a_refused_request_is_kept_until_its_reject_can_be_published(site, endpoint):
    configure_topic(site.kafka, site.topic(REJECTS), "max.message.bytes", "4096")
    endpoint.fail(Fault(422))
    body = json.dumps({"value": random.Random(1).randbytes(10_000).hex()})
    request = json.dumps({"version": 1, "id": "large", "format": "json", "body": body}).encode()
    site.kafka.produce(site.topic(REQUESTS), [Record(b"u", request)])
    replica = site.start()
    replica.wait_until(lambda: len(endpoint.attempts) > 1, "another attempt")
    assert figure(replica, "refused_total") == 0

    configure_topic(site.kafka, site.topic(REJECTS), "max.message.bytes", "100000")
    replica.wait_until(lambda: figure(replica, "refused_total") == 1, "the reject")
    assert [record.value for record in site.kafka.read(site.topic(REJECTS))] == [request]


def test_until_end_fails_if_it_gives_up_with_requests_unsent(site, endpoint):
    endpoint.fail(Fault(503))
    produce(site, [event(1)])
    assert "still unsent" in site.run("run", TRIGGERS, "--until-end", status=1).log


def test_no_event_is_lost_or_reordered_through_an_outage_and_kill_9(site, endpoint):
    site.override_topology({"kafka": {"consumer": {"session.timeout.ms": 6000}}})
    endpoint.fail(Fault(503))
    produce(site, (event(number, f"u{number % 20}") for number in range(400)))
    first = site.start()
    first.wait_until(lambda: len(endpoint.attempts) > 40, "retries")
    first.wait_until(lambda: site.kafka.uncommitted(site.topic("triggers"), site.input) == 0, "the input")
    assert figure(first, "retries_total") > 0

    endpoint.heal()
    endpoint.fail(HANG, when=lambda message: message.json["value"] >= 200)
    first.wait_until(lambda: len(endpoint.accepted) >= 100, "the endpoint to be back")
    first.kill()
    endpoint.heal()
    second = site.start()
    second.wait_until(lambda: len({*values(endpoint.accepted)}) == 400, "every event")

    assert (
        len({(attempt.message.json["value"], attempt.message.sender) for attempt in endpoint.attempts}) == 400
    )
    assert len({attempt.message.sender for attempt in endpoint.attempts}) == 400
    firsts = [*dict.fromkeys(values(endpoint.accepted))]
    for user in range(20):
        assert [value for value in firsts if value % 20 == user] == [*range(user, 400, 20)]
    assert site.kafka.read(site.topic(REJECTS)) == []


def test_a_missing_user_and_a_request_that_always_fails_are_rejected_while_the_rest_go_on(site, endpoint):
    configure_sink(site, url=endpoint.url + "/users/{{userId}}", method="PUT", retries=1)
    endpoint.fail(Fault(404), when=lambda message: message.to == "/users/gone")
    endpoint.fail(Fault(500), when=lambda message: message.to == "/users/cursed")
    endpoint.fail(Fault(403), when=lambda message: message.to == "/users/blocked")
    produce(site, [event(0, "gone"), event(1, "cursed"), event(2, "blocked")])
    replica = site.start()
    more = iter(range(3, 10_000))

    def all_rejected():
        produce(site, [event(next(more), "a/b")])
        return figure(replica, "refused_total") == 3

    replica.wait_until(all_rejected, "three rejects")
    details = {record.key: record.headers["sleet-detail"] for record in site.kafka.read(site.topic(REJECTS))}
    assert details == {b"gone": "HTTP 404", b"cursed": "HTTP 500", b"blocked": "HTTP 403"}
    assert {(message.subject, message.to) for message in endpoint.accepted} == {("PUT", "/users/a%2Fb")}


def test_two_replicas_share_one_rate(site, endpoint):
    configure_sink(site, rate=20, urgent=True)
    replicas = [site.start(), site.start()]
    for replica in replicas:
        replica.wait_for_log("sink post: reading")
        replica.wait_ready()
    started = time.monotonic()
    produce(site, (event(number, f"u{number}") for number in range(42)))
    replicas[0].wait_until(lambda: len(endpoint.accepted) == 42, "every event")
    assert endpoint.attempts[-1].at - started >= 2
    replicas[0].wait_until(
        lambda: sorted(figure(each, "sent_total") for each in replicas) == [0, 42], "one sender"
    )
