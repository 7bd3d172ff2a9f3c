"""`sleet demo`: everything in one command, with no servers of the user's."""

import re
import signal
from contextlib import suppress
from pathlib import Path

from harness.waiting import wait_until


def children(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # It has just ended.
            if f"\nPPid:\t{pid}\n" in status.read_text():
                found.append(status.parent)
    return found


def test_shows_its_work_as_it_happens_and_cleans_up_on_interrupt(sleet):
    demo = sleet.spawn("demo", "--duration", "10m")
    for shown in ("exceeds threshold 8.0°C at Pharmacy", "average|avg", "e-?mail", "sms"):
        demo.wait_until(lambda shown=shown: re.search(shown, demo.stdout, re.IGNORECASE), f"'{shown}'")
    servers = children(demo.pid)
    assert servers

    demo.signal(signal.SIGINT)
    demo.wait()
    wait_until(lambda: not any(server.exists() for server in servers), "its Redis to end")


def test_ends_by_itself_and_calls_none_of_the_users_services(sleet, outside_calls):
    sleet.run("demo", "--duration", "6s")
    assert not outside_calls()
