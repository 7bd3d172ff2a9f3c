"""A chaos run in figures."""

import statistics
from collections import Counter

from chaos.checks import unmarked_repeats
from chaos.evidence import Evidence, is_rebuilt
from chaos.load import ROUTE_OF, keeps_order
from chaos.notifications import tally


def summarise(evidence: Evidence) -> dict[str, str]:
    episodes, prediction = evidence.episodes, evidence.input.prediction
    kinds = Counter(kind.name for episode in episodes for kind in episode.kinds)
    overlapping = sum(len(episode.kinds) for episode in episodes if len(episode.kinds) > 1)
    recoveries = {episode.recovered - episode.mended: episode.name for episode in episodes}
    routes = Counter(ROUTE_OF[reading.device_id] for reading in evidence.input.readings)
    modelled = sum(keeps_order(alert["deviceId"]) for alert in prediction.alerts)
    lines = {
        "faults": f"{kinds.total()} in {episodes[-1].recovered - episodes[0].began:.0f} s, "
        f"{overlapping} of them overlapping another",
        "kinds": ", ".join(f"{name} {count}" for name, count in sorted(kinds.items())),
        "caught up after": f"median {statistics.median(recoveries):.1f} s, "
        f"longest {max(recoveries):.1f} s ({recoveries[max(recoveries)]})",
        "readings": f"{routes.total():,}: "
        + ", ".join(f"{n:,} {route}" for route, n in sorted(routes.items())),
        "model": f"{modelled:,} alerts, {len(prediction.hours):,} hours, "
        f"{prediction.rejects.total():,} rejects",
        "shard rebuilds": str(sum(episode.losses_logged for episode in episodes)),
    }
    topics = {"alerts": evidence.alerts, "averages": evidence.averages, "rejects": evidence.rejects}
    for name, records in topics.items():
        new, rebuilt = len(evidence.news(records)), sum(map(is_rebuilt, records))
        copies = "" if evidence.exactly_once else f", {len(records) - new - rebuilt:,} identical repeats"
        lines[name] = f"{new:,} new, {rebuilt:,} marked as rebuilt{copies}"
    explained = sum(explained for _, explained in unmarked_repeats(evidence))
    lines["averages"] += f"; {explained} of the new repeat an earlier one after a rebuild"
    repeats = tally(evidence).repeats
    for channel, attempts in evidence.accepted.items():
        counts = [count for (name, _), count in repeats.items() if name == channel]
        lines[channel] = (
            f"{len(attempts):,} sent, {sum(counts)} of them repeats "
            f"(in {len(counts)} episodes, at most {max(counts, default=0)} in one)"
        )
    return lines
