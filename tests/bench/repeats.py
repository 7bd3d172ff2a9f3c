"""Whose turn it is. The time goes to the runs that decide a target."""

from collections.abc import Iterator

from bench.jvm import PEERS
from bench.results import Results
from bench.scenario import Scenario
from bench.targets import TARGETS, Target

# A peer this many times worse than the best is not the one to beat. One run is noisier than several.
_FAR_BEHIND_ONCE = 2
_FAR_BEHIND = 1.5


def _decides(target: Target, scenario: str, system: str, results: Results) -> bool:
    if (scenario, system) == (target.scenario, target.system):
        return True
    if scenario != (target.rival_scenario or target.scenario) or system not in target.rivals:
        return False
    if len(target.rivals) > 1 and not PEERS[system].exactly_once:
        return False
    own, best = results.median(scenario, system, target.figure), target.best_rival(results)
    limit = _FAR_BEHIND if len(results.counted(scenario, system)) > 1 else _FAR_BEHIND_ONCE
    return not own or not best or max(own / best[0], best[0] / own) < limit


def turns(scenario: Scenario, repeats: int, other_repeats: int, results: Results) -> Iterator[str]:
    """Forwards, then backwards, so that a drifting machine favours nobody. Reads `results` as they grow."""
    for repeat in range(max(repeats, other_repeats)):
        for system in scenario.systems[:: -1 if repeat % 2 else 1]:
            decides = any(_decides(target, scenario.name, system, results) for target in TARGETS)
            if repeat < (repeats if decides else other_repeats):
                yield system
