"""What a process has cost so far, by the kernel's accounts."""

import ctypes
import os
import re
import time
from contextlib import suppress
from pathlib import Path

_LIBC = ctypes.CDLL(None)


def cpu_seconds(pid: int) -> float:
    """Of all its threads and finished children. Its CPU clock resolves what /proc's 10 ms ticks cannot."""
    clock = ctypes.c_int()
    if error := _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, f"no CPU clock for process {pid}")
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children_ticks = int(after_name[13]) + int(after_name[14])
    return time.clock_gettime(clock.value) + children_ticks / os.sysconf("SC_CLK_TCK")


def _schedstats(pid: int, names: str) -> list[list[int]]:
    found = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # The thread has just ended.
            if re.match(names, (task / "comm").read_text()):
                found.append([int(word) for word in (task / "schedstat").read_text().split()])
    return found


def thread_cpu_seconds(pid: int, names: str) -> float:
    """Of the living threads whose name matches."""
    return sum(stats[0] for stats in _schedstats(pid, names)) / 1e9


def wakeups(pid: int) -> int:
    """How often its living threads have been given a core."""
    return sum(stats[2] for stats in _schedstats(pid, ""))


def peak_rss_mb(pid: int) -> float:
    """0 once it has exited."""
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) * 1024 / 1e6 if peak else 0.0


def has_exited(pid: int) -> bool:
    """Leaves the child unreaped, so that its CPU time can still be read."""
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
