"""Where things are in the checkout."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TEMPERATURE_TOPOLOGY = ROOT / "topologies" / "temperature.yaml"
SLEET_BIN = Path(os.environ.get("SLEET_BIN", ROOT / "build" / "sleet")).resolve()
SLEET_RELEASE_BIN = Path(os.environ.get("SLEET_RELEASE_BIN", ROOT / "build" / "sleet")).resolve()
SLEET_TSAN_BIN = Path(os.environ.get("SLEET_TSAN_BIN", ROOT / "build" / "tsan" / "sleet")).resolve()
