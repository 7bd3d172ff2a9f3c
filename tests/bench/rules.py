"""1,000 rules that give every device the usual limit, so that the check fails unless they are applied."""

import json
from string import ascii_uppercase

_USUAL, _NEVER_REACHED = 35, 65


def thousand_rules() -> str:
    """Most devices match only among the last 234."""
    zones = [f"Warehouse {letter}*Zone {zone}" for letter in ascii_uppercase for zone in range(1, 10)]
    rules = [
        *(("deviceId", f"sensor-{device * 25:07}", _USUAL) for device in range(400)),
        *(("deviceId", f"sensor-{ten * 5:06}?", _USUAL) for ten in range(200)),
        *(("deviceId", f"truck-{fleet}-*", _NEVER_REACHED) for fleet in range(83)),
        *(("location", f"*Pharmacy {shop}*", _NEVER_REACHED) for shop in range(83)),
        *(("location", zone, _USUAL) for zone in zones),
    ]
    entries = [{"match": {field: pattern}, "high": high} for field, pattern, high in rules]
    return json.dumps({"defaults": {"high": _NEVER_REACHED}, "rules": entries})
