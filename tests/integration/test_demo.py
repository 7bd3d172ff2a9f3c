"""`sleet demo`: everything in one command, with no servers of the user's."""

import json
import re
import signal
from contextlib import suppress
from pathlib import Path

from harness.reading import HOUR
from harness.waiting import wait_until


def children(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # It has just ended.
            if f"\nPPid:\t{pid}\n" in status.read_text():
                found.append(status.parent)
    return found


def check_dashboard(demo):
    """It has a day of history, whose incidents are over and are not printed."""
    demo.wait_for_log(r"dashboard: http://127\.0\.0\.1:[1-9]\d*/")
    assert "<title>Sleet</title>" in demo.get("/")[1]

    def history_once_it_fires():
        history = json.loads(demo.get("/api/devices/sensor-001/history")[1])
        return len(history.get("incidents", [])) >= 3 and len(history["hours"]) >= 24 and history

    history = demo.wait_until(history_once_it_fires, "a day of history")
    now = history["freshness"]["now"]
    past = [(i["type"], i["status"]) for i in history["incidents"] if i["openedAt"] < now - HOUR]
    assert sorted(past) == [("HIGH_TEMPERATURE", "RESOLVED"), ("LOW_TEMPERATURE", "RESOLVED")]
    assert "Low temperature" not in demo.stdout

    days = map(json.loads, demo.get("/api/reports?deviceId=sensor-001")[1].splitlines())
    assert sum(day["coverage"] for day in days) > 0.99


def test_shows_its_work_as_it_happens_and_cleans_up_on_interrupt(sleet):
    demo = sleet.spawn("demo", "--duration", "10m")
    for shown in ("exceeds threshold 8.0°C at Pharmacy", "average|avg", "e-?mail", "sms"):
        demo.wait_until(lambda shown=shown: re.search(shown, demo.stdout, re.IGNORECASE), f"'{shown}'")
    check_dashboard(demo)
    servers = children(demo.pid)
    assert servers

    demo.signal(signal.SIGINT)
    demo.wait()
    wait_until(lambda: not any(server.exists() for server in servers), "its Redis to end")


def test_ends_by_itself_and_calls_none_of_the_users_services(sleet, outside_calls):
    sleet.run("demo", "--duration", "6s")
    assert not outside_calls()
