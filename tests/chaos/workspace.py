"""A driver's working directory."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path


def run_driver(name: str, run: Callable[[Path], bool], keep: bool) -> None:
    """Exits with the run's verdict. Its logs outlive a failure."""
    # So that the servers are stopped, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    directory = Path(tempfile.mkdtemp(prefix=f"sleet-{name}-"))
    print(f"logs: {directory}", file=sys.stderr)
    try:
        passed = run(directory)
    except (AssertionError, TimeoutError) as failure:
        print(f"\n{failure}")
        passed = False
    if passed and not keep:
        shutil.rmtree(directory)
    print("passed" if passed else f"FAILED; the logs are in {directory}")
    sys.exit(0 if passed else 1)
