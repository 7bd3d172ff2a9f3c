"""The REST API and its WebSocket. The client checks every answer against schemas/openapi.yaml."""

import signal
import socket
from urllib.parse import quote

from openapi_spec_validator import validate

from harness import stored
from harness.api import OPENAPI, OPENAPI_FILE, OPERATIONS, Api, messages, parameter_names
from harness.paths import TEMPERATURE_TOPOLOGY
from harness.private_redis import PrivateRedis
from harness.reading import HOUR, MINUTE, Reading, now
from harness.records import Record

AWKWARD = ["a/b", "..", 'say "hi"', "<img src=x>", "Kühl 冷 ❄", "50% + 1&x=y?#", "back\\slash", "a/history"]
RULES = """
rules:
  - match: {location: Pharmacy}
    low: 2
    high: 8
"""
HANDSHAKE = (
    b"GET /api/live HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
TOKEN = "act-0123456789abcdef"
START = (now() // HOUR - 5) * HOUR
FRIDGE = [
    Reading("fridge", START + minutes * MINUTE, celsius, location="Pharmacy")
    for minutes, celsius in [(0, 4), (30, 6), (60, 9), (70, 5), (190, 3), (10, 8), (200, 4)]
]
READINGS = [
    *FRIDGE,
    *(Reading(name, START, 20, location="Dock <b>") for name in AWKWARD),
    Reading("frozen", START, -1, location="Pharmacy"),
    Reading("hot-1", START, 36),
    Reading("hot-2", START, 41),
    Reading("broken", START, 850),
]


def ids(items):
    return [item["deviceId"] for item in items]


def settle(api, what, condition):
    api.replica.wait_until(condition, what)


def check_devices(api):
    devices = api.list_all("devices", limit=3)
    assert ids(devices) == ["broken", "hot-1", "hot-2", *sorted(AWKWARD), "fridge", "frozen"]
    assert [d["status"] for d in devices] == ["fault", "high", "high", *["ok"] * 9, "low"]
    assert devices[-2] | {"lastSeen": 0} == {
        "deviceId": "fridge",
        "location": "Pharmacy",
        "sensorType": "DHT22",
        "status": "ok",
        "temperature": 4,
        "readingAt": FRIDGE[-1].timestamp,
        "late": False,
        "lastSeen": 0,
        "low": 2,
        "high": 8,
    }
    assert ids(api.list_all("devices", status="high,low", limit=1)) == ["hot-1", "hot-2", "frozen"]
    assert ids(api.list_all("devices", location="Dock <b>", limit=2)) == sorted(AWKWARD)
    assert ids(api.list_all("devices", location="")) == ["broken", "hot-1", "hot-2"]
    assert ids(api.list_all("devices", search="PHARM")) == ["fridge", "frozen"]
    for name in AWKWARD:
        assert api.get(f"devices/{quote(name, safe='')}")["device"]["deviceId"] == name
        assert [hour["count"] for hour in api.get("devices/-/history", id=name)["hours"]] == [1]
    assert api.call("GET", "/api/devices/nobody").status == 404


def check_history(api):
    history = api.get("devices/fridge/history")
    assert [(h["start"], h["count"], h["min"], h["average"], h["max"]) for h in history["hours"]] == [
        (START, 3, 4, 6, 8),
        (START + HOUR, 2, 5, 7, 9),
        (START + 3 * HOUR, 2, 3, 3.5, 4),
    ]
    assert [(i["openedAt"], i["endedAt"]) for i in history["incidents"]] == [
        (START + HOUR, START + 70 * MINUTE)
    ]
    for period, hour in [({"to": START + HOUR}, START), ({"from": START + 2 * HOUR}, START + 3 * HOUR)]:
        part = api.get("devices/fridge/history", **period)
        assert ([h["start"] for h in part["hours"]], part["incidents"]) == ([hour], [])


def check_incidents(one, other):
    everything = one.get("incidents")["incidents"]
    assert [i["status"] for i in everything] == ["FIRING"] * 4 + ["RESOLVED"]
    assert other.list_all("incidents", limit=1) == everything
    assert ids(one.list_all("incidents", location="Pharmacy", limit=1)) == ["frozen", "fridge"]
    assert ids(one.list_all("incidents", type="HIGH_TEMPERATURE", severity="HIGH")) == ["hot-2"]
    assert ids(one.list_all("incidents", status="RESOLVED")) == ["fridge"]
    urgent = [i["severity"] for i in one.get("overview")["incidents"]]
    assert urgent == sorted(urgent, key=["CRITICAL", "HIGH", "MEDIUM"].index)

    def acknowledge(**target):
        return one.call("POST", "/api/acknowledgements", target | {"by": "Night <shift>"})

    assert acknowledge(incidentId=f"LOW_frozen_{START}").json["acknowledged"] == 1
    assert acknowledge(incidentId=everything[-1]["incidentId"]).status == 409
    assert acknowledge(deviceId="fridge").status == 404
    assert ids(one.get("overview")["incidents"])[-1] == "frozen"
    acknowledged = other.list_all("incidents", acknowledged="true")
    assert [(i["deviceId"], i["acknowledgedBy"]) for i in acknowledged] == [("frozen", "Night <shift>")]


def check_silences(one, other):
    made = [
        one.call("POST", "/api/silences", {"deviceId": pattern, "duration": "2h", "by": "Day shift"}).json[
            "silence"
        ]
        for pattern in ("hot-*", "fridge", "Kühl*")
    ]
    assert made[0]["until"] - made[0]["from"] == 2 * HOUR
    assert other.list_all("silences", limit=2) == sorted(made, key=lambda silence: silence["id"])
    assert other.list_all("silences", deviceId="hot-1") == made[:1]
    assert [other.call("DELETE", f"/api/silences/{made[0]['id']}").status for _ in range(2)] == [204, 404]
    assert one.get("overview")["silences"] == 2


def check_bad_input(api):
    for target, cause in [
        ("devices?limit=0", "limit"),
        ("devices?limit=1001", "limit"),
        ("devices?limit=1&limit=2", "twice"),
        ("devices?cursor=zz", "cursor"),
        ("devices?cursor=00", "cursor"),
        ("devices?status=high,", "status"),
        ("devices?search=%00", "zero"),
        ("incidents?from=2&to=1", "before"),
        ("incidents?from=yesterday", "from"),
        ("reports?format=pdf", "format"),
        ("live", "WebSocket"),
    ]:
        answer = api.call("GET", f"/api/{target}")
        assert (answer.status, cause in answer.json["error"]) == (400, True), (target, answer.text)
    silence = {"deviceId": "x", "duration": "1h", "by": "Day shift"}
    changes = [{"duration": "soon"}, {"duration": "400d"}, {"by": " "}, {"deviceId": 7}, {"for": "1h"}]
    for body in [b"{", b"[]", b"\xff", *(silence | change for change in changes)]:
        assert api.call("POST", "/api/silences", body).status == 400, body
    assert api.call("POST", "/api/silences", b"", {"Content-Length": "1000000"}).status == 413
    assert api.call("PUT", "/api/silences").headers["Allow"] == "GET, POST"


def check_parameters_are_documented(api):
    for (method, path), operation in OPERATIONS.items():
        error = api.call(method, f"{path}?nonsense", {} if method == "POST" else None).json["error"]
        assert set(error.split("takes ")[1].split(", ")) == (parameter_names(operation) or {"none"}), path


def check_live(deployment, api):
    with api.live("?topics=overview,devices,topology") as live:
        assert next(messages(live, "overview"))["openIncidents"] == 4
        assert next(messages(live, "topology"))["replicas"] == 2
        assert live.ping().wait(30)
        deployment.produce([Reading("hot-1", START + MINUTE, 20, location="Yard")])
        changed = next(d for m in messages(live, "devices") for d in m["devices"] if d["location"] == "Yard")
        assert (changed["deviceId"], changed["status"]) == ("hot-1", "ok")

        deployment.use_rules(RULES.replace("high: 8", "high: 3"))
        assert next(m for m in messages(live, "devices") if m["reload"])
    fridge = api.get("devices/fridge")["device"]
    assert (fridge["high"], fridge["status"]) == (3, "high")
    assert ids(api.list_all("devices"))[-1] == "hot-1"


def test_two_replicas_answer_every_operation_for_the_whole_group(deployment):
    validate(OPENAPI)
    deployment.use_rules(RULES)
    deployment.env["SLEET_API_ACT_TOKEN"] = TOKEN
    deployment.init(partitions=4)
    replicas = [deployment.start(), deployment.start()]
    one, other = apis = [Api(replica, {"Authorization": f"Bearer {TOKEN}"}) for replica in replicas]
    for api in apis:
        settle(api, "its share", lambda api=api: api.replica.metrics().total("sleet_shards_owned") == 2)
    deployment.produce(READINGS)

    def has_it_all(api):
        spout, overview = api.get("topology")["components"][0], api.get("overview")
        figures = (
            overview["devices"]["total"],
            len(api.list_all("incidents")),
            spout["executed"],
            spout["lag"],
        )
        return figures == (13, 5, len(READINGS), 0) and not overview["freshness"]["stale"]

    for api in apis:
        settle(api, "the whole group's state", lambda api=api: has_it_all(api))
        assert api.replica.metrics().total("sleet_records_read_total") < len(READINGS)
        check_devices(api)
        check_history(api)
    components = {component["id"]: component for component in other.get("topology")["components"]}
    assert (components["validate"]["failed"], components["readings"]["reads"]) == (1, [deployment.input])
    assert components["publish-alerts"]["writes"] == [deployment.topic("temperature-alerts")]
    assert components["alert"]["inputs"][1] == {
        "from": "validate",
        "stream": "faults",
        "grouping": "fields",
        "fields": ["deviceId"],
    }

    check_incidents(one, other)
    check_silences(one, other)
    check_bad_input(one)
    check_parameters_are_documented(one)
    check_live(deployment, one)
    for kind in ("json", "csv", "html"):
        report = one.call("GET", f"/api/reports?format={kind}&deviceId=fridge")
        assert (report.status, "fridge" in report.text, "frozen" in report.text) == (200, True, False)
    assert one.call("GET", "/api/openapi.yaml").text == OPENAPI_FILE.read_text()
    one.call("POST", "/api/session", {"token": TOKEN})
    one.call("GET", "/api/session")
    one.call("DELETE", "/api/session")
    assert one.succeeded | other.succeeded == set(OPERATIONS)
    for replica in replicas:
        replica.terminate()


def test_while_redis_is_away_devices_are_stale_and_the_rest_says_why(deployment, tmp_path):
    with PrivateRedis(tmp_path / "redis") as redis:
        redis.start()
        deployment.env["SLEET_REDIS_URL"] = redis.url
        deployment.init(partitions=1)
        deployment.produce([Reading("a", START, 20)])
        api = Api(deployment.start())

        def shows(devices):
            page = api.get("devices")
            return ids(page["devices"]) == devices and not page["freshness"]["stale"]

        settle(api, "the device", lambda: shows(["a"]))
        redis.kill()
        settle(api, "staleness", lambda: api.get("devices")["freshness"]["stale"])
        assert "redis" in api.get("topology")["freshness"]["reason"].lower()
        assert api.get("devices/a")["device"]["temperature"] == 20
        for target in ("overview", "incidents", "silences", "devices/a/history"):
            assert api.call("GET", f"/api/{target}").status == 503
        with api.live() as live:
            assert "redis" in next(messages(live, "error"))["error"].lower()
            redis.start()
            deployment.produce([Reading("b", START, 20)])
            assert next(messages(live, "overview"))
        settle(api, "both devices", lambda: shows(["a", "b"]))

        redis.signal(signal.SIGSTOP)
        assert api.call("GET", "/api/incidents").status == 503
        assert (api.call("GET", "/healthz").status, api.get("devices")["total"]) == (200, 2)
        redis.signal(signal.SIGCONT)
        api.replica.terminate()


def test_devices_that_redis_no_longer_has_leave_the_list(deployment):
    deployment.init(partitions=1)
    deployment.produce([Reading("a", START, 20)])
    deployment.run_until_end()
    # With no broker it owns nothing, so it never saves the state again.
    api = Api(deployment.start(env={"SLEET_BROKERS": deployment.dead_address}))
    assert ids(api.list_all("devices")) == ["a"]
    saved = stored.snapshot(deployment)
    stored.flush(deployment)
    settle(api, "an empty list", lambda: not api.list_all("devices", status="ok,retired"))
    assert api.get("devices")["freshness"]["stale"]
    stored.restore(deployment, saved)
    settle(api, "the device again", lambda: api.list_all("devices"))


def test_past_incidents_expire_and_leave_nothing_in_redis(deployment):
    deployment.init(partitions=1)
    deployment.produce([Reading("gone", START, 40), Reading("gone", START + MINUTE, 20)])
    deployment.run_until_end()
    keys = f"{deployment.group}:notify:{{v1}}:"
    with deployment.stack.redis() as redis:
        # As if it had been recorded long ago.
        assert redis.zadd(keys + "expiry", {f"TEMP_gone_{START}": 1}, xx=True, ch=True) == 1
        deployment.produce([Reading("kept", START, 40)])
        deployment.run_until_end()
        sizes = [redis.zcard(keys + name) for name in ("open", "past", "expiry", "by_device")]
        assert (redis.hkeys(keys + "records"), sizes) == ([f"TEMP_kept_{START}".encode()], [1, 0, 0, 1])


def test_a_topology_without_devices_has_its_graph(deployment):
    deployment.topology = TEMPERATURE_TOPOLOGY.with_name("word-count.yaml")
    deployment.input = deployment.topic("sentences")
    deployment.init(partitions=1)
    deployment.produce([Record(b"k", b"one two three")])
    api = Api(deployment.start())
    settle(api, "its counts", lambda: api.get("topology")["components"][1]["emitted"] == 3)
    assert (api.get("overview")["hasDevices"], api.list_all("devices")) == (False, [])


def test_many_changes_reach_the_lists_while_a_listener_is_stuck(deployment):
    deployment.override_topology({"checkpoint_interval": "20ms"})
    deployment.init(partitions=1)
    api = Api(deployment.start())
    names = [f"{number:0200}" for number in range(300)]
    with socket.socket() as stuck:
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stuck.connect(("127.0.0.1", api.port))
        stuck.sendall(HANDSHAKE)
        assert stuck.recv(12) == b"HTTP/1.1 101"
        for step in range(6):
            deployment.produce(Reading(name, START + step, 36 if step % 4 == 0 else step) for name in names)
            deployment.wait_committed(api.replica)
        settle(
            api,
            "the last value",
            lambda: [d["temperature"] for d in api.list_all("devices", search=names[-1])] == [5],
        )
        assert [device["temperature"] for device in api.list_all("devices")] == [5] * len(names)
    last_incidents = {"deviceId": names[-1], "status": "RESOLVED"}
    settle(api, "the incidents", lambda: len(api.list_all("incidents", **last_incidents)) == 2)
    settle(api, "their ends", lambda: not api.get("incidents", status="FIRING", limit=1)["incidents"])
    assert len({i["incidentId"] for i in api.list_all("incidents", limit=550)}) == 2 * len(names)
    assert len(api.get(f"devices/{names[0]}/history")["incidents"]) == 2
    own = [i for i in api.list_all("incidents", limit=1000) if i["deviceId"] == names[0]]
    assert api.list_all("incidents", deviceId=names[0], limit=1) == own
