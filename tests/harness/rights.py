"""The rights that docs/security.md lists, so that tests run with exactly those."""

import re

from harness.paths import ROOT

_MANUAL = (ROOT / "docs" / "security.md").read_text()


def redis_rules(name: str, password: str) -> list[str]:
    rules = _MANUAL.split("ACL SETUSER sleet ")[1].split("```")[0]
    return [rule.replace("NAME", name).replace("PASSWORD", password) for rule in rules.split()]


def kafka_rules(name: str) -> list[tuple[str, str, str]]:
    """Each is a type, a resource and an operation."""
    rows = re.findall(r"^\| (\w+) \| `NAME(\S*)` \| ([\w, ]+) \|", _MANUAL, re.MULTILINE)
    return [(kind, name + rest, operation) for kind, rest, all_ in rows for operation in all_.split(", ")]
