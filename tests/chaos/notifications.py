"""The promises about email and SMS."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from chaos.checks import alert_identity
from chaos.evidence import Evidence, is_rebuilt
from harness.mocks import Message

# What one fault may repeat on one channel: the one request in flight of each of 4 replicas, twice over.
REPEATS_PER_FAULT = 8

_CLAIM = re.compile(r"(?<!Earlier: )\[(\w+)[^]]*\] ([\w ]+): ([^[]*)")
_AFTER_NAME = re.compile(r", |\. | at | and |\n")
_CUT_SHORT = re.compile(r" and \d+ more$")

Subject = tuple[str, str]
"""A device, and a type of alert."""


@dataclass(frozen=True)
class Tally:
    breaches: list[str]
    repeats: Counter[tuple[str, int]]
    """By channel and the index of the episode in which the repeat came."""


def tally(evidence: Evidence) -> Tally:
    """Messages summarise, so what must hold is that the last word on each subject is true."""
    truth = _truth(evidence)
    devices = {device for device, _ in truth}
    starts = [episode.began for episode in evidence.episodes]
    result = Tally([], Counter())
    for channel, attempts in evidence.accepted.items():
        believed: dict[Subject, bool | None] = {}
        seen: set[Message] = set()
        for attempt in attempts:
            if _CUT_SHORT.search(attempt.message.text):
                believed = dict.fromkeys(truth)
            believed.update(_claims(attempt.message, devices))
            # Two grouped SMS can differ only in alerts whose times they leave out.
            if attempt.message in seen and "UTC" in attempt.message.text:
                result.repeats[channel, max(bisect_right(starts, attempt.at) - 1, 0)] += 1
            seen.add(attempt.message)
        for subject, is_open in truth.items():
            if subject not in believed:
                result.breaches.append(f"{channel}: never told of {subject}")
            elif believed[subject] not in (is_open, None):
                result.breaches.append(f"{channel}: the last message about {subject} is untrue")
    return result


def check_notifications(evidence: Evidence) -> Iterator[str]:
    result = tally(evidence)
    yield from result.breaches
    for (channel, index), repeats in sorted(result.repeats.items()):
        episode = evidence.episodes[index]
        allowed = REPEATS_PER_FAULT * sum(kind.explains_repeats for kind in episode.kinds)
        if repeats > allowed:
            yield f"{channel}: {repeats} repeats in episode {index + 1} ({episode.name}), over {allowed}"


def _truth(evidence: Evidence) -> dict[Subject, bool]:
    """Whether each subject is open. One of which a rebuild told a story of its own is left out."""
    news = [record.json() for record in evidence.news(evidence.alerts)]
    truth = {(a["deviceId"], a["type"]): a["status"] == "FIRING" for a in news if not a["late"]}
    published = set(map(alert_identity, news))
    for alert in (record.json() for record in evidence.alerts if is_rebuilt(record)):
        if not alert["late"] and alert_identity(alert) not in published:
            truth.pop((alert["deviceId"], alert["type"]), None)
    return truth


def _claims(message: Message, devices: set[str]) -> Iterator[tuple[Subject, bool]]:
    """Claims about late readings do not match, as a parenthesis follows their type."""
    for tag, kind, rest in _CLAIM.findall(f"{message.subject}\n{message.text}"):
        if not kind[0].isdigit():
            for device in devices.intersection(_AFTER_NAME.split(rest)):
                yield (device, kind.upper().replace(" ", "_")), tag != "RESOLVED"
