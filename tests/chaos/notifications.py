"""The promises about email and SMS."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from chaos.checks import alert_identity
from chaos.evidence import Evidence
from harness.mocks import Message

# What one fault may repeat on one channel: the 8 requests in flight of each of 4 replicas, twice over.
REPEATS_PER_FAULT = 64

_HEADLINE = re.compile(r"\[(RESOLVED, was )?(\w+)\]")


@dataclass(frozen=True)
class Tally:
    breaches: list[str]
    repeats: Counter[tuple[str, int]]
    """By channel and the index of the episode in which the repeat came."""


def tally(evidence: Evidence) -> Tally:
    """An SMS has no alert id, so it is matched by the text that it shares with the email."""
    alerts = {alert_identity(record.json()) for record in evidence.news(evidence.alerts)}
    emails = {_identity(attempt.message): attempt.message for attempt in evidence.accepted["email"]}
    wanted: dict[str, Counter[object]] = {
        "email": Counter(alerts),
        "sms": Counter(_as_sms(emails[identity]) for identity in alerts & emails.keys()),
    }
    starts = [episode.began for episode in evidence.episodes]
    result = Tally([], Counter())
    for channel, attempts in evidence.accepted.items():
        times = defaultdict[object, list[float]](list)
        for attempt in attempts:
            times[_identity(attempt.message) if channel == "email" else attempt.message.text].append(
                attempt.at
            )
        for message in wanted[channel].keys() | times.keys():
            due, sent = wanted[channel][message], times[message]
            if len(sent) < due:
                result.breaches.append(f"{channel}: never sent {message}")
            elif not due:
                result.breaches.append(f"{channel}: sent {message}, which is no new alert")
            else:
                result.repeats.update((channel, max(bisect_right(starts, at) - 1, 0)) for at in sent[due:])
    return result


def check_notifications(evidence: Evidence) -> Iterator[str]:
    result = tally(evidence)
    yield from result.breaches
    for (channel, index), repeats in sorted(result.repeats.items()):
        episode = evidence.episodes[index]
        allowed = REPEATS_PER_FAULT * sum(kind.explains_repeats for kind in episode.kinds)
        if repeats > allowed:
            yield f"{channel}: {repeats} repeats in episode {index + 1} ({episode.name}), over {allowed}"


def _field(email: Message, name: str) -> str:
    return email.text.partition(f"\n{name}: ")[2].partition("\n")[0]


def _identity(email: Message) -> tuple[str, str, str]:
    [(resolved, severity)] = _HEADLINE.findall(email.subject)
    return _field(email, "Alert"), "RESOLVED" if resolved else "FIRING", severity


def _as_sms(email: Message) -> str:
    return ", ".join([email.subject.replace("°C", " C"), _field(email, "Time")])
