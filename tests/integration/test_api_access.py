"""Who may use the API, and clients that are slow or many. None of this needs a server behind the replica."""

import socket
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from harness.api import OPERATIONS, Api, messages
from harness.waiting import PATIENCE_S

READ = "read-0123456789abcdef"
ACT = "act-0123456789abcdef"
TOKENS = {"SLEET_API_READ_TOKEN": READ, "SLEET_API_ACT_TOKEN": ACT}
GUARDED = [key for key in OPERATIONS if key != ("POST", "/api/session")] + [("GET", "/"), ("GET", "/nothing")]
ACTS = [key for key in OPERATIONS if key[0] != "GET" and key[1] != "/api/session"]


def start(sleet, address="127.0.0.1:0", **env):
    return Api(sleet.spawn("run", sleet.topology, env={"SLEET_HTTP": address, **env}))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def statuses(api, requests, headers=None):
    return {api.call(method, path, headers=headers).status for method, path in requests}


def refusal_of_socket(api, **headers):
    with pytest.raises(InvalidStatus) as refusal, api.live(**headers):
        pass
    return refusal.value.response.status_code


def test_off_loopback_without_tokens_only_health_and_metrics_are_open(sleet):
    api = start(sleet, "0.0.0.0:0")
    assert statuses(api, GUARDED) == statuses(api, GUARDED, bearer("")) == {401}
    assert "no token is configured" in api.call("POST", "/api/session", {"token": ""}).text
    probes = [
        api.call("GET", path, headers={"Host": "pod.example.com"})
        for path in ("/healthz", "/readyz", "/metrics")
    ]
    assert [probe.status for probe in probes] == [200, 503, 200]


@pytest.mark.parametrize("address", ["127.0.0.1:0", "0.0.0.0:0"])
def test_tokens_give_separate_rights(sleet, address):
    api = start(sleet, address, **TOKENS)
    for headers in (None, bearer(READ[:-1]), bearer(READ + "0"), {"Cookie": f"sleet_session={ACT}"}):
        assert statuses(api, GUARDED, headers) == {401}
    assert refusal_of_socket(api) == 401
    assert statuses(api, ACTS, bearer(READ)) == {403}
    assert not statuses(api, ACTS, bearer(ACT)) & {401, 403}
    proxied = {"Host": "sleet.example.com"}
    rights = [
        api.call("GET", "/api/session", headers=bearer(token) | proxied).json["mayAct"]
        for token in (READ, ACT)
    ]
    assert rights == [False, True]

    answers = [
        api.call("POST", "/api/session", f'{{"token": "{ACT}'.encode()),
        api.call("GET", f"/api/topology?token={ACT}", headers=bearer(READ)),
        api.call("GET", "/api/topology", headers=bearer(ACT)),
        api.call("GET", "/metrics"),
    ]
    assert "0123456789abcdef" not in api.replica.log + "".join(answer.text for answer in answers)


def test_a_browser_logs_in_once_for_every_replica(sleet):
    one, other = start(sleet, **TOKENS), start(sleet, **TOKENS)
    changed = start(sleet, SLEET_API_READ_TOKEN=READ + "2")
    assert "type=password" in one.call("GET", "/").text
    assert one.call("POST", "/api/session", {"token": "guess"}).status == 401
    cookie, *attributes = one.call("POST", "/api/session", {"token": READ}).headers["Set-Cookie"].split("; ")
    assert READ not in cookie
    assert {"HttpOnly", "SameSite=Lax"} <= set(attributes)

    other.headers = changed.headers = {"Cookie": cookie}
    page = other.call("GET", "/")
    assert page.status == 200
    assert other.call("GET", "/", headers={"If-None-Match": page.headers["ETag"]}).status == 304
    assert statuses(other, ACTS) == {403}
    with other.live("?topics=topology") as live:
        assert next(messages(live, "topology"))["name"] == "temperature"
    assert changed.call("GET", "/").status == 401
    assert other.call("GET", "/", headers={"Cookie": cookie.replace("=1", "=2", 1)}).status == 401
    assert "Max-Age=0" in other.call("DELETE", "/api/session").headers["Set-Cookie"]
    secure = {"Host": "sleet.example.com", "Origin": "https://sleet.example.com"}
    assert "; Secure" in one.call("POST", "/api/session", {"token": ACT}, secure).headers["Set-Cookie"]


def test_other_sites_can_neither_read_nor_act_on_loopback(sleet):
    api = start(sleet)
    own = f"127.0.0.1:{api.port}"
    rebound = f"rebound.example.com:{api.port}"
    for headers in [
        {"Origin": "https://other.example.com"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{api.port + 1}"},
        {"Origin": f"http://{own}.example.com"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
        {"Host": rebound, "Origin": f"http://{rebound}", "Accept-Language": "en"},
        {"Host": "127.0.0.1.example.com", "Accept-Language": "en"},
    ]:
        assert statuses(api, [*GUARDED, ("GET", "/metrics"), ("OPTIONS", "/api/silences")], headers) == {
            403
        }, headers
    assert api.call("GET", "/api/session", headers={"Host": rebound}).status == 403
    assert refusal_of_socket(api, Origin="http://localhost:1") == 403
    for kind in ("text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"):
        assert api.call("POST", "/api/silences", {}, {"Content-Type": kind}).status == 415

    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    for headers in [{"Origin": f"http://{own}"}, {"Host": "localhost:9000"}, {"Host": "[::1]:9000"}, link]:
        for path in ("/", "/api/session"):
            answer = api.call("GET", path, headers=headers)
            assert answer.status == 200
            assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
            assert answer.headers["Cross-Origin-Resource-Policy"] == "same-origin"
            assert not any(name.lower().startswith("access-control") for name in answer.headers)


@pytest.mark.parametrize(
    ("read", "act"), [("short-secret", ""), ("", "a secret with spaces in it"), (READ, READ)]
)
def test_unfit_tokens_are_refused_without_being_shown(sleet, read, act):
    env = {"SLEET_API_READ_TOKEN": read, "SLEET_API_ACT_TOKEN": act}
    log = sleet.run("check", sleet.topology, env=env, status=2).log
    assert "_token must" in log
    assert (read or act) not in log


def test_stuck_clients_keep_nobody_out(sleet):
    api = start(sleet)
    with ExitStack() as held:
        listeners = [held.enter_context(api.live("?topics=topology")) for _ in range(64)]
        for listener in listeners:
            next(messages(listener, "topology"))
        assert refusal_of_socket(api) == 503
        for count in range(600):
            stuck = held.enter_context(socket.create_connection(("127.0.0.1", api.port), PATIENCE_S))
            stuck.sendall(b"GET /api/devices HTTP/1.1\r\nHost: loc")
            if count % 50 == 49:
                assert (api.call("GET", "/healthz").status, api.call("GET", "/readyz").status) == (200, 503)
        assert listeners[0].ping().wait(PATIENCE_S)

        with pytest.raises(ConnectionClosed):  # noqa: PT012, as either call may be the one to notice
            listeners[1].send("x" * 100_000)
            list(messages(listeners[1], "overview"))
        api.replica.terminate()
