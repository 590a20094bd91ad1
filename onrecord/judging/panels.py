"""How far several judges of one piece of work agree."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from onrecord.frozen import Frozen
from onrecord.policy.verdicts import SCORED
from onrecord.policy.views import Case, CriterionResult
from onrecord.rubrics.schema import State

MAX_JUDGES = 20
WIDE = 0.25
"""A panel abstains when two of its judges typically differ by more than this share of the scale."""

_WITHOUT_LEVELS = {State.SUFFICIENT: 1.0, State.WEAK: 0.5}


class Panel(Frozen):
    judges: tuple[Case, ...]
    """Each is a sealed case of its own, and saw nothing of the others."""
    size: int
    """How many were asked."""
    counted: int
    """How many gave a verdict on every required criterion. Only those are compared."""
    disagreement: float | None
    """The mean of `by_criterion`, weighted like the score. `None` with fewer than two judges."""
    by_criterion: dict[str, float]
    """The mean distance between two judges, from 0 (the same) to 1 (opposite ends)."""


def finished(judges: Sequence[Case]) -> list[Case]:
    return [each for each in judges if each.outcome in ("complete", "incomplete")]


def convene(judges: Sequence[Case], size: int) -> Panel:
    """Criteria are compared one by one, as equal totals can hide opposite verdicts."""
    counted = finished(judges)
    criteria = {id: result for each in counted for id, result in each.criteria.items()}
    distances = {}
    for id in criteria:
        results = (each.criteria.get(id) for each in counted)
        shares = [_share(r) for r in results if r is None or r.state is not State.UNASSESSED]
        if len(shares) > 1:
            distances[id] = round(fmean(abs(a - b) for a, b in combinations(shares, 2)), 9)
    weighed = [id for id in distances if criteria[id].scored] or list(distances)
    weights = [criteria[id].weight for id in weighed]
    overall = round(fmean([distances[id] for id in weighed], weights), 9) if weighed else None
    return Panel(
        judges=tuple(judges),
        size=size,
        counted=len(counted),
        disagreement=overall,
        by_criterion=distances,
    )


def _share(result: CriterionResult | None) -> float:
    """As in the lower bound, what one judge found nothing of counts as its worst."""
    if result is None or result.state not in SCORED:
        return 0.0
    if result.scale is None or result.score is None:
        return _WITHOUT_LEVELS.get(result.state, 0.0)
    worst, best = result.scale
    return (result.score - worst) / (best - worst)
