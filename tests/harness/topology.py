"""Variants of a topology file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from harness.paths import TEMPERATURE_TOPOLOGY


def write_variant(target: Path, overrides: Mapping[str, Any], source: Path = TEMPERATURE_TOPOLOGY) -> Path:
    """Writes `source` with `overrides` laid over it: mappings merge, anything else replaces."""
    document = _merged(yaml.safe_load(source.read_text()), overrides)
    target.write_text(yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=1000))
    return target


def _merged(base: Any, override: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(override, Mapping)):
        return override
    return {**base, **{key: _merged(base.get(key), value) for key, value in override.items()}}
